"""Which of two bots is stronger: tests that stay valid however often they are asked. See docs/ratings.md.

Each takes the new bot's share of the points in each independent unit so far.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from arena.stats import betting

# Games in a series. Short, because a unit can only tell so much however many games it holds, and
# only many series can rule out a bot that throws one now and then; but each costs time to start.
PLAIN_GAMES, LUCKLESS_GAMES = 10, 3

_RISK = 0.035  # of the promised 5%: the rest is for small samples
_SHARPEST_AT = 75  # units
_FEWEST = 8  # units
_UNSEEN_THROWS = 2.25  # thrown series that the variance allows for, beyond those seen


class Verdict(NamedTuple):
    verdict: Literal["better", "worse", "equal", "undecided"]
    score: float
    low: float  # with a chance of over 95%, every interval of a comparison holds the true score
    high: float


def judge(scores: Sequence[float], margin: float = 0.02) -> Verdict:
    """For scores as played. "equal" means that the true score is within `margin` of a half."""
    if not len(scores):
        return Verdict("undecided", 0.5, 0.0, 1.0)
    low, high = betting.interval(scores)
    return _verdict(float(np.mean(scores)), low, high, margin)


def judge_without_luck(scores: Sequence[float], margin: float = 0.02, series_a_unit: int = 2) -> Verdict:
    """For scores less their luck, which vary little and may lie outside 0 to 1.

    It is an asymptotic confidence sequence (Waudby-Smith and others, 2021). That goes by the variance
    seen so far, which a rare collapse would be missing from, so a few are counted in advance.
    """
    count = len(scores)
    score = float(np.mean(scores)) if count else 0.5
    if count < _FEWEST:
        return _verdict(score, 0, 1, margin)
    seen = float(np.var(scores)) * count * count / (count - 4)  # wide at first, as Student's t is
    unseen = _UNSEEN_THROWS * (0.5 / series_a_unit) ** 2
    age = 9 * count / _SHARPEST_AT  # a normal mixture's boundary is tightest where this is 9
    reach = math.sqrt((seen + unseen) * (1 + 1 / age) * math.log((1 + age) / _RISK**2)) / count
    return _verdict(score, score - reach, score + reach, margin)


def _verdict(score: float, low: float, high: float, margin: float) -> Verdict:
    score = min(max(score, 0.0), 1.0)
    low, high = max(min(low, score), 0.0), min(max(high, score), 1.0)
    if low > 0.5:
        return Verdict("better", score, low, high)
    if high < 0.5:
        return Verdict("worse", score, low, high)
    close = round(max(0.5 - low, high - 0.5), 9) <= margin
    return Verdict("equal" if close else "undecided", score, low, high)
