"""Trains Diceland's network by self-play, from nothing, and writes the evaluator's weights.

OPENBLAS_NUM_THREADS=1 python training/diceland.py
"""

from itertools import cycle

import numpy as np
from command import parse_arguments, show_progress

from arena.games.diceland.evaluator import WEIGHTS
from arena.games.diceland.evaluator.boards import FACES, NOWHERE, Boards, Fields
from arena.games.diceland.evaluator.features import (
    CELLS,
    MIXINGS,
    PAIRS,
    TOTALS,
    encode,
    fighting_inputs,
    lowest_two,
    placing_inputs,
)
from arena.games.diceland.evaluator.search import AttackSearch, promising_attacks
from arena.games.diceland.field import draw_field
from arena.learning.network import Array, Backward, Inputs, Network, Weights
from arena.learning.search import best_children, chosen_children, for_seat
from arena.learning.training import Ply, Schedule, train

SCHEDULE = Schedule(rounds=312, steps=140, batch=256, memory=24, rate=0.003, lambdas=(0.8, 0.6))
WIDTH, DENSE = 48, (64, 32)  # of each hexagon's vector, and of the dense layers
SIZES = (18, 10, 18, 18, 26, 18, 14, 18, 8, 18, 18, 36)  # of the fields, round by round
HEXAGONS = 2160  # in all of a round's fields together
FIGHTS = 2  # on each filled board, since a fight is harder to learn than the placing
PLACEMENTS, ATTACKS = 12, 4  # about how many are tried in each position
EXPLORE = 0.05  # the share of attacks that are made at random

# A spoke is a hexagon and one neighbour. In training, a wedge's vector is a part of its own plus a part for
# each of its two spokes, so that rare wedges learn from common ones.
SPOKES = np.eye(CELLS, dtype=np.float32)[PAIRS, :].sum(1)  # by pair of neighbours: how often it has each cell
OWN_SHARE, SPOKE_SHARE = 0.5, 2


