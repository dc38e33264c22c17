"""Learns an evaluator for any game, from its forward model and a function that gives states' features.

network = Network.untrained([number_of_features, 64, 32], rng)
for error in train(network, SelfPlay(game, features), Schedule(rounds=20), rng):
    print(error)
evaluator = LearnedEvaluator(game, features, network)
"""

from collections.abc import Callable, Sequence
from math import comb
from random import Random

import numpy as np

from arena.games import Action, Evaluator, Game, State
from arena.games.evaluator import result
from arena.learning.network import Array, Network
from arena.learning.search import best_children, chosen_children, for_seat
from arena.learning.training import Ply

Features = Callable[[Sequence[tuple[Game, State]]], Array]  # a row of small numbers for each position
Policy = Callable[[Game, State, Random], Action]  # chooses an action from a seat's view

_MOST_CHILDREN = 24  # of a state's actions or a throw's outcomes, self-play searches a sample of this size


class LearnedEvaluator(Evaluator):
    """Estimates seat 0's chance of winning with a network that was trained on the same `features`."""

    version = 1
    strength = "The judge is a small network that looks one step ahead, so a cost may be its own error."

    def __init__(self, game: Game, features: Features, network: Network) -> None:
        super().__init__(game)
        self._features, self._network = features, network

    def estimate(self, states: Sequence[State]) -> list[float]:
        rows = self._features([(self.game, state) for state in states])
        return list(map(float, self._network.chances((rows,))))


class SelfPlay:
    """Makes training data for any game: each call plays `games` games side by side, and returns their steps.

    The network chooses the actions, from the whole state. A game that hides something needs a `policy`,
    which sees only its seat's view. A share `explore` of the actions is random either way.
    """

    def __init__(
        self,
        game: Game,
        features: Features,
        games: int = 64,
        policy: Policy | None = None,
        explore: float = 0.05,
    ) -> None:
        self._game, self._features, self._games = game, features, games
        self._policy, self._explore = policy, explore

    def __call__(self, network: Network, rng: np.random.Generator) -> list[Ply]:
        dice = Random(int(rng.integers(2**63)))
        games = [self._game.setup(dice.randrange) for _ in range(self._games)]
        states, plies = {number: game.start() for number, game in enumerate(games)}, []
        while states:
            ply, afters = self._step(network, [(games[n], state) for n, state in states.items()], rng, dice)
            plies.append(ply._replace(games=np.array(list(states))))
            states = {
                n: after for n, after in zip(states, afters, strict=True) if not games[n].is_over(after)
            }
        return plies

    def _step(
        self, network: Network, positions: list[tuple[Game, State]], rng: np.random.Generator, dice: Random
    ) -> tuple[Ply, list[State]]:
        """Look one throw or decision ahead in each game, and play it.

        Return the training data for this step, and the next states.
        """
        children = [self._children(game, state, dice) for game, state in positions]
        parents = np.repeat(np.arange(len(positions)), list(map(len, children)))
        odds, afters = zip(*(child for each in children for child in each), strict=True)
        values = self._values(
            network, [(positions[at][0], after) for at, after in zip(parents, afters, strict=True)]
        )

        is_throw = np.array([state["to_move"] is None for _, state in positions])
        own = for_seat(np.array([state["to_move"] == 1 for _, state in positions])[parents], values)
        best = best_children(parents, own)
        chosen = chosen_children(parents, own, rng.random(len(positions)) < self._explore, rng)
        landed = best_children(parents, odds / rng.exponential(size=len(odds)))  # draws by the odds
        searched = np.where(is_throw, np.bincount(parents, odds * values), values[best])
        seats = np.zeros(len(positions), int)
        ply = Ply(
            np.arange(len(positions)),
            (self._features(positions),),
            seats,
            searched,
            is_throw | (chosen == best),
        )
        return ply, [afters[child] for child in np.where(is_throw, landed, chosen)]

    def _children(self, game: Game, state: State, dice: Random) -> list[tuple[float, State]]:
        """Return the states to search after this one, with the odds of each if a throw leads to them."""
        if game.is_throw(state):
            throw = game.throw(state)
            if comb(len(set(throw.faces)) + throw.dice - 1, throw.dice) <= _MOST_CHILDREN:
                return game.outcomes(state)
            sample = [sorted(dice.choices(throw.faces, k=throw.dice)) for _ in range(_MOST_CHILDREN)]
            return [(1 / len(sample), game.land(state, faces)[0]) for faces in sample]
        legal = game.legal(state)
        if self._policy is None:
            actions = dice.sample(legal, min(len(legal), _MOST_CHILDREN))
        elif dice.random() < self._explore:
            actions = [dice.choice(legal)]
        else:
            actions = [self._policy(game, game.view(state, state["to_move"]), dice)]
        return [(1.0, game.apply(state, action)[0]) for action in actions]

    def _values(self, network: Network, positions: list[tuple[Game, State]]) -> Array:
        """Return seat 0's chance of winning in each position: the network's, or the result if it is over."""
        values = np.array([result(game.winner(s)) if game.is_over(s) else np.nan for game, s in positions])
        if len(going := np.flatnonzero(np.isnan(values))):
            values[going] = network.chances((self._features([positions[at] for at in going]),))
        return values
