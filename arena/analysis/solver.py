"""Solves small positions of any game exactly, by listing every state that can follow them."""

from math import comb
from typing import NamedTuple

from arena.games import Game, State
from arena.games.evaluator import result
from arena.records.record import canonical

_TOLERANCE = 1e-10
_MOST_SWEEPS = 5000


class _Node(NamedTuple):
    """A state in the graph of a position's continuations."""

    mover: int | None  # None for a throw, and for a state whose value is known
    successors: list[int]  # indices of nodes
    odds: list[float]  # of each successor; ignored at a decision
    value: float | None = None


class Solver:
    """Finds seat 0's chance of winning when both seats play perfectly, and remembers each solved state.

    A position is left unsolved if more than `most_states` states can follow it, if a seat would have to
    decide there or later without seeing the whole state, or if its value depends on play that never ends.
    """

    def __init__(self, game: Game, most_states: int) -> None:
        self._game, self._most_states = game, most_states
        self._values: dict[bytes, float] = {}
        self.steps = 0  # states listed so far, as a measure of effort

    def value(self, state: State) -> float | None:
        """Return seat 0's exact chance in a state that hides nothing, or None if it cannot be solved."""
        key = canonical(state)
        if key not in self._values and (graph := self._explore(state)):
            keys, nodes = graph
            self._values.update(zip(keys, _values_of(nodes), strict=False))
        return self._values.get(key)

    def action_values(self, state: State) -> list[float] | None:
        """Return seat 0's exact chance after each legal action, or None if the state cannot be solved."""
        if self.value(state) is None:
            return None
        game = self._game
        return [self._values[canonical(game.apply(state, action)[0])] for action in game.legal(state)]

    def _explore(self, root: State) -> tuple[list[bytes], list[_Node]] | None:
        """List the key and the node of each state that can follow `root`, or return None to give up."""
        game, nodes = self._game, list[_Node]()
        states, indices = [(canonical(root), root)], {canonical(root): 0}
        room = self._most_states - len(self._values)

        def index_of(state: State) -> int:
            nonlocal room
            if (key := canonical(state)) not in indices:
                indices[key] = len(states)
                states.append((key, state))
                room -= key not in self._values
                self.steps += 1
            return indices[key]

        for index, (key, state) in enumerate(states):  # the list grows as it is read
            mover = state["to_move"]
            if key in self._values:
                nodes.append(_Node(None, [index], [1], self._values[key]))
            elif game.is_over(state):
                nodes.append(_Node(None, [index], [1], result(game.winner(state))))
            elif mover is None:
                _, dice, faces = game.throw(state)
                if comb(dice + len(set(faces)) - 1, dice) > self._most_states:  # too many results to list
                    return None
                odds, afters = zip(*game.outcomes(state), strict=True)
                nodes.append(_Node(None, list(map(index_of, afters)), list(odds)))
            elif game.view(state, mover) == state:
                successors = [index_of(game.apply(state, action)[0]) for action in game.legal(state)]
                nodes.append(_Node(mover, successors, [0] * len(successors)))
            else:
                return None
            if room < 0:
                return None
        return list(indices), nodes


def _values_of(nodes: list[_Node]) -> list[float]:
    """Return each node's value, or an empty list if the values cannot be determined.

    The graph may have cycles, such as a tied throw that is thrown again. So value iteration raises a lower
    bound from 0 and lowers an upper bound from 1, and the values are known only if the two meet.
    """
    import numpy as np  # here, as it would slow the start of every match

    successors = np.array([index for node in nodes for index in node.successors])
    odds = np.array([chance for node in nodes for chance in node.odds])
    starts = np.cumsum([0, *(len(node.successors) for node in nodes[:-1])])
    seat_0, seat_1 = (np.array([node.mover == seat for node in nodes]) for seat in (0, 1))
    bounds = np.array([[end if node.value is None else node.value for node in nodes] for end in (0.0, 1.0)])
    for _ in range(_MOST_SWEEPS):
        before, following = bounds, bounds[:, successors]
        bounds = np.add.reduceat(following * odds, starts, axis=1)
        bounds = np.where(seat_0, np.maximum.reduceat(following, starts, axis=1), bounds)
        bounds = np.where(seat_1, np.minimum.reduceat(following, starts, axis=1), bounds)
        if (bounds[1] - bounds[0]).max() < _TOLERANCE:
            return list(map(float, bounds.mean(axis=0).clip(0, 1)))
        if np.array_equal(before, bounds):
            break
    return []
