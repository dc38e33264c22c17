"""The network in plain Python, for `master`.

A vector is one long whole number with 64 bits for each of its places, so one `+` adds two vectors.
"""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import copysign, sqrt, tanh
from operator import itemgetter, mul

from . import CELLS, EDGE, LEAD, OURS_NEXT, PAIRS, THEIRS_NEXT, UNIT, WIDTH, read_weights, rings

_PLACES = struct.Struct(f"<{WIDTH}Q")


def _pack(numbers: Iterable[int]) -> int:
    return sum(number << 64 * place for place, number in enumerate(numbers))


def _unpack(vector: int) -> tuple[int, ...]:
    """No place may be negative."""
    return _PLACES.unpack(vector.to_bytes(_PLACES.size, "little"))


_TOP_BITS = _pack([1 << 63] * WIDTH)


def _rectified(vector: int) -> int:
    """With each negative place made 0."""
    vector += _TOP_BITS
    kept = vector & _TOP_BITS
    return vector & (kept - (kept >> 63))


_WEIGHTS = read_weights()
_WEDGES, _MIXING, _LAST = (list(map(_pack, _WEIGHTS[name])) for name in ("wedges", "mixing", "last"))
_WEDGE = {
    (centre, *sides): vector
    for (centre, pair), vector in zip(product(range(CELLS), PAIRS), _WEDGES, strict=True)
    for sides in (pair, pair[::-1])
}


@lru_cache(maxsize=10_000)
def _mixed(centre: int, *ring: int) -> tuple[int, int]:
    """What a hexagon keeps for itself, and what it passes to each neighbour."""
    own = _unpack(_rectified(sum([_WEDGE[centre, ring[side - 1], ring[side]] for side in range(6)])))
    return sum(map(mul, own, _MIXING)), sum(map(mul, own, _MIXING[WIDTH:]))


class Judge:
    """Each figure is the chance of the player to move, whose pips are the positive ones on `board`."""

    def __init__(self, field: Sequence[Sequence[int]]) -> None:
        self._around = [itemgetter(at, *ring) for at, ring in enumerate(rings(field))]
        self._beside = [[other for other in ring if other < len(field)] for ring in rings(field)]

    def fighting(self, board: Sequence[int]) -> float:
        scale = 1 / sqrt(sum(map(abs, board)))
        return self._chance(board, [1, scale, sum(board) * scale])

    def placing(self, board: Sequence[int], ours: Sequence[int], theirs: Sequence[int]) -> float:
        """The hands are highest die first."""
        first = -1 if board.count(0) % 2 else 1
        if sum(ours[-2:]) + first / 2 > sum(theirs[-2:]):
            return self._opening(board, OURS_NEXT, (ours, theirs), first)
        return 1 - self._opening([-pips for pips in board], THEIRS_NEXT, (theirs, ours), -first)

    def _opening(self, board: Sequence[int], empty: int, hands: Sequence[Sequence[int]], first: int) -> float:
        if 0 not in board:
            return self.fighting(board)
        ours, theirs = to_place = [hand[:-2] for hand in hands]
        scale = 1 / sqrt(sum(map(abs, board)) + sum(ours) + sum(theirs))
        facts = [1, scale, (sum(board) + sum(ours) - sum(theirs)) * scale]
        facts += [dice.count(face) * face * scale for dice in to_place for face in range(1, 7)]
        low, high = [sum(hand[-2:]) for hand in hands], [sum(hand[:2]) for hand in hands]
        bids = [lead + first / 2 for lead in (low[0] - low[1], low[0] - high[1], high[0] - high[1])]
        facts += [first, *(bid / 4 for bid in bids), *(copysign(1, bid) for bid in bids)]
        return self._chance([pips or empty for pips in board], facts)

    def _chance(self, cells: Sequence[int], facts: Sequence[float]) -> float:
        """Facts that are left off the end are 0."""
        padded = [cell % CELLS for cell in cells] + [EDGE]
        near = [_mixed(*around(padded)) for around in self._around]
        total = highest = 0
        for (far, _), beside in zip(near, self._beside, strict=True):
            for other in beside:
                far += near[other][1]
            total += _rectified(far)
            highest += _rectified(far - highest)
        pooled = [int(number * facts[1]) for number in _unpack(total)]
        pooled += [*_unpack(highest), *(int(fact * UNIT**2) for fact in facts)]
        last = _unpack(_rectified(sum(map(mul, pooled, _LAST))))
        odds = sum(map(mul, last, _WEIGHTS["output"][0])) / UNIT**4 + LEAD * facts[2]
        return 0.5 + 0.5 * tanh(odds / 2)
