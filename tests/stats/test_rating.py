import math
import random
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pytest
import trueskill
from pytest import approx

from arena.stats import rating
from arena.stats.rating import BETA, PRIOR_MU, PRIOR_SIGMA, corrections, fit
from arena.stats.score import Score, Tally, merged

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CLOSE_THREE = [
    Tally(0, 1, Score(110, 10, 80)),
    Tally(0, 2, Score(170, 10, 20)),
    Tally(1, 2, Score(150, 10, 40)),
]
ONE_HOPELESS = [
    Tally(0, 1, Score(600, 0, 400)),
    Tally(0, 2, Score(1000, 0, 0)),
    Tally(1, 2, Score(1000, 0, 0)),
]
cdf = np.vectorize(NormalDist().cdf)


def raw_sigma(fitted):
    return np.sqrt(np.diag(fitted.covariance))


def shown_sigma(fitted):
    return fitted.sigma_within(list(range(len(fitted.mu))))


@pytest.mark.parametrize(
    ("tallies", "mu", "raw", "shown"),
    [
        ([Tally(0, 1, Score(1, 0, 0))], [29.207, 20.793], [7.194, 7.194], [4.127, 4.127]),
        ([Tally(0, 1, Score(600, 0, 400))], [25.747, 24.253], [5.894, 5.894], [0.118, 0.118]),
        (CLOSE_THREE, [27.538, 26.123, 21.339], [4.819, 4.818, 4.819], [0.263, 0.242, 0.293]),
        (ONE_HOPELESS, [33.502, 32.011, 9.487], [4.901, 4.900, 5.152], [0.119, 0.118, 2.756]),
    ],
)
def test_known_fits(tallies, mu, raw, shown):
    fitted = fit(len(mu), tallies)
    assert fitted.mu == approx(mu, abs=1e-3)
    assert raw_sigma(fitted) == approx(raw, abs=1e-3)
    assert shown_sigma(fitted) == approx(shown, abs=1e-3)


def test_fit_matches_the_exact_posterior():
    """Bayes' rule on a grid of skills that sum to 75, with no expectation propagation."""
    fitted = fit(3, CLOSE_THREE)
    a, b = np.meshgrid(np.linspace(26, 29, 61), np.linspace(24.6, 27.6, 61))
    skills = np.array([a.ravel(), b.ravel(), 75 - a.ravel() - b.ravel()])
    log_density = -((skills - PRIOR_MU) ** 2).sum(axis=0) / (2 * PRIOR_SIGMA**2)
    for tally in CLOSE_THREE:
        gap, (wins, draws, losses) = (
            skills[tally.first] - skills[tally.second],
            tally.score.as_json().values(),
        )
        win, loss = (cdf((lead - fitted.draw_margin) / (math.sqrt(2) * BETA)) for lead in (gap, -gap))
        log_density += wins * np.log(win) + draws * np.log(1 - win - loss) + losses * np.log(loss)
    density = np.exp(log_density - log_density.max())
    assert fitted.mu == approx(np.average(skills, axis=1, weights=density), abs=1e-3)

    precision = np.linalg.inv(np.cov(skills, aweights=density, ddof=0) + PRIOR_SIGMA**2 / 3)
    less_mean = skills - np.average(skills, axis=0, weights=np.diag(precision) - PRIOR_SIGMA**-2)
    exact = np.sqrt(np.diag(np.cov(less_mean, aweights=density, ddof=0)))
    assert shown_sigma(fitted) == approx(exact, abs=1e-3)


def test_a_hopeless_bot_keeps_its_doubt_to_itself():
    """It has next to no weight, so the field's mean is midway between the other two."""
    fitted = fit(3, ONE_HOPELESS)
    assert shown_sigma(fitted)[:2] == approx(shown_sigma(fit(2, ONE_HOPELESS[:1])), abs=1e-3)
    # Games say nothing of the plain mean of three skills; the bot is 2/3 as far from it as from midway.
    from_midway = 1.5 * math.sqrt(raw_sigma(fitted)[2] ** 2 - PRIOR_SIGMA**2 / 3)
    assert shown_sigma(fitted)[2] == approx(from_midway, rel=0.005)


@pytest.mark.parametrize(
    ("tally", "draw_share"), [(Tally(0, 1, Score(1, 0, 0)), 0.001), (Tally(0, 1, Score(0, 1, 0)), 0.5)]
)
def test_one_game_agrees_with_the_trueskill_package(tally, draw_share):
    model = trueskill.TrueSkill(tau=0, draw_probability=draw_share)
    theirs = trueskill.rate_1vs1(
        model.create_rating(), model.create_rating(), bool(tally.score.draws), env=model
    )
    fitted = fit(2, [tally])
    assert fitted.mu == approx([bot.mu for bot in theirs], abs=1e-4)
    assert raw_sigma(fitted) == approx([bot.sigma for bot in theirs], abs=1e-4)


