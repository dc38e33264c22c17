// Diceland for the replay viewer: the field of hexagons, between the two hands.
"use strict";
{
  const { svg, die, arrow } = Replay;
  const WIDTH = 600, HEIGHT = 540, HAND_Y = [24, 516], FIELD_HEIGHT = 424;
  const RADIUS = 50, ACROSS = RADIUS * Math.sqrt(3), DIE = 42;
  const HEXAGON = [0, 1, 2, 3, 4, 5]
    .map((corner) => [Math.sin, Math.cos].map((part) => (RADIUS - 2.5) * part(corner * Math.PI / 3)))
    .join(" ");

  const style = `
    .hexagon { fill: var(--ink); fill-opacity: .06; stroke: var(--line); stroke-width: 1.5; stroke-linejoin: round; }
    .hexagon.held { fill: var(--seat); fill-opacity: .14; stroke: var(--seat); stroke-opacity: .3; }
    .hexagon.marked { stroke: var(--ink); stroke-opacity: 1; stroke-width: 3; }
    .diceland text { fill: var(--muted); font-size: 14px; font-weight: 600; text-anchor: middle; }
    .diceland .note { font-size: 19px; text-anchor: end; }
    .diceland .left-over { opacity: .45; }`;

  const centres = (rules) => rules.map.map(([q, r]) => [ACROSS * (q + r / 2), 1.5 * RADIUS * r]);

  /** Centres the field, as large as its space allows. */
  function fit(spots) {
    const [[left, right], [top, bottom]] = [0, 1].map((axis) =>
      [Math.min, Math.max].map((end) => end(...spots.map((spot) => spot[axis]))));
    const scale = Math.min(WIDTH / (right - left + ACROSS), FIELD_HEIGHT / (bottom - top + 2 * RADIUS), 1.4);
    return `translate(${WIDTH / 2} ${HEIGHT / 2}) scale(${scale}) translate(${-(left + right) / 2} ${-(top + bottom) / 2})`;
  }

  /** Who did what on the field in this step: from which hexagons, to which, with what throw. */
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

  function field({ state, previous }, done, rules) {
    const spots = centres(rules);
    const piece = ([x, y], at) => {
      if (state.owner[at] === null) return null;
      const arrived = done?.to === at && ["move", "capture"].includes(done.type) && spots[done.from[0]];
      return svg("g", arrived ? { class: "slide", style: `--from: ${arrived[0] - x}px, ${arrived[1] - y}px` } : {},
        die(state.pips[at], state.owner[at], x, y + 4, DIE, !arrived && previous?.state.pips[at] !== state.pips[at] && "pop"));
    };
    return svg("g", { transform: fit(spots) },
      spots.map(([x, y], at) => svg("g", { transform: `translate(${x} ${y})` },
        svg("polygon", {
          class: `hexagon ${state.owner[at] === null ? "" : `held seat${state.owner[at]}`} ${done?.to === at ? "marked" : ""}`,
          points: HEXAGON,
        }),
        svg("text", { y: -23 }, at))),
      spots.map(piece),
      done?.from.map((at) => arrow(...[at, done.to].map((end) => [spots[end][0], spots[end][1] + 4]), 24)));
  }

  function hand({ state, events }, seat, done) {
    const dealt = events.find((event) => event.type === "hand" && event.seat === seat);
    const dice = dealt?.dice ?? state.hands[seat];
    const placing = ["deal", "place"].includes(state.phase);
    const rolls = done?.seat === seat ? done.rolls : [];
    const pitch = Math.min(42, WIDTH / dice.length), y = HAND_Y[seat];
    const first = placing ? (WIDTH - (dice.length - 1) * pitch) / 2 : pitch / 2;
    return [
      svg("g", { class: !placing && "left-over" },
        dice.map((pips, place) => die(pips, seat, first + place * pitch, y, placing ? pitch * .86 : 30, dealt && "tumble"))),
      rolls.length > 0 && svg("text", { class: "note", x: WIDTH - 52 * rolls.length - 6, y: y + 6 }, "throws"),
      rolls.map((pips, place) => die(pips, seat, WIDTH - 52 * (rolls.length - place) + 26, y, 44, "tumble")),
    ];
  }

  function draw(step, rules) {
    const { owner, pips } = step.state, done = deed(step);
    const words = [0, 1].map((seat) => `Seat ${seat}: ` +
      (owner.flatMap((holder, at) => holder === seat ? `${pips[at]} on ${at}` : []).join(", ") || "no dice on the field"));
    return svg("svg", { class: "diceland", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": words.join(". ") },
      field(step, done, rules), hand(step, 0, done), hand(step, 1, done));
  }

  function status({ state }, seat) {
    const dice = state.pips.filter((_, at) => state.owner[at] === seat);
    const pips = dice.reduce((sum, more) => sum + more, 0);
    return `${dice.length} ${dice.length === 1 ? "die" : "dice"} · ${pips} ${pips === 1 ? "pip" : "pips"}`;
  }

  function legend() {
    const icon = (...parts) => svg("svg", { class: "diceland", viewBox: "-50 -50 100 100" }, parts);
    return [
      [icon(die(5, 0, 0, 0, 80)), "Square die", "Seat 0’s. Its pips are its strength"],
      [icon(die(5, 1, 0, 0, 80)), "Rounded die", "Seat 1’s"],
      [icon(svg("polygon", { class: "hexagon marked", points: HEXAGON })), "Outline", "Just attacked, entered or filled"],
      [icon(svg("g", { class: "left-over" }, die(2, 0, 0, 0, 60))), "Faded die", "Left over after the placing"],
    ];
  }

  Replay.show({ style, draw, status, legend });
}
