"""The training loop: rounds of self-play, each followed by gradient descent on the latest games.

A position's target is its value after one step of search, plus a fading share of how far later searches
in that game corrected the network. That is TD(lambda) with the luck taken out, because a search averages
over the dice. So one game teaches as much as dozens of plain results.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from arena.learning.network import Array, Inputs, Network
from arena.learning.optimiser import Optimiser
from arena.learning.search import for_seat


class Ply(NamedTuple):
    """The training data from one step of many self-play games. Each array has a row for each game."""

    games: Array  # the numbers of the games, counted from 0
    inputs: Inputs  # the positions before the step, as the network reads them
    seat: Array  # the seat whose chance the network gives for those inputs
    searched: Array  # seat 0's chance after searching this step
    continues: Array  # False if the game's next ply says nothing of this one, as after an exploring move
    fades: Array | bool = True  # False to take the next ply's correction in full, as if lambda were 1


SelfPlay = Callable[[Network, np.random.Generator], Sequence[Ply]]  # plays one round of games


class Schedule(NamedTuple):
    """The settings of a training run: its rounds of self-play, and the gradient descent after each."""

    rounds: int
    steps: int = 100  # of gradient descent, in each round
    batch: int = 256  # positions in each step
    memory: int = 8  # the steps draw on this many of the latest rounds
    rate: float = 0.003  # the first round's learning rate, which then falls steadily to 0
    lambdas: tuple[float, float] = (0.9, 0.7)  # of TD(lambda), in the first round and in the last


def train(
    network: Network, self_play: SelfPlay, schedule: Schedule, rng: np.random.Generator
) -> Iterator[float]:
    """Train `network` in place, and yield its root mean square error after each round."""
    optimiser = Optimiser(network.weights)
    memory: deque[tuple[Inputs, Array]] = deque()
    for number, fade in enumerate(np.linspace(*schedule.lambdas, schedule.rounds).tolist()):
        memory.append(_examples(network, self_play(network, rng), fade))
        if len(memory) > min(schedule.memory, 1 + number // 2):  # the first rounds are soon out of date
            memory.popleft()
        squared_errors = []
        for step in range(schedule.steps):
            inputs, targets = memory[rng.integers(len(memory))]
            rows = rng.integers(len(targets), size=schedule.batch)
            gradients, errors = network.gradients(tuple(array[rows] for array in inputs), targets[rows])
            optimiser.step(
                gradients, schedule.rate * (1 - (number + step / schedule.steps) / schedule.rounds)
            )
            squared_errors.append(np.mean(errors**2))
        yield float(np.mean(squared_errors)) ** 0.5


def _examples(network: Network, plies: Sequence[Ply], fade: float) -> tuple[Inputs, Array]:
    """Return the network's inputs for every position of a self-play round, and the win chances to learn.

    Those are TD(lambda) targets, with `fade` as lambda.
    """
    corrections, targets = np.zeros(1 + max(ply.games.max() for ply in plies)), []
    for ply in reversed(plies):
        target = ply.searched + np.where(ply.fades, fade, 1) * corrections[ply.games] * ply.continues
        corrections[ply.games] = target - for_seat(ply.seat, network.chances(ply.inputs))
        targets.append(for_seat(ply.seat, target))
    inputs = tuple(map(np.concatenate, zip(*(ply.inputs for ply in plies), strict=True)))
    return inputs, np.concatenate(targets[::-1]).clip(0, 1)
