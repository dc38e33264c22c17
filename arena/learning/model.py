"""A learned model of any game: which numbers to read from a state, and the networks that judge them."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from arena.games import Game, State
from arena.games.states import state_numbers
from arena.learning.any_game import LearnedEvaluator
from arena.learning.network import Array, Network

FORMAT = 1  # of a model's file. It covers how `Inputs` reads a state.
_MOST_INPUTS = 400  # taken from a state's JSON
_LARGEST_CATEGORY = 12  # A whole number up to this size also gets an input for each of its values.
_MOST_DEVIATIONS = 8  # An input is clipped to this many standard deviations from its mean.


class Inputs:
    """Turns a state into a network's inputs, each centred and scaled.

    `names` lists the numbers to take from the state's JSON. If it is None, the game's `encode` is read.
    """

    def __init__(self, names: list[str] | None, means: Array, spreads: Array) -> None:
        self.names, self.means, self.spreads = names, means, spreads
        self._columns = {name: column for column, name in enumerate(names or ())}

    @classmethod
    def fitted(cls, positions: Sequence[tuple[Game, State]]) -> Self:
        """Choose and scale the inputs, from a sample of a game's positions."""
        names = None
        try:
            rows = np.array([_encoded(game, state) for game, state in positions], float)
        except Exception:  # The game has no `encode`, or one that cannot read the state before a throw.
            found = [_named(state) for _, state in positions]
            common = Counter(name for numbers in found for name, value in numbers.items() if value)
            names = [name for name, _ in common.most_common(_MOST_INPUTS)]
            rows = np.array([[numbers.get(name, 0) for name in names] for numbers in found], float)
        is_flag = np.isin(rows, (0, 1)).all(axis=0)
        return cls(names, rows.mean(axis=0), np.where(is_flag, 1, np.maximum(rows.std(axis=0), 0.1)))

    def rows(self, positions: Sequence[tuple[Game, State]]) -> Array:
        """Return a row of inputs for each position."""
        if self.names is None:
            rows = np.array([_encoded(game, state) for game, state in positions], np.float32)
        else:
            rows = np.zeros((len(positions), len(self.names)), np.float32)
            for row, (_, state) in zip(rows, positions, strict=True):
                for name, value in _named(state).items():
                    if (column := self._columns.get(name)) is not None:
                        row[column] = value
        scaled = ((rows - self.means) / self.spreads).clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return np.asarray(scaled, np.float32)


def _encoded(game: Game, state: State) -> list[float]:
    return [*game.encode(game.view(state, 0), 0), *game.encode(game.view(state, 1), 1)]


def _named(state: State) -> dict[str, float]:
    numbers = state_numbers(state)
    return numbers | {
        f"{name}={value:d}": 1
        for name, value in numbers.items()
        if isinstance(value, int) and abs(value) <= _LARGEST_CATEGORY and "=" not in name
    }


class Model:
    """Two networks, their inputs, and the rule options under which they were learned.

    `judge` gives the chance of winning between ordinary bots, which measures luck best. `player` gives it
    under good play, and so ranks actions.
    """

    def __init__(self, options: dict[str, Any], inputs: Inputs, judge: Network, player: Network) -> None:
        self.options, self.inputs, self.judge, self.player = options, inputs, judge, player

    def evaluator(self, game: Game) -> LearnedEvaluator:
        return _ModelEvaluator(game, self)

    def player_evaluator(self, game: Game) -> LearnedEvaluator:
        return LearnedEvaluator(game, self.inputs.rows, self.player)

    def to_bytes(self) -> bytes:
        """Return the model as an .npz file."""
        about = {"format": FORMAT, "options": self.options, "names": self.inputs.names}
        arrays: dict[str, Any] = {"means": self.inputs.means, "spreads": self.inputs.spreads}
        for role, network in (("judge", self.judge), ("player", self.player)):
            arrays |= {f"{role}.{name}": array for name, array in network.weights.items()}
        file = io.BytesIO()
        np.savez_compressed(file, about=json.dumps(about), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read what `to_bytes` wrote. The weights become doubles, so that no batch changes a chance."""
        with np.load(io.BytesIO(content)) as stored:
            about = json.loads(str(stored["about"]))
            if about["format"] != FORMAT:
                raise ValueError("it comes from a later release")
            arrays = {name: stored[name].astype(float) for name in stored if name != "about"}
        inputs = Inputs(about["names"], arrays["means"], arrays["spreads"])
        judge, player = (
            Network({name.removeprefix(role): one for name, one in arrays.items() if name.startswith(role)})
            for role in ("judge.", "player.")
        )
        return cls(about["options"], inputs, judge, player)


class _ModelEvaluator(LearnedEvaluator):
    """Measures luck with a model's `judge`, and ranks actions with its `player`."""

    def __init__(self, game: Game, model: Model) -> None:
        super().__init__(game, model.inputs.rows, model.judge)
        self._player = model.player_evaluator(game)

    def action_values(self, views: Sequence[State]) -> Sequence[Sequence[float]]:
        return self._player.action_values(views)
