// Fills the replay viewer with a game that the page around it has played.
"use strict";
{
  function annotation(kind, seat, title, text, marks) {
    const element = html("p", { className: `annotation ${kind} seat${seat}` },
      html("b", {}, `${title}:`), " ", html("span", {}, text));
    Object.assign(element.dataset, { kind, seat, seenBy: seat }, marks && { marks: JSON.stringify(marks) });
    return element;
  }

  /** Return the annotations for what a bot wrote during one move. */
  function annotations({ note, metrics = {}, marks, log }, seat, name) {
    const marked = marks?.map(({ at, text }) => text ? `${at} (${text})` : at).join(", ");
    const rounded = (value) => Number(Number(value).toPrecision(6));
    const figures = Object.entries(metrics).map(([metric, value]) => `${metric}=${rounded(value)}`);
    const remark = [note, ...figures, marked && `marked ${marked}`].filter(Boolean).join(" · ");
    return [
      remark && annotation("remark", seat, `${name}’s note`, remark, marks),
      log?.trim() && annotation("log", seat, `${name}’s log`, log.trimEnd()),
    ].filter(Boolean);
  }

  /** Write a step as the viewer reads it: as a change to another state. */
  const change = ({ state, events, says }, base = {}) =>
    ({ set: state, drop: Object.keys(base).filter((key) => !(key in state)), events, says });

  function show({ rules, steps, views, winner, names, seat, output, fault }) {
    const items = steps.map(stepItem), last = items.at(-1);
    if (fault) last.append(annotation("log", seat, `${names[seat]}’s forfeit`, fault.headline));
    for (const [turn, written] of Object.entries(output)) {
      const item = items.find(({ dataset }) => dataset.turn === turn) ?? last;
      item.append(...annotations(written, seat, names[seat]));
    }
    $("steps").append(...items);
    $("viewer").classList.toggle("wordy", Boolean($("steps").querySelector(".annotation")));
    $("scrub").max = steps.length - 1;
    $("outcome").textContent = steps.at(-1).says;
    if (!views.length) $("views").remove();
    showNames(names, winner);
    $("game").textContent = JSON.stringify({
      rules,
      steps: steps.map((step, place) => change(step, steps[place - 1]?.state)),
      views: views.map((view) => view.map((step, place) => change(step, steps[place].state))),
      chances: null,
      blind: [[], []],
    });
    showReplay(drawing);
    if (fault) $("last").click();
    $("play").focus({ preventScroll: true });
  }

  addEventListener("message", ({ source, data }) => {
    if (source === parent && !$("game").textContent) show(data);
  });
  addEventListener("keydown", ({ key }) => {
    if (key === "Escape") parent.postMessage("close", "*");
  });
}
