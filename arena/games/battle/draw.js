// Battle Dice for the replay viewer: two lines of dice, each in front of its headquarters.
"use strict";
{
  const { svg, die, ring } = Replay;
  const WIDTH = 600, HEIGHT = 500, MIDDLE = WIDTH / 2;
  const LINE_Y = [172, 328], HQ_Y = [52, 448];

  // Each icon is drawn in a box 100 wide. A shape inside another is a hole.
  const ICONS = {
    grunt: "M25 38C25 4 75 4 75 38L81 44H19ZM33 48H67C67 72 33 72 33 48Z" +
      "M12 92C12 76 24 71 36 68L50 79L64 68C76 71 88 76 88 92Z",
    cavalry: "M28 92C28 72 46 66 48 48C42 54 34 52 28 60C22 66 10 60 11 51C18 42 24 30 33 22L32 6L44 16L50 6L55 17" +
      "C82 24 86 58 84 92ZM36 31a3 3 0 1 0 .1 0Z",
    tank: "M28 46L33 26H60L64 31H98V38H66L68 46ZM12 49H82L92 59H5ZM14 62H84a11 11 0 0 1 0 22H14a11 11 0 0 1 0-22Z" +
      [16, 32.5, 49, 65.5, 82].map((x) => `M${x} 68a5 5 0 1 0 .1 0Z`).join(""),
    artillery: "M18 53Q8 44 20 35L82 11L85 8L93 25L88 25L60 42A28 28 0 0 0 24 55Z" +
      "M47 44a23 23 0 1 0 .1 0ZM22 66L25 77L6 91L1 84Z" +
      "M45 50A17 17 0 0 0 30 65H45ZM49 50V65H64A17 17 0 0 0 49 50Z" +
      "M30 69A17 17 0 0 0 45 84V69ZM49 69V84A17 17 0 0 0 64 69Z",
    plane: "M50 4C55 8 57 18 57 32L96 52V62L56 54L54 76L70 86V94L50 89L30 94V86L46 76L44 54L4 62V52L43 32C43 18 45 8 50 4Z",
  };
  const FORT = "M-44 34V-22h8v7h7v-7h8v20h8v-10h7v6h12v-6h7v10h8v-20h8v7h7v-7h8V34H10V20a10 10 0 0 0-20 0V34Z" +
    "M-1-6V-42H21L15-35L21-28H2V-6Z";

  const style = `
    .battle text, .unit text { text-anchor: middle; font-weight: 600; }
    .battle .ground { fill: var(--seat); opacity: .07; }
    .battle .front { stroke: var(--line); stroke-width: 2; stroke-dasharray: 2 8; stroke-linecap: round; }
    .battle .note { fill: var(--muted); font-size: 19px; }
    .battle .advice { fill: var(--pointer); font-size: 20px; font-weight: 700; text-anchor: end; }
    .battle .figure { fill: var(--seat); font-size: 40px; font-weight: 800; }
    .battle .solid, .unit rect { fill: var(--seat); }
    .battle .spent, .battle .fallen { fill: var(--line); }
    .battle .slot { fill: none; stroke: var(--line); stroke-width: 2; stroke-dasharray: 6 6; }
    .unit path, .unit text { fill: var(--on-seat); fill-rule: evenodd; }
    .unit.secret rect { fill: var(--card); stroke: var(--seat); stroke-width: 3; stroke-dasharray: 9 5; }
    .unit.secret path, .unit.secret text { fill: var(--seat); }
    .unit.dead rect { fill: var(--sunk); }
    .unit.dead path, .unit.dead text { fill: var(--muted); opacity: .55; }
    .battle .cross { stroke: var(--seat); stroke-width: 7; stroke-linecap: round; }`;

  const at = (x, y, more = "") => `translate(${x} ${y}) ${more}`;

  const pitchOf = (rules) => Math.min(112, (WIDTH - 24) / rules.dice);
  const spot = (seat, place, rules) => [MIDDLE + (place - (rules.dice - 1) / 2) * pitchOf(rules), LINE_Y[seat]];

  /** Draw one army die, 100 wide, around the origin. A hidden one has no name. */
  function unit(name, kind = "", labelled = false) {
    return svg("g", { class: `unit ${kind}` },
      svg("rect", { x: -50, y: -50, width: 100, height: 100, rx: 16 }),
      name
        ? svg("path", { d: ICONS[name], transform: labelled ? at(-31, -42, "scale(.62)") : at(-40, -40, "scale(.8)") })
        : svg("text", { y: 19, "font-size": 54 }, "?"),
      name && labelled && svg("text", { y: 39, "font-size": 17 }, name));
  }

  /**
   * Rebuild the present fight from its events, as the state drops dead units and finished skirmishes. A die that died
   * in this very step is `fresh`. Return null if the lines have not yet been shown.
   */
  function fight(step) {
    const kills = [];
    for (let past = step; past; past = past.previous) {
      for (const event of past.events.toReversed()) {
        if (event.type === "throw") return null;
        if (event.type === "kill") kills.unshift([1 - event.seat, event.unit, past === step]);
        if (event.type !== "show") continue;
        const lines = event.lines.map((line) => line.map((name) => ({ name })));
        const shot = event.planes_lost.flatMap((lost, seat) => Array(lost).fill([seat, "plane", past === step]));
        for (const [seat, name, fresh] of [...shot, ...kills]) {
          Object.assign(lines[seat].findLast((one) => one.name === name && !one.dead), { dead: true, fresh });
        }
        return { lines, skirmish: past.previous.state.skirmish, general: past.previous.state.general };
      }
    }
    return null;
  }

  /** Return the lines, the skirmish's number and its first general, as they are drawn. */
  function scene(step, rules) {
    const { lines, shown, skirmish, general } = step.state;
    const hidden = Array(rules.dice).fill(null);
    const laid = (line, seat) => (line ?? hidden).map((name) => ({ name, secret: !shown[seat] }));
    return fight(step) ?? { lines: lines.map(laid), skirmish, general };
  }

  function line(dice, seat, step, rules) {
    const pitch = pitchOf(rules), labelled = pitch > 90;
    const thrown = step.events.some((event) => ["throw", "reroll"].includes(event.type) && event.seat === seat);
    const kindOf = ({ dead, secret }) => dead ? "dead" : secret ? "secret" : "";
    return Array.from({ length: rules.dice }, (_, place) => {
      const one = dice[place];
      return svg("g", { transform: at(...spot(seat, place, rules), `scale(${pitch / 112})`) },
        one
          ? svg("g", { class: thrown && "tumble" }, unit(one.name, kindOf(one), labelled))
          : svg("rect", { class: "slot", x: -49, y: -49, width: 98, height: 98, rx: 16 }),
        one?.fresh && svg("path", { class: "cross pop", d: `M-24 ${labelled ? -36 : -24}l48 48m0-48l-48 48` }));
    });
  }

  function headquarters(seat, step, rules) {
    const left = Math.max(step.state.hq[seat], 0);
    const change = step.state.hq[seat] - (step.previous ?? step).state.hq[seat];
    const pitch = 240 / rules.hq;
    const block = (kind, from, width) => svg("rect", { class: kind, x: 40 + from, y: -4, width, height: 22, rx: 4 });
    const bar = rules.hq > 20
      ? [block("spent", 0, 240), block("solid", 0, left * pitch)]
      : Array.from({ length: rules.hq }, (_, n) => block(n < left ? "solid" : "spent", n * pitch, pitch - 4));
    return svg("g", { transform: at(MIDDLE - 96, HQ_Y[seat]) },
      svg("path", { class: left ? "solid" : "fallen", d: FORT, transform: at(-106, 4) }),
      svg("text", { class: "figure", x: -11, y: 21 }, left),
      bar,
      change !== 0 && svg("text", { class: "figure pop", x: 326, y: 21, style: "fill: var(--ink)" },
        change > 0 ? `+${change}` : `−${-change}`));
  }

  /** Ring what a word in an action names: a unit of the line being chosen from, or a headquarters. */
  function pointAt(word, seat, kind, label, lines, step, rules) {
    if (word === "damage" || word === "repair") {
      return ring([MIDDLE - 202, HQ_Y[word === "repair" ? seat : 1 - seat]], 50, kind, label);
    }
    const side = step.previous?.state.phase === "fight" ? 1 - seat : seat;
    const place = lines[side].findLastIndex((one) => one.name === word && (!one.dead || one.fresh));
    return place >= 0 && ring(spot(side, place, rules), pitchOf(rules) * .54, kind, label);
  }

  /** Draw the better reroll on a small copy of the line, as the line itself is gone once it is rerolled. */
  function betterReroll({ seat, action: { reroll } }, { previous }) {
    const dice = previous.state.lines[seat], left = [...reroll], pitch = Math.min(48, 340 / dice.length);
    const start = MIDDLE + 80 - pitch * (dice.length - 1) / 2;
    const advice = reroll.length ? "Better: throw again" : "Better: keep all";
    const copy = (name, place) => {
      const x = start + place * pitch, again = left.includes(name);
      if (again) left.splice(left.indexOf(name), 1);
      const opacity = reroll.length && !again ? .35 : 1;
      return [
        svg("g", { transform: at(x, 250, `scale(${pitch / 140})`), opacity }, unit(name)),
        again && ring([x, 250], pitch / 2 - 1, "better"),
      ];
    };
    return svg("g", { class: `replay-better seat${seat}` },
      svg("text", { class: "advice", x: start - pitch / 2 - 8, y: 257 }, advice),
      dice.map(copy));
  }

  function draw(step, rules) {
    const { lines, skirmish } = scene(step, rules), { better, marks } = step;
    const rolls = step.events.find((event) => event.type === "roll_off")?.rolls;
    const words = lines.map((dice, seat) => `Seat ${seat}: HQ ${step.state.hq[seat]}, line ` +
      (dice.filter((one) => !one.dead).map((one) => one.name ?? "hidden").join(", ") || "empty"));
    return svg("svg", { class: "battle", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, "aria-label": words.join(". ") },
      better?.action.reroll ? betterReroll(better, step) : [
        svg("path", { class: "front", d: `M16 250H${MIDDLE - 84}M${MIDDLE + 84} 250H${WIDTH - 16}` }),
        svg("text", { class: "note", x: MIDDLE, y: 256 }, rolls ? "Roll-off" : `Skirmish ${skirmish}`),
      ],
      [0, 1].map((seat) => svg("g", { class: `seat${seat}` },
        svg("rect", { class: "ground", y: HQ_Y[seat] - 50, width: WIDTH, height: 100, rx: 18 }),
        headquarters(seat, step, rules),
        rolls ? die(rolls[seat], seat, MIDDLE, LINE_Y[seat], 84, "tumble") : line(lines[seat], seat, step, rules))),
      marks.map(({ at: word, seat, text }) => pointAt(word, seat, "mark", text, lines, step, rules)),
      better && !better.action.reroll &&
        pointAt(better.action.kill ?? better.action.spend, better.seat, "better", "better", lines, step, rules));
  }

  /** Say what a person can point at. While they choose dice to throw again, `picked` lists the dice's places. */
  function point({ step, legal, picked }, rules) {
    const { phase, to_move: seat } = step.state, { lines } = scene(step, rules), size = pitchOf(rules) * .96;
    const square = (side, place) => {
      const [x, y] = spot(side, place, rules);
      return svg("rect", { x: x - size / 2, y: y - size / 2, width: size, height: size, rx: size / 6 });
    };

    function reroll() {
      const places = picked ?? [];
      const units = lines[seat].filter((_, place) => places.includes(place)).map(({ name }) => name);
      const action = legal.find((one) => String(one.reroll) === String(units));
      const label = units.length ? `Throw ${units.length} ${units.length > 1 ? "dice" : "die"} again` : "Keep them all";
      return {
        prompt: "Pick any of your dice to throw again. The key shows what kills what.",
        targets: lines[seat].map((_, place) => {
          const chosen = places.includes(place);
          const pick = chosen ? places.filter((other) => other !== place) : [...places, place];
          return { shape: square(seat, place), chosen, pick };
        }),
        buttons: [{ action, label }],
      };
    }

    function kill() {
      return {
        prompt: "Pick an enemy die to kill. Whoever has more dice left wins the skirmish.",
        targets: lines[1 - seat].flatMap(({ name, dead }, place) => {
          const action = legal.find((one) => one.kill === name);
          return action && !dead ? { shape: square(1 - seat, place), action } : [];
        }),
      };
    }

    function spend() {
      const ground = (side) => svg("rect", { x: 2, y: HQ_Y[side] - 48, width: WIDTH - 4, height: 96, rx: 18 });
      const orRepair = legal.length > 1 ? ", or repair your own" : "";
      return {
        prompt: `You win the skirmish. Damage the enemy’s headquarters${orRepair}.`,
        targets: legal.map((action) => ({ shape: ground(action.spend === "repair" ? seat : 1 - seat), action })),
      };
    }

    if (phase === "reroll") return reroll();
    return phase === "fight" ? kill() : spend();
  }

  function status(step, seat, rules) {
    if (step.state.phase === "roll_off") return "";
    return scene(step, rules).general === seat ? "first general" : "second general";
  }

  function legend(rules) {
    const icon = (name, kind) => svg("svg", { class: "seat0", viewBox: "-54 -54 108 108" }, unit(name, kind));
    const anyOf = new Intl.ListFormat("en-GB", { type: "disjunction" });
    const group = (units) => [...new Set(units)].map((name) => {
      const count = units.filter((other) => other === name).length;
      return count > 1 ? `${count} × ${name}` : name;
    }).join(" + ");
    return [
      ...Object.keys(ICONS).filter((name) => rules.faces.includes(name)).map((name) => [
        icon(name),
        name[0].toUpperCase() + name.slice(1),
        `Killed by ${anyOf.format((rules.killed_by[name] ?? []).map(group)) || "nothing in a fight"}`,
      ]),
      [icon(null, "secret"), "Dashed edge", "The opponent cannot see this die"],
    ];
  }

  Replay.show({ style, draw, status, legend, point });
}