class SelfPlay:
    """Plays many games side by side, on fields of one size, and records their plies."""

    def __init__(self, network: Network, hexes: int, rng: np.random.Generator) -> None:
        self.network, self.rng = network, rng
        self.search = AttackSearch(lambda boards: network.chances(fighting_inputs(boards)))
        self.games = np.arange(HEXAGONS // hexes)
        maps = [draw_field(hexes, lambda n: int(rng.random() * n)) for _ in self.games]
        fields = Fields(maps * FIGHTS)  # a fight is known by the number of its field
        self.empty = Boards(fields, self.games, np.zeros((len(self.games), hexes), np.int8))
        self.hands = deal(len(self.games), hexes, rng)
        self.plies: list[Ply] = []

    def play(self) -> list[Ply]:
        # Some sides place a few dice at random, or all, and some place their highest dice as most bots do.
        careless = self.rng.choice([0, 0.1, 1], (2, len(self.games)), p=[0.5, 0.35, 0.15])
        boards, seat = self.place(careless, highest_only=self.rng.random(careless.shape) < 0.3)
        pips, seat = np.tile(boards.pips, (FIGHTS, 1)), np.tile(seat, FIGHTS)
        boards = Boards(boards.fields, np.arange(len(pips)), pips)
        while len(boards):
            boards, seat = self.fight(boards, seat)
        return self.plies

    def place(self, careless: Array, highest_only: Array) -> tuple[Boards, Array]:
        """Fill the boards, and return them with the seats that open. The arguments are by seat and game."""
        boards, hands, hexes = self.empty, self.hands, self.empty.pips.shape[1]
        for turn in range(hexes):
            seat, held = turn % 2, hands[:, 0] > 0
            highest = (held * FACES).argmax(1)
            draw = (self.rng.random(held.shape) + (highest[:, None] == FACES - 1)) * held
            faces = held & ((-draw).argsort().argsort() < PLACEMENTS / (hexes - turn))
            rows, face, at = np.nonzero(faces[:, :, None] & (boards.pips == 0)[:, None])
            after, left = boards[rows], hands[rows]
            after.pips[np.arange(len(rows)), at] = face + 1
            left[np.arange(len(rows)), 0, face] -= 1
            after, left = after.turned(), left[:, ::-1]
            inputs, enemy_opens = placing_inputs(after, left)
            values = for_seat(enemy_opens, self.network.chances(inputs))

            explores = self.rng.random(len(boards)) < careless[seat]
            barred = highest_only[seat, rows] & (face != highest[rows])
            best, chosen = (
                best_children(rows, values),
                chosen_children(rows, values - barred, explores, self.rng),
            )
            inputs, opens = placing_inputs(boards, hands)
            self.plies.append(
                Ply(self.games, inputs, seat ^ ~opens, for_seat(seat, values[best]), chosen == best)
            )
            boards, hands = after[chosen], left[chosen]
        _, opens = placing_inputs(boards, hands)
        return boards.with_pips(np.where(opens[:, None], boards.pips, -boards.pips)), 1 - opens

    def fight(self, boards: Boards, seat: Array) -> tuple[Boards, Array]:
        """Play one attack on each board, and return the boards and seats of the attacks that follow."""
        attacks = promising_attacks(boards, ATTACKS, self.rng)
        throws = self.search.after_throws(boards, attacks)
        values, explores = attacks.means(throws), self.rng.random(len(boards)) < EXPLORE
        best = best_children(attacks.rows, values)
        chosen = chosen_children(attacks.rows, values, explores, self.rng)
        searched = for_seat(seat, values[best])
        self.plies.append(Ply(boards.field, fighting_inputs(boards), seat, searched, chosen == best))

        games = np.arange(len(boards))
        pairs, rolls = attacks.pairs[chosen], self.rng.integers(6, size=(len(boards), 2))
        rolls[:, 1] = np.where(pairs[:, 0] == pairs[:, 1], rolls[:, 0], rolls[:, 1])
        offered = np.take_along_axis(throws[chosen], rolls[:, None], 2).reshape(-1, 4)
        attacker, die = np.divmod(offered.argmax(1), 2)
        boards, advanced = boards.struck(
            pairs[games, attacker], attacks.targets[chosen], rolls[games, die] + 1
        )

        # Games that are as good as over teach little, so most are dropped.
        going = self.rng.random(len(boards)) < 0.5 + 10 * searched * (1 - searched)
        return self.move(boards[going], advanced[going], seat[going])

    def move(self, boards: Boards, advanced: Array, seat: Array) -> tuple[Boards, Array]:
        """Play the turn's move and any quiet turns, and return the boards and seats that are in contact."""
        fields, pips, seats = [], [], []
        for quiet in range(3):
            rows, after = boards.moves(advanced)
            after, seat = after.turned(), 1 - seat
            boards = after[best_children(rows, 1 - self.search.before_turn(after, quiet))]
            contact = boards.in_contact()
            fields.append(boards.field[contact])
            pips.append(boards.pips[contact])
            seats.append(seat[contact])
            boards, seat, advanced = boards[~contact], seat[~contact], np.full((~contact).sum(), NOWHERE)
        return Boards(boards.fields, np.concatenate(fields), np.concatenate(pips)), np.concatenate(seats)


def deal(games: int, hexes: int, rng: np.random.Generator) -> Array:
    """Return random hands as counts by game, side and face. The side that places first comes first."""
    hands = rng.multinomial(hexes // 2 + 2, [1 / 6] * 6, (games, 2))
    order = np.argsort(-hands @ 32 ** np.arange(6), 1, kind="stable")
    return np.take_along_axis(hands, order[..., None], 1)


def untrained_network(rng: np.random.Generator) -> Network:
    network = Network.untrained([2 * WIDTH + TOTALS, *DENSE], rng, encode_with_spokes)
    network.weights["wedges"] = np.zeros((CELLS, len(PAIRS), WIDTH), np.float32)
    network.weights["spokes"] = rng.normal(0, 0.03, (CELLS, CELLS, WIDTH)).astype(np.float32)
    for name in MIXINGS:
        network.weights[name] = rng.normal(0, 0.03, (2 * WIDTH, WIDTH)).astype(np.float32)
    return network


def without_spokes(weights: Weights) -> Weights:
    """Return the weights as the evaluator needs them, with the spokes added into the wedges."""
    kept = {name: array for name, array in weights.items() if name != "spokes"}
    return kept | {"wedges": OWN_SHARE * weights["wedges"] + SPOKE_SHARE * SPOKES @ weights["spokes"]}


def encode_with_spokes(weights: Weights, inputs: Inputs) -> tuple[Array, Backward]:
    encoded, backward = encode(without_spokes(weights), inputs)

    def backward_to_spokes(slope: Array) -> Weights:
        gradients = backward(slope)
        return gradients | {
            "wedges": OWN_SHARE * gradients["wedges"],
            "spokes": SPOKE_SHARE * SPOKES.T @ gradients["wedges"],
        }

    return encoded, backward_to_spokes


def fit_deal(network: Network, rng: np.random.Generator) -> Array:
    """Return the weights of `HandChances`, by logistic regression on boards filled by self-play.

    Both sides place their highest dice, as most bots do.
    """
    plays, chances = [SelfPlay(network, 18, rng) for _ in range(16)], []
    for play in plays:
        sides = 2, len(play.games)
        boards, opener = play.place(careless=np.zeros(sides), highest_only=np.ones(sides, bool))
        chances.append(for_seat(opener, play.search.judge(boards)))
    hands = np.concatenate([play.hands for play in plays])
    placed, kept = hands - lowest_two(hands), lowest_two(hands) @ FACES
    opens = np.where(kept[:, 0] >= kept[:, 1], 1, -1)
    terms = np.column_stack([placed[:, 0] - placed[:, 1], np.ones(len(hands)), opens]) / np.sqrt(9)
    weights = np.zeros(terms.shape[1])
    for _ in range(10):  # Newton's method
        fitted = 1 / (1 + np.exp(-terms @ weights))
        curvature = terms.T * fitted * (1 - fitted) @ terms
        weights += np.linalg.pinv(curvature, 1e-9) @ terms.T @ (np.concatenate(chances) - fitted)
    return weights


def trained(rounds: int, seed: int) -> Network:
    rng, sizes = np.random.default_rng(seed), cycle(SIZES)

    def play_round(network: Network, rng: np.random.Generator) -> list[Ply]:
        return SelfPlay(Network(without_spokes(network.weights), encode), next(sizes), rng).play()

    learner = untrained_network(rng)
    show_progress(train(learner, play_round, SCHEDULE._replace(rounds=rounds), rng))
    return with_deal(without_spokes(learner.weights), seed)


def with_deal(weights: Weights, seed: int) -> Network:
    """Return the network as it will be saved, in half precision, with the deal's formula fitted to it."""
    rounded = {name: array.astype(np.float16).astype(np.float32) for name, array in weights.items()}
    network = Network(rounded, encode)
    network.weights["deal"] = fit_deal(network, np.random.default_rng(seed))
    return network


if __name__ == "__main__":
    arguments = parse_arguments(__doc__, SCHEDULE.rounds, WEIGHTS)
    trained(arguments.rounds, arguments.seed).save(arguments.to)
