"""A game in progress with numbered actions, on which both environments are built."""

from array import array
from collections.abc import Mapping
from copy import copy
from random import Random
from typing import Any, Self

import numpy as np
from gymnasium import spaces

from arena.games import Action, Game, State
from arena.games.dice import Dice, secret_from_seed
from arena.games.table import tensor_layout


class Encoding:
    """A game, the numbers of its actions and the size of its observations. Copies share it."""

    def __init__(self, kind: type[Game], options: Mapping[str, Any] | None) -> None:
        self.game = kind(options)
        self.numbering, self.size = tensor_layout(self.game)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return Encoding, (type(self.game), self.game.options)

    def action_space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(self.numbering))

    def observation_space(self) -> spaces.Dict:
        return spaces.Dict(
            observation=spaces.Box(0, 1, (self.size,), np.float32),
            action_mask=spaces.Box(0, 1, (len(self.numbering),), np.int8),
        )


class Episode:
    """A game in progress, at a decision or the end. It has a `Table`'s dice, but keeps no history."""

    game: Game
    state: State
    allowed: list[int]  # the numbers of the legal actions, in the order of `legal`

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding
        self._seeds = Random()
        self.reset(None)

    def reset(self, seed: int | None) -> None:
        """Start a new game. A seed also determines the games of later resets that have no seed."""
        key = self._new_dice(seed)
        self.game = self._encoding.game.setup(Dice(key, "setup").below)
        self._settle(self.game.start())

    def act(self, number: int) -> None:
        """Play an allowed action, and throw any dice that follow it."""
        self._settle(self.game.apply(self.state, self._legal[self.allowed.index(number)])[0])

    def observation(self, seat: int) -> "array[float]":
        return self.game.encode_array(self.game.view(self.state, seat), seat)

    def reward(self, seat: int) -> int:
        """Return a seat's reward for a finished game."""
        winner = self.game.winner(self.state)
        return 0 if winner is None else 1 if winner == seat else -1

    def determinize(self, seed: int | None) -> None:
        """Draw again all that the seat to move cannot know: what is hidden, and the dice to come."""
        # The prefix keeps these draws apart from those of `reset` with the same seed.
        self._seeds = Random(None if seed is None else f"determinize {seed}")
        self._new_dice(None)
        if (seat := self.state["to_move"]) is not None:
            self._settle(self.game.sample(self.game.view(self.state, seat), self._seeds))

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = object.__new__(type(self))
        # The game, its states and its actions never change, so they are shared.
        vars(twin).update(vars(self))
        twin._seeds, twin._dice = copy(self._seeds), list(map(copy, self._dice))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # A game may hold what cannot be pickled, but every game can be rebuilt from its rules.
        return vars(self) | {"game": self.game.rules}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self.game = self._encoding.game.from_rules(saved["game"])

    def _new_dice(self, seed: int | None) -> bytes:
        """Give both seats the dice of a seed, or of the next seed in line, and return their key."""
        if seed is None:
            seed = self._seeds.getrandbits(64)
        else:
            self._seeds.seed(int(seed))
        key = secret_from_seed(seed)
        self._dice = [Dice(key, 0), Dice(key, 1)]
        return key

    def _settle(self, state: State) -> None:
        game = self.game
        while state["to_move"] is None and state["phase"] != "over":
            seat, dice, faces = game.throw(state)
            state = game.land(state, self._dice[seat].throw(dice, faces))[0]
        self.state = state
        self._legal: list[Action] = [] if state["to_move"] is None else game.legal(state)
        self.allowed = self._encoding.numbering.of_all(self._legal)
