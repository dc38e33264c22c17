"""Every move of many Dinos pieces at once, and expectimax over the pieces' rolls and fights."""

import numpy as np

from arena.games.dinos.evaluator.odds import (
    CLASSES,
    LONGEST,
    MOVEMENT_DICE,
    PREY,
    QUEEN,
    attack_odds,
    in_reach,
)
from arena.games.dinos.evaluator.positions import flood, members
from arena.learning.network import Array
from arena.learning.search import best_values

_BIT = np.uint64(1) << np.arange(64, dtype=np.uint64)
_PREY = np.array([PREY.get(kind, kind) for kind in CLASSES])
_ROLL_ODDS = -np.diff([in_reach(dice) for dice in MOVEMENT_DICE], append=0)  # by class and roll
_ATTACK_ODDS = np.array(
    [[[attack_odds(kind, enemy, how) for enemy in CLASSES] for kind in CLASSES] for how in ("sum", "highest")]
)


class Moves:
    """Every move that the piece on `squares[n]` of each position n could make with its highest roll.

    `piece`, `to` and `steps` describe the moves, in order of piece and then square. `after` has a position
    for each move, as if any fight were won, and then one for each of the `fights` if it is lost.
    With `prey_only`, the only moves are attacks on the class that a piece has the advantage over.
    """

    def __init__(self, positions: Array, squares: Array, highest: Array, prey_only: bool = False) -> None:
        origins = _BIT[squares]
        self.kinds = kinds = (positions[:4] & origins).argmax(axis=0)
        self.roll_odds = _ROLL_ODDS[kinds]  # by piece and roll
        within = flood(origins, ~positions.sum(axis=0), LONGEST) & ~positions[:4].sum(axis=0)
        if prey_only:
            within &= np.where(kinds == QUEEN, 0, positions[4 + _PREY[kinds], np.arange(len(kinds))])
        steps = 1 + LONGEST - members(within).sum(axis=0, dtype=np.uint8)
        self.piece, self.to = np.nonzero(steps <= 6 * np.take(MOVEMENT_DICE, kinds)[:, None])
        self.steps = steps[self.piece, self.to]

        kind, target = kinds[self.piece], _BIT[self.to]
        lifted = positions[:, self.piece]
        lifted[kind, np.arange(len(kind))] ^= origins[self.piece]
        enemies = lifted[4:] & target
        (self.fights,) = np.nonzero(enemies.any(axis=0))
        enemy = enemies[:, self.fights].argmax(axis=0)
        self.fight_odds = _ATTACK_ODDS[highest[self.piece[self.fights]], kind[self.fights], enemy]

        after = np.hstack([lifted, lifted[:, self.fights]])
        after[kind, np.arange(len(kind))] |= target
        after[4:, : len(kind)] ^= enemies
        self.after = np.ascontiguousarray(np.roll(after, 4, axis=0))  # the other side is to move
        self.piece_of_after = np.concatenate([self.piece, self.piece[self.fights]])

    def values(self, replies: Array) -> Array:
        """Return the mover's chance of winning after each move, with any fight averaged over its odds.

        `replies` holds the other side's chance in each position of `after`.
        """
        values, lost = np.split(1 - replies, [len(self.piece)])
        values[self.fights] = lost + self.fight_odds * (values[self.fights] - lost)
        return values

    def best_by_roll(self, values: Array) -> Array:
        """Return the mover's win chance after the best move, by piece and roll, given each move's `values`.

        It is 0 for a piece that is walled in.
        """
        by_steps = best_values(self.piece * LONGEST + self.steps - 1, values, self.roll_odds.size)
        return np.maximum.accumulate(by_steps.reshape(-1, LONGEST), axis=1)

    def before_roll(self, values: Array) -> Array:
        """Return the mover's win chance for each piece before its roll, given each move's `values`.

        It is the mean, over the rolls, of the best move that the roll allows.
        """
        return np.asarray((self.best_by_roll(values) * self.roll_odds).sum(axis=1))
