"""The house bot `random`, for every game: any legal action."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    return turn.rng.choice(turn.legal)


if __name__ == "__main__":
    run(decide)
