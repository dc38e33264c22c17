"""Positions of Dinosaurs vs. Ponies as bitboards, for thousands of positions at once.

A set of squares is a 64-bit number with a bit for each square. A position is eight sets: the queen, fliers,
skilled pieces and brawlers of the side to move, and then those of the other side. A batch of positions is
an array of eight rows, with a column for each position.
"""

from collections.abc import Sequence

import numpy as np

from arena.learning.network import Array

_HAS_LEFT, _HAS_RIGHT = np.uint64(0xFEFE_FEFE_FEFE_FEFE), np.uint64(0x7F7F_7F7F_7F7F_7F7F)
_BITS_IN = np.unpackbits(np.arange(2**16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1, np.uint8)


def positions_of(boards: Sequence[str], movers: Sequence[int]) -> Array:
    """Convert boards, as strings, to a batch of bitboards, each seen by its seat in `movers`."""
    text = "".join(board.swapcase() if mover else board for board, mover in zip(boards, movers, strict=True))
    found = np.frombuffer(text.encode(), np.uint8) == np.frombuffer(b"QFSBqfsb", np.uint8)[:, None]
    return np.packbits(found, axis=1, bitorder="little").view("<u8")


def members(sets: Array) -> Array:
    """Unpack 64-bit sets of squares along a new last axis of 64, which has 1 for each square in the set."""
    return np.unpackbits(sets.astype("<u8")[..., None].view(np.uint8), axis=-1, bitorder="little")


def count(sets: Array) -> Array:
    """Return the number of squares in each set."""
    by_quarter = _BITS_IN.take(np.ascontiguousarray(sets).view(np.uint16))
    # The product's top byte is the sum of the four counts.
    return np.asarray(by_quarter.view(np.uint32) * np.uint32(0x01010101) >> 24)


def neighbours(sets: Array) -> Array:
    """Return the squares that share an edge with a square of each set."""
    return np.asarray((sets & _HAS_LEFT) >> 1 | (sets & _HAS_RIGHT) << 1 | sets >> 8 | sets << 8)


def flood(pieces: Array, empty: Array, steps: int) -> Array:
    """Return the squares within 1, 2, … `steps` steps of the pieces, along a new first axis.

    A path ends on the first piece that it meets, of either side.
    """
    within = [neighbours(pieces)]
    for _ in range(steps - 1):
        within.append(within[-1] | neighbours(within[-1] & empty))
    return np.array(within)


def armies(positions: Array) -> tuple[Array, Array]:
    """Return the number of pieces on each side, the mover's first. It is 0 once a side's queen has fallen."""
    ours, theirs = (count(side.sum(axis=0)) * (side[0] != 0) for side in (positions[:4], positions[4:]))
    return ours.astype(np.intp), theirs.astype(np.intp)


def settled(ours: Array, theirs: Array) -> Array:
    """Return whether a round has no more moves, given the two armies' numbers of pieces.

    That is so once a queen has fallen (size 0), or only the two queens are left to duel.
    """
    over: Array = ours * theirs <= 1
    return over
