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
    .diceland .advice { fill: var(--better); stroke: var(--card); stroke-width: 6; stroke-linejoin: round; font-size: 19px; font-weight: 700; paint-order: stroke; }
    .diceland .vacant { font-size: 23px; font-weight: 400; }
    .diceland .note { font-size: 19px; text-anchor: end; }
    .diceland .left-over { opacity: .45; }`;

  const centres = (rules) => rules.map.map(([q, r]) => [ACROSS * (q + r / 2), 1.5 * RADIUS * r]);

  /** Place the field between the hands, as large as the width allows. */
  function fit(spots) {
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      [Math.min, Math.max].map((end) => end(...spots.map((spot) => spot[axis]))));
    const tall = bottom - top + 2 * RADIUS;
    const scale = Math.min(WIDTH / (right - left + ACROSS), TALLEST_FIELD / tall, 1.3);
    const height = scale * tall + 2 * HAND, middle = [-(left + right) / 2, -(top + bottom) / 2];
    return { height, transform: `translate(${WIDTH / 2} ${height / 2}) scale(${scale}) translate(${middle})` };
  }

  /** Return who acted on the field in this step: from which hexagons, to which, with what throw. */
  function deed({ events }) {
    const event = events.find((one) => (one.at ?? one.to ?? one.target) !== undefined);
    return event && {
      type: event.type,
      seat: event.seat,
      from: event.with ?? (event.from === undefined ? [] : [event.from]),
      to: event.at ?? event.to ?? event.target,
      rolls: event.rolls ?? (event.roll ? [event.roll] : []),
    };
  }

  function field({ state, previous }, done, spots) {
    const piece = ([x, y], at) => {
      if (state.owner[at] === null) return null;
      const arrived = done?.to === at && ["move", "capture"].includes(done.type) && spots[done.from[0]];
      return svg("g", arrived ? { class: "slide", style: `--from: ${arrived[0] - x}px, ${arrived[1] - y}px` } : {},
        die(state.pips[at], state.owner[at], x, y + 6, DIE, !arrived && previous?.state.pips[at] !== state.pips[at] && "pop"));
    };
    return [
      spots.map(([x, y], at) => svg("g", { transform: `translate(${x} ${y})` },
        svg("polygon", {
          class: `hexagon ${state.owner[at] === null ? "" : `held seat${state.owner[at]}`} ${done?.to === at ? "marked" : ""}`,
          points: HEXAGON,
        }),
        svg("text", state.owner[at] === null ? { class: "vacant", y: 8 } : { y: -21 }, at))),
      spots.map(piece),
      done?.from.map((at) => arrow(...[at, done.to].map((end) => [spots[end][0], spots[end][1] + 6]), 24)),
    ];
  }

  /** Draw the better move, and the bot's own marks. */
  function pointers({ better, marks, previous }, done, spots) {
    const centre = (at) => [spots[at][0], spots[at][1] + 3], action = better?.action ?? {};
    const target = action.at ?? action.to ?? action.attack ?? (action.use && previous.state.attack.target);
    const sources = action.with ?? [action.move ?? action.on].filter(Number.isInteger);
    const outline = (at) => svg("polygon", { class: "hexagon better", points: HEXAGON, transform: `translate(${spots[at]})` });
    const label = (at, words) => svg("text", { class: "advice", x: spots[at][0], y: spots[at][1] + 40 }, words);
    return [
      target !== undefined && outline(target),
      action.pass && done && [outline(done.from[0]), label(done.from[0], "stay")],
      // Beside the middle, where the arrow of the move that was played may lie.
      sources.map((at) => svg("g", { transform: `translate(${sideways(centre(at), centre(target))})` },
        arrow(centre(at), centre(target), 20, "better"))),
      action.place && label(target, `a ${action.place}`),
      action.use && label(action.on, `use ${action.use}`),
      marks.filter(({ at }) => Number.isInteger(at) && spots[at]).map(({ at, text }) => ring(centre(at), 36, "mark", text)),
    ];
  }

  function sideways([x, y], [toX, toY]) {
    const scale = 15 / Math.hypot(toX - x, toY - y);
    return [(toY - y) * scale, (x - toX) * scale];
  }

  function hand({ state, events, previous }, seat, done, y) {
    const dealt = events.find((event) => event.type === "hand" && event.seat === seat);
    const dice = dealt?.dice ?? state.hands[seat];
    const placing = ["deal", "place"].includes(state.phase);
    const rolls = done?.seat === seat ? done.rolls : [];
    const pitch = Math.min(42, WIDTH / dice.length);
    const chosen = previous?.state.phase === "choose"; // from two that were thrown a step ago
    const first = placing ? (WIDTH - (dice.length - 1) * pitch) / 2 : pitch / 2;
    return [
      svg("g", { class: !placing && "left-over" },
        dice.map((pips, place) => die(pips, seat, first + place * pitch, y, placing ? pitch * .86 : 30, dealt && "tumble"))),
      rolls.length > 0 && svg("text", { class: "note", x: WIDTH - 52 * rolls.length - 6, y: y + 6 }, chosen ? "uses" : "throws"),
      rolls.map((pips, place) => die(pips, seat, WIDTH - 52 * (rolls.length - place) + 26, y, 44, !chosen && "tumble")),
    ];
  }

  function draw(step, rules) {
    const { owner, pips } = step.state, done = deed(step);
    const spots = centres(rules), { height, transform } = fit(spots);
    const words = [0, 1].map((seat) => `Seat ${seat}: ` +
      (owner.flatMap((holder, at) => holder === seat ? `${pips[at]} on ${at}` : []).join(", ") || "no dice on the field"));
    return svg("svg", { class: "diceland", viewBox: `0 0 ${WIDTH} ${height}`, "aria-label": words.join(". ") },
      svg("g", { transform }, field(step, done, spots), pointers(step, done, spots)),
      hand(step, 0, done, 24),
      hand(step, 1, done, height - 24));
  }

  /** Say what a person can point at. `picked` has the die, or the hexagons, that they have chosen so far. */
  function point({ step: { state }, legal, picked }, rules) {
    const spots = centres(rules), { height, transform } = fit(spots), seat = state.to_move;
    const hexagon = (at, more) => ({ shape: svg("polygon", { points: HEXAGON, transform: `${transform} translate(${spots[at]})` }), ...more });
    const distinct = (actions, key) => [...new Set(actions.filter((action) => key in action).map((action) => action[key]))];

    function place() {
      const dice = state.hands[seat], chosen = picked ?? 0, pitch = Math.min(42, WIDTH / dice.length);
      const inHand = (pick) => svg("rect", {
        x: WIDTH / 2 + (pick - dice.length / 2) * pitch, y: (seat ? height - 24 : 24) - 23, width: pitch, height: 46, rx: 8,
      });
      return {
        prompt: `Put your ${dice[chosen]} on a hexagon, or pick another die. More pips are stronger, and neighbours will fight.`,
        targets: [
          ...legal.filter((action) => action.place === dice[chosen]).map((action) => hexagon(action.at, { action })),
          ...dice.map((_, pick) => ({ shape: inHand(pick), pick, chosen: pick === chosen })),
        ],
        buttons: distinct(legal, "place").map((pips) => ({ label: pips, pick: dice.indexOf(pips), chosen: pips === dice[chosen] })),
      };
    }

    function attack() {
      const { target, first } = picked ?? {}, onTarget = legal.filter((action) => action.attack === target);
      if (target === undefined) {
        return {
          prompt: "Pick an enemy die to attack. You win by removing them all.",
          targets: distinct(legal, "attack").map((at) => hexagon(at, { pick: { target: at } })),
          buttons: [],
        };
      }
      const enemy = hexagon(target, { pick: null, chosen: true }), back = { label: "Back", pick: null };
      const alone = (at) => onTarget.find((action) => String(action.with) === String(at));
      const pairs = (at) => onTarget.filter((action) => action.with.length > 1 && action.with.includes(at));
      if (first === undefined) {
        const attackers = [...new Set(onTarget.flatMap((action) => action.with))];
        return {
          prompt: "Pick your die to attack with. It misses if it throws more than its own pips.",
          targets: [enemy, ...attackers.map((at) => hexagon(at, pairs(at).length ? { pick: { target, first: at } } : { action: alone(at) }))],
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
        buttons: distinct(legal, "use").map((pick) => ({ label: `Use the ${pick}`, pick, chosen: pick === roll })),
      };
    }

    function move() {
      const passes = legal.filter(({ pass }) => pass);
      return {
        prompt: picked !== null ? "Pick the hexagon to move to." : `Pick a die to move${passes.length ? ", or stay" : " next to an enemy"}.`,
        targets: [
          ...distinct(legal, "move").map((at) => hexagon(at, { pick: at === picked ? null : at, chosen: at === picked })),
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
    return [
      [icon(die(5, 0, 0, 0, 80)), "Square die", "The upper player’s; pips are strength"],
      [icon(die(5, 1, 0, 0, 80)), "Rounded die", "The lower player’s"],
      [icon(svg("polygon", { class: "hexagon marked", points: HEXAGON })), "Outline", "Just attacked, entered or filled"],
      [icon(svg("g", { class: "left-over" }, die(2, 0, 0, 0, 60))), "Faded die", "Left over after the placing"],
    ];
  }

  Replay.show({ style, draw, status, legend, point });
}
