"""Scores and ratings without luck, on invented games whose truth is known."""

import math
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx

from arena.stats import ranking, without_luck
from arena.stats.luck import Half, Sums
from arena.stats.rating import BETA
from arena.stats.score import Score, Tally
from arena.stats.sequential import SequentialTest

GAP = NormalDist(0, math.sqrt(2) * BETA)


def games(share, count, rng, error=0.15):
    """Results, and a luck of mean 0 that explains all of each but for a judge's error."""
    results = (rng.random(count) < share) * 1.0
    return list(zip(results.tolist(), (results - share + rng.normal(0, error, count)).tolist(), strict=True))


def round_robin(shares, count, rng):
    tallies, halves = [], []
    for (first, second), share in shares.items():
        played = games(share, count, rng)
        wins = int(sum(result for result, _ in played))
        tallies.append(Tally(first, second, Score(wins, 0, count - wins)))
        halves += [Half(first, second, bool(odd), Sums.of(played[odd::2])) for odd in (0, 1)]
    return tallies, halves


def by_skill(skills):
    return {(a, b): GAP.cdf(skills[a] - skills[b]) for a, b in combinations(range(len(skills)), 2)}


def test_ratings_are_sharper_and_their_intervals_hold_the_truth():
    rng, skills = np.random.default_rng(0), np.arange(6) * GAP.inv_cdf(0.53)
    held, narrowing = [], []
    for _ in range(60):
        tallies, halves = round_robin(by_skill(skills), 50, rng)
        placings = without_luck.rank(6, tallies, halves, range(6))
        truth = skills + np.mean([p.mu for p in placings]) - skills.mean()
        held += [p.low <= truth[p.bot] <= p.high for p in placings]
        narrowing.append(ranking.rank(6, tallies, range(6))[0].sigma / placings[0].sigma)
    assert 0.93 <= np.mean(held) <= 0.995
    assert np.mean(narrowing) > 2.5


def test_a_circle_widens_the_intervals_but_never_past_those_as_played():
    rng = np.random.default_rng(0)
    level = without_luck.rank(3, *round_robin(by_skill([0, 0, 0]), 400, rng), range(3))
    tallies, halves = round_robin({(0, 1): 0.6, (1, 2): 0.6, (0, 2): 0.4}, 400, rng)
    circular = without_luck.rank(3, tallies, halves, range(3))
    assert 2 * level[0].sigma < circular[0].sigma <= 1.01 * ranking.rank(3, tallies, range(3))[0].sigma


def test_games_with_no_luck_stored_count_as_played():
    tallies = [Tally(0, 1, Score(60, 10, 30)), Tally(2, 1, Score(0, 0, 50))]
    plain = ranking.rank(4, tallies, range(4))
    for ours, theirs in zip(without_luck.rank(4, tallies, [], range(4)), plain, strict=True):
        assert (ours.bot, ours.mu, ours.sigma) == approx((theirs.bot, theirs.mu, theirs.sigma), rel=0.02)


def test_the_seats_do_not_matter():
    tallies, halves = round_robin(by_skill([0, 1, 2]), 40, np.random.default_rng(0))
    turned = [Half(half.second, half.first, half.odd, half.sums.swapped()) for half in halves]
    assert without_luck.rank(3, tallies, turned, range(3)) == without_luck.rank(3, tallies, halves, range(3))


@pytest.mark.parametrize(("share", "error", "least_saving"), [(0.55, 0.1, 12), (0.97, 1, 0.9)])
def test_a_comparisons_weight_brings_no_bias_and_never_does_much_harm(share, error, least_saving):
    rng, test = np.random.default_rng(0), SequentialTest()
    for _ in range(1000):
        test.add_round(games(share, 5, rng, error))
    standard_error = (share * (1 - share) / test.saving() / 5000) ** 0.5
    assert abs(test.verdict(0).score - share) < 3 * standard_error
    assert test.saving() > least_saving
