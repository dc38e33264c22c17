"""Encodes Diceland as numbers.

Every size depends only on the number of hexagons, not on the field's shape.
"""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any

from arena.games import Action, State

PIPS = range(1, 7)
PHASES = ("place", "attack", "choose", "move")
NO_ATTACK: dict[str, Any] = {"target": None, "with": (), "rolls": ()}


def every_action(hexes: int) -> list[Action]:
    """List every action that can be legal with this many hexagons, any two of which may be neighbours."""
    field = range(hexes)
    groups = [*combinations(field, 1), *combinations(field, 2)]
    return [
        *({"place": die, "at": at} for die in PIPS for at in field),
        *({"attack": at, "with": list(group)} for at in field for group in groups if at not in group),
        *({"use": roll, "on": at} for roll in PIPS for at in field),
        *({"move": at, "to": to} for at, to in permutations(field, 2)),
        {"pass": True},
    ]


def encode(neighbours: Sequence[Sequence[int]], view: State, seat: int) -> list[float]:
    """Encode a position from one seat's side, with its own dice and hand before the enemy's."""
    field = range(len(neighbours))
    sides, full_hand = (seat, 1 - seat), len(field) // 2 + 2
    attack = view["attack"] or NO_ATTACK
    numbers: list[float] = []
    for at, holder in enumerate(view["owner"]):
        numbers += [holder == side for side in sides]
        numbers += [view["pips"][at] / 6, at == attack["target"], at in attack["with"]]
    numbers += [other in neighbours[at] for at, other in combinations(field, 2)]
    numbers += [view["hands"][side].count(die) / full_hand for side in sides for die in PIPS]
    numbers += [attack["rolls"].count(roll) / 2 for roll in PIPS]
    numbers += [view["phase"] == phase for phase in PHASES]
    numbers += [view["to_move"] == seat, view["first"] == seat, view["quiet"] / 2]
    return list(map(float, numbers))
