// Sorting and search for tables. Every page is whole without them.
"use strict";

const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

function compare(one, other) {
  return isNaN(one - other) ? collator.compare(one, other) : one - other;
}

function sortBy(header) {
  const table = header.closest("table");
  const was = header.getAttribute("aria-sort");
  const rising = was ? was === "descending" : header.dataset.sort === "up";
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", rising ? "ascending" : "descending");
  const value = (row) => row.cells[header.cellIndex].dataset.value ?? row.cells[header.cellIndex].textContent;
  const rows = [...table.tBodies[0].rows];
  // A row with no value stays last, whichever way the others go.
  rows.sort((a, b) => !value(a) - !value(b) || compare(value(a), value(b)) * (rising ? 1 : -1));
  table.tBodies[0].append(...rows);
  table.classList.toggle("shuffled", header.cellIndex > 0 || !rising);
}

for (const header of document.querySelectorAll("th[data-sort]")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sortBy(header));
  header.append(button);
}

const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

for (const box of document.querySelectorAll("[data-filters]")) {
  const table = document.getElementById(box.dataset.filters);
  const status = document.createElement("p");
  status.className = "found quiet";
  status.setAttribute("role", "status");
  table.parentElement.after(status);
  box.hidden = false;
  box.addEventListener("input", () => {
    const rows = [...table.tBodies[0].rows];
    const wanted = plain(box.value);
    for (const row of rows) row.hidden = !plain(row.dataset.text ?? row.cells[1].textContent).includes(wanted);
    status.textContent = wanted && `${rows.filter((row) => !row.hidden).length} of ${rows.length} match.`;
  });
}
