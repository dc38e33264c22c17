// A Dice Arena bot. README.md shows what a turn holds.

// Returns one of `legal`. This is the part to change.
// `state` is the position, `seat` is you, and `events` is what has just happened.
function decide({ state, legal, events, seat, rules, params, random }) {
  if (legal.length > 1) {
    console.error(`${state.phase}: ${legal.length} choices`); // goes to the bot's log
  }
  const width = params.width ?? Infinity; // from bot.toml
  return legal[Math.floor(random() * Math.min(width, legal.length))];
}

// Like Math.random, which cannot be seeded. A seeded match then plays the same way again.
function seededRandom(seed) {
  let state = BigInt(seed);
  return () => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 11n) / 2 ** 53;
  };
}

// The protocol: one JSON object a line, in and out.
async function main() {
  const { createInterface } = await import("node:readline"); // works in CommonJS and in a module
  let game;
  for await (const line of createInterface({ input: process.stdin })) {
    const message = JSON.parse(line);
    if (message.type === "start") {
      game = { seat: message.seat, rules: message.rules, params: message.params, random: seededRandom(message.seed) };
      console.log(JSON.stringify({ ready: true }));
    } else if (message.type === "turn") {
      console.log(JSON.stringify({ action: decide({ ...game, ...message }) }));
    }
  }
}

main();
