// Adds sorting, search, the switch for luck, local times, and the way back from a replay.
// Every page works without this script.
"use strict";

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

function compare(one, other) {
  return isNaN(one - other) ? collator.compare(one, other) : one - other;
}

// The reader's choices are kept in the page's history entry, so that Back finds a list as it was left.
const recall = (name) => history.state?.[name];
function remember(name, value) {
  try {
    history.replaceState({ ...history.state, [name]: value }, "");
  } catch {
    // Browsers limit how often the history may change.
  }
}

function sortBy(header, rising) {
  const table = header.closest("table");
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const value = (row) => row.cells[header.cellIndex].dataset.value ?? row.cells[header.cellIndex].textContent;
  const rows = [...table.tBodies[0].rows];
  // A row with no value stays last, whichever way the others go.
  rows.sort((a, b) => !value(a) - !value(b) || compare(value(a), value(b)) * (rising ? 1 : -1));
  table.tBodies[0].append(...rows);
  table.classList.toggle("shuffled", header.cellIndex > 0 || !rising);
}

// The tables of one card, such as the rankings with and without luck, are sorted together.
for (const header of document.querySelectorAll("th[data-sort]")) {
  const tables = [...header.closest("section").querySelectorAll("table")];
  const button = document.createElement("button");
  button.append(...header.childNodes);
  const name = `sort ${tables[0].id}`;
  button.addEventListener("click", () => {
    const was = header.getAttribute("aria-sort");
    const rising = was ? was === "descending" : header.dataset.sort === "up";
    for (const table of tables) sortBy(table.tHead.rows[0].cells[header.cellIndex], rising);
    remember(name, { column: header.cellIndex, rising });
  });
  header.append(button);
  if (recall(name)?.column === header.cellIndex) sortBy(header, recall(name).rising);
}

/** Normalise text for search, ignoring case, accents, spacing, and the shapes of quotes and dashes. */
const plain = (text) => text
  .replace(/[‘’‚‛ʼʻ′`´“”„‟″"]/g, "'").normalize("NFKD").replace(/[\p{M}\p{Cf}]/gu, "")
  .replace(/[\p{Pd}−]+/gu, "-").replace(/\s+/g, " ").toUpperCase().trim();

/** Remember a control's choice, and act on it at each change and each time that the page is shown. */
function bind(control, name, property, act) {
  const unset = control[property];
  control.addEventListener("input", () => {
    remember(name, control[property]);
    act();
  });
  // `pageshow` fires after the browser has restored or reset the control itself, so the remembered value wins.
  addEventListener("pageshow", () => {
    control[property] = recall(name) ?? unset;
    act();
  });
}

for (const box of document.querySelectorAll("[type=search]")) {
  const card = box.closest("section"), tables = [...card.querySelectorAll("table")];
  const status = document.createElement("p");
  status.className = "found quiet";
  status.setAttribute("role", "status");
  card.append(status);
  box.hidden = false;
  bind(box, `find ${tables[0].id}`, "value", () => {
    const wanted = plain(box.value), rows = [...tables[0].tBodies[0].rows];
    for (const row of card.querySelectorAll("tbody tr")) {
      // A language must be typed whole, or "o" would find every bot that is written in Python.
      const { name = row.cells[1].textContent, language = "" } = row.dataset;
      row.hidden = !plain(name).includes(wanted) && plain(language) !== wanted;
    }
    status.textContent = wanted && `${rows.filter((row) => !row.hidden).length} of ${rows.length} match.`;
  });
}

const luckless = document.getElementById("without-luck");
if (luckless) {
  luckless.closest("p").hidden = false;
  bind(luckless, "without luck", "checked", () => {
    const shown = luckless.checked ? "without" : "with";
    for (const part of document.querySelectorAll("[data-luck]")) part.hidden = part.dataset.luck !== shown;
  });
}

// Several pages may offer one replay, so each link tells the replay which page to lead back to.
for (const link of document.querySelectorAll("a[href*='replays/']")) {
  const top = new URL("..", link.href);
  if (!location.href.startsWith(top.href)) continue;
  link.search = new URLSearchParams({ from: location.pathname.slice(top.pathname.length) || "index.html" });
}

const localTime = new Intl.DateTimeFormat("en-GB", {
  day: "numeric", month: "short", year: "numeric", hour: "2-digit", minute: "2-digit", timeZoneName: "short",
});
function showLocalTimes(within) {
  for (const time of within.querySelectorAll("time[data-local]")) {
    time.textContent = localTime.format(new Date(time.dateTime));
  }
}
showLocalTimes(document);

// A copy of the site, or a page that is left open, may outlive the deadline.
for (const verb of document.querySelectorAll("[data-closed]")) {
  const deadline = new Date(verb.parentElement.querySelector("time").dateTime);
  const update = () => {
    if (Date.now() > deadline) verb.textContent = verb.dataset.closed;
    else setTimeout(update, 1000);
  };
  update();
}
