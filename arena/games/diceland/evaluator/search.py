"""Looks through the rest of a turn. Every figure is the chance of the player whose turn it is."""

from collections.abc import Callable

import numpy as np

from arena.games.diceland.evaluator.boards import NOWHERE, Array, Boards

ROLLS = np.arange(1, 7)
_BETTER_OF_TWO = (2 * ROLLS - 1) / 36  # the odds of using each throw, from the worst to the best


class Search:
    """A turn's steps, from the last to the first. `judge` is asked only about boards in contact."""

    def __init__(self, judge: Callable[[Boards], Array]) -> None:
        self.judge = judge

    def begin(self, boards: Boards, quiet: int) -> Array:
        """As a turn begins. `quiet` is the number of quiet turns so far, for boards out of contact."""
        values, contact = boards.count(), boards.in_contact()
        values[contact] = self.judge(boards[contact])
        apart = ~contact & (boards.pips > 0).any(1) & (boards.pips < 0).any(1)
        if quiet < 2 and apart.any():
            values[apart] = self.move(boards[apart], np.full(apart.sum(), NOWHERE), quiet + 1)
        return values

    def move(self, boards: Boards, advanced: Array, quiet: int) -> Array:
        """After the best move. `quiet` counts this turn too."""
        rows, after = boards.moves(advanced, wander=quiet < 2)
        best = np.zeros(len(boards))
        np.maximum.at(best, rows, 1 - self.begin(after.turned(), quiet))
        return best

    def strikes(self, boards: Boards, rows: Array, at: Array, target: Array) -> Array:
        """After each of the six throws, for each attacker and target on those rows of `boards`."""
        shape = len(boards), boards.pips.shape[1], boards.pips.shape[1]
        # A die may be in several attacks on one target, and all its misses are alike.
        duels, duel_of = np.unique(np.ravel_multi_index((rows, at, target), shape), return_inverse=True)
        rows, at, target = np.unravel_index(duels, shape)
        miss = boards.pips[rows, at][:, None] + 1
        duel, face = np.nonzero(miss >= ROLLS)
        values = np.empty((len(duels), 6))
        values[duel, face] = self.move(*boards[rows[duel]].struck(at[duel], target[duel], face + 1), 0)
        return np.asarray(np.take_along_axis(values, np.minimum(ROLLS, miss) - 1, 1)[duel_of])

    def attacks(self, boards: Boards, rows: Array, pairs: Array, target: Array) -> Array:
        """After each throw, by attack and attacker. A lone attacker is given twice in `pairs`."""
        return self.strikes(boards, rows.repeat(2), pairs.ravel(), target.repeat(2)).reshape(-1, 2, 6)


def mean_over_throws(values: Array, pairs: Array) -> Array:
    """What attacks are worth before the throw, from what `Search.attacks` gave for them."""
    best = np.sort(values.max(1))
    lone: Array = pairs[:, 0] == pairs[:, 1]
    return np.asarray(np.where(lone, best.mean(1), (best * _BETTER_OF_TWO).sum(1)))
