"""The house bot `expert` for Pig: it plays the odds, and the score."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    mine, theirs = turn.state["scores"][turn.seat], turn.state["scores"][1 - turn.seat]
    if turn.game.rules["goal"] - max(mine, theirs) < 30:
        return {"hold": False}  # someone may win on any turn, so go for the goal
    # A throw gains 20/6 on average and risks a sixth of the pot, so it pays up to a pot of 20.
    # Risk more when behind, and less when ahead.
    return {"hold": turn.state["pot"] > 20 + (theirs - mine) / 8}


if __name__ == "__main__":
    run(decide)
