"""An interval for a true score that stays valid however often it is asked for, and assumes nothing.

It is a betting confidence sequence. To rule out that the true score is m or less, bet before each
unit that its score will pass m. If the true score were m or less, the bettor's wealth would ever
grow 50-fold with a chance of at most 1 in 50 (Ville's inequality). The upper end is the mirror image.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_PROOF = math.log(50)  # 2% at each end, so that a simulation finds the promised 5% kept with room to spare
_STEPS = 1000  # the interval's ends are thousandths
_MOST_AT_RISK = 0.9  # of the wealth, in one bet
_EDGE = 0.05  # the lead that the first bets are sized to find
_FIRST_VARIANCE = 0.25 / 20  # of a unit of 20 independent games between equal bots


def interval(scores: Sequence[float]) -> tuple[float, float]:
    """From each independent unit's share of the points so far, which must lie from 0 to 1."""
    units = np.asarray(scores, dtype=np.float64)
    stakes = _stakes(units)
    return _steps_ruled_out(units, stakes) / _STEPS, (_STEPS - _steps_ruled_out(1 - units, stakes)) / _STEPS


def _stakes(units: NDArray[np.float64]) -> NDArray[np.float64]:
    """Kelly's stake on each unit. To be a fair bet, it may depend on earlier units only."""
    count = np.arange(1, len(units) + 1)
    earlier = np.concatenate([[0.5], units[:-1]])
    surprise = (earlier - np.cumsum(earlier) / count) ** 2
    variance = (_FIRST_VARIANCE + np.cumsum(surprise)) / count
    # A lead that is still unproved must be small, so the bets come to aim at smaller ones.
    stakes: NDArray[np.float64] = np.minimum(_EDGE, np.sqrt(2 * _PROOF * variance / count)) / variance
    return stakes


def _steps_ruled_out(units: NDArray[np.float64], stakes: NDArray[np.float64]) -> int:
    """The highest step that the true score is shown to pass, or 0."""

    def plausible(step: int) -> bool:
        claim = step / _STEPS
        return bool(np.log1p(np.minimum(stakes, _MOST_AT_RISK / claim) * (units - claim)).sum() < _PROOF)

    return bisect_left(range(1, _STEPS), True, key=plausible)
