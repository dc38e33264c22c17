// What a game's page and its replay share. See docs/browser.md.
"use strict";
const $ = (id) => document.getElementById(id);

/** Make an element. Its children are elements or text, and never markup, as they may come from a bot. */
function html(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

// A game's draw.js calls Replay.show. These pages keep what it passes, until there is a game to draw.
const drawing = { style: "", status: () => "", legend: () => [] };
const showReplay = Replay.show;
Replay.show = (given) => Object.assign(drawing, given);

function showNames(names, winner = null) {
  for (const element of document.querySelectorAll("[data-name]")) element.textContent = names[element.dataset.name];
  document.querySelectorAll(".player .won").forEach((badge, seat) => badge.hidden = seat !== winner);
}

/** Make a step's item in the list of steps. The first step of a turn shows its number. */
function stepItem({ says, turn, seat }) {
  const item = html("li", {}, String(says));
  if (turn) {
    item.className = `seat${seat}`;
    item.dataset.turn = turn;
  }
  return item;
}
