"""A learned model of any game: which numbers to read from a state, and the networks that judge them."""

import io
import json
from array import array
from collections import Counter
from collections.abc import Sequence
from itertools import islice, repeat
from typing import Any, NamedTuple, Self

import numpy as np

from arena.games import Evaluator, Game, State
from arena.games.states import state_numbers
from arena.learning.any_game import Position
from arena.learning.network import Array, Network
from arena.learning.search import for_seat

FORMAT = 1  # of a model's file. It covers how `Inputs` reads a state.
_MOST_NUMBERS = 400  # taken from a state's JSON
_FEWEST_SIGHTINGS = 10  # of a number in the sample, which leaves out texts that differ in every game
_MOST_LEVELS = 13  # A number that has no more values than this also gets a flag for reaching each of them.
_MOST_DEVIATIONS = 8  # An input is clipped to this many standard deviations from its mean.
_MOST_AHEAD = 6  # To look ahead through more actions than this would take too long.


class Inputs(NamedTuple):
    """Turns a state into a network's inputs, each centred and scaled."""

    names: list[str] | None  # of the numbers to take from the state's JSON, or None to read `encode`
    columns: Array  # For each flag, this is the number that it watches,
    levels: Array  # and this is the value from which it is set.
    means: Array
    spreads: Array

    @classmethod
    def fitted(cls, positions: Sequence[Position]) -> Self:
        """Choose and scale the inputs, from a sample of a game's positions."""
        try:
            numbers = _numbers(positions, names := None)
        except Exception:  # The game has no `encode`, or one that cannot read the state before a throw.
            seen = Counter(name for _, s in positions for name, value in state_numbers(s).items() if value)
            names = [name for name, times in seen.most_common(_MOST_NUMBERS) if times >= _FEWEST_SIGHTINGS]
            numbers = _numbers(positions, names)
        values = [np.unique(column) for column in numbers.T]
        flagged = [one[1:] if 2 < len(one) <= _MOST_LEVELS else one[:0] for one in values]
        columns, levels = np.repeat(np.arange(len(values)), list(map(len, flagged))), np.concatenate(flagged)
        rows = np.hstack([numbers, numbers[:, columns] >= levels])
        spreads = np.where(np.isin(rows, (0, 1)).all(axis=0), 1, np.maximum(rows.std(axis=0), 0.1))
        return cls(names, columns, levels, rows.mean(axis=0), spreads)

    def features(self, positions: Sequence[Position]) -> tuple[Array, Array]:
        """Return a row of inputs for each position, and the seat whose chance a network gives for that row.

        With `encode`, that is the seat that acts next, so that what is learned for one seat serves both.
        """
        numbers = _numbers(positions, self.names)
        rows = (np.hstack([numbers, numbers[:, self.columns] >= self.levels]) - self.means) / self.spreads
        sides = numbers[:, 0] if self.names is None else np.zeros(len(rows))
        return rows.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS), sides


def _numbers(positions: Sequence[Position], names: list[str] | None) -> Array:
    """Return a row for each position: the seat that moves or throws next, and the state's own numbers."""
    numbers = array("d")
    for game, state in positions:
        actor = game.throw(state).seat if game.is_throw(state) else state["to_move"] or 0
        numbers.append(actor)
        if names is None:
            for seat in (actor, 1 - actor):
                numbers += game.encode_array(game.view(state, seat), seat)
        else:
            numbers.fromlist(list(map(state_numbers(state).get, names, repeat(0))))
    return np.array(numbers, np.float32).reshape(len(positions), -1)


class Model(NamedTuple):
    """The networks that were learned under a set of rule options.

    `player` ranks actions. `judge` measures luck or, if it is None, `player` does so by looking ahead.
    """

    options: dict[str, Any]
    inputs: Inputs
    player: Network
    judge: Network | None

    def to_bytes(self) -> bytes:
        """Return the model as an .npz file."""
        arrays = self.inputs._asdict()
        about = {"format": FORMAT, "options": self.options, "names": arrays.pop("names")}
        for role, network in (("player", self.player), ("judge", self.judge)):
            arrays |= {f"{role}.{name}": one for name, one in network.weights.items()} if network else {}
        np.savez_compressed(file := io.BytesIO(), about=json.dumps(about), **arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read what `to_bytes` wrote. The weights become doubles, so that no batch changes a chance."""
        with np.load(io.BytesIO(content)) as stored:
            about = json.loads(str(stored["about"]))
            if about["format"] != FORMAT:
                raise ValueError("it comes from a later release")
            inputs = Inputs(about["names"], *(stored[name] for name in Inputs._fields[1:]))
            player, judge = (
                {
                    name.removeprefix(role): stored[name].astype(float)
                    for name in stored
                    if name.startswith(role)
                }
                for role in ("player.", "judge.")
            )
        return cls(about["options"], inputs, Network(player), Network(judge) if judge else None)


class NetworkEvaluator(Evaluator):
    """Estimates seat 0's chance of winning with one network."""

    version = 1
    strength = "It is a small network that looks one step ahead, so a cost may be its own error."

    def __init__(self, game: Game, inputs: Inputs, network: Network) -> None:
        super().__init__(game)
        self._inputs, self._network = inputs, network

    def estimate(self, states: Sequence[State]) -> list[float]:
        rows, sides = self._inputs.features([(self.game, state) for state in states])
        return list(map(float, for_seat(sides, self._network.chances((rows,)))))


class ModelEvaluator(NetworkEvaluator):
    """Measures luck and ranks actions with a model."""

    def __init__(self, game: Game, model: Model) -> None:
        super().__init__(game, model.inputs, model.judge or model.player)
        self._player, self._looks_ahead = NetworkEvaluator(game, model.inputs, model.player), not model.judge

    def estimate(self, states: Sequence[State]) -> list[float]:
        if not self._looks_ahead:
            return super().estimate(states)
        # The rules show what a throw is good for far better than a small network can guess it.
        afters = list(map(self._afters, states))
        values = iter(self._player.values([after for each in afters for after in each]))
        return [
            (min if state["to_move"] else max)(islice(values, len(each)))
            for state, each in zip(states, afters, strict=True)
        ]

    def action_values(self, views: Sequence[State]) -> Sequence[Sequence[float]]:
        return self._player.action_values(views)

    def _afters(self, state: State) -> list[State]:
        """Return the state after each action or, if there are none or too many, the state itself."""
        legal = [] if state["to_move"] is None else self.game.legal(state)
        return [self.game.apply(state, one)[0] for one in legal] if 0 < len(legal) <= _MOST_AHEAD else [state]
