"""Works out Battle Dice's win chances between skirmishes, by backward induction from the last one.

A *standing* is the next first general's chance, by the two generals' styles, their habits of
spending, and their HQs less 1. Each of those pairs of axes has the first general's first.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from arena.games.battle.evaluator.army import Array

HABITS = ("repairs when behind", "never repairs")
BEST = ("spends as is best",)

# A *stage* is a number of skirmishes left for which standings are kept. Between stages they change little.
_STAGES = (*range(9), 12, 16, 24, 32, 48, 64, 96)


def stage(skirmishes_left: int) -> int:
    """Return the index of the table of win chances to use when `skirmishes_left` remain after this one."""
    return bisect_right(_STAGES, skirmishes_left) - 1


def replans(skirmishes: int) -> int:
    """Return how many times `induce` plans rerolls for each pair of HQ strengths, to estimate its work."""
    return stage(skirmishes - 1)


def spent(standings: Array, own: Array, other: Array, points: Array) -> tuple[Array, Array]:
    """Return a skirmish winner's chance in the game if it spends `points` on damage, and if on repairs.

    `own` and `other` are the strengths of its headquarters and the enemy's. `standings` holds its chances
    after the skirmish, indexed by those two strengths less 1.
    """
    damage = np.where(points < other, standings[..., own - 1, np.maximum(other - points, 1) - 1], 1.0)
    return damage, standings[..., np.minimum(own + points, standings.shape[-1]) - 1, other - 1]


def repairs_when_behind(own: Array, other: Array, points: Array | int, hq: int) -> Array:
    """Return whether a side with the habit "repairs when behind" spends its `points` on repairs.

    It does if its HQ (`own`) is the weaker, unless damage would win or a repair would pass full strength
    (`hq`).
    """
    return (own < other) & (points < other) & (own + points <= hq)


def stakes(standings: Array, habits: Sequence[str], first: Array, second: Array, dice: int) -> Array:
    """Return the first general's chance in the game, for each lead in dice that a skirmish may end with.

    `first` and `second` are the generals' HQ strengths, and `standings` the chances when the next skirmish
    begins.
    """
    first, second = first[..., None], second[..., None]
    next_second = 1 - _turned(standings)
    won = _by_habit(next_second, habits, first, second, dice)
    lost = 1 - _by_habit(standings, habits, second, first, dice).swapaxes(0, 1).swapaxes(2, 3)
    return np.concatenate([lost[..., ::-1], next_second[..., first - 1, second - 1], won], axis=-1)


def induce(
    odds: Array,
    habits: Sequence[str],
    options: Mapping[str, Any],
    solve: Callable[[Array], float] | None = None,
) -> Array:
    """Return the first general's chances of winning between skirmishes, for each of `_STAGES` left.

    `odds` is the chance of each lead in dice at a skirmish's end, by the two generals' styles. `solve` gives
    a skirmish's value to generals who fit their rerolls to what is at stake. It is slow, so what it gains
    over `odds` is worked out at each stage, and carried to the next.
    """
    hq = options["hq"]
    first, second = np.indices((hq, hq)) + 1
    shape = (*odds.shape[:2], len(habits), len(habits), hq, hq)
    standings = np.broadcast_to((1 + np.sign(first - second)) / 2, shape).astype(np.float32)
    kept, gain = [standings], 0.0
    for left in range(1, _STAGES[stage(options["max_skirmishes"] - 1)] + 1):
        at_stake = stakes(standings, habits, first, second, options["dice"])
        plain = np.einsum("stghxym,stm->stghxy", at_stake, odds)
        if solve and left in _STAGES:
            gain = np.apply_along_axis(solve, -1, at_stake) - plain
        standings = np.clip(plain + gain, 0, 1).astype(np.float32)
        if left in _STAGES:
            kept.append(standings)
    return np.stack(kept)


def _turned(standings: Array) -> Array:
    return standings.transpose(1, 0, 3, 2, 5, 4)


def _by_habit(standings: Array, habits: Sequence[str], own: Array, other: Array, dice: int) -> Array:
    """Return a skirmish winner's chance in the game, for each number of points that it has to spend.

    It chooses between damage and repair as `habits` says, which is `BEST` or `HABITS`.
    """
    points, hq = np.arange(1, dice + 1), standings.shape[-1]
    chances, repair = spent(standings, own, other, points)
    if habits == BEST:
        return np.where((own < hq) & (repair > chances), repair, chances)
    np.copyto(chances[:, :, 0], repair[:, :, 0], where=repairs_when_behind(own, other, points, hq))
    return chances
