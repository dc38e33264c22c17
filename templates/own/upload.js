// Sends an upload, and keeps a competitor's page up to date. The server renders everything.
"use strict";
(() => {
  const $ = (id) => document.getElementById(id);
  const live = (page) => [...page.querySelectorAll("[data-live]")];
  const BUSY_MS = 1000, IDLE_MS = 5000;

  /** Return an element's HTML without the times, which site.js rewrites, to compare with what the server sends. */
  function sent(part) {
    const copy = part.cloneNode(true);
    for (const time of copy.querySelectorAll("time")) time.textContent = "";
    return copy.innerHTML;
  }
  const shown = new Map(live(document).map((part) => [part.id, sent(part)]));
  let asked = 0, timer, sending = false;

  // An upload's progress or refusal stands in for the answer to the upload before it, until the server has a
  // newer answer. A refusal is kept in the history, so that it outlasts a reload.
  let status = recall("refusal");
  const answerShown = () => $("answer")?.dataset.upload;

  function setStatus(newStatus) {
    status = newStatus;
    remember("refusal", status.refused ? status : null);
    showStatus();
  }

  function showStatus() {
    const card = $("upload-status");
    if (!card) return;
    const isOutdated = !sending && $("latest") && answerShown() !== status?.after;
    card.hidden = !status || Boolean(isOutdated);
    if ($("latest")) $("latest").hidden = !card.hidden;
    card.classList.toggle("failed", Boolean(status?.refused));
    card.querySelector("p").textContent = status?.label;
    card.querySelector("h2").textContent = status?.text;
  }

  async function refresh() {
    const mine = ++asked;
    const response = document.hidden ? null : await fetch(location.href).catch(() => null);
    const text = response?.ok ? await response.text().catch(() => "") : "";
    if (mine !== asked) return;
    const parts = live(new DOMParser().parseFromString(text, "text/html"));
    // The server sends another page if the reader has signed in or out elsewhere, or their token was revoked.
    const isOtherPage = response?.status === 401 ? $("standing") : text && !shown.has(parts[0]?.id);
    if (isOtherPage && !sending) return location.reload();
    for (const part of parts.filter((part) => shown.has(part.id) && shown.get(part.id) !== sent(part))) {
      shown.set(part.id, sent(part));
      showLocalTimes(part);
      $(part.id).replaceChildren(...part.childNodes);
    }
    showStatus();
    later();
  }

  function later() {
    clearTimeout(timer);
    timer = setTimeout(refresh, document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS);
  }

  async function upload(form) {
    const [file] = $("file").files, { mostMb } = $("file").dataset;
    if (file.size > mostMb * 2 ** 20) throw new Error(`The file is over the limit of ${mostMb} MiB.`);
    // A browser cannot read a file that has been saved again since it was chosen.
    const body = await file.arrayBuffer().catch(() => {
      throw new Error("The file has changed or cannot be read. Choose it again.");
    });
    const query = new URLSearchParams({ filename: file.name, name: $("name")?.value.trim() ?? "" });
    const request = { method: "POST", body, headers: { accept: "application/json" } };
    const response = await fetch(`${form.action}&${query}`, request).catch(() => new Response("", { status: 503 }));
    if (!response.ok) {
      const { detail } = await response.json().catch(() => ({}));
      const fallback = response.status === 413 ? "The bot is too large." : "The server cannot be reached. Try again.";
      throw new Error(detail || fallback);
    }
    form.elements.file.value = "";
  }

  addEventListener("submit", async (event) => {
    const form = event.target;
    if (form.id !== "upload") return;
    event.preventDefault();
    const button = form.querySelector("button"), { name } = $("file").files[0];
    sending = button.disabled = true;
    setStatus({ label: `Sending · ${name}`, text: "Keep this page open until the upload ends", after: answerShown() });
    $("upload-status").scrollIntoView({ block: "nearest" });
    const refusal = await upload(form).catch((error) => error.message);
    sending = button.disabled = false;
    if (refusal) setStatus({ ...status, label: `Not accepted · ${name}`, text: refusal, refused: true });
    else setStatus({ ...status, label: `Received · ${name}`, text: "Its report will appear here" });
    await refresh();
  });

  showStatus();
  // The address names the game from now on, so that neither a reload nor another tab's upload changes it.
  const tab = document.querySelector("[aria-label='My pages'] [aria-current]");
  if (tab?.pathname === location.pathname && !location.search) history.replaceState(history.state, "", tab.href);
  if ($("address")) $("address").textContent = new URL($("address").dataset.root, location).href.replace(/\/$/, "");
  if (shown.size) {
    document.addEventListener("visibilitychange", refresh);
    later();
  }
})();
