"""Allows for form, a bot's tendency to play better in some series than in others. See docs/ratings.md.

The games of one series share a process, so they are not independent if the bot has good and bad runs.
Survey statistics has the remedy: estimate the correlation within a series, and divide the number of
games by the resulting *design effect*.
"""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from arena.stats.rating import Floats, Ints, fit
from arena.stats.score import SeriesTally, Tally

# The correlations within a series that a bot may have. The first is a steady bot's, and 0.04 means a
# score that swings by 10 percentage points.
_CORRELATIONS = np.array([0, 0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1])
# How likely each is before any game. The first outweighs the rest, so a bot with few series counts as steady.
_PRIOR = np.array([5, 1, 1, 1, 1, 0.5, 0.12, 0.03, 0.01])
# One rating cannot explain all of a steady bot's scores. What a seat is worth differs from pair to pair, with
# this variance. It is on the arcsine scale, where 0.04 is 2 percentage points.
_SEAT_VARIANCE = 0.04**2
# A bot also does better against some rivals than its rating says. These are the standard deviations that such
# a match-up may have, each with its share of all pairs.
_MATCH_UPS = {0.04: 0.7, 0.12: 0.2, 0.5: 0.1}
# In some fields results go in a circle, as in rock, paper, scissors, so every pair has a large match-up.
# These are the standard deviations that it may have, each with its odds against a usual field.
_CIRCLES = {0.2: 0.3, 0.5: 0.3, 1.5: 0.3}
# A pair plays the same dice from both seats, so seat 0's two results are correlated: hardly at all between
# bots that play differently, and almost fully between copies.
_SHARED_LUCK = (0, 0.3, 0.6, 0.9)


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
    """Return a tally for each seating (two bots in fixed seats), with the design effect set in its score.

    The design effect is how many of the games tell as much as one independent game. It is above 1 where a
    bot's form varies, so that it plays better in some series than in others.
    """
    seatings = by_seating(tallies)
    if not seatings:
        return []
    ids, seats = np.unique([tally.pair for tally in seatings], return_inverse=True)
    seats = seats.reshape(-1, 2)
    several = np.array([[tally.series > 1] for tally in seatings])
    evidence = np.where(several, _among_series(seatings), _against_ratings(len(ids), seats, seatings))
    house = np.array([tally.house for tally in seatings])
    correlations = _correlations(len(ids), seats, house, evidence)
    lengths = np.array([tally.size_squares / tally.score.games for tally in seatings])
    effects = (1 + (lengths - 1) * correlations).tolist()
    return [
        Tally(tally.first, tally.second, replace(tally.score, design_effect=effect))
        for tally, effect in zip(seatings, effects, strict=True)
    ]


def _among_series(seatings: list[SeriesTally]) -> Floats:
    """Return the log-likelihood of each of `_CORRELATIONS` for each seating (two bots in fixed seats).

    The evidence is how much the scores of the seating's series differ: a one-way analysis of variance.
    """
    wins, draws, losses = np.array([tally.score.counts for tally in seatings], np.float64).T
    series, size_squares, lead_squares = np.array(
        [(tally.series, tally.size_squares, tally.lead_squares) for tally in seatings], np.float64
    ).T
    games, lead = wins + draws + losses, wins - losses
    game_variance = (wins + losses + 1) / (games + 1) - (lead / (games + 1)) ** 2
    squares = np.maximum(lead_squares - lead**2 / games, 0) / game_variance
    length = np.maximum((games - size_squares / games) / np.maximum(series - 1, 1), 1)
    return _log_likelihood(squares, series - 1, 1 + np.outer(length - 1, _CORRELATIONS))


