"""The sums of results and luck from which a score without luck is worked out. See docs/luck.md."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

_CAUTION = 0.1  # holds `Sums.weight` near 0 until there are a few games to fit it on


class Sums(msgspec.Struct, frozen=True, gc=False):
    """Running totals of one bot's results and luck over some games, for working out its score without luck.

    A game's lead is its result (1, 0.5 or 0) minus 0.5. Its luck is the chance of winning that the dice gave
    the bot, which is negative if they took some away.
    """

    games: int = 0
    lead: float = 0
    luck: float = 0
    lead_squared: float = 0
    luck_squared: float = 0
    product: float = 0  # the sum of lead × luck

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
        """Estimate the factor by which to multiply a game's luck before subtracting it from the result.

        It is near 1 between equal bots, and near 0 in a mismatch, where luck decides little. Apply it only
        to other games than these, or the score will be biased.
        """
        together = self.product - self.lead * self.luck / max(self.games, 1)
        return min(max(together / (self.luck_squared + _CAUTION), 0), 1.5)

    def less_luck(self, weight: float) -> tuple[float, float]:
        """Return the sum, and the sum of squares, of each game's lead minus `weight` × its luck."""
        squares = self.lead_squared - 2 * weight * self.product + weight**2 * self.luck_squared
        return self.lead - weight * self.luck, squares


class Half(NamedTuple):
    """Totals of results and luck over two bots' even-numbered or odd-numbered games, from `first`'s side.

    The games are split so that each half's luck can be weighted by a fit to the other half, which avoids
    bias. Games with the same dice are in the same half.
    """

    first: int
    second: int
    odd: bool
    sums: Sums


def less_luck(even: Sums, odd: Sums) -> tuple[float, float]:
    """Return the sum, and the sum of squares, of the games' leads (result - 0.5) with luck taken out.

    Each half's luck is weighted by a fit to the other half, which avoids bias.
    """
    (lead, squares), (more_lead, more_squares) = even.less_luck(odd.weight()), odd.less_luck(even.weight())
    return lead + more_lead, squares + more_squares
