"""Works out *forecasts*: the odds of each margin at each point of a skirmish, for each pair of styles."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.rerolls import Plan
from arena.games.battle.evaluator.styles import Style, keep_odds

CERTAIN = 255  # stands for a probability of 1: odds are kept in bytes, so that they load quickly


class Forecasts(NamedTuple):
    """The odds of each result of a skirmish, at three points in it.

    Each table is indexed by the first general's dice, the second's, and a column. A column stands for a pair
    of playing styles and a margin, which is the first general's dice left, less the second's.
    """

    thrown: Array  # before either general has decided what to throw again
    shown: Array  # once the first general has thrown again
    final: Array  # once both lines are settled


def fight_odds(army: Army, kills: Array) -> Array:
    """Return the chance that the side to kill ends a fight ahead by each number of dice.

    The array is indexed by that side's dice, the enemy's dice, each side's rule for choosing kills, and the
    lead. `kills` is the result of `kill_odds`.
    """
    sizes, rules = army.counts.sum(axis=1), kills.shape[-1]
    ended = (sizes[:, None] - sizes)[..., None, None, None] == army.margins
    odds = np.tile(ended, (1, 1, rules, rules, 1)).astype(np.float32)
    can_kill = np.expand_dims(army.targets().any(axis=2), (2, 3, 4))

    def turned(block: Array) -> Array:
        return block.transpose(1, 0, 3, 2, 4)[..., ::-1]

    for blocks in army.rounds():
        for movers, others in blocks:
            after = sum(
                kills[movers, others, unit, :, None, None] * turned(odds[fewer, movers])
                for unit, fewer in enumerate(army.fewer[others].T)
            )
            np.copyto(odds[movers, others], after, where=can_kill[movers, others])
        for movers, others in blocks:
            np.copyto(odds[movers, others], turned(odds[others, movers]), where=~can_kill[movers, others])
    return odds


def forecast(
    army: Army, styles: Sequence[Style], plan: Plan, answers: Array, fought: Callable[[str, str], Array]
) -> Forecasts:
    """Return the odds of each result of a skirmish, by averaging the fights over each style's rerolls.

    `fought` takes the two generals' rules for choosing kills. It returns the odds of each margin (the first
    general's lead in dice at the end), indexed by both generals' dice after their rerolls.
    """
    odds, keeps = army.odds.astype(np.float32), {style: keep_odds(army, plan, style) for style in styles}
    pairs = {}
    # Styles that kill alike share all but the first general's reroll.
    for first_kills, second_kills in product({style.kills for style in styles}, repeat=2):
        final = fought(first_kills, second_kills)
        final_bytes = _in_bytes(final)
        for second in (style for style in styles if style.kills == second_kills):
            if second.rerolls == "best":
                by_keep = np.tensordot(odds, final, axes=(1, 1)).swapaxes(0, 1)
                shown, hidden = by_keep[np.arange(army.lines)[:, None], answers], by_keep[:, plan.blind]
            else:
                shown = hidden = keeps[second] @ odds @ final
            shown_bytes = _in_bytes(shown)
            for first in (style for style in styles if style.kills == first_kills):
                thrown = np.tensordot(keeps[first][:, army.lines :] @ odds[army.lines :], shown, axes=1)
                thrown += keeps[first].diagonal()[:, None, None] * hidden
                pairs[first, second] = _in_bytes(thrown), shown_bytes, final_bytes
    in_order = (pairs[first, second] for first in styles for second in styles)
    return Forecasts._make(np.concatenate(tables, axis=2) for tables in zip(*in_order, strict=True))


def _in_bytes(odds: Array) -> Array:
    """Return probabilities as bytes, in units of 1 / `CERTAIN`.

    The running total along the last axis is what is rounded, so that they still add up.
    """
    knots = odds.shape[-1]
    totals = odds.reshape(-1, knots) @ (CERTAIN * np.tri(knots, dtype=np.float32).T)
    steps = np.rint(totals, out=totals).astype(np.int16).ravel()
    steps[1:] -= steps[:-1]  # across rows, for speed; the next line corrects each row's first entry
    steps[::knots] = totals[:, 0]
    return np.maximum(steps, 0).astype(np.uint8).reshape(odds.shape)
