"""Trains the network of Dinosaurs vs. Ponies by self-play, from nothing, and writes its weights.

OPENBLAS_NUM_THREADS=1 python training/dinos.py
"""

import argparse
import json
import time
from collections import deque
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np
from adam import Adam

from arena.games.dinos import Dinos
from arena.games.dinos.evaluator.batch import INPUTS, Array, armies, chances, inputs, positions_of, settled
from arena.games.dinos.evaluator.moves import Moves, members
from arena.games.dinos.model.features import ONE
from arena.games.dinos.model.network import SCALE, WEIGHTS
from arena.games.dinos.model.placing import finished

WIDTHS = (INPUTS, 96, 32, 1)
TABLES = 128  # games that are played side by side
STRETCH = 24  # moves at each table between lessons
FRESH = 0.3  # a lesson draws on this share of all stretches, the latest
STEPS, BATCH = 160, 512  # in a lesson
LESSONS = 340
RATES = np.linspace(1.5e-3, 3e-5, 460).tolist()  # of learning, by lesson: enough for a longer run
SNAPSHOTS, APART = 3, 20  # the weights are the mean of the last snapshots, taken so many lessons apart
TRACE = 0.8  # the lambda of TD(lambda)
PATIENCE = 0.9995  # a lead is worth this much a move later, so that the leader gets on with it
LONGEST_GAME = 200
SLOPPINESS = (0.01, 0.04, 0.2)  # shares of random choices: the network must know bad positions too
HIGHEST_SHARE = 0.15  # of games, with `advantage` set to "highest"
NEAR, FAR_SHARE = 3, 0.4  # of the quiet moves of more steps than this, only that share is weighed


class Tables:
    def __init__(self, seed: int) -> None:
        self.rng, self.placer = np.random.default_rng(seed), Random(seed)
        self.positions = np.zeros((8, TABLES), np.uint64)
        self.highest, self.sloppiness = np.zeros(TABLES, np.uint8), np.zeros(TABLES)
        self.turns, self.games = np.zeros(TABLES, int), 0
        for table in range(TABLES):
            self.set_up(table)

    def set_up(self, table: int) -> None:
        """Some pieces are placed at random, and the rest in formation."""
        game = Dinos({"home_depth": self.placer.choice([5, 5, 5, 5, 6, 7])})
        state = game.roll(game.start(), self.placer)
        for _ in range(self.placer.choice([0, 2, 4, 6, 10, 22])):
            state = game.apply(state, self.placer.choice(game.legal(state)))[0]
        board = finished(state["board"], state["hands"])
        self.positions[:, [table]] = positions_of([board], [state["to_move"]])
        self.highest[table] = self.placer.random() < HIGHEST_SHARE
        self.sloppiness[table] = self.placer.choice(SLOPPINESS)
        self.turns[table] = 0
        self.games += 1

    def play(self, layers: list[Array]) -> tuple[Array, Array]:
        """Makes a move at each table.

        Gives the mover's chance with the best piece, over all its dice, and the weight to give to
        what the next position turns out to be worth: 0 after a random choice, or in a new game.
        """
        table_of, squares = np.nonzero(members(self.positions[:4].sum(axis=0)))
        highest = self.highest[table_of]
        moves = Moves(self.positions[:, table_of], squares, highest)
        replies = np.ones(len(moves.piece_of_after))  # a move that is not weighed seems to lose
        weighed = np.ones(len(replies), bool)
        weighed[: len(moves.steps)] = (moves.steps <= NEAR) | (self.rng.random(len(moves.steps)) < FAR_SHARE)
        weighed[moves.fights] = True
        after = moves.after.compress(weighed, axis=1)
        replies[weighed] = chances(layers, after, highest[moves.piece_of_after[weighed]])
        worth = moves.worth(0.5 + PATIENCE * (replies - 0.5))
        promise = (moves.best_by_roll(worth) * moves.roll_odds).sum(axis=1)

        wild_pick, wild_move = self.rng.random((2, TABLES)) < self.sloppiness
        can_move = np.isin(np.arange(len(squares)), moves.piece)
        piece = self.choose(table_of, promise, can_move, wild_pick)
        roll = 1 + (moves.roll_odds[piece].cumsum(axis=1)[:, :-1] < self.rng.random((TABLES, 1))).sum(axis=1)
        at = table_of[moves.piece]
        move = self.choose(at, worth, (moves.piece == piece[at]) & (moves.steps <= roll[at]), wild_move)
        sequel = np.arange(len(worth))
        lost = self.rng.random(len(moves.fights)) > moves.odds
        sequel[moves.fights[lost]] = len(worth) + np.flatnonzero(lost)

        self.positions = moves.after[:, sequel[move]]
        self.turns += 1
        over = settled(*armies(self.positions)) | (self.turns == LONGEST_GAME)
        for table in np.flatnonzero(over):
            self.set_up(table)
        best = np.maximum.reduceat(promise, np.searchsorted(table_of, np.arange(TABLES)))
        return best, TRACE * ~(over | wild_pick | wild_move)

    def choose(self, table_of: Array, worth: Array, allowed: Array, wild: Array) -> Array:
        """The index of each table's best choice, or where it is `wild`, of any."""
        (choices,) = np.nonzero(allowed)
        tables = table_of[choices]
        liking = np.where(wild[tables], self.rng.random(len(choices)), worth[choices])
        return choices[np.lexsort((-liking, tables))[np.searchsorted(tables, np.arange(TABLES))]]


