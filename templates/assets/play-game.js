// The Play tab: a person against a bot. Python has the rules, and the game's draw.js has the board.
"use strict";
{
  const { setup } = Page.settings, { rulesKey } = Page;
  const STEP_MS = 1100, MOST_BUTTONS = 4, PERSON = "Player", OWN_BOT = "mybot";
  const capital = (words) => words[0].toUpperCase() + words.slice(1);
  const namesIn = ({ seat, rival }) => seat ? [rival, PERSON] : [PERSON, rival];
  const button = (label, onclick, className = "") => html("button", { onclick, className }, label);

  // `match` is all that a reload needs: {rulesKey, seed, seat, rival, source, moves, output}.
  let match = null, finished = false, rules;
  let step = null, shownAt = 0; // the step on the board, and when it appeared
  // While the person must choose, this has the legal actions, their words, and what has been pointed at so far.
  let choice = null;
  // `expert` may build tables for its first move, so it is asked for one early, while the person thinks.
  let expertIsCold = "expert" in setup.bots;

  function paint(moving = false) {
    // A hint is drawn as the better move of a step in which nothing has happened.
    const shown = choice?.hint && drawing.point
      ? { ...step, events: [], previous: step, better: { seat: match.seat, action: choice.hint } }
      : step;
    const picture = drawing.draw(shown, rules);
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
    // The buttons are replaced, so keep the keyboard's focus beside them.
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
    const usual = pointing.buttons ?? (few ? legal.map((action) => ({ action })) : []);
    const wordsFor = (action) => words[legal.indexOf(action)];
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
    if (targets.length) {
      $("board").firstChild.append(Replay.svg("g", { class: "targets" }, targets.map(({ shape }) => shape)));
    }
    const buttons = (hint ? [{ action: hint }] : usual).map((one) => {
      const made = button(one.label ?? capital(wordsFor(one.action)), take(one), one.action ? "primary" : "");
      if ("chosen" in one) made.ariaPressed = one.chosen;
      return made;
    });
    say(hint ? `expert would ${wordsFor(hint)}.` : prompt, buttons);
  }

  function setChoice(next) {
    choice = next;
    const options = choice?.words ?? ["not your turn"];
    $("moves").replaceChildren(...options.map((words) => html("option", {}, capital(words))));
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

  /** Wait until the step on the board has been shown for long enough. */
  function pause() {
    const left = shownAt + STEP_MS / $("speed").value - performance.now();
    return new Promise((resolve) => setTimeout(resolve, left));
  }

  function verdict({ seat, rival }, winner, fault) {
    if (fault) return `${rival} forfeits. ${fault.line ? `Line ${fault.line}: ` : ""}${fault.headline}`;
    if (winner === null) return "It is a draw.";
    return winner === seat ? "You win!" : `${rival} wins.`;
  }

  function finish(own, { winner }, fault) {
    finished = true;
    const names = namesIn(own);
    showNames(names, fault ? own.seat : winner);
    $("stage").classList.add("over");
    $("telling").className = "result";
    say(verdict(own, winner, fault), [
      button("Watch the replay", () => Page.watch({ ...own, seat: 1 - own.seat, fault }, names), "primary"),
      button("Play again", () => play(newMatch())),
    ]);
  }

  /** Ask for the rival's move. If the editor's bot hangs or stops Python, that is its fault. */
  function rivalMove({ seed, moves, rival, source }) {
    const request = { seed, moves, bot: rival, source };
    if (source === undefined) return Python.ask("choose", request);
    return Python.ask("choose", request, { patience: Python.patience })
      .catch(({ message }) => ({ fault: { headline: message } }));
  }

  function personsMove(position) {
    return new Promise((resolve) =>
      setChoice({ ...position, picked: null, hint: null, decide: (move) => resolve({ move }) }));
  }

  /** Play a match from where it stands to its end, unless another takes its place. */
  async function playOut(own) {
    const { seed, seat, moves } = own, names = namesIn(own);
    let since = 0;
    let atOnce = true; // There is no pause before the opening position, nor before the person's own move.
    while (match === own) {
      const position = await Python.ask("position", { seed, moves, names, seat, since });
      if (match !== own) return;
      const reply = position.to_move === 1 - seat && rivalMove(own); // It thinks while the steps are shown.
      if (!since) {
        setTable(own, position.rules);
        position.steps.splice(0, position.steps.length - 1).forEach(addStep); // List the past without showing it.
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
      if (!reply && expertIsCold) {
        expertIsCold = false;
        Python.ask("choose", { seed, moves, bot: "expert" }).catch(() => {});
      }

      const { move, output, fault } = await (reply || personsMove(position));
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
    rules = given;
    step = null;
    showNames(namesIn(own));
    $("steps").replaceChildren();
    $("stage").classList.remove("over");
    $("legend").replaceChildren(...drawing.legend(rules).map(([icon, name, note]) =>
      html("li", {}, html("span", { ariaHidden: true }, icon), html("p", {}, html("b", {}, name), " ", note))));
    $("key").hidden = !$("legend").children.length;
    $("viewer").scrollIntoView({ block: "nearest" });
  }

  function play(next) {
    match = next;
    finished = false;
    $("rival").value = match.rival;
    $("seat").value = match.seat;
    setChoice(null);
    Page.keep("match", match);
    playOut(match).catch(({ message }) => {
      if ($("trouble").hidden) Page.complain(`${message} Reload the page, or start a new game.`);
    });
  }

  function newMatch(seed = crypto.getRandomValues(new Uint32Array(1))[0]) {
    const rival = $("rival").value, source = rival === OWN_BOT ? Editor.source() : undefined;
    return { rulesKey, seed, seat: Number($("seat").value), rival, source, moves: [], output: {} };
  }

  function mayLeave() {
    const inProgress = !finished && match?.moves.length > 1;
    return !inProgress || confirm("Give up the game in progress, and start another?");
  }

  /** Go on with the stored match. An address may ask for a new one, but only against a house bot. */
  function open(asked) {
    const stored = Page.recall("match");
    if (!match) play(stored?.rulesKey === rulesKey ? stored : newMatch());
    if (!["rival", "seat", "seed"].some((name) => asked.has(name)) || !mayLeave()) return;
    $("rival").value = [asked.get("rival"), "greedy", "random"].find((name) => Object.hasOwn(setup.bots, name));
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
