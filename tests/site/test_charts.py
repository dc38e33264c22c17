import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arena.site.charts import Axis, shade
from arena.site.render import duration, number, percent
from arena.stats.score import Score


def test_a_scores_interval_holds_the_truth_95_times_in_100():
    rng, held = random.Random(0), 0
    for _ in range(2000):
        truth = rng.uniform(0.05, 0.95)
        wins = sum(rng.random() < truth for _ in range(60))
        low, high = Score(wins, 0, 60 - wins).interval
        held += low <= truth <= high
    assert 0.93 < held / 2000 < 0.97


@pytest.mark.parametrize(
    ("score", "lean", "level"),
    [
        (Score(0, 9, 0), "even", 4),
        (Score(2, 0, 0), "even", 8),
        (Score(0, 0, 9), "behind", 0),
        (Score(550, 0, 450), "ahead", 5),
    ],
)
def test_a_score_leans_only_on_evidence(score, lean, level):
    assert (score.lean, shade(score)) == (lean, level)


@given(st.lists(st.floats(-500, 500), max_size=4))
def test_an_axis_holds_its_values_and_has_a_few_ticks(values):
    axis = Axis.over(values)
    assert all(0 <= axis.at(value) <= 100 for value in [*values, *axis.ticks])
    assert 2 <= len(set(map(number, axis.ticks))) == len(axis.ticks) <= 9


def test_numbers_are_spelt_for_people():
    assert list(map(percent, (0, 0.001, 0.5, 0.999, 1))) == ["0%", "<1%", "50%", ">99%", "100%"]
    sides = [(percent(wins / 200), percent((200 - wins) / 200)) for wins in range(2, 199)]
    assert {int(one[:-1]) + int(other[:-1]) for one, other in sides} == {100}
    assert list(map(number, (0, 100, 1200.5, -0.001))) == ["0", "100", "1,200.5", "0"]
    assert list(map(duration, (0.000042, 0.01234, 2))) == ["42 µs", "12.3 ms", "2 s"]
