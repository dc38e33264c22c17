"""The house bot `greedy` for Pig: it takes the first pot worth having."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    return {"hold": turn.state["pot"] >= 10}


if __name__ == "__main__":
    run(decide)
