"""The steps of expectimax, for many positions at once.

A level of the search tree is a flat array of children. `parents` gives the row of each child's parent.
"""

from collections.abc import Sequence

import numpy as np

from arena.games import Action, Evaluator, State
from arena.learning.network import Array


def best_values(parents: Array, values: Array, count: int) -> Array:
    """Return the highest of each parent's children's win chances, or 0 where it has no child."""
    best = np.zeros(count)
    np.maximum.at(best, parents, values)
    return best


def best_children(parents: Array, values: Array, most: int = 1) -> Array:
    """Return the indices of each parent's `most` best children, ordered by parent and then best first."""
    order = np.lexsort((-values, parents))
    ordered = parents[order]
    return np.asarray(order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < most])


def chosen_children(parents: Array, values: Array, explores: Array, rng: np.random.Generator) -> Array:
    """Return each parent's best child, or a random one for the parents that `explores` marks."""
    return best_children(parents, np.where(explores[parents], rng.random(len(values)), values))


def for_seat(seat: Array | int, chances: Array) -> Array:
    """Convert win chances from seat 0's point of view to `seat`'s, or back."""
    return np.where(seat, 1 - chances, chances)


def chances_after(evaluator: Evaluator, state: State, actions: Sequence[Action]) -> Array:
    """Return the win chance of the seat to move after each action, in a state that hides nothing."""
    afters = [evaluator.game.apply(state, action)[0] for action in actions]
    return for_seat(state["to_move"], np.array(evaluator.values(afters)))


def best_action(evaluator: Evaluator, view: State, legal: Sequence[Action]) -> Action:
    """Return the one of all the `legal` actions that the evaluator likes best for the seat to move."""
    chances = for_seat(view["to_move"], np.array(evaluator.action_values([view])[0]))
    return legal[int(chances.argmax())]
