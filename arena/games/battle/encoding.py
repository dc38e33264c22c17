"""Encodes Battle Dice as numbers for machine learning, in the layout that docs/games/battle.md gives."""

from collections.abc import Mapping
from itertools import combinations_with_replacement
from typing import Any

from arena.games import Action, State
from arena.games.battle.units import UNITS


def every_action(options: Mapping[str, Any]) -> list[Action]:
    """List every action that can be legal under these rule options."""
    sizes = range(options["dice"] + 1)
    return [
        *({"reroll": list(units)} for size in sizes for units in combinations_with_replacement(UNITS, size)),
        *({"kill": unit} for unit in UNITS),
        *({"spend": on} for on in ("damage", "repair")),
    ]


def encode(options: Mapping[str, Any], view: State, seat: int) -> list[float]:
    """Encode a seat's view of a position, with its own side first."""
    numbers = [
        *(view["phase"] == phase for phase in ("reroll", "fight", "spend")),
        view["to_move"] == seat,
        view["general"] == seat,
        view["skirmish"] / options["max_skirmishes"],
    ]
    for side in (seat, 1 - seat):
        line = view["lines"][side] or []
        numbers += [max(view["hq"][side], 0) / options["hq"], view["shown"][side]]
        # Each count has a flag of its own, because it takes a second or third grunt to make some kills
        # possible.
        numbers += [line.count(unit) > count for unit in UNITS for count in range(options["dice"])]
    return list(map(float, numbers))
