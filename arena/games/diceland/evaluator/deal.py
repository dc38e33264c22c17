"""Seat 0's win chance in Diceland while the hands are dealt, from a logistic formula of the two hands."""

from collections.abc import Sequence

import numpy as np

from arena.games import Throw
from arena.learning.network import Array


class HandChances:
    """Estimates seat 0's chance of winning Diceland from the two hands of `dice` dice that are dealt.

    `weights` are the log-odds for placing each of the six faces, for placing first and for attacking first.
    Swapping two hands turns a chance into its opposite. So the deal is worth exactly a half before it begins,
    which is also what equal hands are worth, since they are thrown again.
    """

    def __init__(self, dice: int, weights: Array) -> None:
        odds, throws = zip(*Throw(0, dice).odds(), strict=True)
        hands = np.array(throws, np.int8)[:, ::-1]  # highest die first, as in a state
        self._odds = np.array(odds)
        self._index = {hand.tobytes(): index for index, hand in enumerate(hands)}
        self._rank = np.lexsort(hands.T[::-1]).argsort()  # the hand with the higher rank places first
        self._leftovers = hands[:, -2:].sum(1)
        self._worth = weights[hands[:, :-2] - 1].sum(1) / np.sqrt(dice - 2)
        self._placing_first, self._attacking_first = weights[6:] / np.sqrt(dice - 2)

    def chance(self, ours: Sequence[int], theirs: Sequence[int]) -> float:
        """Return seat 0's chance of winning, with the hand `ours` against seat 1's `theirs`.

        A hand that is not yet thrown is empty.
        """
        if not ours:
            return 0.5
        if theirs:
            return float(self._against(self._index[bytes(ours)], self._index[bytes(theirs)]))
        return float((self._odds * self._against(self._index[bytes(ours)], slice(None))).sum())

    def _against(self, ours: int, theirs: int | slice) -> Array:
        first = np.sign(self._rank[ours] - self._rank[theirs])
        opens = np.sign(2 * (self._leftovers[ours] - self._leftovers[theirs]) + first)
        lead = self._worth[ours] - self._worth[theirs]
        log_odds = lead + self._placing_first * first + self._attacking_first * opens
        return np.asarray(1 / (1 + np.exp(-log_odds)))
