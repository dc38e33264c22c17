"""Self-play for any game, from its forward model and a function that gives its states' features."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count
from math import comb
from random import Random

import numpy as np

from arena.games import Action, Game, State
from arena.games.evaluator import result
from arena.learning.network import Array, Network
from arena.learning.search import best_children, chosen_children, for_seat
from arena.learning.training import Ply

Position = tuple[Game, State]  # a game's rules after `setup`, and one of its states
# For each position, this gives a row of small numbers, and the seat from whose side they describe it.
Features = Callable[[Sequence[Position]], tuple[Array, Array]]
Policy = Callable[[Game, State, Random], Action]  # chooses an action by what the seat to move can see

_GAMES = 32  # This many are played side by side, so that the network judges a batch at each step.
_MOST_ACTIONS = 24  # Where there are more, self-play searches a sample of this size.
_MOST_OUTCOMES = 6  # A throw with more is sampled once, as the time is better spent on further games.
_EXPLORE = 0.05  # This share of the actions is random.


class SelfPlay:
    """Plays games without end, as training data. Each game that ends gives its place to a new one."""

    def __init__(self, game: Game, features: Features, network: Network, rng: np.random.Generator) -> None:
        self._features, self._network, self._rng = features, network, rng
        self._dice = Random(int(rng.integers(2**63)))
        self._starts = ((rules := game.setup(self._dice.randrange), rules.start()) for _ in count())
        self._positions = [next(self._starts) for _ in range(_GAMES)]
        self._rows, self._sides = features(self._positions)

    def step(self, policy: Policy | None) -> Ply:
        """Look one throw or decision ahead in each game, play it, and return the training data.

        With no `policy` the network chooses the actions. It reads the whole state, so a game that hides
        something needs a policy, which chooses by its seat's view.
        """
        positions, rng = self._positions, self._rng
        children = [list(self._children(game, state, policy)) for game, state in positions]
        parents = np.repeat(np.arange(_GAMES), list(map(len, children)))
        odds = np.array([chance for each in children for chance, _ in each])
        afters = [(positions[at][0], state) for at, each in enumerate(children) for _, state in each]
        is_over = np.array([game.is_over(state) for game, state in afters])
        rows, sides = self._features(afters)
        values = for_seat(sides, self._network.chances((rows,)))
        values[is_over] = [result(game.winner(state)) for game, state in afters if game.is_over(state)]

        is_throw = np.array([state["to_move"] is None for _, state in positions])
        own = for_seat(np.array([state["to_move"] == 1 for _, state in positions])[parents], values)
        best = best_children(parents, own)
        chosen = chosen_children(parents, own, rng.random(_GAMES) < _EXPLORE, rng)
        landed = best_children(parents, odds / rng.exponential(size=len(odds)))  # draws by the odds
        played = np.where(is_throw, landed, chosen)
        searched = np.where(is_throw, np.bincount(parents, odds * values), values[best])
        continues = (is_throw | (chosen == best)) & ~is_over[played]
        self._positions = [afters[child] for child in played]
        # A run of decisions has no luck in it, so each of them learns from where the run ends.
        fades = np.array([state["to_move"] is None for _, state in self._positions])
        ply = Ply(np.arange(_GAMES), (self._rows,), self._sides, searched, continues, fades)

        self._rows, self._sides = rows[played], sides[played]
        for at in np.flatnonzero(is_over[played]):
            self._positions[at] = next(self._starts)
            self._rows[[at]], self._sides[[at]] = self._features([self._positions[at]])
        return ply

    def _children(self, game: Game, state: State, policy: Policy | None) -> Iterator[tuple[float, State]]:
        """Yield the states to search after this one, with the odds of each if a throw leads to them."""
        dice = self._dice
        if game.is_throw(state):
            throw = game.throw(state)
            if comb(len(set(throw.faces)) + throw.dice - 1, throw.dice) <= _MOST_OUTCOMES:
                yield from game.outcomes(state)
            else:
                yield 1, game.land(state, sorted(dice.choices(throw.faces, k=throw.dice)))[0]
        elif policy and dice.random() >= _EXPLORE:
            yield 1, game.apply(state, policy(game, state, dice))[0]
        else:
            legal = game.legal(state)
            for action in dice.sample(legal, 1 if policy else min(len(legal), _MOST_ACTIONS)):
                yield 1, game.apply(state, action)[0]
