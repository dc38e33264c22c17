"""Every move of many pieces at once, and what each piece is worth with each roll."""

import numpy as np

from arena.games.dinos.evaluator.batch import LANES, Array
from arena.games.dinos.model.position import (
    CLASSES,
    LONGEST,
    MOVEMENT_DICE,
    PREY,
    QUEEN,
    attack_odds,
    in_reach,
)

_BIT = np.uint64(1) << np.arange(64, dtype=np.uint64)
_PREY = np.array([PREY.get(kind, kind) for kind in CLASSES])
_IN_REACH = np.array([in_reach(dice) for dice in MOVEMENT_DICE])  # by class and steps
_ROLL_ODDS = -np.diff(_IN_REACH, append=0)
_ATTACK_ODDS = np.array(
    [[[attack_odds(kind, enemy, how) for enemy in CLASSES] for kind in CLASSES] for how in ("sum", "highest")]
)


class Moves:
    """The moves of one piece in each position, as far as its best roll, in order of piece and square.

    `after` has a position for each move, as if any fight were won, and then one for each fight lost.
    """

    def __init__(self, positions: Array, squares: Array, highest: Array, prey_only: bool = False) -> None:
        origins = _BIT[squares]
        kinds = (positions[:4] & origins).argmax(axis=0)
        self.roll_odds = _ROLL_ODDS[kinds]  # for each piece, of a 1, a 2…
        within = LANES.flood(origins, ~positions.sum(axis=0), LONGEST) & ~positions[:4].sum(axis=0)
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
        self.odds = _ATTACK_ODDS[highest[self.piece[self.fights]], kind[self.fights], enemy]

        after = np.hstack([lifted, lifted[:, self.fights]])
        after[kind, np.arange(len(kind))] |= target
        after[4:, : len(kind)] ^= enemies
        self.after = np.ascontiguousarray(np.roll(after, 4, axis=0))  # the other side is to move
        self.piece_of_after = np.concatenate([self.piece, self.piece[self.fights]])

    def worth(self, replies: Array) -> Array:
        """Each move's chance for its side, given the other side's in each position of `after`."""
        worth, lost = np.split(1 - replies, [len(self.piece)])
        worth[self.fights] = lost + self.odds * (worth[self.fights] - lost)
        return worth

    def best_by_roll(self, worth: Array) -> Array:
        """For each piece, its best move's worth with a 1, a 2… It is 0 for a piece that is walled in."""
        best = np.zeros(self.roll_odds.shape)
        np.maximum.at(best, (self.piece, self.steps - 1), worth)
        return np.maximum.accumulate(best, axis=1)


def members(sets: Array) -> Array:
    """Adds an axis of the 64 squares, with 1 for those in the set."""
    return np.unpackbits(sets.astype("<u8")[..., None].view(np.uint8), axis=-1, bitorder="little")
