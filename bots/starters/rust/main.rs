//! A Dice Arena bot. README.md shows what a turn holds, and json.rs how to read it.

mod json;

use json::Json;

/// Returns a place in `turn["legal"]`. This is the part to change.
/// `turn["state"]` is the position, and `turn["events"]` is what has just happened.
/// `start["seat"].integer()` is you, and `start["rules"]` has the game's options.
fn decide(turn: &Json, start: &Json, rng: &mut Rng) -> usize {
    let (state, legal) = (&turn["state"], turn["legal"].items());
    if legal.len() > 1 {
        eprintln!("{}: {} choices", state["phase"].text(), legal.len()); // goes to the bot's log
    }
    match start["params"]["width"] {
        Json::Number(width) => rng.below(legal.len().min(width as usize)), // from bot.toml
        _ => rng.below(legal.len()),
    }
}

/// Random numbers from the arena's seed, so that a seeded match plays the same way again.
struct Rng(u64);

impl Rng {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }
}

/// The protocol: one JSON object a line, in and out. `println!` flushes each answer.
fn main() -> std::io::Result<()> {
    let (mut start, mut rng) = (Json::Null, Rng(0));
    for line in std::io::stdin().lines() {
        let message = Json::parse(&line?).expect("the arena sends JSON");
        match message["type"].text() {
            "start" => {
                rng = Rng(message["seed"].integer() as u64);
                start = message;
                println!(r#"{{"ready": true}}"#);
            }
            "turn" => {
                let index = decide(&message, &start, &mut rng);
                println!(r#"{{"index": {index}}}"#);
            }
            _ => {}
        }
    }
    Ok(())
}
