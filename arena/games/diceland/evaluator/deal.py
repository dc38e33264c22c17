"""What the hands are worth before any die is placed. Every figure is seat 0's chance."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from arena.games import Throw
from arena.games.diceland.evaluator.boards import Array


class Deal:
    """Every hand of some size, against every other.

    Swapping two hands turns a chance into its opposite. So the deal is worth exactly a half before it
    begins, which is also what equal hands are worth, since they are thrown again.
    """

    def __init__(self, dice: int, weights: Array) -> None:
        self.odds, hands = every_hand(dice)
        self.place = {hand.tobytes(): place for place, hand in enumerate(hands)}
        self.rank, self.leftovers = _ranks(hands), hands[:, -2:].sum(1)
        self.worth = weights[hands[:, :-2] - 1].sum(1) / np.sqrt(dice - 2)
        self.placing_first, self.opening = weights[6:] / np.sqrt(dice - 2)

    def chance(self, ours: Sequence[int], theirs: Sequence[int]) -> float:
        """A hand that is not yet thrown is empty."""
        if not ours:
            return 0.5
        if theirs:
            return float(self._against(self.place[bytes(ours)], self.place[bytes(theirs)]))
        return float((self.odds * self._against(self.place[bytes(ours)], slice(None))).sum())

    def _against(self, ours: int, theirs: int | slice) -> Array:
        first = np.sign(self.rank[ours] - self.rank[theirs])
        opens = np.sign(2 * (self.leftovers[ours] - self.leftovers[theirs]) + first)
        lead = self.worth[ours] - self.worth[theirs] + self.placing_first * first + self.opening * opens
        return np.asarray(1 / (1 + np.exp(-lead)))


@cache
def every_hand(dice: int) -> tuple[Array, Array]:
    """The odds of each hand, and the hands, highest die first."""
    odds, hands = zip(*Throw(0, dice).odds(), strict=True)
    return np.array(odds), np.array(hands, np.int8)[:, ::-1]


def _ranks(hands: Array) -> Array:
    """The hand with the higher rank places first."""
    return np.lexsort(hands.T[::-1]).argsort()
