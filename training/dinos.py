"""Trains the network of Dinosaurs vs. Ponies by self-play, from nothing, and writes the evaluator's weights.

OPENBLAS_NUM_THREADS=1 python training/dinos.py
"""

from random import Random

import numpy as np
from command import parse_arguments, show_progress

from arena.games.dinos import Dinos
from arena.games.dinos.evaluator.endgames import known_chances
from arena.games.dinos.evaluator.features import FEATURES, features, round_chances
from arena.games.dinos.evaluator.moves import Moves
from arena.games.dinos.evaluator.odds import QUEEN
from arena.games.dinos.evaluator.placing import finished
from arena.games.dinos.evaluator.positions import members, positions_of
from arena.games.dinos.evaluator.search import WEIGHTS
from arena.learning.network import Array, Network
from arena.learning.search import best_values, chosen_children, for_seat
from arena.learning.training import Ply, Schedule, train

SCHEDULE = Schedule(rounds=340, steps=150, batch=512, memory=50, rate=0.002, lambdas=(0.92, 0.8))
WIDTHS = (FEATURES, 96, 32)
GAMES, PLIES = 160, 30  # games that are played side by side, and the moves that each makes in a round
PATIENCE = 0.9995  # a lead is worth this much one move later, so that the leader presses on
LONGEST_GAME = 200  # moves
EXPLORE = (0.01, 0.04, 0.2)  # a game's share of random choices: the network must know bad positions too
HIGHEST_SHARE = 0.15  # of the games have the option `advantage` set to "highest"
CAUTIOUS_SHARE, QUEEN_ATTACKS = 0.5, 0.03  # in this share of games, a queen considers only so many attacks
NEAR, FAR_SHARE = 3, 0.4  # of the quiet moves of more than NEAR steps, only this share is searched


class SelfPlay:
    """Plays many games side by side. They go on from round to round, and each that ends is replaced."""

    def __init__(self, seed: int) -> None:
        self.placer = Random(seed)
        self.positions = np.zeros((8, GAMES), np.uint64)
        self.settings, self.explore = np.zeros((2, GAMES), np.uint8), np.zeros(GAMES)
        self.turns = np.zeros(GAMES, int)
        for number in range(GAMES):
            self.start_game(number)

    def __call__(self, network: Network, rng: np.random.Generator) -> list[Ply]:
        return [self.move(network, rng, seat=ply % 2) for ply in range(PLIES)]

    def start_game(self, number: int) -> None:
        """Set up a new game, with some pieces placed at random and the rest in formation."""
        game = Dinos({"home_depth": self.placer.choice([5, 5, 5, 5, 6, 7])})
        state = game.roll(game.start(), self.placer)
        for _ in range(self.placer.choice([0, 2, 4, 6, 10, 22])):
            state = game.apply(state, self.placer.choice(game.legal(state)))[0]
        board = finished(state["board"], state["hands"])
        self.positions[:, [number]] = positions_of([board], [state["to_move"]])
        self.settings[:, number] = [self.placer.random() < share for share in (HIGHEST_SHARE, CAUTIOUS_SHARE)]
        self.explore[number] = self.placer.choice(EXPLORE)
        self.turns[number] = 0

    def move(self, network: Network, rng: np.random.Generator, seat: int) -> Ply:
        """Make one move in each game: pick a piece, roll for it, move it, and settle any fight."""
        inputs = (np.ascontiguousarray(features(self.positions, self.settings)),)
        game_of, squares = np.nonzero(members(self.positions[:4].sum(axis=0)))
        moves = Moves(self.positions[:, game_of], squares, self.settings[0, game_of])
        values = move_values(network, moves, self.settings[:, game_of], rng)
        before_roll = moves.before_roll(values)

        random_pick, random_move = rng.random((2, GAMES)) < self.explore
        movable = np.unique(moves.piece)
        piece = movable[chosen_children(game_of[movable], before_roll[movable], random_pick, rng)]
        roll = 1 + (moves.roll_odds[piece].cumsum(axis=1)[:, :-1] < rng.random((GAMES, 1))).sum(axis=1)
        game = game_of[moves.piece]
        (legal,) = np.nonzero((moves.piece == piece[game]) & (moves.steps <= roll[game]))
        move = legal[chosen_children(game[legal], values[legal], random_move, rng)]
        outcome = np.arange(len(values))  # each move's column in `moves.after`
        lost = rng.random(len(moves.fights)) > moves.fight_odds
        outcome[moves.fights[lost]] = len(values) + np.flatnonzero(lost)

        self.positions = moves.after[:, outcome[move]]
        self.turns += 1
        over = ~np.isnan(known_chances(self.positions, self.settings)) | (self.turns == LONGEST_GAME)
        for number in np.flatnonzero(over):
            self.start_game(number)
        searched = for_seat(seat, best_values(game_of, before_roll, GAMES))
        return Ply(
            np.arange(GAMES), inputs, np.full(GAMES, seat), searched, ~(over | random_pick | random_move)
        )


def move_values(network: Network, moves: Moves, settings: Array, rng: np.random.Generator) -> Array:
    """Return the mover's chance after each move. A move that is not searched counts as a loss."""
    replies = np.ones(len(moves.piece_of_after))
    searched = np.ones(len(replies), bool)
    searched[: len(moves.steps)] = (moves.steps <= NEAR) | (rng.random(len(moves.steps)) < FAR_SHARE)
    attacker = moves.piece[moves.fights]
    cautious = (moves.kinds[attacker] == QUEEN) & (settings[1, attacker] == 1)
    fought = ~cautious | (rng.random(len(attacker)) < QUEEN_ATTACKS)
    searched[moves.fights] = searched[len(moves.steps) :] = fought
    after = moves.after.compress(searched, axis=1)
    replies[searched] = round_chances(network, after, settings[:, moves.piece_of_after[searched]])
    return moves.values(0.5 + PATIENCE * (replies - 0.5))


def trained(rounds: int, seed: int) -> Network:
    rng = np.random.default_rng(seed)
    network = Network.untrained(WIDTHS, rng)
    show_progress(train(network, SelfPlay(seed), SCHEDULE._replace(rounds=rounds), rng))
    return network


if __name__ == "__main__":
    arguments = parse_arguments(__doc__, SCHEDULE.rounds, WEIGHTS)
    trained(arguments.rounds, arguments.seed).save(arguments.to)
