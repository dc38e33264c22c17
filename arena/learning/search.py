"""The steps of expectimax, for many positions at once.

A level of the search tree is a flat array of children. `parents` gives the row of each child's parent.
"""

from collections.abc import Sequence

import numpy as np

from arena.games import Action, Evaluator, State
from arena.learning.network import Array


def best_values(parents: Array, values: Array, count: int) -> Array:
    """Return the highest of its children's `values` for each of `count` search nodes, or 0 if it has none.

    `parents` gives the index of each child's node.
    """
    best = np.zeros(count)
    np.maximum.at(best, parents, values)
    return best


def best_children(parents: Array, values: Array, most: int = 1) -> Array:
    """Return the indices of the `most` children with the highest `values` under each search node.

    `parents` gives each child's node. The result is ordered by node, and then best first.
    """
    order = np.lexsort((-values, parents))
    ordered = parents[order]
    return np.asarray(order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < most])


def chosen_children(parents: Array, values: Array, explores: Array, rng: np.random.Generator) -> Array:
    """Return the index of each search node's best child, or of a random one where `explores` is true."""
    return best_children(parents, np.where(explores[parents], rng.random(len(values)), values))


def for_seat(seat: Array | int, chances: Array) -> Array:
    """Convert win chances from seat 0's point of view to `seat`'s, or back."""
    return np.where(seat, 1 - chances, chances)


def chances_after(evaluator: Evaluator, state: State, actions: Sequence[Action]) -> Array:
    """Return the win chance of the seat to move after each action, in a state that hides nothing."""
    afters = [evaluator.game.apply(state, action)[0] for action in actions]
    return for_seat(state["to_move"], np.array(evaluator.values(afters)))


def best_action(evaluator: Evaluator, view: State, legal: Sequence[Action]) -> Action:
    """Return the action that the evaluator rates best for the seat to move.

    `legal` must be all the legal actions, in the game's order.
    """
    chances = for_seat(view["to_move"], np.array(evaluator.action_values([view])[0]))
    return legal[int(chances.argmax())]
