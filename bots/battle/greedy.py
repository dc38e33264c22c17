"""The house bot `greedy` for Battle Dice: three rules of thumb, and no look ahead."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    mine, theirs = turn.state["lines"][turn.seat], turn.state["lines"][1 - turn.seat]
    match turn.state["phase"]:
        case "reroll":  # a varied line can kill anything, so throw the duplicates again
            return {"reroll": [unit for place, unit in enumerate(mine) if unit in mine[:place]]}
        case "fight":  # kill whatever threatens most of our dice
            return max(turn.legal, key=lambda action: threat(turn, action["kill"], theirs, mine))
        case _:  # only damage wins games
            return {"spend": "damage"}


def threat(turn: Turn, unit: str, theirs: list[str], mine: list[str]) -> float:
    """How many of our dice this kind of enemy can kill alone, shared among those of its kind."""
    killed_by = turn.game.rules["killed_by"]
    return sum([unit] in killed_by[target] for target in mine) / theirs.count(unit)


if __name__ == "__main__":
    run(decide)
