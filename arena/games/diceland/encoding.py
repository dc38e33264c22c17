"""Encodes Diceland as numbers.

Every size depends only on the number of hexagons, not on the field's shape.
"""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, permutations

from arena.games import Action, State
from arena.games.diceland.actions import ATTACK, MOVE, PASS, PIPS, PLACE, USE, joint_attack

PHASES = ("place", "attack", "choose", "move")

# A hexagon's five numbers, by seat, holder and pips. `encode` sets the last two in an attack.
_HEXAGONS = [
    {
        holder: [array("d", [holder == seat, holder == 1 - seat, pips / 6, 0, 0]) for pips in range(7)]
        for holder in (0, 1, None)
    }
    for seat in (0, 1)
]
_IS_TARGET, _IS_ATTACKER = 3, 4


def every_action(hexes: int) -> list[Action]:
    """List every action that can be legal with this many hexagons, any two of which may be neighbours."""
    field = range(hexes)
    actions: list[Action] = [PLACE[die][at] for die in PIPS for at in field]
    for target in field:
        others = [at for at in field if at != target]
        actions += [ATTACK[target][at] for at in others]
        actions += [joint_attack(target, *pair) for pair in combinations(others, 2)]
    actions += [USE[roll][at] for roll in PIPS for at in field]
    actions += [MOVE[at][to] for at, to in permutations(field, 2)]
    return [*actions, PASS]


def encode_field(neighbours: Sequence[Sequence[int]]) -> "array[float]":
    """Encode, for each pair of hexagons, whether they are neighbours."""
    return array("d", [other in neighbours[at] for at, other in combinations(range(len(neighbours)), 2)])


def encode(field: "array[float]", view: State, seat: int) -> "array[float]":
    """Encode a position from one seat's side, with its own dice and hand before the enemy's."""
    numbers, hexagons, pips = array("d"), _HEXAGONS[seat], view["pips"]
    for at, holder in enumerate(view["owner"]):
        numbers += hexagons[holder][pips[at]]
    if attack := view["attack"]:
        numbers[5 * attack["target"] + _IS_TARGET] = 1
        for at in attack["with"]:
            numbers[5 * at + _IS_ATTACKER] = 1
    numbers += field
    for side in (seat, 1 - seat):
        numbers += _shares(len(pips) // 2 + 2, *view["hands"][side])
    numbers += _shares(2, *attack["rolls"] if attack else ())
    numbers += _turn(view["phase"], view["to_move"] == seat, view["first"] == seat, view["quiet"])
    return numbers


@lru_cache(maxsize=4096)
def _shares(most: int, *dice: int) -> "array[float]":
    return array("d", [dice.count(face) / most for face in PIPS])


@lru_cache
def _turn(phase: str, is_to_move: bool, is_first: bool, quiet: int) -> "array[float]":
    return array("d", [*(phase == one for one in PHASES), is_to_move, is_first, quiet / 2])
