"""The Dinos positions whose value is looked up in a table, and not asked of the network."""

import numpy as np

from arena.games.dinos.evaluator.odds import FLIER, QUEEN, attack_odds
from arena.games.dinos.evaluator.positions import armies, settled
from arena.games.dinos.evaluator.stakes import ARMY
from arena.learning.network import Array

_EARLY_DUEL = 0.06  # the chance that cautious queens meet before the next attack on a lone one


def known_chances(positions: Array, settings: Array) -> Array:
    """Return the chance that the side to move wins the round, for endgames in a table, and NaN otherwise.

    The table covers a fallen queen and the duel of two lone queens. If `settings` (see `features`) says that
    queens seldom start a fight, it also covers one lone queen.
    """
    ours, theirs = armies(positions)
    highest, cautious = settings
    against_lone = _AGAINST_LONE_QUEEN[highest, abs(ours - theirs)]
    leaders = np.where(settled(ours, theirs), 1, against_lone)
    is_known = settled(ours, theirs) | ((cautious == 1) & (np.minimum(ours, theirs) == 1))
    return np.where(is_known, 0.5 + np.sign(ours - theirs) * (leaders - 0.5), np.nan)


def _against_lone_queen(advantage: str) -> list[float]:
    """Return the chance of beating a lone queen, by the number of pieces that can attack her in turn.

    If they all fail, the two queens duel at even odds.
    """
    upset, chances = attack_odds(FLIER, QUEEN, advantage), [0.5]
    for _ in range(ARMY):
        chances.append(_EARLY_DUEL / 2 + (1 - _EARLY_DUEL) * (upset + (1 - upset) * chances[-1]))
    return chances


_AGAINST_LONE_QUEEN = np.array([_against_lone_queen("sum"), _against_lone_queen("highest")])
