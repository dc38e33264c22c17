// The upload page: a client of /api/v1. Whatever comes from the server is shown as text.
"use strict";
(() => {
  const $ = (id) => document.getElementById(id);
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  let refreshes = 0;

  async function ask(route, options = {}) {
    const token = $("token").value.trim();
    if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token. Paste it again.");
    const response = await fetch(`api/v1/${route}`, { ...options, headers: { Authorization: `Bearer ${token}` } })
      .catch(() => new Response("", { status: 503 }));
    if (response.ok) return response;
    const { detail } = await response.json().catch(() => ({}));
    const fallback = response.status === 413 ? "The bot is too large." : "The server cannot be reached. Try again.";
    throw Object.assign(new Error(detail || fallback), { passing: response.status >= 500 });
  }
  const json = async (...request) => (await ask(...request)).json();

  function answer(state, verdict, report = "") {
    $("answer").hidden = false;
    $("answer").className = `card ${state}`;
    $("verdict").textContent = verdict;
    $("report").textContent = report;
    $("report").hidden = !report;
    $("answer").scrollIntoView({ block: "nearest" });
  }

  function show({ id, state, name, version, playing, report }) {
    const verdicts = {
      queued: `Received as submission ${id}. Checking…`,
      passed: `Stored as ${name}@${version}${playing ? ", and on the ladder" : ""}`,
      failed: `${name} was not stored`,
    };
    answer(state, verdicts[state], report);
  }

  function button(text, action) {
    const onclick = () => Promise.resolve(action()).catch((error) => answer("failed", "Refused", error.message));
    return Object.assign(document.createElement("button"), { textContent: text, onclick });
  }

  function fill(id, rows) {
    $(id).replaceChildren();
    for (const cells of rows.length ? rows : [["None yet"]]) {
      const row = $(id).insertRow();
      for (const cell of cells) row.insertCell().append(cell);
    }
  }

  async function download(id) {
    const href = URL.createObjectURL(await (await ask(`games/${id}`)).blob());
    Object.assign(document.createElement("a"), { href, download: `game-${id}.json` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async function refresh() {
    const game = $("game").value, mine = ++refreshes;
    for (const terms of document.querySelectorAll("[data-terms]")) terms.hidden = terms.dataset.terms !== game;
    document.querySelector("[data-game]").textContent = game;
    sessionStorage.setItem("arena-token", $("token").value);
    if (!$("token").value) return void ($("own").hidden = true);
    try {
      const { competitor, submissions } = await json("submissions");
      const { games } = await json(`games?${new URLSearchParams({ game, limit: 10 })}`);
      if (mine !== refreshes) return;
      $("who").textContent = `This is the token of ${competitor}.`;
      fill("submissions", submissions.filter((one) => one.game === game).map((one) => [
        one.name + (one.version ? `@${one.version}` : ""),
        one.received.slice(0, 16).replace("T", " "),
        one.playing ? "playing" : one.state,
        button("Show", () => show(one)),
      ]));
      fill("games", games.map((one) => [
        one.version,
        one.opponent,
        one.result + (one.reason === "rules" ? "" : ` (${one.reason})`),
        one.live ? "after its tournament" : button("Download", () => download(one.id)),
      ]));
      $("own").hidden = false;
    } catch (error) {
      if (mine !== refreshes) return;
      $("who").textContent = error.message;
      $("own").hidden = true;
    }
  }

  async function submit() {
    const [file] = $("file").files, { mostMb } = $("file").dataset;
    if (file.size > mostMb * 2 ** 20) throw new Error(`The file is over the limit of ${mostMb} MiB.`);
    // A browser cannot read a file that has been saved again since it was chosen.
    const body = await file.arrayBuffer().catch(() => {
      throw new Error("The file has changed or cannot be read. Choose it again.");
    });
    const query = new URLSearchParams({ game: $("game").value, filename: file.name, name: $("name").value.trim() });
    answer("queued", "Sending…");
    let submission = await json(`submissions?${query}`, { method: "POST", body });
    $("file").value = "";
    show(submission);
    while (submission.state === "queued") {
      await pause(700);
      submission = await json(`submissions/${submission.id}`).catch((error) => {
        if (error.passing) return submission;
        throw error;
      });
    }
    await refresh();
    show(submission);
  }

  $("form").addEventListener("submit", async (event) => {
    event.preventDefault();
    if (!$("send")) return;
    $("send").disabled = true;
    await submit().catch((error) => answer("failed", "Refused", error.message));
    $("send").disabled = false;
  });
  $("token").addEventListener("change", refresh);
  $("game").addEventListener("change", refresh);
  $("address").textContent = new URL(".", location).href.replace(/\/$/, "");
  if ($("local-time")) {
    const format = { dateStyle: "medium", timeStyle: "short" };
    $("local-time").textContent = `, which is ${new Date($("local-time").dataset.time).toLocaleString([], format)} on your clock`;
  }
  $("token").value ||= sessionStorage.getItem("arena-token") ?? "";
  refresh();
})();
