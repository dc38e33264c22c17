import math
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest
from pytest import approx

from arena.stats.ranking import circles, rank
from arena.stats.rating import BETA, PRIOR_MU, PRIOR_SIGMA, fit
from arena.stats.score import Score, Tally

PERFORMANCE_GAP = NormalDist(0, math.sqrt(2) * BETA)


def round_robin(skills, games, rng):
    pairs = list(combinations(range(len(skills)), 2))
    wins = rng.binomial(games, [PERFORMANCE_GAP.cdf(skills[a] - skills[b]) for a, b in pairs]).tolist()
    return [Tally(*pair, Score(won, 0, games - won)) for pair, won in zip(pairs, wins, strict=True)]


def beats(winner, loser, wins=80, losses=20):
    return Tally(winner, loser, Score(wins, 0, losses))


def test_a_clear_result():
    first, second = rank(2, [Tally(0, 1, Score(400, 0, 600))], [0, 1])
    assert (first.bot, first.group, first.rank, first.best_rank, first.worst_rank) == (1, 0, 1, 1, 1)
    assert (first.mu, first.sigma, first.low, first.high) == approx((25.747, 0.118, 25.515, 25.978), abs=1e-3)
    assert (first.beats_next, first.close_to_next) == (approx(0.6, abs=1e-3), False)
    assert first.score == Score(600, 0, 400)
    assert (second.bot, second.rank, second.beats_next, second.close_to_next) == (0, 2, None, False)


def test_bots_that_the_games_cannot_tell_apart_share_a_range():
    placings = rank(3, [beats(0, 1, 52, 48), beats(0, 2), beats(1, 2)], range(3))
    assert [(p.best_rank, p.worst_rank, p.close_to_next) for p in placings] == [
        (1, 2, True),
        (1, 2, False),
        (3, 3, False),
    ]


def test_overlapping_intervals_do_not_hide_a_known_gap():
    """Two pairs that know their own order well, and each other hardly at all."""
    placings = rank(4, [beats(0, 1, 5500, 4500), beats(2, 3, 5500, 4500), beats(1, 2, 9, 1)], range(4))
    assert [p.bot for p in placings] == [0, 1, 2, 3]
    assert placings[0].low < placings[1].high
    assert not placings[0].close_to_next


def test_a_lucky_start_does_not_take_the_lead():
    placings = rank(3, [beats(0, 1, 550, 450), beats(2, 0, 2, 0)], range(3))
    assert [p.bot for p in placings] == [0, 1, 2]
    assert placings[2].mu > placings[0].mu
    assert placings[2].best_rank == 1


def test_groups_are_ranked_apart_and_the_unrated_come_last():
    placings = rank(6, [beats(1, 2, 100, 0), beats(3, 4), beats(4, 5)], range(6))
    assert [p[:3] for p in placings] == [
        (3, 0, 1),
        (4, 0, 2),
        (5, 0, 3),
        (1, 1, 1),
        (2, 1, 2),
        (0, None, None),
    ]
    assert placings[2].beats_next is None
    assert placings[0].sigma < 1
    assert (placings[5].mu, placings[5].sigma, placings[5].best_rank) == (PRIOR_MU, PRIOR_SIGMA, None)


def test_old_versions_connect_the_listed_without_being_placed():
    tallies = [beats(0, 1), beats(1, 2)]
    assert [p[:3] for p in rank(3, tallies, [2, 0])] == [(0, 0, 1), (2, 0, 2)]
    (alone,) = rank(3, tallies, [0])
    assert alone.sigma > 0.3
    assert rank(3, tallies, []) == rank(0, [], []) == []


@pytest.mark.parametrize(
    ("neighbours_score", "games"), [(0.53, 500), (0.8, 500), (None, 20)], ids=["close", "far apart", "prior"]
)
def test_intervals_hold_the_truth(neighbours_score, games):
    rng = np.random.default_rng(0)
    held, ranks_held = [], []
    for _ in range(200):
        if neighbours_score:
            skills = np.arange(10) * PERFORMANCE_GAP.inv_cdf(neighbours_score)
        else:
            skills = rng.normal(PRIOR_MU, PRIOR_SIGMA, 10)
        tallies = round_robin(skills, games, rng)
        fitted = fit(10, tallies)
        # Only differences can be learnt: give the truth the same mean as the fit.
        truth = skills + np.average(fitted.mu - skills, weights=fitted.information)
        for p in rank(10, tallies, range(10)):
            held.append(p.low <= truth[p.bot] <= p.high)
            ranks_held.append(p.best_rank <= 1 + (skills > skills[p.bot]).sum() <= p.worst_rank)
            assert p.best_rank <= p.rank <= p.worst_rank
    print(f"intervals {np.mean(held):.1%}, rank ranges {np.mean(ranks_held):.1%}")
    assert 0.90 <= np.mean(held) <= 0.98
    assert np.mean(ranks_held) >= 0.95


def test_a_circle_is_named_once_in_the_order_of_its_wins():
    tallies = [beats(0, 2), beats(2, 1), beats(1, 0), beats(0, 3)]
    assert circles(tallies, range(4)) == [(0, 2, 1)]
    assert circles(tallies, [0, 1, 3]) == []


def test_a_longer_circle_is_found_and_a_doubtful_one_is_not():
    path = [beats(0, 1), beats(1, 2), beats(2, 3)]
    assert circles([*path, beats(3, 0)], range(4)) == [(0, 1, 2, 3)]
    assert circles([*path, beats(3, 0, 58, 42)], range(4)) == []


def test_a_few_good_and_bad_series_make_no_circle():
    assert (
        circles([Tally(i, (i + 1) % 3, Score(80, 0, 20, design_effect=10)) for i in range(3)], range(3)) == []
    )


def test_only_the_few_clearest_circles_are_named():
    tallies = [beats(3 * k + i, 3 * k + (i + 1) % 3, 80 + k) for k in range(5) for i in range(3)]
    assert circles(tallies, range(15)) == [(12, 13, 14), (9, 10, 11), (6, 7, 8)]


@pytest.mark.parametrize("spread", [0, 0.5, PRIOR_SIGMA])
def test_luck_makes_no_circle_among_200_bots(spread):
    rng = np.random.default_rng(0)
    tallies = round_robin(rng.normal(PRIOR_MU, spread, 200), 50, rng)
    assert circles(tallies, range(200)) == []
    planted = [beats(0, 1, 900, 0), beats(1, 2, 900, 0), beats(2, 0, 900, 0)]
    assert circles(tallies + planted, range(200))[0] == (0, 1, 2)
