"""Encodes Battle Dice as numbers for machine learning, in the layout that docs/games/battle.md gives."""

from array import array
from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import Any

from arena.games import Action, State
from arena.games.battle.actions import DAMAGE, KILL, REPAIR, reroll
from arena.games.battle.units import UNITS


def every_action(options: Mapping[str, Any]) -> list[Action]:
    """List every action that can be legal under these rule options."""
    sizes = range(options["dice"] + 1)
    return [
        *(reroll(*units) for size in sizes for units in combinations_with_replacement(UNITS, size)),
        *KILL.values(),
        DAMAGE,
        REPAIR,
    ]


def encode(options: Mapping[str, Any], view: State, seat: int) -> "array[float]":
    """Encode a seat's view of a position, with its own side first."""
    numbers = _turn(view["phase"], view["to_move"] == seat, view["general"] == seat)[:]
    numbers.append(view["skirmish"] / options["max_skirmishes"])
    for side in (seat, 1 - seat):
        numbers.append(max(view["hq"][side], 0) / options["hq"])
        numbers += _line(options["dice"], view["shown"][side], *view["lines"][side] or ())
    return numbers


@lru_cache
def _turn(phase: str, is_to_move: bool, is_general: bool) -> "array[float]":
    return array("d", [phase == "reroll", phase == "fight", phase == "spend", is_to_move, is_general])


@lru_cache(maxsize=4096)
def _line(dice: int, is_shown: bool, *line: str) -> "array[float]":
    # Each count has a flag of its own, because it takes a second or third grunt to make some kills possible.
    return array("d", [is_shown, *(line.count(unit) > count for unit in UNITS for count in range(dice))])
