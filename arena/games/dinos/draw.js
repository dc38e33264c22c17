// Dinosaurs vs. Ponies for the replay viewer: a chessboard on its corner, with square 0 at the top.
"use strict";
{
  const { svg, die, arrow, ring } = Replay;
  const HALF = 40, SIZE = 16 * HALF; // half a square's diagonal, and the board's
  const DIAMOND = `M0 ${-HALF}L${HALF} 0L0 ${HALF}L${-HALF} 0Z`;

  // Each piece faces right in a box 100 wide, with filled parts, limbs as thick lines, an eye, and a crown or horn.
  const PONY_BODY = "M24 52C24 41 36 41 46 43C54 44 58 42 61 34L76 40C75 50 73 58 68 64C60 70 44 68 34 67C27 66 24 60 24 52Z";
  const PONY_HEAD = "M54 44C54 32 60 23 68 20L68 10L75 19C82 22 88 32 94 39C96 45 90 49 85 46L74 41Z";
  const PONY_TAIL = "M28 46C12 38 6 52 8 62C9 68 6 73 3 76C18 76 20 62 21 54L26 54Z";
  const crown = (x) => `M${x - 11} 15l-3-16l8 7l6-10l6 10l8-7l-3 16Z`;
  const PIECES = {
    Q: {
      name: "T-Rex", eye: [75, 22], gold: crown(71),
      parts: ["M1 58C16 60 26 52 36 44C44 37 52 35 55 27C57 17 63 13 73 14L92 17Q99 19 98 26L97 32L93 28L90 33L86 28" +
        "L83 33L80 29L75 32L93 41Q91 46 83 45L72 43C71 56 66 66 58 71L60 84L69 89V93H53L48 76L44 76L38 83L45 89V93H30" +
        "L28 82L32 71C20 71 8 67 1 58Z"],
      limbs: "M68 55L77 56L79 61", thickness: 4,
    },
    F: {
      name: "Pterosaur", eye: [57, 23],
      parts: ["M50 54L27 32C14 38 4 52 0 72C10 62 19 62 25 68C32 64 40 67 44 75L39 91L50 81L61 91L56 75" +
        "C60 67 68 64 75 68C81 62 90 62 100 72C96 54 86 43 74 38Z",
      "M45 58L48 29L29 9L54 16Q60 16 64 20L94 28L57 33L55 58Z"],
    },
    S: {
      name: "Non-Armored Dino", eye: [86, 12],
      parts: ["M0 66C12 72 20 64 28 56C36 47 50 46 60 49C68 48 68 34 69 22C70 9 78 5 86 7C94 8 99 13 98 17" +
        "C96 22 87 20 82 21C79 34 84 54 74 68L74 93H63L62 78C56 80 50 80 45 78L43 93H32L30 75C18 81 6 77 0 66Z"],
    },
    B: {
      name: "Armored Dino", eye: [90, 70],
      parts: ["M1 58C12 66 20 62 28 55C42 43 62 46 74 60C79 65 84 66 89 65C97 65 101 73 98 76C92 80 82 78 74 79" +
        "L73 93H62L61 82H45L43 93H31L29 77C16 76 6 70 1 58Z",
      "M19 60L15 44L28 52ZM29 51L25 36L33 27L42 35L41 45ZM44 45L43 31L52 20L61 31L57 46ZM60 47L64 34L74 30L77 42L69 52Z" +
        "M72 55L86 48L81 63ZM3 62L1 44L9 63ZM8 65L10 48L14 65Z"],
    },
    q: {
      name: "Rearing Pony", eye: [64, 22], gold: crown(56),
      parts: ["M24 66C22 54 34 50 40 42C42 28 46 18 55 15L62 14C70 17 76 24 82 30C84 36 78 40 73 37L63 33" +
        "C68 42 68 50 62 57C54 64 50 74 40 77C31 79 25 74 24 66Z",
      "M28 58C14 48 5 60 7 70C8 76 5 81 2 84C17 84 19 72 20 65L26 65Z", "M52 15C38 14 38 24 29 28L37 31C35 36 32 39 28 42L42 42Z"],
      limbs: "M62 46L80 45L88 55M58 54L73 59L73 70M40 70L49 79L44 90H49M32 70L33 81L25 90H29",
    },
    f: {
      name: "Pegasus", eye: [78, 30],
      parts: [PONY_BODY, PONY_HEAD, "M28 50C16 44 10 54 0 54C6 64 20 64 26 57Z",
        "M56 46C58 28 48 16 36 12C26 9 16 6 8 1C8 10 13 15 20 18L9 18C12 26 19 29 26 30L17 32C22 39 29 40 35 40L36 48Z"],
      limbs: "M66 60L82 62L84 73M60 63L72 72L68 81M33 61L25 73L11 77M40 64L35 78L23 85",
    },
    s: {
      name: "Unicorn", eye: [78, 30], gold: "M76 21L98-3L84 27Z",
      parts: [PONY_BODY, PONY_HEAD, PONY_TAIL, "M68 19C54 16 54 27 45 30L51 33C49 37 46 39 42 44L58 46Z"],
      limbs: "M67 60L80 67L76 78M60 62V90M31 60L27 76V90M40 62L39 76L42 90",
    },
    b: {
      name: "Earth Pony", eye: [87, 66],
      parts: ["M16 54C16 39 30 39 42 41C50 42 56 37 64 39C74 41 80 47 85 53L94 47L92 59C96 68 98 76 98 83" +
        "C97 90 88 91 85 85L76 69L68 66C62 76 40 76 28 72C20 69 16 62 16 54Z",
      "M21 45C6 40 2 52 3 62C3 70 2 75 0 79C12 77 14 64 14 54L19 54Z", "M52 41L56 31L62 35L69 30L72 38L81 36L80 44L87 45L84 54Z"],
      limbs: "M63 64L66 89M54 66L53 89M25 62L22 76V89M35 66V89", thickness: 9,
    },
  };
  const CLASSES = {
    Q: ["Queen", "Moves by 2 dice; fights other classes with 2"],
    F: ["Flier", "Moves by 2 dice; fights brawlers with 2"],
    S: ["Skilled", "Moves by 1 die; fights fliers with 2"],
    B: ["Brawler", "Moves by 1 die; fights skilled with 2"],
  };

  const style = `
    .dinos .square { fill: var(--ink); fill-opacity: .03; }
    .dinos .square.black { fill-opacity: .1; }
    .dinos .edge, .dinos .home, .dinos .marked { stroke-linejoin: round; }
    .dinos .edge { fill: none; stroke: var(--line); stroke-width: 2; }
    .dinos .home { fill: var(--seat); opacity: .08; }
    .dinos .marked { fill: var(--gold); fill-opacity: .35; stroke: var(--ink); stroke-width: 2; }
    .dinos text { fill: var(--muted); font-size: 17px; text-anchor: middle; }
    .dinos .note { font-size: 21px; font-weight: 600; }
    .dinos .cross { stroke: var(--ink); stroke-width: 6; stroke-linecap: round; }
    .dinos .beaten { opacity: .45; }
    .piece { fill: var(--seat); stroke-linecap: round; stroke-linejoin: round; }
    .piece .limbs { fill: none; stroke: var(--seat); }
    .piece .eye { fill: var(--card); }
    .piece .gold { fill: var(--gold); stroke: #7a5a00; stroke-width: 2; }`;

  const seatOf = (letter) => Number(letter > "Z");
  const letterOf = (kind, seat) => seat ? kind[0] : kind[0].toUpperCase();
  const centre = (square) => {
    const row = square >> 3, column = square & 7;
    return [SIZE / 2 + HALF * (column - row), HALF * (row + column + 1)];
  };
  const on = (square) => `translate(${centre(square)})`;

  function piece(letter, x, y, size) {
    const { parts, limbs, thickness = 7, eye, gold } = PIECES[letter], seat = seatOf(letter), scale = size / 100;
    return svg("g", {
      class: `piece seat${seat}`,
      transform: `translate(${x} ${y}) scale(${seat ? -scale : scale} ${scale}) translate(-50 -52)`,
    },
    parts.map((d) => svg("path", { d })),
    limbs && svg("path", { class: "limbs", d: limbs, "stroke-width": thickness }),
    svg("circle", { class: "eye", cx: eye[0], cy: eye[1], r: 2.4 }),
    gold && svg("path", { class: "gold", d: gold }));
  }

  function board({ board }, marked, rules) {
    const depth = rules.home_depth, squares = [...board].map((_, square) => square);
    const diagonal = (square) => (square >> 3) + (square & 7);
    const diamond = (square, kind) => svg("path", { class: kind, d: DIAMOND, transform: on(square) });
    return [
      squares.map((square) => [
        diamond(square, diagonal(square) % 2 ? "square" : "square black"),
        diagonal(square) < depth && diamond(square, "home seat0"),
        14 - diagonal(square) < depth && diamond(square, "home seat1"),
      ]),
      svg("path", { class: "edge", d: `M${SIZE / 2} 0L${SIZE} ${SIZE / 2}L${SIZE / 2} ${SIZE}L0 ${SIZE / 2}Z` }),
      marked.map((square) => diamond(square, "marked")),
      squares.map((square) => board[square] === "." && svg("text", { y: 6, transform: on(square) }, square)),
    ];
  }

  /** Draw the pieces on the board. One that has just arrived slides from its old square, or pops up if it had none. */
  function pieces({ state, previous }, event) {
    return [...state.board].map((letter, square) => {
      if (letter === ".") return null;
      const [x, y] = centre(square), drawn = piece(letter, x, y - 1, 50);
      if (!previous || previous.state.board[square] === letter) return drawn;
      const origin = event.from ?? event.squares?.[event.winner];
      if (origin === undefined) return svg("g", { class: "pop" }, drawn);
      const [fromX, fromY] = centre(origin);
      return svg("g", { class: "slide", style: `--from: ${fromX - x}px, ${fromY - y}px` }, drawn);
    });
  }

  /** Draw, in the left corners, the pieces still to place, and afterwards those lost. */
  function reserve({ board, hands }, seat) {
    const count = (text, letter) => text.split(letter).length - 1;
    const army = seat ? "qffsssssbbbb" : "QFFSSSSSBBBB";
    const lost = (letter) => letter.repeat(count(army, letter) - count(board, letter));
    const placing = hands[seat] !== "";
    const letters = [...(placing ? hands[seat] : [...new Set(army)].map(lost).join(""))];
    const fromEdge = (y) => seat ? SIZE - y : y;
    const places = [5, 4, 3].flatMap((length, row) =>
      Array.from({ length }, (_, column) => [22 + 43 * column, fromEdge(54 + 43 * row)]));
    const heading = placing ? "To place" : "Lost";
    return letters.length > 0 && [
      svg("text", { class: "note", x: 2, y: fromEdge(14) + 7, style: "text-anchor: start" }, heading),
      svg("g", { class: !placing && "beaten" }, letters.map((letter, n) => piece(letter, ...places[n], 38))),
    ];
  }

  /** Return the dice that a seat threw in an event and a word on what they did, or null if it threw none. */
  function throwOf(event, seat) {
    if (event.type === "roll_off") return { dice: [event.rolls[seat]] };
    if (event.type === "roll" && event.seat === seat) return { dice: event.dice, note: "to move" };
    if (event.type !== "fight") return null;
    if (event.winner === null) return { dice: event.dice[seat], note: "level" };
    return { dice: event.dice[seat], note: event.winner === seat ? "wins" : "loses" };
  }

  /** Draw, in the right corners, what a seat has just thrown, and for which piece. */
  function thrown(event, seat) {
    const { dice, note } = throwOf(event, seat) ?? {};
    if (!dice) return null;
    const kind = event.classes?.[seat] ?? event.class, y = seat ? SIZE - 34 : 34;
    const x = SIZE - 56 * dice.length - 36, lost = event.winner === 1 - seat;
    return [
      kind && svg("g", { class: lost && "beaten" }, piece(letterOf(kind, seat), x, y, 56)),
      lost && svg("path", { class: "cross pop", d: `M${x - 16} ${y - 16}l32 32m0-32l-32 32` }),
      dice.map((pips, n) => die(pips, seat, SIZE - 56 * (dice.length - n) + 28, y, 48, "tumble")),
      note && svg("text", { class: "note", x: SIZE - 4, y: y + (seat ? -42 : 56), style: "text-anchor: end" }, note),
    ];
  }

  /** Draw the better move, and the bot's own marks. */
  function pointers({ better, marks, previous, state }) {
    const action = better?.action ?? {}, target = action.at ?? action.pick ?? action.to;
    const letter = action.place && letterOf(action.place, better.seat);
    return [
      marks
        .filter(({ at }) => Number.isInteger(at) && state.board[at])
        .map(({ at, text }) => ring(centre(at), 25, "mark", text)),
      letter && state.board[target] === "." && svg("g", { class: "beaten" }, piece(letter, ...centre(target), 44)),
      "to" in action && arrow(centre(previous.state.piece), centre(target), 18, "better"),
      better && ring(centre(target), 29, "better", "better"),
    ];
  }

  function draw(step, rules) {
    const { state } = step, event = step.events[0] ?? {};
    const marked = event.squares ?? [event.from, event.to ?? event.at].filter(Number.isInteger);
    const words = [...state.board].flatMap((letter, square) =>
      letter === "." ? [] : `${PIECES[letter].name} on ${square}`);
    return svg("svg", { class: "dinos", viewBox: `-2 -2 ${SIZE + 4} ${SIZE + 4}`, "aria-label": words.join(", ") },
      board(state, marked, rules),
      pieces(step, event),
      "from" in event && arrow(centre(event.from), centre(event.to), 16),
      pointers(step),
      [0, 1].map((seat) => [reserve(state, seat), thrown(event, seat)]));
  }

  /** Say what a person can point at. While they place their army, `picked` is the class to place next. */
  function point({ step: { state }, legal, picked }) {
    const square = (at, more) => ({ shape: svg("path", { d: DIAMOND, transform: `${on(at)} scale(.93)` }), ...more });
    if (state.phase === "pick") {
      return {
        prompt: "Pick a piece, and throw for how far it may go. You win by defeating the crowned enemy queen.",
        targets: legal.map((action) => square(action.pick, { action })),
        buttons: [],
      };
    }
    if (state.phase === "move") {
      return {
        prompt: `Move up to ${state.roll} ${state.roll > 1 ? "steps" : "step"}: pick a square, or an enemy to fight.`,
        targets: [
          square(state.piece, { pick: null, chosen: true }),
          ...legal.map((action) => square(action.to, { action })),
        ],
        buttons: [],
      };
    }
    const kinds = [...new Set(legal.map(({ place }) => place))], kind = picked ?? kinds[0];
    const name = (of) => PIECES[letterOf(of, state.to_move)].name;
    return {
      prompt: `Place your ${name(kind)} on a square of your home, or choose another piece.`,
      targets: legal.filter(({ place }) => place === kind).map((action) => square(action.at, { action })),
      buttons: kinds.map((pick) => ({ label: name(pick), pick, chosen: pick === kind })),
    };
  }

  function status({ state }, seat, rules) {
    const points = state.points[seat];
    if (rules.rounds > 1) return `round ${state.round} · ${points} points`;
    return (seat ? "Ponies" : "Dinosaurs") + (points ? ` · ${points} points` : "");
  }

  function legend() {
    return Object.entries(CLASSES).map(([letter, [kind, powers]]) => [
      svg("svg", { viewBox: "0 -8 210 108" }, piece(letter, 50, 52, 100), piece(letter.toLowerCase(), 160, 52, 100)),
      `${kind}: ${PIECES[letter].name}, ${PIECES[letter.toLowerCase()].name}`,
      powers,
    ]);
  }

  Replay.show({ style, draw, status, legend, point });
}
