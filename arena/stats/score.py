"""The types that count wins, draws and losses, from the referee to the pages."""

from collections.abc import Container, Iterable
from typing import Literal, NamedTuple

import msgspec

from arena.stats.wilson import wilson


class Share(NamedTuple):
    """The fraction of the available points that a bot took, from 0 to 1, with its 95% interval."""

    score: float
    low: float
    high: float


class Score(msgspec.Struct, frozen=True, gc=False):
    """One bot's wins, draws and losses over some games."""

    wins: int = 0
    draws: int = 0
    losses: int = 0
    design_effect: float = 1  # how many of these games tell as much as one independent game; see form.py

    @classmethod
    def of(cls, winners: Iterable[int | None], seat: int = 0) -> "Score":
        """Count the results of games from their winners, for the bot in `seat`."""
        winners = list(winners)
        return cls(winners.count(seat), winners.count(None), winners.count(1 - seat))

    def __add__(self, other: "Score") -> "Score":
        effect = self.design_effect
        if effect != other.design_effect and other.games:
            effect = (effect * self.games + other.design_effect * other.games) / (self.games + other.games)
        return Score(self.wins + other.wins, self.draws + other.draws, self.losses + other.losses, effect)

    def swapped(self) -> "Score":
        return Score(self.losses, self.draws, self.wins, self.design_effect)

    def as_json(self) -> dict[str, int]:
        return {"wins": self.wins, "draws": self.draws, "losses": self.losses}

    @property
    def counts(self) -> tuple[int, int, int]:
        return self.wins, self.draws, self.losses

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def points(self) -> float:
        return self.wins + self.draws / 2

    @property
    def share(self) -> float:
        return self.points / self.games

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the share of the points. A draw widens it as a tossed coin would."""
        return wilson(self.share, self.games / self.design_effect)

    @property
    def lean(self) -> Literal["ahead", "behind", "even"]:
        """Whether the games show this side to be ahead or behind with 95% confidence, or leave it even."""
        low, high = self.interval
        return "ahead" if low > 0.5 else "behind" if high < 0.5 else "even"


class Tally(msgspec.Struct, frozen=True, gc=False):
    """The wins, draws and losses between two numbered bots, from the first one's side."""

    first: int
    second: int
    score: Score = Score()

    @property
    def pair(self) -> tuple[int, int]:
        return self.first, self.second

    def swapped(self) -> "Tally":
        return Tally(self.second, self.first, self.score.swapped())

    def __add__(self, more: "Tally") -> "Tally":
        """Add more games of the same pair, whichever bot their tally puts first."""
        score = more.score if more.first == self.first else more.score.swapped()
        return Tally(self.first, self.second, self.score + score)


class SeriesTally(Tally, frozen=True):
    """The results of two bots in fixed seats, with sums that show how much their score varies by series."""

    series: int = 0
    size_squares: int = 0  # the sum over the series of games²
    lead_squares: float = 0  # the sum over the series of (wins - losses)² / games
    house: tuple[bool, bool] = (False, False)  # which are house bots, who play alike in every series

    @classmethod
    def of_series(cls, first: int, second: int, score: Score, house: Container[int] = ()) -> "SeriesTally":
        """Return the tally of a single series. `house` has the numbers of the house bots."""
        lead_squares = (score.wins - score.losses) ** 2 / max(score.games, 1)
        return cls(first, second, score, 1, score.games**2, lead_squares, (first in house, second in house))


def merged(tallies: Iterable[Tally]) -> list[Tally]:
    """Merge tallies into a sorted list with one for each pair that has played, the lower number first.

    A bot's games against itself say nothing of its skill, and are left out.
    """
    pairs: dict[tuple[int, int], Tally] = {}
    for tally in tallies:
        if tally.first != tally.second and tally.score.games:
            tally = tally.swapped() if tally.first > tally.second else tally
            pair = tally.pair
            pairs[pair] = pairs[pair] + tally if pair in pairs else tally
    return [pairs[pair] for pair in sorted(pairs)]


def totals(bots: int, tallies: Iterable[Tally]) -> list[Score]:
    """Return each bot's score over all its games."""
    scores = [Score()] * bots
    for tally in tallies:
        scores[tally.first] += tally.score
        scores[tally.second] += tally.score.swapped()
    return scores
