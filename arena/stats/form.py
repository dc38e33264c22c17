"""Allows for bots whose form varies from series to series. See docs/ratings.md.

The games of one series share a process, so they are not independent if the bot has good and bad runs.
Survey statistics has the remedy: estimate the correlation within a series, and divide the number of
games by the resulting *design effect*.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from arena.stats.rating import Floats, Ints, fit
from arena.stats.score import Score, Tally

# The correlations that a bot may have. The first is a steady bot's; 0.04 is 10 points up or down.
_CORRELATIONS = np.array([0, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1])
_STEADY_ODDS = 1.1  # the evidence must beat these odds, so a bot with too few series counts as steady
# The variance of a steady bot's score, in the arcsine scale, that comes from who it plays and in which
# seat, and that one rating for each bot cannot explain. It is 2 points either way.
_MATCH_UP = 0.04**2


class SeriesTally(Tally, frozen=True):
    """The games of two bots in fixed seats, with the sums that show how much their series differ."""

    series: int = 0
    size_squares: int = 0  # the sum over the series of games²
    lead_squares: float = 0  # the sum over the series of (wins - losses)² / games

    @classmethod
    def of_series(cls, first: int, second: int, score: Score) -> "SeriesTally":
        """The tally of a single series."""
        lead = score.wins - score.losses
        return cls(first, second, score, 1, score.games**2, lead**2 / max(score.games, 1))


def by_seating(tallies: Iterable[SeriesTally]) -> list[SeriesTally]:
    """Add up the tallies that have the same bots in the same seats."""
    totals: dict[tuple[int, int], SeriesTally] = {}
    for tally in tallies:
        if earlier := totals.get(tally.pair):
            tally = replace(
                tally,
                score=earlier.score + tally.score,
                series=earlier.series + tally.series,
                size_squares=earlier.size_squares + tally.size_squares,
                lead_squares=earlier.lead_squares + tally.lead_squares,
            )
        totals[tally.pair] = tally
    return [totals[pair] for pair in sorted(totals) if totals[pair].score.games]


def allow_for_form(tallies: Iterable[SeriesTally]) -> list[Tally]:
    """Return a tally for each seating, whose score carries its design effect."""
    seatings = by_seating(tallies)
    if not seatings:
        return []
    ids, seats = np.unique([tally.pair for tally in seatings], return_inverse=True)
    seats = seats.reshape(-1, 2)
    evidence = _evidence(len(ids), seats, seatings)
    correlations = _correlations(len(ids), seats, evidence.log_likelihoods())
    lengths = np.array([tally.size_squares / tally.score.games for tally in seatings])
    effects = (1 + (lengths - 1) * correlations).tolist()
    return [
        Tally(tally.first, tally.second, replace(tally.score, design_effect=effect))
        for tally, effect in zip(seatings, effects, strict=True)
    ]


class _Evidence(NamedTuple):
    """For each seating, a sum of squared deviations, and what to expect of it."""

    squares: Floats
    freedom: Floats  # the degrees of freedom
    steady: Floats  # the variance of one deviation if both bots are steady
    growth: Floats  # what that variance gains if the games of a series are fully correlated

    def log_likelihoods(self) -> Floats:
        """A row for each seating, and a column for each of `_CORRELATIONS`."""
        variance = self.steady[:, None] + self.growth[:, None] * _CORRELATIONS
        found: Floats = -(self.freedom[:, None] * np.log(variance) + self.squares[:, None] / variance) / 2
        return found


def _evidence(bots: int, seats: Ints, seatings: list[SeriesTally]) -> _Evidence:
    """Compare a seating's series with each other or, if it has only one, with what the ratings predict."""
    wins, draws, losses = np.array([tally.score.counts for tally in seatings], np.float64).T
    series, size_squares, lead_squares = np.array(
        [(tally.series, tally.size_squares, tally.lead_squares) for tally in seatings], np.float64
    ).T
    games, lead = wins + draws + losses, wins - losses

    # Several series: a one-way analysis of variance.
    game_variance = (wins + losses + 1) / (games + 1) - (lead / (games + 1)) ** 2
    between_series = np.maximum(lead_squares - lead**2 / games, 0) / game_variance
    usual_length = (games - size_squares / games) / np.maximum(series - 1, 1)

    # One series: its distance from the prediction, less the advantage of a seat.
    numbered = (Tally(a, b, tally.score) for (a, b), tally in zip(seats.tolist(), seatings, strict=True))
    predicted = fit(bots, numbered).win_chances(seats[:, 0], seats[:, 1])
    residual = np.arcsin(lead / games) - np.arcsin(2 * predicted - 1)
    seat_shift = np.sqrt(predicted * (1 - predicted))  # a seat matters little in a rout
    residual -= seat_shift * (games * residual * seat_shift).sum() / (games * seat_shift**2).sum()
    unfitted = max(1 - bots / len(seatings), 0)  # the share of the degrees of freedom that the fit leaves

    several = series > 1
    return _Evidence(
        squares=np.where(several, between_series, residual**2 if unfitted else 0),
        freedom=np.where(several, series - 1, unfitted),
        steady=np.where(several, 1, 1 / games + _MATCH_UP),
        growth=np.where(several, usual_length - 1, 1 - 1 / games),
    )


def _correlations(bots: int, seats: Ints, log_likelihoods: Floats) -> Floats:
    """Estimate each seating's correlation, which is 0 unless the games show one of its bots to vary.

    The suspects are each bot, and the field as a whole. The one with the strongest evidence takes the
    blame for its seatings, and the rest are judged without those. So a steady bot is not blamed for its
    opponent's form.
    """
    correlations, unexplained = np.zeros(len(seats)), np.ones(len(seats), bool)
    suspects = np.column_stack([seats, np.full(len(seats), bots)])  # the field is numbered after the bots
    totals = np.zeros((bots + 1, len(_CORRELATIONS)))
    np.add.at(totals, suspects, log_likelihoods[:, None])
    while True:
        erratic = totals[:, 1:]
        log_odds = np.logaddexp.reduce(erratic, axis=1) - np.log(erratic.shape[1]) - totals[:, 0]
        if log_odds[worst := int(log_odds.argmax())] <= np.log(_STEADY_ODDS):
            return correlations
        own = unexplained & (suspects == worst).any(axis=1)
        posterior = np.exp(erratic[worst] - erratic[worst].max())
        correlations[own], unexplained[own] = np.average(_CORRELATIONS[1:], weights=posterior), False
        np.subtract.at(totals, suspects[own], log_likelihoods[own, None])
