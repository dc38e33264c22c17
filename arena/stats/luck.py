"""The sums of results and luck from which a score without luck is worked out. See docs/luck.md."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

_CAUTION = 0.1  # This holds the weight near 0 until there are a few games to fit it on.


class Sums(msgspec.Struct, frozen=True, gc=False):
    """Sums over some games, from one bot's side. A game's lead is its result (1, 0.5 or 0) minus 0.5."""

    games: int = 0
    lead: float = 0
    luck: float = 0
    lead_squared: float = 0
    luck_squared: float = 0
    product: float = 0  # This is the sum of lead times luck.

    @classmethod
    def of(cls, games: Iterable[tuple[float, float]]) -> "Sums":
        """Add up some games, each given as its result and its luck."""
        played = [(result - 0.5, luck) for result, luck in games]
        return cls(
            games=len(played),
            lead=sum(lead for lead, _ in played),
            luck=sum(luck for _, luck in played),
            lead_squared=sum(lead**2 for lead, _ in played),
            luck_squared=sum(luck**2 for _, luck in played),
            product=sum(lead * luck for lead, luck in played),
        )

    def __add__(self, other: "Sums") -> "Sums":
        pairs = zip(msgspec.structs.astuple(self), msgspec.structs.astuple(other), strict=True)
        return Sums(*(ours + theirs for ours, theirs in pairs))

    def swapped(self) -> "Sums":
        return msgspec.structs.replace(self, lead=-self.lead, luck=-self.luck)

    def weight(self) -> float:
        """Estimate how much of the luck shows in the results: near 1 between equals, and near 0 in a
        mismatch.

        Apply the weight only to other games than these, or the score will be biased.
        """
        together = self.product - self.lead * self.luck / max(self.games, 1)
        return min(max(together / (self.luck_squared + _CAUTION), 0), 1.5)

    def less_luck(self, weight: float) -> tuple[float, float]:
        """Return the sum of each game's lead minus its weighted luck, and the sum of their squares."""
        squares = self.lead_squared - 2 * weight * self.product + weight**2 * self.luck_squared
        return self.lead - weight * self.luck, squares


class Half(NamedTuple):
    """The sums of a pair's even-numbered or odd-numbered games.

    Games with the same dice are in the same half.
    """

    first: int
    second: int
    odd: bool
    sums: Sums


def less_luck(even: Sums, odd: Sums) -> tuple[float, float]:
    """Apply `Sums.less_luck` to two halves, each with the other's weight, and add the results."""
    (lead, squares), (more_lead, more_squares) = even.less_luck(odd.weight()), odd.less_luck(even.weight())
    return lead + more_lead, squares + more_squares
