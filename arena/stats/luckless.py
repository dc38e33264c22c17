"""Ratings with the luck taken out. docs/luck.md says how and why.

A pair's games less their luck are restated as the plain games that would tell as much, and those go
through the same fit as any others.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from arena.stats.luck import Half, Sums, less_luck
from arena.stats.ranking import Placing, placings
from arena.stats.rating import Fit, Floats, Ints, fit_counts
from arena.stats.score import Share, Tally, merged, wilson

_BORROWED_GAMES = 20  # a pair's variance leans on the whole field's, as if on this many more games
_CHANCE_MISFITS = 4  # likewise, the misfit leans on there being none


def rank(bots: int, tallies: Iterable[Tally], halves: Iterable[Half], listed: Sequence[int]) -> list[Placing]:
    """Like `ranking.rank`. Games that are in `tallies` and not in `halves` count as played."""
    met = merged(tallies)
    pairs = np.array([tally.pair for tally in met], np.int64).reshape(-1, 2)
    counts, worth = _restated(met, halves)
    fitted = fit_counts(bots, pairs, counts * worth[:, None])
    # Skill is not quite one number. What the model cannot explain must not pass for precision.
    if (misfit := _misfit(fitted, pairs, counts * worth[:, None])) > 1:
        as_played = np.array([1 / tally.score.design_effect for tally in met])
        fitted = fit_counts(bots, pairs, counts * np.maximum(worth / misfit, as_played)[:, None])
    return placings(fitted, met, listed)


def shares(tallies: Iterable[Tally], halves: Iterable[Half]) -> dict[tuple[int, int], Share]:
    """Each pair's score without luck, from either side."""
    met = merged(tallies)
    found = {}
    for tally, (wins, draws, _), worth in zip(met, *_restated(met, halves), strict=True):
        share, games = float(wins + draws / 2) / tally.score.games, float(worth) * tally.score.games
        found[tally.pair] = Share(share, *wilson(share, games))
        found[tally.swapped().pair] = Share(1 - share, *wilson(1 - share, games))
    return found


def _leads(met: Sequence[Tally], halves: Iterable[Half]) -> Floats:
    """For each pair, the sum of its games' leads less their luck, and the sum of the squares."""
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
    """Each pair's wins, draws and losses at its score without luck; and the plain games that one is worth."""
    played = np.array([tally.score.counts for tally in met], np.float64).reshape(-1, 3)
    games, draws = played.sum(axis=1), played[:, 1]
    lead, squares = _leads(met, halves).T
    counts = np.column_stack([(games - draws) / 2 + lead, draws, (games - draws) / 2 - lead])
    possible = counts.min(axis=1) >= 0  # in a rout, the estimate may pass what games can show

    plain = (1 - draws / games) / 4 - (lead / games) ** 2
    spread = np.maximum(squares - lead**2 / games, 0)
    usual = (spread.sum() + 0.25) / ((games - 1).sum() + 1)
    steadied = (spread + _BORROWED_GAMES * np.minimum(usual, plain)) / (games - 1 + _BORROWED_GAMES)
    variance = np.maximum(np.maximum(spread / games, steadied), 1e-9)
    saving = np.where(possible, np.maximum(plain / variance, 1), 1)
    form = np.array([tally.score.design_effect - 1 for tally in met])  # which taking luck out leaves in
    return np.where(possible[:, None], counts, played), 1 / (1 / saving + form)


def _misfit(fitted: Fit, pairs: Ints, counts: Floats) -> float:
    """How many times further the pairs' scores lie from the ratings than chance would put them, squared."""
    games = counts.sum(axis=1)
    share = (counts[:, 0] + counts[:, 1] / 2) / games
    expected = fitted.win_chances(pairs[:, 0], pairs[:, 1])
    middle = (share + expected) / 2
    surprise = float((games * (share - expected) ** 2 / (middle * (1 - middle) + 1 / games)).sum())
    freedom = max(len(pairs) - len(np.unique(pairs)) + 1, 0)
    return (surprise + _CHANCE_MISFITS) / (freedom + _CHANCE_MISFITS)
