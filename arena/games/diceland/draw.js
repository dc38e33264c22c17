// Diceland for the replay viewer: the field of hexagons, between the two hands.
"use strict";
{
  const { svg, die, arrow, ring } = Replay;
  const WIDTH = 600, HAND = 56, TALLEST_FIELD = 560;
  const RADIUS = 50, ACROSS = RADIUS * Math.sqrt(3), DIE = 42;
  const HEXAGON = [0, 1, 2, 3, 4, 5]
    .map((corner) => [Math.sin, Math.cos].map((part) => (RADIUS - 2.5) * part(corner * Math.PI / 3)))
    .join(" ");

  const style = `
    .hexagon { fill: var(--ink); fill-opacity: .06; stroke: var(--line); stroke-width: 1.5; stroke-linejoin: round; }
    .hexagon.held { fill: var(--seat); fill-opacity: .14; stroke: var(--seat); stroke-opacity: .3; }
    .hexagon.marked { stroke: var(--ink); stroke-opacity: 1; stroke-width: 3; }
    .diceland text { fill: var(--muted); font-size: 17px; font-weight: 600; text-anchor: middle; }
    .hexagon.better { fill: var(--better); fill-opacity: .14; stroke: var(--better); stroke-width: 5; }
    .diceland .advice {
      fill: var(--better); stroke: var(--card); stroke-width: 6; stroke-linejoin: round;
      font-size: 19px; font-weight: 700; paint-order: stroke;
    }
    .diceland .vacant { font-size: 23px; font-weight: 400; }
    .diceland .note { font-size: 19px; text-anchor: end; }
    .diceland .left-over { opacity: .45; }`;

  const centres = (rules) => rules.map.map(([q, r]) => [ACROSS * (q + r / 2), 1.5 * RADIUS * r]);

  /** Place the field between the hands, as large as the width allows. */
  function fit(spots) {
    const xs = spots.map(([x]) => x), ys = spots.map(([, y]) => y);
    const left = Math.min(...xs), right = Math.max(...xs), top = Math.min(...ys), bottom = Math.max(...ys);
    const tall = bottom - top + 2 * RADIUS;
    const scale = Math.min(WIDTH / (right - left + ACROSS), TALLEST_FIELD / tall, 1.3);
    const height = scale * tall + 2 * HAND, middle = [-(left + right) / 2, -(top + bottom) / 2];
    return { height, transform: `translate(${WIDTH / 2} ${height / 2}) scale(${scale}) translate(${middle})` };
  }

  /** Return who acted on the field in this step: from which hexagons, to which, with what throw. */
  function actionIn({ events }) {
    const event = events.find((one) => (one.at ?? one.to ?? one.target) !== undefined);
    return event && {
      type: event.type,
      seat: event.seat,
      from: event.with ?? (event.from === undefined ? [] : [event.from]),
      to: event.at ?? event.to ?? event.target,
      rolls: event.rolls ?? (event.roll ? [event.roll] : []),
    };
  }

  function field({ state, previous }, acted, spots) {
    const dieCentre = (at) => [spots[at][0], spots[at][1] + 6];

    function hexagon([x, y], at) {
      const owner = state.owner[at], held = owner === null ? "" : `held seat${owner}`;
      return svg("g", { transform: `translate(${x} ${y})` },
        svg("polygon", { class: `hexagon ${held} ${acted?.to === at ? "marked" : ""}`, points: HEXAGON }),
        svg("text", held ? { y: -21 } : { class: "vacant", y: 8 }, at));
    }

    function piece([x, y], at) {
      if (state.owner[at] === null) return null;
      const drawn = (motion) => die(state.pips[at], state.owner[at], ...dieCentre(at), DIE, motion);
      const arrived = acted?.to === at && ["move", "capture"].includes(acted.type);
      if (!arrived) return drawn(previous?.state.pips[at] !== state.pips[at] && "pop");
      const [fromX, fromY] = spots[acted.from[0]];
      return svg("g", { class: "slide", style: `--from: ${fromX - x}px, ${fromY - y}px` }, drawn());
    }

    const arrows = acted?.from.map((at) => arrow(dieCentre(at), dieCentre(acted.to), 24));
    return [spots.map(hexagon), spots.map(piece), arrows];
  }

  /** Draw the better move, and the bot's own marks. */
  function pointers({ better, marks, previous }, acted, spots) {
    const centre = (at) => [spots[at][0], spots[at][1] + 3], action = better?.action ?? {};
    const target = action.at ?? action.to ?? action.attack ?? (action.use && previous.state.attack.target);
    const sources = action.with ?? [action.move ?? action.on].filter(Number.isInteger);
    const outline = (at) =>
      svg("polygon", { class: "hexagon better", points: HEXAGON, transform: `translate(${spots[at]})` });
    const label = (at, words) => svg("text", { class: "advice", x: spots[at][0], y: spots[at][1] + 40 }, words);
    return [
      target !== undefined && outline(target),
      action.pass && acted && [outline(acted.from[0]), label(acted.from[0], "stay")],
      // These arrows are shifted sideways, so as not to cover the arrow of the move that was played.
      sources.map((at) => svg("g", { transform: `translate(${sideways(centre(at), centre(target))})` },
        arrow(centre(at), centre(target), 20, "better"))),
      action.place && label(target, `a ${action.place}`),
      action.use && label(action.on, `use ${action.use}`),
      marks
        .filter(({ at }) => Number.isInteger(at) && spots[at])
        .map(({ at, text }) => ring(centre(at), 36, "mark", text)),
    ];
  }

  /** Return a short offset at right angles to the line between two points. */
  function sideways([x, y], [toX, toY]) {
    const scale = 15 / Math.hypot(toX - x, toY - y);
    return [(toY - y) * scale, (x - toX) * scale];
  }

  /** Draw a seat's hand, which fades once the placing is over, and beside it any throw of this step. */
  function hand({ state, events, previous }, seat, acted, y) {
    const dealt = events.find((event) => event.type === "hand" && event.seat === seat);
    const dice = dealt?.dice ?? state.hands[seat];
    const placing = ["deal", "place"].includes(state.phase);
    const rolls = acted?.seat === seat ? acted.rolls : [];
    const pitch = Math.min(42, WIDTH / dice.length);
    const chosen = previous?.state.phase === "choose"; // The throw is one of the two of a combined attack.
    const first = placing ? (WIDTH - (dice.length - 1) * pitch) / 2 : pitch / 2, size = placing ? pitch * .86 : 30;
    const firstRoll = WIDTH - 52 * rolls.length + 26;
    return [
      svg("g", { class: !placing && "left-over" },
        dice.map((pips, place) => die(pips, seat, first + place * pitch, y, size, dealt && "tumble"))),
      rolls.length > 0 && svg("text", { class: "note", x: firstRoll - 32, y: y + 6 }, chosen ? "uses" : "throws"),
      rolls.map((pips, place) => die(pips, seat, firstRoll + 52 * place, y, 44, !chosen && "tumble")),
    ];
  }

  function draw(step, rules) {
    const { owner, pips } = step.state, acted = actionIn(step);
    const spots = centres(rules), { height, transform } = fit(spots);
    const diceOf = (seat) => owner.flatMap((holder, at) => holder === seat ? `${pips[at]} on ${at}` : []);
    const words = [0, 1].map((seat) => `Seat ${seat}: ${diceOf(seat).join(", ") || "no dice on the field"}`);
    return svg("svg", { class: "diceland", viewBox: `0 0 ${WIDTH} ${height}`, "aria-label": words.join(". ") },
      svg("g", { transform }, field(step, acted, spots), pointers(step, acted, spots)),
      hand(step, 0, acted, 24),
      hand(step, 1, acted, height - 24));
  }

  /** Say what a person can point at. `picked` has the die, or the hexagons, that they have chosen so far. */
  function point({ step: { state }, legal, picked }, rules) {
    const spots = centres(rules), { height, transform } = fit(spots), seat = state.to_move;
    const outline = (at) => svg("polygon", { points: HEXAGON, transform: `${transform} translate(${spots[at]})` });
    const hexagon = (at, more) => ({ shape: outline(at), ...more });
    const distinct = (key) => [...new Set(legal.filter((action) => key in action).map((action) => action[key]))];

    function place() {
      const dice = state.hands[seat], chosen = picked ?? 0, pitch = Math.min(42, WIDTH / dice.length);
      const left = (WIDTH - dice.length * pitch) / 2, y = seat ? height - 47 : 1;
      const inHand = (pick) => svg("rect", { x: left + pick * pitch, y, width: pitch, height: 46, rx: 8 });
      return {
        prompt: `Put your ${dice[chosen]} on a hexagon, or pick another die. ` +
          "More pips are stronger, and neighbours will fight.",
        targets: [
          ...legal.filter((action) => action.place === dice[chosen]).map((action) => hexagon(action.at, { action })),
          ...dice.map((_, pick) => ({ shape: inHand(pick), pick, chosen: pick === chosen })),
        ],
        buttons: distinct("place").map((pips) =>
          ({ label: pips, pick: dice.indexOf(pips), chosen: pips === dice[chosen] })),
      };
    }

    function attack() {
      const { target, first } = picked ?? {}, onTarget = legal.filter((action) => action.attack === target);
      if (target === undefined) {
        return {
          prompt: "Pick an enemy die to attack. You win by removing them all.",
          targets: distinct("attack").map((at) => hexagon(at, { pick: { target: at } })),
          buttons: [],
        };
      }
      const enemy = hexagon(target, { pick: null, chosen: true }), back = { label: "Back", pick: null };
      const alone = (at) => onTarget.find((action) => String(action.with) === String(at));
      const pairs = (at) => onTarget.filter((action) => action.with.length > 1 && action.with.includes(at));
      if (first === undefined) {
        const attackers = [...new Set(onTarget.flatMap((action) => action.with))];
        const outcome = (at) => pairs(at).length ? { pick: { target, first: at } } : { action: alone(at) };
        return {
          prompt: "Pick your die to attack with. It misses if it throws more than its own pips.",
          targets: [enemy, ...attackers.map((at) => hexagon(at, outcome(at)))],
          buttons: [back],
        };
      }
      return {
        prompt: "Pick a second die to throw two and choose one, or attack with this die alone.",
        targets: [
          enemy,
          hexagon(first, { pick: { target }, chosen: true }),
          ...pairs(first).map((action) => hexagon(action.with.find((at) => at !== first), { action })),
        ],
        buttons: [{ label: "Attack alone", action: alone(first) }, back],
      };
    }

    function choose() {
      const roll = picked ?? legal[0].use;
      const result = roll >= state.pips[state.attack.target] ? "captures" : "hits";
      return {
        prompt: `Pick your die to use the ${roll}. With fewer pips than that it misses; otherwise it ${result}.`,
        targets: legal.filter(({ use }) => use === roll).map((action) => hexagon(action.on, { action })),
        buttons: distinct("use").map((pick) => ({ label: `Use the ${pick}`, pick, chosen: pick === roll })),
      };
    }

    function move() {
      const passes = legal.filter(({ pass }) => pass);
      const opening = passes.length ? "Pick a die to move, or stay." : "Pick a die to move next to an enemy.";
      return {
        prompt: picked === null ? opening : "Pick the hexagon to move to.",
        targets: [
          ...distinct("move").map((at) => hexagon(at, { pick: at === picked ? null : at, chosen: at === picked })),
          ...legal.filter((action) => action.move === picked).map((action) => hexagon(action.to, { action })),
        ],
        buttons: passes.map((action) => ({ action })),
      };
    }

    return { place, attack, choose, move }[state.phase]();
  }

  function status({ state }, seat) {
    const dice = state.pips.filter((_, at) => state.owner[at] === seat);
    const pips = dice.reduce((sum, more) => sum + more, 0);
    return `${dice.length} ${dice.length === 1 ? "die" : "dice"} · ${pips} ${pips === 1 ? "pip" : "pips"}`;
  }

  function legend() {
    const icon = (...parts) => svg("svg", { class: "diceland", viewBox: "-50 -50 100 100" }, parts);
    const outline = svg("polygon", { class: "hexagon marked", points: HEXAGON });
    return [
      [icon(die(5, 0, 0, 0, 80)), "Square die", "The upper player’s; pips are strength"],
      [icon(die(5, 1, 0, 0, 80)), "Rounded die", "The lower player’s"],
      [icon(outline), "Outline", "Just attacked, entered or filled"],
      [icon(svg("g", { class: "left-over" }, die(2, 0, 0, 0, 60))), "Faded die", "Left over after the placing"],
    ];
  }

  Replay.show({ style, draw, status, legend, point });
}
