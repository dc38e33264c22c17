"""Some ways of playing a skirmish, and the odds of each margin when one meets another.

Luck is best measured by what these two bots will make of a throw. So the evaluator reads each seat's
decisions as evidence of its style, and blends the forecasts for the styles by how well they fit.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.rerolls import Plan


class Style(NamedTuple):
    """The share of its decisions that a bot makes by each rule."""

    rerolls: tuple[float, float, float]  # for the best margin; the duplicates; at random
    kills: tuple[float, float, float]  # for the best margin; the greatest threat; at random
    prior: float


STYLES: Sequence[Style] = (
    Style(rerolls=(1, 0, 0), kills=(1, 0, 0), prior=0.7),
    Style(rerolls=(0, 1, 0), kills=(1, 0, 0), prior=0.1),
    Style(rerolls=(0, 1, 0), kills=(0, 1, 0), prior=0.1),
    Style(rerolls=(0, 0, 1), kills=(0, 0, 1), prior=0.1),
)


def kill_odds(army: Army, fights: Array, styles: Sequence[Style]) -> Array:
    """By mover, other, unit and style: the chance of that kill."""
    legal = army.targets()
    best = legal & (-fights[army.fewer].transpose(2, 0, 1) == fights[..., None])
    kills_alone = [[[unit] in army.killed_by[target] for unit in army.units] for target in army.units]
    threats = (army.counts @ np.array(kills_alone))[:, None] / np.maximum(army.counts, 1)
    greatest = legal & (np.where(legal, threats, -1).argmax(axis=2)[..., None] == np.arange(len(army.units)))
    rules = np.stack([best, greatest, legal], axis=-1)
    shares = np.array([style.kills for style in styles])
    odds: Array = (rules / np.maximum(rules.sum(axis=2, keepdims=True), 1) @ shares.T).astype(np.float32)
    return odds


def fight_odds(army: Army, kills: Array) -> Array:
    """By mover, other, their two styles and margin: its chance."""
    sizes, styles = army.counts.sum(axis=1), kills.shape[-1]
    ended = (sizes[:, None] - sizes)[..., None, None, None] == army.margins
    odds = np.tile(ended, (1, 1, styles, styles, 1)).astype(np.float32)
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
    army: Army, styles: Sequence[Style], plan: Plan, answers: Array, final: Array
) -> tuple[Array, Array]:
    """Carries the odds of each margin back through the rerolls: see `Tables.thrown` and `Tables.shown`."""
    lines, odds = np.arange(army.lines), army.odds.astype(np.float32)
    thrown, shown = np.empty_like(final), np.empty_like(final)
    for (s, first), (t, second) in product(enumerate(styles), repeat=2):
        by_keep = odds @ final[:, :, s, t]  # by the first general's line, and the second's keep
        best, simple = second.rerolls[0], _simple_keeps(army, second) @ by_keep
        shown[:, :, s, t] = simple + best * by_keep[lines[:, None], answers]
        hidden = simple + best * by_keep[:, plan.blind]
        keeps = _simple_keeps(army, first)
        keeps[lines, plan.first] += first.rerolls[0]
        rethrown = np.tensordot(keeps[:, army.lines :] @ odds[army.lines :], shown[:, :, s, t], axes=1)
        thrown[:, :, s, t] = rethrown + keeps.diagonal()[:, None, None] * hidden
    return thrown, shown


def _simple_keeps(army: Army, style: Style) -> Array:
    """By line and part: the chance that it is kept by one of the rules that ignore the enemy."""
    _, duplicates, at_random = style.rerolls
    odds = np.zeros((army.lines, len(army.parts)), np.float32)
    for line, keeps in enumerate(army.keeps):
        odds[line, keeps] = at_random / len(keeps)
        odds[line, army.distinct[line]] += duplicates
    return odds
