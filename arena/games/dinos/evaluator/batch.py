"""The model in numpy. A batch of positions is an array of eight rows, with a column for each."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.dinos.model.features import CURVES, ONE, features
from arena.games.dinos.model.lanes import Lanes
from arena.games.dinos.model.network import SCALE, read_layers

Array = NDArray[Any]

_CHUNK = 4096  # positions whose work fits in the processor's cache
_CURVES = np.array([curve for curves in CURVES for curve in curves], np.float32) / ONE
_FEATURE_OF = [index for index, curves in enumerate(CURVES) for _ in curves]
INPUTS = len(_CURVES)


class ArrayLanes(Lanes):
    def repeat(self, squares: int) -> np.uint64:
        return np.uint64(squares)

    def flood(self, pieces: Array, empty: Array, steps: int) -> Array:
        return np.array(super().flood(pieces, empty, steps))

    def count(self, squares: Array) -> Any:
        return getattr(np, "bitwise_count", super().count)(squares)  # new in numpy 2

    def closeness(self, flood: Array, targets: Array) -> Any:
        return (flood & targets != 0).view(np.uint8).sum(axis=0, dtype=np.uint8)

    def nearest(self, flood: Array, targets: Array) -> Any:
        # Each step's set holds the one before, so the first that is not empty is the least. 0 wraps round.
        return ((flood & targets) - 1).min(axis=0) + 1


LANES = ArrayLanes()


@cache
def trained_layers() -> list[Array]:
    """Single precision is exact for the first layer. In the others, it would make a figure vary by batch."""
    first, *others = (np.array(layer) / SCALE for layer in read_layers())
    return [first.astype(np.float32), *others]


def positions_of(boards: Sequence[str], movers: Sequence[int]) -> Array:
    text = "".join(board.swapcase() if mover else board for board, mover in zip(boards, movers, strict=True))
    found = np.frombuffer(text.encode(), np.uint8) == np.frombuffer(b"QFSBqfsb", np.uint8)[:, None]
    return np.packbits(found, axis=1, bitorder="little").view("<u8")


def inputs(positions: Array, highest: Array) -> Array:
    """The network's inputs, a row for each position."""
    numbers = [feature.numbers.astype(np.intp) for feature in features(LANES, list(positions), highest)]
    rows = np.empty((INPUTS, positions.shape[1]), np.float32)
    for row, curve, feature in zip(rows, _CURVES, _FEATURE_OF, strict=True):
        curve.take(numbers[feature], out=row, mode="clip")
    return rows.T


def armies(positions: Array) -> tuple[Array, Array]:
    """The number of pieces on each side, the mover's first. It is 0 once the queen has fallen."""
    ours, theirs = (LANES.count(side.sum(axis=0)) * (side[0] != 0) for side in (positions[:4], positions[4:]))
    return ours.astype(np.intp), theirs.astype(np.intp)


def settled(ours: Array, theirs: Array) -> Array:
    """Where no more moves are made: a queen has fallen, or the two must duel."""
    over: Array = ours * theirs <= 1
    return over


def chances(layers: Sequence[Array], positions: Array, highest: Array) -> Array:
    """That the side to move wins the round. `highest` is that option, for each position."""
    logits = np.empty(positions.shape[1])
    for start in range(0, len(logits), _CHUNK):
        chunk = slice(start, start + _CHUNK)
        units = inputs(positions[:, chunk], highest[chunk])
        for layer in layers[:-1]:
            units = units @ layer[:-1]
            units += layer[-1]
            np.maximum(units, 0, out=units)
        logits[chunk] = units @ layers[-1][:-1, 0] + layers[-1][-1, 0]
    ours, theirs = armies(positions)
    lead: Array = np.where(settled(ours, theirs), np.sign(ours - theirs), np.tanh(logits / 2))
    return 0.5 + 0.5 * lead
