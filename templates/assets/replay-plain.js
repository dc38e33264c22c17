// Draws a game that has no draw.js. Its states arrive as rows, which arena/games/board.py lays out.
"use strict";
{
  const { svg, die } = Replay;
  const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

  function element(tag, className, ...children) {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children.flat(Infinity).filter(Boolean));
    return made;
  }

  const drawParts = (parts, old, seat) => parts.map((part, place) => [drawPart(part, old?.[place], seat), " "]);

  function drawPart(part, old, seat) {
    if (Array.isArray(part)) return element("span", "group", drawParts(part, old, seat));
    const isNew = !same(part, old);
    if (typeof part === "string") return element(isNew ? "mark" : "span", "", part);
    const label = part.die === null ? "a hidden die" : `a die showing ${part.die}`;
    const face = svg("svg", { viewBox: "0 0 100 100", role: "img", "aria-label": label },
      die(part.die ?? "?", seat, 50, 50, 100, isNew && "tumble"));
    return element(isNew ? "mark" : "span", "face", face);
  }

  /** Draw labelled rows, and mark each part that differs from the rows before, if there were any. */
  function drawRows(rows, before, seat) {
    const old = new Map(before ?? rows);
    return rows.length > 0 && element("dl", "", rows.map(([label, parts]) => element("div", "",
      element("dt", "", label),
      element("dd", "", drawParts(parts, old.get(label), seat)))));
  }

  /** Draw a game's own text picture, and mark the characters that changed. */
  function drawPicture(picture, before) {
    if (!picture) return null;
    const characters = (text) => text.split("\n").map((line) => [...line]);
    const lines = characters(picture), old = characters(before ?? picture);
    const drawLine = (line, row) =>
      line.map((letter, column) => letter === (old[row]?.[column] ?? " ") ? letter : element("mark", "", letter));
    const drawn = element("pre", "", lines.map((line, row) => [drawLine(line, row), "\n"]));
    drawn.style.setProperty("--columns", Math.max(1, ...lines.map((line) => line.length)));
    return drawn;
  }

  Replay.show({
    style: `
      .plain {
        display: grid; align-content: safe center; gap: 0.5rem; width: min(100%, 36rem); height: 100%;
        overflow: auto; container-type: inline-size;
      }
      .plain > div { padding: 0.5rem 0.875rem; border-radius: 8px; background: var(--sunk); }
      .plain > div:empty { display: none; }
      .plain > :is(.seat0, .seat1) { box-shadow: inset 4px 0 var(--seat); }
      .plain dl {
        display: flex; flex-wrap: wrap; justify-content: center; gap: 0.375rem 1.75rem; margin: 0; text-align: center;
      }
      .plain dt { color: var(--muted); font-size: 0.8125rem; }
      .plain dd { margin: 0; font-size: 1.375rem; font-weight: 600; overflow-wrap: anywhere; }
      .plain dd :is(span, mark) { padding: 0 0.2rem; border-radius: 6px; }
      .plain dd :is(.face, .group) { display: inline-block; padding: 0.2rem; vertical-align: middle; }
      .plain .group { min-width: 1em; min-height: 1.5em; margin: 0.1rem 0; border: 1px solid var(--muted); }
      .plain svg { display: block; width: 2.25rem; }
      .plain .unowned .die { --seat: var(--ink); --on-seat: var(--card); }
      /* A wide picture shrinks to fit. A monospaced character is about 0.61em wide. */
      .plain pre {
        width: fit-content; margin: 0 auto; line-height: 1.15;
        font-size: clamp(0.5rem, (100cqw - 2rem) / var(--columns) / 0.61, 1rem);
      }
      .plain mark { background: var(--gold); color: var(--on-gold); }
      @media (max-width: 40rem) {
        .plain dl { column-gap: 1rem; }
        .plain dd { font-size: 1rem; }
        .plain dd :is(.face, .group) { padding: 0.1rem; }
        .plain svg { width: 1.5rem; }
      }`,
    status({ state }, seat) {
      if (state.to_move !== seat) return "";
      return state.phase === "move" ? "to move" : `to move (${state.phase})`;
    },
    draw({ state, previous }) {
      const before = previous?.state;
      const side = (seat) => element("div", `seat${seat}`, drawRows(state.seats[seat], before?.seats[seat], seat));
      const middle = element("div", "unowned",
        drawPicture(state.picture, before?.picture), drawRows(state.middle, before?.middle, 0));
      return Object.assign(element("div", "plain", side(0), middle, side(1)), { tabIndex: 0 });
    },
  });
}
