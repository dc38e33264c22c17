"""Fits ratings with the luck taken out. docs/luck.md says how and why.

Taking luck out makes a pair's score more precise. So the score is restated as the larger number of ordinary
games that would be as precise, and those go through the usual fit.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from arena.stats.luck import Half, Sums, less_luck
from arena.stats.ranking import Placing, placings
from arena.stats.rating import Fit, Floats, Ints, fit_counts
from arena.stats.score import Share, Tally, merged
from arena.stats.wilson import wilson

# A pair's variance is shrunk towards that of all pairs, with the weight of this many games.
_BORROWED_GAMES = 20
_CHANCE_MISFITS = 4  # The result of `_misfit` is shrunk towards 1, with the weight of this many pairs.


def rank(bots: int, tallies: Iterable[Tally], halves: Iterable[Half], listed: Sequence[int]) -> list[Placing]:
    """Return the listed bots' lines of a leaderboard, rated on results with the dice's luck taken out.

    Games that are not in `halves` keep their luck.
    """
    return placings(partial(_fit, bots, list(halves)), merged(tallies), listed)


def _fit(bots: int, halves: Sequence[Half], met: Sequence[Tally]) -> Fit:
    pairs = np.array([tally.pair for tally in met], np.int64).reshape(-1, 2)
    counts, worth = _restated(met, halves)
    fitted = fit_counts(bots, pairs, counts * worth[:, None])
    # Ratings cannot explain every pair's score, and what they leave unexplained must not count as precision.
    if (misfit := _misfit(fitted, pairs, counts * worth[:, None])) > 1:
        as_played = np.array([1 / tally.score.design_effect for tally in met])
        fitted = fit_counts(bots, pairs, counts * np.maximum(worth / misfit, as_played)[:, None])
    return fitted


def shares(tallies: Iterable[Tally], halves: Iterable[Half]) -> dict[tuple[int, int], Share]:
    """Return each pair's share of the points with luck taken out, keyed both ways round."""
    met = merged(tallies)
    found = {}
    for tally, (wins, draws, _), worth in zip(met, *_restated(met, halves), strict=True):
        share, games = float(wins + draws / 2) / tally.score.games, float(worth) * tally.score.games
        found[tally.pair] = Share(share, *wilson(share, games))
        found[tally.swapped().pair] = Share(1 - share, *wilson(1 - share, games))
    return found


def _leads(met: Sequence[Tally], halves: Iterable[Half]) -> Floats:
    """Return a row for each pair of bots: the sum, and the sum of squares, of the first bot's leads.

    A game's lead is its result minus 0.5, with luck taken out if the game was analysed.
    """
    by_pair: dict[tuple[int, int], list[Sums]] = defaultdict(lambda: [Sums(), Sums()])
    for first, second, odd, sums in halves:
        by_pair[min(first, second), max(first, second)][odd] += sums if first < second else sums.swapped()
    rows = []
    for tally in met:
        analysed, score = by_pair[tally.pair], tally.score
        lead, squares = less_luck(analysed[0], analysed[1])
        other_lead = (score.wins - score.losses) / 2 - sum(half.lead for half in analysed)
        other_squares = (score.wins + score.losses) / 4 - sum(half.lead_squared for half in analysed)
        rows.append((lead + other_lead, squares + other_squares))
    return np.array(rows).reshape(-1, 2)


def _restated(met: Sequence[Tally], halves: Iterable[Half]) -> tuple[Floats, Floats]:
    """Return each pair's wins, draws and losses with luck taken out, and a weight for each pair.

    The weight is the number of ordinary, independent games that would tell as much as one of these.
    """
    played = np.array([tally.score.counts for tally in met], np.float64).reshape(-1, 3)
    games, draws = played.sum(axis=1), played[:, 1]
    lead, squares = _leads(met, halves).T
    counts = np.column_stack([(games - draws) / 2 + lead, draws, (games - draws) / 2 - lead])
    possible = counts.min(axis=1) >= 0  # In a mismatch, the estimate may fall outside 0% to 100%.

    plain = (1 - draws / games) / 4 - (lead / games) ** 2
    spread = np.maximum(squares - lead**2 / games, 0)
    usual = (spread.sum() + 0.25) / ((games - 1).sum() + 1)
    steadied = (spread + _BORROWED_GAMES * np.minimum(usual, plain)) / (games - 1 + _BORROWED_GAMES)
    variance = np.maximum(np.maximum(spread / games, steadied), 1e-9)
    saving = np.where(possible, np.maximum(plain / variance, 1), 1)
    # Taking luck out does not remove the variance of form: a bot's playing better in some series.
    form = np.array([tally.score.design_effect - 1 for tally in met])
    return np.where(possible[:, None], counts, played), 1 / (1 / saving + form)


def _misfit(fitted: Fit, pairs: Ints, counts: Floats) -> float:
    """Return how badly the ratings predict the pairs' scores.

    It is the ratio of the errors' variance to what chance alone would give, so above 1, the ratings leave
    something unexplained.
    """
    games = counts.sum(axis=1)
    share = (counts[:, 0] + counts[:, 1] / 2) / games
    expected = fitted.win_chances(pairs[:, 0], pairs[:, 1])
    middle = (share + expected) / 2
    surprise = float((games * (share - expected) ** 2 / (middle * (1 - middle) + 1 / games)).sum())
    freedom = max(len(pairs) - len(np.unique(pairs)) + 1, 0)
    return (surprise + _CHANCE_MISFITS) / (freedom + _CHANCE_MISFITS)