@pytest.mark.parametrize("margin", [0.05, 0.7])
def test_corrections_agree_with_the_trueskill_package(margin):
    model, gaps = trueskill.TrueSkill(), np.linspace(-4, 4, 33)
    for drawn, theirs in ((False, (model.v_win, model.w_win)), (True, (model.v_draw, model.w_draw))):
        ours = corrections(gaps, np.full(33, margin), np.full(33, drawn))
        for values, function in zip(ours, theirs, strict=True):
            assert values == approx([function(gap, margin) for gap in gaps], abs=1e-4)


def test_order_and_batching_cannot_matter():
    games = [
        Tally(tally.first, tally.second, outcome)
        for tally in CLOSE_THREE
        for outcome, count in zip(
            [Score(wins=1), Score(draws=1), Score(losses=1)], tally.score.as_json().values(), strict=True
        )
        for _ in range(count)
    ]
    rng = random.Random(0)
    rng.shuffle(games)
    shuffled = fit(3, [game.swapped() if rng.random() < 0.5 else game for game in games])
    assert (shuffled.mu == fit(3, CLOSE_THREE).mu).all()
    assert (shuffled.covariance == fit(3, CLOSE_THREE).covariance).all()


def test_empty_tallies_and_games_against_oneself_are_left_out():
    assert merged(
        [Tally(0, 1, Score(0, 0, 0)), Tally(1, 1, Score(3, 0, 2)), Tally(2, 0, Score(1, 2, 3))]
    ) == [Tally(0, 2, Score(3, 2, 1))]


def test_a_bot_with_no_games_keeps_the_prior():
    for fitted in (fit(3, []), fit(3, [Tally(0, 1, Score(5, 0, 1))])):
        assert (fitted.mu[2], raw_sigma(fitted)[2], fitted.information[2]) == approx(
            (PRIOR_MU, PRIOR_SIGMA, 0)
        )


def test_win_chance_is_the_share_of_the_points():
    fitted = fit(2, [Tally(0, 1, Score(6000, 2000, 2000))])
    assert (fitted.win_chance(0, 1), fitted.win_chance(1, 0)) == approx((0.7, 0.3), abs=0.005)


def chain(bots, wins, losses):
    return [Tally(bot, bot + 1, Score(wins, 0, losses)) for bot in range(bots - 1)]


def crowd(bots):
    rng = np.random.default_rng(0)
    skills = rng.normal(PRIOR_MU, PRIOR_SIGMA, bots)
    first, second = rng.integers(bots, size=(2, 10_000))
    wins = rng.binomial(100, cdf((skills[first] - skills[second]) / (math.sqrt(2) * BETA)))
    return [
        Tally(*pair, Score(won, 0, 100 - won)) for *pair, won in np.array([first, second, wins]).T.tolist()
    ]


HARD_CASES = {
    "a million to none": lambda: chain(2, 10**6, 0),
    "a billion to one": lambda: chain(2, 10**9, 1),
    "nothing but draws": lambda: [Tally(0, 1, Score(0, 10**6, 0))],
    "a long chain": lambda: chain(200, 80, 20),
    "a long chain of routs": lambda: chain(200, 10**6, 0),
    "a huge upset and a draw": lambda: [*chain(50, 10**5, 0), Tally(49, 0, Score(1, 1, 0))],
    "a circle of routs": lambda: [*chain(3, 10**6, 0), Tally(2, 0, Score(10**6, 0, 0))],
    "a strict order": lambda: [Tally(*pair, Score(100, 0, 0)) for pair in combinations(range(50), 2)],
    "500 bots and a million games": lambda: crowd(500),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_hard_cases_settle_on_finite_figures(case, monkeypatch):
    tallies = HARD_CASES[case]()
    bots = 1 + max(max(tally.pair) for tally in tallies)
    fitted = fit(bots, tallies)
    assert fitted.mu.mean() == approx(PRIOR_MU, abs=1e-3)
    assert ((shown_sigma(fitted) > 0) & (shown_sigma(fitted) < PRIOR_SIGMA)).all()
    # Had it run out of rounds instead of settling, fewer rounds would end somewhere else.
    monkeypatch.setattr(rating, "_MOST_ROUNDS", 151)
    assert (fit(bots, tallies).mu == fitted.mu).all()


def test_one_upset_does_not_overturn_a_long_record():
    assert (np.diff(fit(50, HARD_CASES["a huge upset and a draw"]()).mu) < 0).all()