def stretch(tables: Tables, layers: list[Array]) -> tuple[Array, Array]:
    """The inputs and targets of some moves. A target adds up the network's later errors, free of all luck."""
    moves = [(tables.positions.copy(), tables.highest.copy(), *tables.play(layers)) for _ in range(STRETCH)]
    positions, highest, best, trace = (np.concatenate(each, axis=-1) for each in zip(*moves, strict=True))
    judged = chances(layers, positions, highest)
    errors, trace = (best - judged).reshape(STRETCH, -1), trace.reshape(STRETCH, -1)
    for move in reversed(range(STRETCH - 1)):
        errors[move] -= trace[move] * errors[move + 1]  # the next one is the other side's
    return inputs(positions, highest), judged + errors.ravel()


class Learner:
    def __init__(self, rng: np.random.Generator) -> None:
        self.layers = [
            np.vstack([rng.normal(0, wide**-0.5, (wide, units)), np.zeros(units)]).astype(np.float32)
            for wide, units in pairwise(WIDTHS)
        ]
        self.layers[-1] *= 0.1  # so that it begins with no opinions
        self.adam = Adam({str(depth): layer for depth, layer in enumerate(self.layers)})

    def step(self, seen: Array, targets: Array, rate: float) -> float:
        """One step down the cross-entropy. Gives the mean squared error before it."""
        units = [seen]
        for layer in self.layers[:-1]:
            units.append(np.maximum(units[-1] @ layer[:-1] + layer[-1], 0))
        logits = units[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]
        errors = (1 + np.tanh(logits / 2)) / 2 - targets[:, None]
        blame, slopes = errors / len(errors), {}
        means = [each.mean(axis=0) for each in units]
        for depth in reversed(range(len(self.layers))):
            slopes[str(depth)] = np.vstack([(units[depth] - means[depth]).T @ blame, blame.sum(axis=0)])
            if depth:
                blame = blame @ self.layers[depth][:-1].T * (units[depth] > 0)
        # It learns faster as if each layer's inputs were centred: the biases make up for the difference.
        before = [mean @ layer[:-1] for mean, layer in zip(means, self.layers, strict=True)]
        self.adam.step(slopes, rate)
        for mean, layer, was in zip(means, self.layers, before, strict=True):
            layer[-1] += was - mean @ layer[:-1]
        return float(np.mean(errors**2))


def write(snapshots: Iterable[list[Array]], path: Path) -> None:
    means = [np.rint(np.mean(layers, axis=0)).astype(int).tolist() for layers in zip(*snapshots, strict=True)]
    path.write_text(json.dumps(means, separators=(",", ":")) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--lessons", type=int, default=LESSONS, help=f"at most {len(RATES)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--to", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    tables = Tables(arguments.seed)
    learner, size = Learner(tables.rng), TABLES * STRETCH
    seen = np.empty((arguments.lessons * size, INPUTS), np.uint8)
    targets = np.empty(len(seen), np.float32)
    snapshots: deque[list[Array]] = deque(maxlen=SNAPSHOTS)
    for lesson, rate in enumerate(RATES[: arguments.lessons], 1):
        latest = slice((lesson - 1) * size, lesson * size)
        new_inputs, targets[latest] = stretch(tables, learner.layers)
        seen[latest] = new_inputs * ONE
        batches = tables.rng.integers(int((1 - FRESH) * latest.start), latest.stop, (STEPS, BATCH))
        loss = np.mean(
            [learner.step(seen[batch] / np.float32(ONE), targets[batch], rate) for batch in batches]
        )
        if lesson % APART == 0 or lesson == arguments.lessons:
            snapshots.append([np.rint(layer * SCALE) for layer in learner.layers])
            write(snapshots, arguments.to)
            spent = time.process_time()
            print(f"lesson {lesson}: {tables.games} games, error {loss**0.5:.4f}, {spent:.0f} s", flush=True)


if __name__ == "__main__":
    main()
