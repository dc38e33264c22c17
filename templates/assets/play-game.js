// The Play tab: a person against a bot. Python has the rules, and the game's draw.js has the board.
"use strict";
{
  const { version, setup } = Page.settings;
  const STEP_MS = 1100, MOST_BUTTONS = 4, PERSON = "Player", OWN_BOT = "mybot";
  const rulesKey = JSON.stringify([version, setup.options]);
  const capital = (words) => words[0].toUpperCase() + words.slice(1);
  const namesIn = ({ seat, rival }) => seat ? [rival, PERSON] : [PERSON, rival];
  const button = (label, onclick, className = "") => html("button", { onclick, className }, label);

  // `match` is all that a reload needs: {rulesKey, seed, seat, rival, source, moves, output}.
  let match = null, finished = false, step = null, rules, shownAt = 0;
  // While the person must choose, this has the legal actions, their words, and what has been pointed at so far.
  let choice = null;
  let expertIsCold = "expert" in setup.bots;

  function paint(moving = false) {
    const hinted = choice?.hint && drawing.point && { events: [], previous: step, better: { seat: match.seat, action: choice.hint } };
    const picture = drawing.draw({ ...step, ...hinted }, rules);
    if (picture instanceof SVGElement) picture.setAttribute("role", "img");
    $("board").replaceChildren(picture);
    $("stage").classList.toggle("moving", moving);
    document.querySelectorAll(".status").forEach((text, seat) => text.textContent = drawing.status(step, seat, rules));
  }

  function addStep(next) {
    step = { ...next, previous: step, better: null, marks: [] };
    $("steps").append(stepItem(next));
  }

  function showStep(moving) {
    paint(moving);
    $("caption").textContent = step.says;
    $("telling").className = $("steps").lastChild.className;
    $("steps").scrollTop = $("steps").scrollHeight;
    shownAt = performance.now();
  }

  function say(prompt, buttons = []) {
    // A keyboard's place would be lost with the button that had it.
    if ($("choices").contains(document.activeElement)) $("offer").focus({ preventScroll: true });
    $("prompt").textContent = prompt;
    $("choices").replaceChildren(...buttons);
  }

  /** Show what the person can point at or press, given what they have pointed at so far. */
  function offer() {
    const { legal, words, picked, hint } = choice;
    const few = legal.length <= MOST_BUTTONS;
    const pointing = drawing.point?.({ step, legal, picked }, rules) ?? {};
    const { prompt = few ? "Your move." : "Your move: choose it from the list.", targets = [] } = pointing;
    const buttons = hint ? [{ action: hint }] : pointing.buttons ?? (few ? legal.map((action) => ({ action })) : []);
    const take = ({ action, pick }) => () => {
      if (action) return choice.decide(legal.indexOf(action));
      Object.assign(choice, { picked: pick, hint: null });
      paint();
      offer();
    };
    for (const target of targets) {
      target.shape.classList.add("target", target.chosen ? "chosen" : "open");
      target.shape.onclick = take(target);
    }
    if (targets.length) $("board").firstChild.append(Replay.svg("g", { class: "targets" }, targets.map(({ shape }) => shape)));
    say(hint ? `expert would ${words[legal.indexOf(hint)]}.` : prompt, buttons.map((one) => {
      const made = button(one.label ?? capital(words[legal.indexOf(one.action)]), take(one), one.action ? "primary" : "");
      if ("chosen" in one) made.ariaPressed = one.chosen;
      return made;
    }));
  }

  function setChoice(next) {
    choice = next;
    $("moves").replaceChildren(...(choice?.words ?? ["not your turn"]).map((words) => html("option", {}, capital(words))));
    $("hint").ariaDisabled = $("move").ariaDisabled = !choice;
    $("viewer").classList.toggle("choosing", Boolean(choice));
    $("board").querySelector(".targets")?.remove();
    if (choice) offer();
    else say("");
  }

  async function hint() {
    const asked = choice;
    if (!asked) return;
    const { move } = await Python.ask("choose", { seed: match.seed, moves: match.moves, bot: "expert" });
    if (choice !== asked) return;
    Object.assign(choice, { hint: choice.legal[move], picked: null });
    $("moves").selectedIndex = move;
    paint();
    offer();
  }

  /** Wait until the step on show has had its time. */
  const pause = () => new Promise((resolve) => setTimeout(resolve, shownAt + STEP_MS / $("speed").value - performance.now()));

  function finish(own, { winner }, fault) {
    finished = true;
    const names = namesIn(own);
    showNames(names, fault ? own.seat : winner);
    $("stage").classList.add("over");
    $("telling").className = "result";
    const verdict = winner === null ? "It is a draw." : winner === own.seat ? "You win!" : `${own.rival} wins.`;
    say(fault ? `${own.rival} forfeits. ${fault.line ? `Line ${fault.line}: ` : ""}${fault.headline}` : verdict, [
      button("Watch the replay", () => Page.watch({ ...own, seat: 1 - own.seat, fault }, names), "primary"),
      button("Play again", () => play(newMatch())),
    ]);
  }

  async function rivalMove({ seed, moves, rival, source }) {
    const asked = Python.ask("choose", { seed, moves, bot: rival, source }, { patience: source && Python.patience });
    return source === undefined ? asked : asked.catch(({ message }) => ({ fault: { headline: message } }));
  }

  /** Play a match from where it stands to its end, unless another takes its place. */
  async function playOut(own) {
    const { seed, seat, moves } = own, names = namesIn(own);
    let since = 0, atOnce = true; // The person's own move is shown with no pause, as is the position that the page opens on.
    while (match === own) {
      const position = await Python.ask("position", { seed, moves, names, seat, since });
      if (match !== own) return;
      const reply = position.to_move === 1 - seat && rivalMove(own); // It thinks while the steps are shown.
      if (!since) {
        setTable(own, position.rules);
        position.steps.splice(0, position.steps.length - 1).forEach(addStep);
      }
      for (const next of position.steps) {
        if (!atOnce) await pause();
        if (match !== own) return;
        addStep(next);
        showStep(true);
        atOnce = false;
      }
      since = position.until;
      if (position.to_move === null) return finish(own, position);
      if (!reply && expertIsCold) { // It may build tables for its first move, so let it while the person thinks.
        expertIsCold = false;
        Python.ask("choose", { seed, moves, bot: "expert" }).catch(() => {});
      }

      const { move, output, fault } = await (reply || new Promise((resolve) =>
        setChoice({ ...position, picked: null, hint: null, decide: (index) => resolve({ move: index }) })));
      if (match !== own) return;
      if (fault) return finish(own, position, fault);
      setChoice(null);
      moves.push(move);
      if (own.source && output) own.output[moves.length] = output;
      Page.keep("match", own);
      atOnce = !reply;
    }
  }

  function setTable(own, given) {
    [rules, step] = [given, null];
    showNames(namesIn(own));
    $("steps").replaceChildren();
    $("stage").classList.remove("over");
    $("legend").replaceChildren(...drawing.legend(rules).map(([icon, name, note]) =>
      html("li", {}, html("span", { ariaHidden: true }, icon), html("p", {}, html("b", {}, name), " ", note))));
    $("key").hidden = !$("legend").children.length;
    $("viewer").scrollIntoView({ block: "nearest" });
  }

  function play(next) {
    [match, finished] = [next, false];
    $("rival").value = match.rival;
    $("seat").value = match.seat;
    setChoice(null);
    Page.keep("match", match);
    playOut(match).catch(({ message }) => $("trouble").hidden && Page.complain(`${message} Reload the page, or start a new game.`));
  }

  function newMatch(seed = crypto.getRandomValues(new Uint32Array(1))[0]) {
    const rival = $("rival").value, source = rival === OWN_BOT ? Editor.source() : undefined;
    return { rulesKey, seed, seat: Number($("seat").value), rival, source, moves: [], output: {} };
  }

  const mayLeave = () => finished || !(match?.moves.length > 1) || confirm("Give up the game in progress, and start another?");

  /** Go on with the stored match. An address may ask for a new one, but only against a house bot. */
  function open(asked) {
    const stored = Page.recall("match");
    if (!match) play(stored?.rulesKey === rulesKey ? stored : newMatch());
    if (!["rival", "seat", "seed"].some((name) => asked.has(name)) || !mayLeave()) return;
    const rival = asked.get("rival");
    $("rival").value = Object.hasOwn(setup.bots, rival) ? rival : "greedy" in setup.bots ? "greedy" : "random";
    if (["0", "1"].includes(asked.get("seat"))) $("seat").value = asked.get("seat");
    play(newMatch(/^-?\d{1,15}$/.test(asked.get("seed")) ? Number(asked.get("seed")) : undefined));
  }

  $("hint").onclick = hint;
  $("in-words").onsubmit = (event) => {
    event.preventDefault();
    choice?.decide($("moves").selectedIndex);
  };
  $("new-game").onsubmit = (event) => {
    event.preventDefault();
    if (mayLeave()) play(newMatch());
  };
  $("speed").value = Page.recall("speed") ?? 1;
  $("speed").onchange = () => Page.keep("speed", $("speed").value);
  document.head.append(html("style", {}, drawing.style));
  Page.tab("play", open);
}
