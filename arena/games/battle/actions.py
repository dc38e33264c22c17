"""Battle Dice's actions. Each is made once, because the referee asks for them at every decision."""

from functools import cache
from itertools import combinations

from arena.games import Action
from arena.games.battle.units import UNITS

KILL = {unit: {"kill": unit} for unit in UNITS}
DAMAGE, REPAIR = {"spend": "damage"}, {"spend": "repair"}


@cache
def reroll(*units: str) -> Action:
    """Return the action that throws these units again."""
    return {"reroll": list(units)}


@cache
def rerolls(*line: str) -> list[Action]:
    """List the distinct rerolls of a line, from fewest dice to most."""
    choices = dict.fromkeys(choice for dice in range(len(line) + 1) for choice in combinations(line, dice))
    return [reroll(*choice) for choice in choices]
