"""How the network of Dinosaurs vs. Ponies reads a position: who is left, who can reach whom, who is covered.

No feature changes when the board is turned or mirrored, so both seats and every corner look alike.
The helpers here return features as rows, with a column for each position.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from arena.games.dinos.evaluator.endgames import known_chances
from arena.games.dinos.evaluator.odds import (
    BRAWLER,
    CLASSES,
    FLIER,
    MOVEMENT_DICE,
    PREY,
    QUEEN,
    SKILLED,
    in_reach,
)
from arena.games.dinos.evaluator.positions import count, flood, neighbours
from arena.learning.network import Array, Network

FEATURES = 180
_CHUNK = 4096  # positions whose features fit in the processor's cache
_BEST_ROLL = [6 * dice for dice in MOVEMENT_DICE]
_USUAL_ROLL = [7 * dice // 2 for dice in MOVEMENT_DICE]
_AT_FIRST = {FLIER: 2, SKILLED: 5, BRAWLER: 4}  # the pieces of each class in a full army


class _Side(NamedTuple):
    pieces: Array  # by class
    army: Array
    floods: list[Array]  # by class: the squares within each number of steps, up to the best roll


def round_chances(network: Network, positions: Array, settings: Array) -> Array:
    """Return the mover's chance of winning the round in each position, from a table or else the network."""
    chances = known_chances(positions, settings)
    unknown = np.flatnonzero(np.isnan(chances))
    for start in range(0, len(unknown), _CHUNK):
        chunk = unknown[start : start + _CHUNK]
        chances[chunk] = network.chances((features(positions.take(chunk, 1), settings.take(chunk, 1)),))
    return chances


def features(positions: Array, settings: Array) -> Array:
    """Return a row of features for each position.

    `settings` has two rows. The first is 1 where the option `advantage` is "highest". The second is 1 where
    both sides have *cautious queens*, which seldom start a fight, and 0 where they play as well as they can.
    """
    empty = ~positions.sum(axis=0)
    us, them = (
        _Side(pieces, pieces.sum(axis=0), [flood(pieces[kind], empty, _BEST_ROLL[kind]) for kind in CLASSES])
        for pieces in (positions[:4], positions[4:])
    )
    rows = [settings]
    for kind, enemy in product(CLASSES, repeat=2):  # a path is as long one way as the other
        if _BEST_ROLL[kind] >= _BEST_ROLL[enemy]:
            rows.append(_reach(us.floods[kind], them.pieces[enemy]))
        else:
            rows.append(_reach(them.floods[enemy], us.pieces[kind]))
    exposed = neighbours(empty)
    for side, other in ((us, them), (them, us)):
        for kind, most in _AT_FIRST.items():
            rows.append(_at_least(side.pieces[kind], most))
            rows += _hunt(kind, side, other, exposed)
        rows += _queens_safety(side, other, empty)
    return np.concatenate(rows, dtype=np.float32).T


def _hunt(kind: int, side: _Side, other: _Side, exposed: Array) -> Iterator[Array]:
    """Yield the network's features for one class of piece and its prey, the class that it has an edge over.

    Prey is *covered* if a piece of the third class could reach it, and so take revenge.
    """
    hunted, avenger = PREY[kind], PREY[PREY[kind]]
    hunters, prey = side.pieces[kind], other.pieces[hunted]
    chase, flight, cover = side.floods[kind], other.floods[hunted], other.floods[avenger]
    first = _nearest(chase, prey)
    second = _nearest(chase, prey ^ first)
    covered = prey & cover[_USUAL_ROLL[avenger] - 1]
    for targets in (second, prey ^ covered, prey & other.floods[QUEEN][0]):
        yield _reach(chase, targets)
    for targets in (first, second):
        yield _reach(cover, targets)
    yield _reach(flight[:6], hunters ^ _nearest(flight[:6], hunters))
    yield _sizes(
        first,
        covered,
        prey & exposed,
        prey & chase[_USUAL_ROLL[kind] - 1],
        prey & chase[-1],
        hunters & flight[5],
        hunters & other.floods[QUEEN][_USUAL_ROLL[QUEEN] - 1],
    )


def _queens_safety(side: _Side, other: _Side, empty: Array) -> Iterator[Array]:
    """Yield the network's features for a queen's safety: who is near her, and who can reach her guards."""
    within = side.floods[QUEEN]
    beside = within[0]
    guards = beside & side.army
    yield _at_least(beside & empty, 2)
    yield _reach(within[:6], side.army ^ side.pieces[QUEEN] ^ guards)
    for kind in CLASSES:
        yield _reach(other.floods[kind], guards)
    yield _sizes(beside, other.army & within[-1], *(beside & side.pieces[kind] for kind in PREY))
    around = beside
    for steps in range(2, 9):  # these distances ignore the pieces in between
        around = around | neighbours(around)
        if steps in (2, 4, 8):
            yield _sizes(around & side.army, around & other.army)


def _sizes(*sets: Array) -> Array:
    return count(np.array(sets)).astype(np.float32) / 2


def _at_least(squares: Array, most: int) -> Array:
    """Return whether each set of squares has at least 1, 2, … `most` members, as one row for each number."""
    return count(squares) > np.arange(most, dtype=np.uint32)[:, None]


def _nearest(within: Array, targets: Array) -> Array:
    """Return the squares of `targets` that some pieces reach in the fewest steps.

    `within` is the pieces' `flood`: the squares that they reach in 1, 2, … steps.
    """
    # Each step's set holds the one before, so the first that is not empty is the least. 0 - 1 wraps around.
    return np.asarray(((within & targets) - 1).min(axis=0) + 1)


def _reach(within: Array, targets: Array) -> Array:
    """Return the chance that a movement roll takes some pieces to the nearest of `targets`.

    `within` is the pieces' `flood`. There is a row for one die and, if the flood has 12 steps, a row for two
    dice.
    """
    steps_to_spare = (within & targets != 0).view(np.uint8).sum(axis=0, dtype=np.uint8)
    return np.asarray(_reach_odds(len(within)).take(steps_to_spare, axis=1))


@cache
def _reach_odds(steps: int) -> Array:
    """Return the chance that a movement roll reaches a target, as a table for `_reach`.

    Rows are for one die and two. Column n is for a target that lies in the last n of a flood's `steps` sets
    of squares.
    """
    return np.array([[0, *reversed(in_reach(dice)[:steps])] for dice in range(1, 1 + steps // 6)], np.float32)
