from itertools import combinations

import numpy as np
import pytest

from arena.stats import ranking, without_luck
from arena.stats.form import allow_for_form
from arena.stats.score import Score, SeriesTally, Tally
from benchmarks.form import simulate


@pytest.mark.parametrize("erratic_bots", [0, 1, 10])
def test_intervals_hold_the_truth_and_stay_narrow_for_steady_bots(erratic_bots):
    erratic, held, width = simulate(bots=10, erratic_bots=erratic_bots, deals=1, runs=60)
    assert held.mean() >= 0.93
    assert erratic.all() or width[~erratic].mean() <= 1.1
    assert not erratic.any() or width[erratic].mean() > 1.8


def series_of(wins, house=()):
    return [SeriesTally.of_series(7, 3, Score(won, 0, 100 - won), house) for won in wins]


def test_a_pairs_own_interval_allows_for_form_with_and_without_luck():
    [steady] = allow_for_form(series_of([48, 55, 52, 47, 50, 54, 46, 48]))
    [erratic] = allow_for_form(series_of([30, 70] * 4))
    assert steady.score == Score(400, 0, 400) and erratic.score.counts == steady.score.counts
    assert np.diff(steady.score.interval) < 0.07 and 0.25 < np.diff(erratic.score.interval) < 0.4
    assert without_luck.shares([erratic], [])[7, 3][1:] == pytest.approx(erratic.score.interval, abs=0.01)


@pytest.mark.parametrize(("house", "is_widened"), [({7}, True), ({3}, True), ({7, 3}, False)])
def test_scatter_between_house_bots_is_chance(house, is_widened):
    [tally] = allow_for_form(series_of([30, 70] * 4, house))
    assert (tally.score.design_effect > 1) is is_widened


def test_a_seats_advantage_is_not_taken_for_form():
    seatings = [(first, second) for first in range(4) for second in range(4) if first != second]
    tallies = allow_for_form(SeriesTally.of_series(*pair, Score(70, 0, 30)) for pair in seatings)
    assert {tally.score.design_effect for tally in tallies} == {1}


@pytest.mark.parametrize("bots", [3, 5, 9])
@pytest.mark.parametrize(("wins", "losses"), [(70, 30), (80, 20), (90, 10), (100, 0), (10, 0)])
def test_results_that_go_in_a_circle_are_not_taken_for_form(bots, wins, losses):
    """Each bot beats the half of the field that follows it round the circle."""
    pairs = [(bot, (bot + ahead) % bots) for bot in range(bots) for ahead in range(1, bots // 2 + 1)]
    circle = [SeriesTally.of_series(*pair, Score(wins, 0, losses)) for pair in pairs]
    mirrors = [SeriesTally.of_series(*pair[::-1], Score(losses, 0, wins)) for pair in pairs]
    assert {tally.score.design_effect for tally in allow_for_form(circle + mirrors)} == {1}


def test_dice_that_copies_share_between_seatings_are_seldom_taken_for_form():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(100):
        series = []
        for first, second in combinations(range(6), 2):
            wins = int(rng.binomial(100, 0.5))  # by seat 0, whichever copy sits there
            score = Score(wins, 0, 100 - wins)
            series += [SeriesTally.of_series(*seats, score) for seats in ((first, second), (second, first))]
        alarms += any(tally.score.design_effect > 1 for tally in allow_for_form(series))
    assert alarms <= 20


@pytest.mark.parametrize(
    "rank", [ranking.rank, lambda bots, tallies, listed: without_luck.rank(bots, tallies, [], listed)]
)
def test_a_bot_that_looks_erratic_gets_a_wider_interval_and_keeps_its_place(rank):
    tallies = [
        Tally(first, second, Score(104, 0, 96, design_effect=9) if first == 0 else Score(100, 0, 100))
        for first, second in combinations(range(6), 2)
    ]
    top, runner_up, *_ = rank(6, tallies, range(6))
    assert top.bot == 0 and top.sigma > 2 * runner_up.sigma and top.worst_rank == 6
