"""Six *styles* of playing a Battle Dice skirmish, and the chance of each decision under each style.

Luck is best measured by what the two bots in play will make of a throw. So the evaluator forecasts each
skirmish for every pair of styles, and blends the forecasts by how well they fit the play so far.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.rerolls import Plan

KILL_RULES = ("best", "greatest threat", "any")
_TOLERANCE = 0.3  # a sensible keep is e times less likely for each so much margin that it gives up


class Style(NamedTuple):
    """A rule for rerolls, a rule for kills, and the share of bots that are expected to play by them."""

    rerolls: Literal["best", "sensible", "duplicates", "none", "any"]
    kills: Literal["best", "greatest threat", "any"]
    prior: float


STYLES: Sequence[Style] = (
    Style(rerolls="best", kills="best", prior=0.6),  # expert
    Style(rerolls="sensible", kills="best", prior=0.1),
    Style(rerolls="duplicates", kills="best", prior=0.05),  # the tutorial's bot
    Style(rerolls="duplicates", kills="greatest threat", prior=0.1),  # greedy
    Style(rerolls="none", kills="any", prior=0.05),
    Style(rerolls="any", kills="any", prior=0.1),  # random
)


def kill_odds(army: Army, fights: Array) -> Array:
    """Return the chance that each of `KILL_RULES` chooses each unit to kill.

    The array is indexed by the killer's dice, the enemy's dice, the unit and the rule.
    """
    legal = army.targets()
    best = legal & (-fights[army.fewer].transpose(2, 0, 1) == fights[..., None])
    kills_alone = [[[unit] in army.killed_by[target] for unit in army.units] for target in army.units]
    threats = (army.counts @ np.array(kills_alone))[:, None] / np.maximum(army.counts, 1)
    greatest = legal & (np.where(legal, threats, -1).argmax(axis=2)[..., None] == np.arange(len(army.units)))
    rules = np.stack([best, greatest, legal], axis=-1).astype(np.float32)
    return np.asarray(rules / np.maximum(rules.sum(axis=2, keepdims=True), 1))


def keep_odds(army: Army, plan: Plan, style: Style) -> Array:
    """Return the chance that a style keeps each subset of its dice, by line number and then part number.

    The best style also heeds the enemy's line and which general it is. This gives its play as first general.
    """
    odds = np.zeros((army.lines, len(army.parts)), np.float32)
    for line, keeps in enumerate(army.keeps):
        match style.rerolls:
            case "best":
                odds[line, plan.first[line]] = 1
            case "sensible":
                odds[line, keeps] = np.exp(-plan.guessed[keeps] / _TOLERANCE)
            case "duplicates":
                odds[line, army.distinct[line]] = 1
            case "none":
                odds[line, line] = 1
            case "any":
                odds[line, keeps] = 1
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))
