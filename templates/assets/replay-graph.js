// The replay's graph of win chance. It lies under the viewer's slider, which takes its clicks and keys.
"use strict";

/** Build the graph from seat 0's chance of winning at each step, in percent. */
function replayGraph({ html, svg, chances, seek }) {
  const frame = document.getElementById("graph"), last = chances.length - 1;
  const names = [...document.querySelectorAll(".player b")].map((name) => name.textContent);
  const plotted = html("div", { id: "plotted", "aria-hidden": "true" }), cursor = html("div", { id: "cursor" });
  frame.append(plotted, cursor);
  const across = (place) => 100 * place / last;
  let known, blind, moments;

  /** Return both seats' chances as text that adds up to 100%, and is never rounded to a certainty. */
  function percentages(chance) {
    if (chance > 0 && chance < 1) return ["<1%", ">99%"];
    if (chance > 99 && chance < 100) return [">99%", "<1%"];
    return [`${Math.round(chance)}%`, `${100 - Math.round(chance)}%`];
  }

  /** Draw the graph up to step `end`. Seat 0's colour is above the middle, as that seat is above the board. */
  function draw(end) {
    const line = known.slice(0, end + 1).map((chance, place) => `${across(place)},${100 - chance}`).join(" ");
    const half = (seat) => svg("svg", { y: 50 * seat, width: 100, height: 50, viewBox: `0 ${50 * seat} 100 50` },
      svg("polygon", { class: `seat${seat}`, points: `0,50 ${line} ${across(end)},50` }));
    plotted.replaceChildren(
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
        half(0), half(1), svg("path", { d: "M0 50H100" }), svg("polyline", { points: line })),
      ...moments.filter(({ place }) => place <= end).map(({ place, annotation }) => {
        const { kind, seat, size } = annotation.dataset;
        const mark = html("i", { class: `pin ${kind} seat${seat}`, title: annotation.textContent, "data-place": place });
        mark.style.cssText = `left: ${across(place)}%; top: ${100 - known[place]}%; --size: ${size}`;
        mark.onclick = () => seek(place);
        return mark;
      }));
  }

  /** Switch to a viewer. At the `hidden` steps, which a seat did not wholly see, its graph stays level. */
  function plot(marked, hidden) {
    [moments, blind] = [marked, hidden && new Set(hidden)];
    let held = 50;
    known = chances.map((chance, place) => held = blind?.has(place) && place < last ? held : chance);
    if (!blind) draw(last);
  }

  /** Move to a step, and return its chances in words. */
  function point(place) {
    if (blind) draw(place); // what comes next would tell of the dice that are hidden now
    const unknown = blind?.has(place) && place < last;
    const odds = unknown ? ["?", "?"] : percentages(known[place]);
    document.querySelectorAll("#odds b").forEach((figure, seat) => figure.textContent = odds[seat]);
    cursor.style.left = `${across(place)}%`;
    return unknown ? "The chances depend on what is hidden." : `To win: ${names[0]} ${odds[0]}, ${names[1]} ${odds[1]}.`;
  }

  const icon = (kind) => html("i", { class: `pin ${kind} seat0`, style: "--size: 20" });
  const legend = [
    [icon("luck"), "Luck", "A throw that moved the chances a long way"],
    [icon("mistake"), "Mistake", "In its player’s colour, and larger the more it cost. Any green on the board is the better move"],
    [icon("shift"), "Unexplained", "A large change that no throw or confirmed mistake accounts for"],
  ];
  return { plot, point, legend };
}
