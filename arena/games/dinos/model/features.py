"""What the network is told of a position: who is left, who can reach whom, and who is covered.

None of it changes when the board is turned or mirrored, so both seats and every corner look alike.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

from .lanes import Flood, Lanes, LongLanes, Numbers, Sets
from .position import BRAWLER, CLASSES, FLIER, MOVEMENT_DICE, PREY, QUEEN, SKILLED, in_reach

ONE = 32  # inputs are whole numbers of these parts, so that sums of them are exact in any order
Curve = Sequence[int]  # an input of the network, for each number from 0 to 12


class Feature(NamedTuple):
    numbers: Numbers
    curves: Sequence[Curve]


class _Side(NamedTuple):
    pieces: Sequence[Sets]  # by class
    army: Sets
    floods: Sequence[Flood]  # by class


_AMOUNT = [[ONE * number // 2 for number in range(13)]]
_AT_LEAST = [[ONE * (number >= least) for number in range(13)] for least in range(1, 6)]
_BEST_ROLL = [6 * dice for dice in MOVEMENT_DICE]
_USUAL_ROLL = [7 * dice // 2 for dice in MOVEMENT_DICE]
_AT_FIRST = {FLIER: 2, SKILLED: 5, BRAWLER: 4}


def features(lanes: Lanes, position: Sequence[Sets], highest: Numbers) -> Iterator[Feature]:
    """`highest` is 1 where the option `advantage` has that value, and otherwise 0."""
    empty = lanes.board ^ sum(position)
    us, them = (
        _Side(pieces, sum(pieces), [lanes.flood(pieces[kind], empty, _BEST_ROLL[kind]) for kind in CLASSES])
        for pieces in (position[:4], position[4:])
    )
    unsheltered = lanes.neighbours(empty)
    yield Feature(highest, _AT_LEAST[:1])
    for kind, enemy in product(CLASSES, repeat=2):  # a path is as long one way as the other
        if _BEST_ROLL[kind] >= _BEST_ROLL[enemy]:
            yield _reach(lanes, us.floods[kind], them.pieces[enemy])
        else:
            yield _reach(lanes, them.floods[enemy], us.pieces[kind])
    for side, other in ((us, them), (them, us)):
        for kind, most in _AT_FIRST.items():
            yield Feature(lanes.count(side.pieces[kind]), _AT_LEAST[:most])
            yield from _hunt(lanes, kind, side, other, unsheltered)
        yield from _siege(lanes, side, other, empty)


def _hunt(lanes: Lanes, kind: int, side: _Side, other: _Side, unsheltered: Sets) -> Iterator[Feature]:
    """How one class stands to its prey. The third class would avenge the prey, so it covers them."""
    hunted, avenger = PREY[kind], PREY[PREY[kind]]
    hunters, prey = side.pieces[kind], other.pieces[hunted]
    chase, flight, cover = side.floods[kind], other.floods[hunted], other.floods[avenger]
    first = lanes.nearest(chase, prey)
    second = lanes.nearest(chase, prey ^ first)
    covered = prey & cover[_USUAL_ROLL[avenger] - 1]
    for targets in (second, prey ^ covered, prey & other.floods[QUEEN][0]):
        yield _reach(lanes, chase, targets)
    for targets in (first, second):
        yield _reach(lanes, cover, targets)
    yield _reach(lanes, flight[:6], hunters ^ lanes.nearest(flight[:6], hunters))
    for squares in (
        first,
        covered,
        prey & unsheltered,
        prey & chase[_USUAL_ROLL[kind] - 1],
        prey & chase[-1],
        hunters & flight[5],
        hunters & other.floods[QUEEN][_USUAL_ROLL[QUEEN] - 1],
    ):
        yield Feature(lanes.count(squares), _AMOUNT)


def _siege(lanes: Lanes, side: _Side, other: _Side, empty: Sets) -> Iterator[Feature]:
    """How safe a side's queen is."""
    flood = side.floods[QUEEN]
    doors = flood[0]
    guards = doors & side.army
    yield Feature(lanes.count(doors & empty), _AT_LEAST[:2])
    yield _reach(lanes, flood[:6], side.army ^ side.pieces[QUEEN] ^ guards)
    for kind in CLASSES:
        yield _reach(lanes, other.floods[kind], guards)
    for squares in (doors, other.army & flood[-1], *(doors & side.pieces[kind] for kind in PREY)):
        yield Feature(lanes.count(squares), _AMOUNT)
    around = doors
    for steps in range(2, 9):  # as the crow flies
        around = around | lanes.neighbours(around)
        if steps in (2, 4, 8):
            yield Feature(lanes.count(around & side.army), _AMOUNT)
            yield Feature(lanes.count(around & other.army), _AMOUNT)


def _reach(lanes: Lanes, flood: Flood, targets: Sets) -> Feature:
    return Feature(lanes.closeness(flood, targets), _reach_curves(len(flood)))


@cache
def _reach_curves(steps: int) -> list[Curve]:
    """By closeness, the chance of getting there with one die, and with two if the flood goes so far."""
    return [
        [0, *(round(ONE * chance) for chance in reversed(in_reach(dice)[:steps]))] + [0] * (12 - steps)
        for dice in range(1, 1 + steps // 6)
    ]


CURVES = [feature.curves for feature in features(LongLanes(0), [0] * 8, 0)]
