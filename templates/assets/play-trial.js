// Run, on the Write a bot tab: plays the editor's bot against a house bot, and shows how it did.
"use strict";
{
  const { svg } = Replay, { rulesKey } = Page, NAME = "mybot";
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  let running = null;

  function watchButton(label, game, rival) {
    return html("button", { onclick: () => Page.watch(game, game.seat ? [rival, NAME] : [NAME, rival]) }, label);
  }

  /** Draw a score and its interval, on a scale from 0 to 100%. */
  function scoreRow(label, { score, interval: [low, high] }, className) {
    return html("div", { className: `score ${className}` },
      html("span", {}, label),
      html("b", {}, percent(score)),
      svg("svg", { "aria-hidden": "true" },
        svg("line", { class: "scale", x2: "100%", y1: 12, y2: 12 }),
        svg("line", { class: "half", x1: "50%", x2: "50%", y2: 24 }),
        svg("line", { class: "interval", x1: percent(low), x2: percent(high), y1: 12, y2: 12 }),
        svg("circle", { cx: percent(score), cy: 12, r: 5 })));
  }

  function printed({ output, number }, open = false) {
    const text = Object.values(output).map(({ log }) => log).join("");
    return text && html("details", { open },
      html("summary", {}, `What it printed in game ${number}`),
      html("pre", { tabIndex: 0 }, text));
  }

  function show(verdict, evidence = []) {
    $("verdict").replaceChildren(...verdict.filter(Boolean));
    $("evidence").replaceChildren(...evidence.filter(Boolean));
  }

  /** Say whether an interval shows the bot to be ahead or behind, as a class name and as a headline. */
  function judge([low, high], rival) {
    if (low > 0.5) return ["ahead", `Your bot beats ${rival}`];
    if (high < 0.5) return ["behind", `${rival} is still stronger`];
    return ["even", `Too close to call against ${rival}`];
  }

  function lossesHeading(lost, kept) {
    if (!lost) return "It lost no game";
    return lost > kept ? `Watch its first ${kept} losses` : `Watch its ${lost > 1 ? "losses" : "loss"}`;
  }

  function showScore(result, rival) {
    const { outcomes, score, interval, losses, first } = result, [low, high] = interval;
    const [won, drawn, lost] = [..."WDL"].map((outcome) => outcomes.split(outcome).length - 1);
    const [lean, headline] = judge(interval, rival);
    const buttons = (lost ? losses : [first]).map((game) => watchButton(`Game ${game.number}`, game, rival));
    const last = Page.recall(`score:${rival}`);
    Page.keep(`score:${rival}`, { rulesKey, score, interval });
    show([
      html("h2", {}, headline),
      scoreRow("This run", result, lean),
      last?.rulesKey === rulesKey && scoreRow("Last run", last, "last"),
      html("p", {}, `${won} won, ${drawn} drawn, ${lost} lost (95% interval: ${percent(low)} to ${percent(high)}).`),
    ], [
      html("h3", {}, lossesHeading(lost, losses.length)),
      html("div", { className: "replays" }, buttons),
      printed(first),
    ]);
  }

  function showFault({ fault, game }, rival) {
    show([
      html("h2", {}, fault.line ? `Your bot failed on line ${fault.line}` : "Your bot failed"),
      html("p", { className: "trouble" }, String(fault.headline)),
    ], [
      fault.detail && html("pre", { tabIndex: 0 }, String(fault.detail)),
      game && html("div", { className: "replays" },
        watchButton(`Watch game ${game.number} up to the fault`, game, rival)),
      game && printed(game, true),
    ]);
  }

  async function run() {
    const source = Editor.source(), rival = $("trial-rival").value, games = Number($("trial-games").value);
    const count = html("p", { ariaHidden: true }, "Starting…");
    const progress = (played) => {
      $("progress").value = played;
      count.textContent = `${played} of ${games} games`;
    };
    Object.assign($("progress"), { max: games, value: 0 });
    show([html("h2", {}, `Playing ${rival}`), count]);
    Editor.pointAt(null);
    $("results").scrollIntoView({ block: "nearest" });
    try {
      const how = { patience: Python.patience, progress, signal: running.signal };
      const result = await Python.ask("run", { source, rival, games }, how);
      if (!result.fault) return showScore(result, rival);
      showFault(result, rival);
      if (Editor.source() === source) Editor.pointAt(result.fault);
    } catch ({ name, message }) {
      const cause = name !== "AbortError" && html("p", { className: "trouble" }, message);
      show([html("h2", {}, "The run was stopped"), cause]);
    }
  }

  function setRunning(controller) {
    running = controller;
    $("progress").hidden = !running;
    $("run").textContent = running ? "Stop" : "Run";
  }

  $("trial").onsubmit = async (event) => {
    event.preventDefault();
    if (running) return running.abort();
    setRunning(new AbortController());
    await run();
    setRunning(null);
    $("results").scrollIntoView({ block: "nearest" });
  };
}
