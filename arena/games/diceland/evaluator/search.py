"""Expectimax through the rest of a Diceland turn. Each value is the chance of the player whose turn it is."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from arena.games.diceland.evaluator.boards import FACES, NOWHERE, Boards
from arena.learning.network import Array
from arena.learning.search import best_children, best_values

_BETTER_OF_TWO = (
    2 * FACES - 1
) / 36  # with two dice, the odds of using each roll, from the worst to the best


class Attacks(NamedTuple):
    """A list of attacks on a batch of Diceland boards, as arrays with an item for each attack."""

    rows: Array  # the board of each attack
    pairs: Array  # the hexagons of its two attackers. A lone attacker is given twice
    targets: Array

    def means(self, values: Array) -> Array:
        """Return the attacker's chance of winning before each attack's throw.

        `values` holds its chances after the throw, indexed by attack, attacking die and roll.
        """
        by_roll = np.sort(values.max(1))
        lone: Array = self.pairs[:, 0] == self.pairs[:, 1]
        return np.asarray(np.where(lone, by_roll.mean(1), (by_roll * _BETTER_OF_TWO).sum(1)))


class AttackSearch:
    """Searches through the rest of a Diceland turn, for the win chance of the player whose turn it is.

    At the next attack it stops, and asks `judge` for the chance of the player who makes that attack.
    """

    def __init__(self, judge: Callable[[Boards], Array]) -> None:
        self.judge = judge

    def before_turn(self, boards: Boards, quiet: int) -> Array:
        """Return the win chance of the player whose turn begins, on each board.

        `quiet` counts the turns just played with no attack or contact, of which two end the game.
        """
        values, contact = boards.result_by_count(), boards.in_contact()
        if contact.any():
            values[contact] = self.judge(boards[contact])
        apart = ~contact & (boards.pips > 0).any(1) & (boards.pips < 0).any(1)
        if quiet < 2 and apart.any():
            values[apart] = self.before_move(boards[apart], np.full(apart.sum(), NOWHERE), quiet + 1)
        return values

    def before_move(self, boards: Boards, advanced: Array, quiet: int) -> Array:
        """Return the win chance of the player to move on each board, after their best move or pass.

        The die on hexagon `advanced` may not move. `quiet` counts the turns with no attack or contact, this
        one included.
        """
        rows, after = boards.moves(advanced, wander=quiet < 2)
        return best_values(rows, 1 - self.before_turn(after.turned(), quiet), len(boards))

    def after_throws(self, boards: Boards, attacks: Attacks) -> Array:
        """Return the attacker's win chance after each throw, indexed by attack, attacking die and roll."""
        # A die may be in several attacks on one target, and all its misses are alike: search each only once.
        shape = len(boards), boards.pips.shape[1], boards.pips.shape[1]
        keys = attacks.rows.repeat(2), attacks.pairs.ravel(), attacks.targets.repeat(2)
        duels, duel_of = np.unique(np.ravel_multi_index(keys, shape), return_inverse=True)
        rows, at, target = np.unravel_index(duels, shape)
        miss = boards.pips[rows, at][:, None] + 1
        duel, face = np.nonzero(miss >= FACES)
        values = np.empty((len(duels), 6))
        values[duel, face] = self.before_move(*boards[rows[duel]].struck(at[duel], target[duel], face + 1), 0)
        return np.asarray(
            np.take_along_axis(values, np.minimum(FACES, miss) - 1, 1)[duel_of].reshape(-1, 2, 6)
        )

    def before_attack(self, boards: Boards, width: int) -> Array:
        """Return the attacker's win chance on each board, after the best of `width` promising attacks."""
        attacks = promising_attacks(boards, width)
        return best_values(attacks.rows, attacks.means(self.after_throws(boards, attacks)), len(boards))


def promising_attacks(boards: Boards, most: int, rng: np.random.Generator | None = None) -> Attacks:
    """Return up to `most` attacks on each board: those with the largest mean gain in pips.

    `rng` adds up to a pip of noise to each gain.
    """
    around = boards.around()
    rows, target, side = np.nonzero((boards.pips < 0)[..., None] & (around > 0))
    # Two dice are never worse than one of them alone, so a die that has a partner does not attack alone.
    paired = around[rows, target, (side + 1) % 6] > 0
    kept = paired | (around[rows, target, side - 1] <= 0)
    rows, target, side, paired = rows[kept], target[kept], side[kept], paired[kept]
    sides = np.column_stack([side, (side + paired) % 6])
    pairs = boards.fields.rings[boards.field[rows, None], target[:, None], sides]
    one, other = boards.pips[rows[:, None], pairs].T
    promise = PIPS_GAINED[-boards.pips[rows, target], one, other * paired]
    best = best_children(rows, promise + (rng.random(len(rows)) if rng else 0), most)
    return Attacks(rows[best], pairs[best], target[best])


def _pips_gained() -> Array:
    """Return an attack's mean gain in pips, by the pips of its target, attacker and partner (0 for none)."""
    gains = np.zeros((7, 7, 7))
    for target, one, other in product(range(1, 7), range(1, 7), range(7)):
        each = [np.where(die < FACES, -1, FACES - die + FACES.clip(0, target)) for die in (one, other or one)]
        by_roll = np.sort(np.maximum(each[0], each[1]))
        gains[target, one, other] = by_roll @ _BETTER_OF_TWO if other else by_roll.mean()
    return gains


PIPS_GAINED = _pips_gained()
