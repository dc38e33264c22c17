// The replay's graph of win chance. It lies under the viewer's slider, which takes its clicks and keys.
"use strict";

/** Build the graph from seat 0's chance of winning at each step, in percent. */
function replayGraph({ html, svg, chances, seek }) {
  const frame = document.getElementById("graph"), last = chances.length - 1;
  const names = [...document.querySelectorAll(".player b")].map((name) => name.textContent);
  const plotted = html("div", { id: "plotted", "aria-hidden": "true" }), cursor = html("div", { id: "cursor" });
  frame.append(plotted, cursor);
  const across = (place) => 100 * place / last;
  let marked; // the annotations to mark, each with its place
  let blind; // the places that the seat being watched as did not wholly see, or null for a spectator
  let known; // the chances as far as that viewer could know them
  const isHidden = (place) => blind?.has(place) && place < last;

  /** Return both seats' chances as text that adds up to 100%, and is never rounded to a certainty. */
  function percentages(chance) {
    if (chance > 0 && chance < 1) return ["<1%", ">99%"];
    if (chance > 99 && chance < 100) return [">99%", "<1%"];
    return [`${Math.round(chance)}%`, `${100 - Math.round(chance)}%`];
  }

  function pin({ place, annotation }) {
    const { kind, seat, size } = annotation.dataset;
    const mark = html("i", { class: `pin ${kind} seat${seat}`, title: annotation.textContent, "data-place": place });
    mark.style.cssText = `left: ${across(place)}%; top: ${100 - known[place]}%; --size: ${size}`;
    mark.onclick = () => seek(place);
    return mark;
  }

  /** Draw the graph up to step `end`. Seat 0's colour is above the middle, as that seat is above the board. */
  function draw(end) {
    const line = known.slice(0, end + 1).map((chance, place) => `${across(place)},${100 - chance}`).join(" ");
    const half = (seat) => svg("svg", { y: 50 * seat, width: 100, height: 50, viewBox: `0 ${50 * seat} 100 50` },
      svg("polygon", { class: `seat${seat}`, points: `0,50 ${line} ${across(end)},50` }));
    plotted.replaceChildren(
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        half(0), half(1), svg("path", { d: "M0 50H100" }), svg("polyline", { points: line })),
      ...marked.filter(({ place }) => place <= end).map(pin));
  }

  /** Switch to a viewer. At the `hidden` steps, which a seat did not wholly see, its graph stays level. */
  function plot(annotations, hidden) {
    marked = annotations;
    blind = hidden && new Set(hidden);
    known = [];
    chances.forEach((chance, place) => known.push(isHidden(place) ? known.at(-1) ?? 50 : chance));
    if (!blind) draw(last);
  }

  /** Move the cursor to a step, and return its chances in words. */
  function moveTo(place) {
    if (blind) draw(place); // The rest of the graph would give away the dice that are hidden now.
    const unknown = isHidden(place);
    const odds = unknown ? ["?", "?"] : percentages(known[place]);
    document.querySelectorAll("#odds b").forEach((figure, seat) => figure.textContent = odds[seat]);
    cursor.style.left = `${across(place)}%`;
    if (unknown) return "The chances depend on what is hidden.";
    return `To win: ${names[0]} ${odds[0]}, ${names[1]} ${odds[1]}.`;
  }

  const icon = (kind) => html("i", { class: `pin ${kind} seat0`, style: "--size: 20" });
  const legend = [
    [icon("luck"), "Luck", "A throw that moved the chances a long way"],
    [icon("mistake"), "Mistake", "In its player’s colour, larger if it cost more. Any green shows the better move"],
    [icon("shift"), "Unexplained", "A large change that no throw or confirmed mistake accounts for"],
  ];
  return { plot, moveTo, legend };
}
