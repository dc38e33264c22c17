"""A Battle Dice bot with numbers to tune: what each unit is worth to it. See docs/tuning.md."""

from arena.sdk import Action, Turn, run


def decide(turn: Turn) -> Action:
    worth, line = turn.params, turn.state["lines"][turn.seat]
    if turn.state["phase"] == "fight":
        return max(turn.legal, key=lambda action: worth[action["kill"]])
    if turn.state["phase"] == "spend":
        return {"spend": "damage"}
    # A unit is worth less for each of its kind before it. Under a half, it is thrown again.
    worths = [worth[unit] * worth["repeat"] ** line[:place].count(unit) for place, unit in enumerate(line)]
    return {"reroll": [unit for unit, one in zip(line, worths, strict=True) if one < 0.5]}


if __name__ == "__main__":
    run(decide)