def _against_ratings(bots: int, seats: Ints, seatings: list[SeriesTally]) -> Floats:
    """Return the log-likelihood of each of `_CORRELATIONS` for each seating (two bots in fixed seats).

    The evidence is how far the seating's score lies from what the ratings and the seats predict, so a single
    series is enough.
    """
    games, share = np.array([(tally.score.games, tally.score.share) for tally in seatings]).T
    pairs = list(map(tuple, seats.tolist()))
    numbered = (Tally(a, b, tally.score) for (a, b), tally in zip(pairs, seatings, strict=True))
    predicted = fit(bots, numbered).win_chances(seats[:, 0], seats[:, 1])
    residual = np.arcsin(2 * share - 1) - np.arcsin(2 * predicted - 1)
    seat_shift = np.sqrt(predicted * (1 - predicted))  # The seat matters little in a one-sided pairing.
    residual -= seat_shift * (games * residual * seat_shift).sum() / (games * seat_shift**2).sum()

    # A pair's two seatings are restated as their sum and their difference. Only form moves the sum, while the
    # difference also shows whether one bot does unusually well against the other.
    row = {pair: place for place, pair in enumerate(pairs)}
    mirror = np.array([row.get(pair[::-1], row[pair]) for pair in pairs])
    is_sum, is_alone = mirror > np.arange(len(pairs)), mirror == np.arange(len(pairs))
    restated = np.where(is_alone, residual, (residual + np.where(is_sum, 1, -1) * residual[mirror]) / 2**0.5)
    # The seat takes a degree of freedom from the sums, and the ratings take theirs from the differences.
    freedom = 1 - np.where(is_sum, 1 / max(is_sum.sum(), 1), min((bots - 1) / (~is_sum).sum(), 1))
    squares = np.where(freedom > 0, restated**2, 0)
    variance = (1 / games + _SEAT_VARIANCE)[:, None] + np.outer(1 - 1 / games, _CORRELATIONS)
    # Shared luck adds to the variance of the sum what it takes from that of the difference.
    luck_effect = np.select([is_alone, is_sum], [0, 1], -1) / np.maximum(games, games[mirror])
    match_up_effect = np.select([is_alone, is_sum], [1, 0], 2)

    def given(match_up: float) -> Floats:
        """Return the log-likelihoods of each seating's pair, averaged over how much luck it may share."""
        cases = []
        for shared in _SHARED_LUCK:
            added = shared * luck_effect + match_up**2 * match_up_effect
            found = _log_likelihood(squares, freedom, variance + added[:, None])
            cases.append(np.where(is_alone[:, None], found, found + found[mirror]))
        return _log_sum(cases)

    # In a small field, the ratings spread one odd match-up over several pairs, which share its weight.
    share_of_weight = np.where(is_sum, freedom[mirror], freedom)[:, None]
    usual = _log_sum([given(size) + np.log(weight) * share_of_weight for size, weight in _MATCH_UPS.items()])
    seatings_of_pair = np.where(is_alone, 1, 2)[:, None]
    fields = [(1.0, usual), *((odds, given(size)) for size, odds in _CIRCLES.items())]
    return _likeliest([(odds, of_pair / seatings_of_pair) for odds, of_pair in fields])


def _likeliest(models: list[tuple[float, Floats]]) -> Floats:
    """Return the log-likelihoods of the model that best explains all the seatings, given its odds."""
    evidence = [np.logaddexp.reduce(found.sum(axis=0) + np.log(odds * _PRIOR)) for odds, found in models]
    return models[int(np.argmax(evidence))][1]


def _log_sum(logs: list[Floats]) -> Floats:
    """Return what `np.logaddexp.reduce` would, several times as fast."""
    largest = np.max(logs, axis=0)
    total: Floats = largest + np.log(sum(np.exp(one - largest) for one in logs))
    return total


def _log_likelihood(squares: Floats, freedom: Floats, variance: Floats) -> Floats:
    """Return the log-likelihood of normal deviations, given their sums of squares and degrees of freedom.

    There is a row for each seating (two bots in fixed seats), and a column for each of `_CORRELATIONS`.
    """
    found: Floats = -(freedom[:, None] * np.log(variance) + squares[:, None] / variance) / 2
    return found


def _correlations(bots: int, seats: Ints, house: NDArray[np.bool_], log_likelihoods: Floats) -> Floats:
    """Estimate the correlation between the games of a series, for each seating (two bots in fixed seats).

    It is 0 unless the games show that one of the bots plays better in some series than in others. The
    suspects are each bot, and all the bots together (the field), but never a house bot. The one with the
    strongest evidence takes the blame for its seatings, and the rest are judged without those. So no bot is
    blamed for its opponent's form.
    """
    field, nobody = bots, bots + 1  # these two are numbered after the bots
    suspects = np.column_stack([np.where(house, nobody, seats), np.where(house.all(axis=1), nobody, field)])
    totals = np.tile(np.log(_PRIOR), (bots + 2, 1))
    np.add.at(totals, suspects, log_likelihoods[:, None])
    correlations, unexplained = np.zeros(len(seats)), np.ones(len(seats), bool)
    while True:
        steady, erratic = totals[:nobody, 0], totals[:nobody, 1:]
        log_odds = np.logaddexp.reduce(erratic, axis=1) - steady
        if log_odds[worst := int(log_odds.argmax())] <= 0:
            return correlations
        own = unexplained & (suspects == worst).any(axis=1)
        posterior = np.exp(erratic[worst] - erratic[worst].max())
        correlations[own], unexplained[own] = np.average(_CORRELATIONS[1:], weights=posterior), False
        np.subtract.at(totals, suspects[own], log_likelihoods[own, None])
