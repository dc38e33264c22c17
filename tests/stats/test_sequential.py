from statistics import median

import numpy as np
import pytest
from pytest import approx

from arena.stats.sequential import LUCKLESS_GAMES, PLAIN_GAMES, judge, judge_without_luck

UNIT_GAMES = 2 * PLAIN_GAMES


def compare(scores):
    """The first verdict, and the units that it took."""
    for count in range(1, len(scores) + 1):
        if (verdict := judge(scores[:count]).verdict) != "undecided":
            break
    return verdict, count


def units(form, rng):
    """Each row of `form` is the chance of a win in a unit's two series."""
    return rng.binomial(PLAIN_GAMES, form).sum(axis=1) / UNIT_GAMES


def test_no_games_say_nothing():
    assert judge([]) == ("undecided", 0.5, 0, 1)


def test_a_rout_is_found_quickly_but_not_at_once():
    assert compare([1.0] * 50) == ("better", 7)
    assert compare([0.0] * 50) == ("worse", 7)


def test_twins_are_equal_within_the_margin():
    verdict, count = compare([0.5] * 300)
    assert verdict == "equal"
    assert judge([0.5] * count)[1:] == approx((0.5, 0.48, 0.52))
    assert judge([0.5] * count, margin=0.01).verdict == "undecided"


@pytest.mark.parametrize("seed", range(20))
def test_the_interval_holds_the_truth_and_mirrors(seed):
    rng = np.random.default_rng(seed)
    a, b = rng.uniform(0.1, 3, 2)
    scores = rng.beta(a, b, rng.integers(100, 3000))
    _, score, low, high = judge(scores)
    assert low < a / (a + b) < high < low + 10 / len(scores) ** 0.5
    assert score == approx(scores.mean())
    assert judge(1 - scores)[1:] == approx((1 - score, 1 - high, 1 - low))


def test_equal_bots_are_seldom_called_different_though_a_series_is_all_or_nothing():
    rng = np.random.default_rng(0)
    verdicts = [compare(units(rng.integers(2, size=(60, 2)), rng))[0] for _ in range(200)]
    assert verdicts.count("better") + verdicts.count("worse") <= 10


def test_a_rare_collapse_is_allowed_for():
    """Nearly always a little ahead, yet equal on average: the variance seen so far misleads."""
    rng = np.random.default_rng(0)
    verdicts = [compare(np.where(rng.random(60) < 1 / 11, 0, 0.55))[0] for _ in range(100)]
    assert verdicts.count("better") + verdicts.count("worse") <= 5


def test_a_55_percent_bot_is_found_soon_though_its_form_varies():
    rng = np.random.default_rng(0)
    runs = [compare(units(rng.beta(11, 9, (250, 2)), rng)) for _ in range(100)]
    assert sum(verdict == "better" for verdict, _ in runs) >= 90
    assert median(count for _, count in runs) * UNIT_GAMES < 1500


def luckless(series):
    """The first verdict, and the games that it took, from each series' score less its luck."""
    scores = series.reshape(-1, 2).mean(axis=1)
    for count in range(1, len(scores) + 1):
        if (verdict := judge_without_luck(scores[:count]).verdict) != "undecided":
            break
    return verdict, count * 2 * LUCKLESS_GAMES


def steady(share, rng, saving=10):
    return rng.normal(share, (0.25 / saving / LUCKLESS_GAMES) ** 0.5, 160)


def test_without_luck_a_steady_55_percent_bot_is_found_in_400_games():
    rng = np.random.default_rng(0)
    runs = [luckless(steady(0.55, rng)) for _ in range(50)]
    assert {verdict for verdict, _ in runs} == {"better"}
    assert median(games for _, games in runs) <= 400


@pytest.mark.parametrize("lead", [0.5, 0.1, 0.05])
def test_without_luck_a_bot_that_throws_a_series_now_and_then_is_not_called_better(lead):
    rng = np.random.default_rng(0)
    runs = [
        np.where(rng.random(160) < lead / (0.5 + lead), 0, steady(0.5 + lead, rng, 50)) for _ in range(200)
    ]
    assert sum(luckless(series)[0] in ("better", "worse") for series in runs) <= 10


def test_without_luck_a_score_is_still_a_share():
    assert judge_without_luck([1.04] * 8) == ("better", 1, approx(0.858, abs=1e-3), 1)
    assert judge_without_luck([1.04] * 7) == ("undecided", 1, 0, 1)
