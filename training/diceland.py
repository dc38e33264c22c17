"""Trains Diceland's network by self-play, and writes arena/games/diceland/model/weights.bin.

    OPENBLAS_NUM_THREADS=1 python training/diceland.py

Each round plays a few hundred games at once, then learns from the latest rounds. A position's target is
what a turn's search makes of it, plus a fading share of how far later searches corrected the network.
That is TD(lambda) with the luck taken out, so one game teaches as much as dozens of plain results.
"""

import argparse
import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
from adam import Adam

from arena.games.diceland.evaluator.boards import NOWHERE, Array, Boards, Fields
from arena.games.diceland.evaluator.network import FACES, Network, as_opener_sees, fight_facts, lowest_two
from arena.games.diceland.evaluator.search import Search, mean_over_throws
from arena.games.diceland.field import draw_field
from arena.games.diceland.model import CELLS, PAIRS, SHAPES, UNIT, WEIGHTS, WIDTH

ROUNDS = 72
SIZES = (18, 10, 18, 18, 26, 18, 14, 18, 8, 18, 18, 36)  # of the fields, round by round
HEXAGONS = 5760  # in all of a round's fields
PLACEMENTS, ATTACKS = 24, 4  # about how many are tried in each position
EXPLORE = 0.05  # the share of attacks that are made at random
FADES = 0.9, 0.7  # lambda, in the first round and in the last
STEPS, BATCH = 240, 256  # of learning, in each round
RATE, DECAY = 0.003, 0.05
OWN = 0.5  # how fast a wedge's own part is learnt, beside its spokes


@dataclass
class Lessons:
    cells: Boards
    facts: Array
    targets: Array


@dataclass
class Turn:
    """One placement or one attack, in each game that is still going. Chances are seat 0's."""

    games: Array
    cells: Boards
    facts: Array
    seat: Array  # from whose side `cells` is seen
    searched: Array
    explored: Array  # whether something other than the best was played


class SelfPlay:
    """Many games on fields of one size, in step."""

    def __init__(self, network: Network, hexes: int, rng: np.random.Generator) -> None:
        self.network, self.search, self.rng = network, Search(network.fighting), rng
        self.games = np.arange(HEXAGONS // hexes)
        fields = Fields([draw_field(hexes, lambda n: int(rng.random() * n)) for _ in self.games])
        self.empty = Boards(fields, self.games, np.zeros((len(self.games), hexes), np.int8))
        self.hands = deal(len(self.games), hexes, rng)
        self.turns: list[Turn] = []

    def play(self, fade: float) -> Lessons:
        # Some sides place a few dice carelessly, or all, and some place their highest dice as most bots do.
        careless = self.rng.choice([0, 0.1, 1], (2, len(self.games)), p=[0.5, 0.35, 0.15])
        boards, seat = self.place(careless, highest_only=self.rng.random(careless.shape) < 0.2)
        while len(boards):
            boards, seat = self.fight(boards, seat)
        return self.lessons(fade)

    def place(self, careless: Array, highest_only: Array) -> tuple[Boards, Array]:
        """The full boards, and who attacks first. The arguments are by seat, then by game."""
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
            values = 1 - self.network.placing(after, left)

            at_random = self.rng.random(len(boards)) < careless[seat]
            barred = highest_only[seat, rows] & (face != highest[rows])
            ideal, chosen = best(rows, values), best(rows, self.liking(values, at_random[rows]) - 2 * barred)
            cells, facts, opens = as_opener_sees(boards, hands)
            searched = for_seat(np.array(seat), values[ideal])
            self.turns.append(Turn(self.games, cells, facts, seat ^ ~opens, searched, chosen != ideal))
            boards, hands = after[chosen], left[chosen]
        cells, _, opens = as_opener_sees(boards, hands)
        return cells, 1 - opens

    def fight(self, boards: Boards, seat: Array) -> tuple[Boards, Array]:
        """Plays on from boards in contact, to the next that are."""
        rows, pairs, target = likely_attacks(boards, self.rng)
        throws = self.search.attacks(boards, rows, pairs, target)
        values = mean_over_throws(throws, pairs)
        at_random = self.rng.random(len(boards)) < EXPLORE
        ideal, chosen = best(rows, values), best(rows, self.liking(values, at_random[rows]))
        searched = for_seat(seat, values[ideal])
        self.turns.append(Turn(boards.field, boards, fight_facts(boards), seat, searched, chosen != ideal))

        games = np.arange(len(boards))
        pairs, rolls = pairs[chosen], self.rng.integers(6, size=(len(boards), 2))
        rolls[:, 1] = np.where(pairs[:, 0] == pairs[:, 1], rolls[:, 0], rolls[:, 1])
        offered = np.take_along_axis(throws[chosen], rolls[:, None], 2).reshape(-1, 4)
        attacker, die = np.divmod(offered.argmax(1), 2)
        boards, advanced = boards.struck(pairs[games, attacker], target[chosen], rolls[games, die] + 1)

        # Games that are as good as over teach little, so most are dropped.
        going = self.rng.random(len(boards)) < 0.6 + 10 * searched * (1 - searched)
        return self.move(boards[going], advanced[going], seat[going])

    def move(self, boards: Boards, advanced: Array, seat: Array) -> tuple[Boards, Array]:
        """Ends the turn, and plays any quiet ones."""
        ready, seats = [], []
        for quiet in range(3):
            rows, after = boards.moves(advanced)
            after, seat = after.turned(), 1 - seat
            boards = after[best(rows, 1 - self.search.begin(after, quiet))]
            contact = boards.in_contact()
            ready.append(boards[contact])
            seats.append(seat[contact])
            boards, seat, advanced = boards[~contact], seat[~contact], np.full((~contact).sum(), NOWHERE)
        return joined(ready), np.concatenate(seats)

    def liking(self, values: Array, at_random: Array) -> Array:
        return np.where(at_random, self.rng.random(len(values)), values)

    def lessons(self, fade: float) -> Lessons:
        correction, targets = np.zeros(len(self.games)), []
        for turn in reversed(self.turns):
            target = turn.searched + fade * correction[turn.games] * ~turn.explored
            correction[turn.games] = target - for_seat(
                turn.seat, self.network.chances(turn.cells, turn.facts)
            )
            targets.append(for_seat(turn.seat, target))
        cells, facts = joined([turn.cells for turn in self.turns]), [turn.facts for turn in self.turns]
        return Lessons(cells, np.concatenate(facts), np.concatenate(targets[::-1]).clip(0, 1))


def deal(games: int, hexes: int, rng: np.random.Generator) -> Array:
    """How many of each face the hands hold, with the hand that places first before the other."""
    hands = rng.multinomial(hexes // 2 + 2, [1 / 6] * 6, (games, 2))
    order = np.argsort(-hands @ 32 ** np.arange(6), 1, kind="stable")
    return np.take_along_axis(hands, order[..., None], 1)


def pips_gained() -> Array:
    """What an attack adds to the lead on average: by target, attacker, and partner or 0."""
    gains = np.zeros((7, 7, 7))
    for target, one, other in product(FACES, FACES, range(7)):
        each = [np.where(die < FACES, -1, FACES - die + FACES.clip(0, target)) for die in (one, other or one)]
        better = np.maximum(*each)
        gains[target, one, other] = (np.maximum.outer(better, better) if other else better).mean()
    return gains


GAINS = pips_gained()


def likely_attacks(boards: Boards, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    """The row, attackers and target of each board's few most promising attacks."""
    around = boards.around()
    rows, target, side = np.nonzero((boards.pips < 0)[..., None] & (around > 0))
    ring, beside = boards.fields.rings[boards.field[rows], target], (side + 1) % 6
    each, partner = np.arange(len(rows)), around[rows, target, beside].clip(0)
    # Two dice are never worse than one of them alone.
    kept = (partner > 0) | (around[rows, target, side - 1] <= 0)
    pairs = np.column_stack([ring[each, side], ring[each, np.where(partner, beside, side)]])
    promise = GAINS[-boards.pips[rows, target], around[rows, target, side], partner] + rng.random(len(rows))
    order = np.lexsort((-promise, ~kept, rows))
    order = order[kept[order] & (each - np.searchsorted(rows, rows) < ATTACKS)]
    return rows[order], pairs[order], target[order]


def best(rows: Array, values: Array) -> Array:
    """Where each row's highest value is."""
    order = np.lexsort((-values, rows))
    return order[np.flatnonzero(np.diff(rows[order], prepend=-1))]


def for_seat(seat: Array, chances: Array) -> Array:
    """Turns that seat's chances into seat 0's, or back."""
    return np.where(seat, 1 - chances, chances)


def joined(parts: list[Boards]) -> Boards:
    field, pips = [part.field for part in parts], [part.pips for part in parts]
    return Boards(parts[0].fields, np.concatenate(field), np.concatenate(pips))


class Learner:
    """A wedge is learnt as a part of its own plus a part for each spoke, so that rare ones borrow."""

    def __init__(self, rng: np.random.Generator) -> None:
        spreads = {"wedges": 0, "spokes": 0.05, "mixing": 0.06, "last": 0.1, "output": 0.03}
        shapes = SHAPES | {"spokes": (CELLS, CELLS, WIDTH)}
        self.parts = {name: rng.normal(0, spreads[name], shapes[name]).astype(np.float32) for name in spreads}
        self.spokes = np.eye(CELLS, dtype=np.float32)[PAIRS, :].sum(1)
        self.adam = Adam(self.parts)
        self.momenta = {name: np.zeros_like(self.parts[name]) for name in ("mixing", "last")}

    def network(self) -> Network:
        shared = (self.spokes @ self.parts["spokes"]).reshape(-1, WIDTH)
        return Network(self.parts | {"wedges": OWN * self.parts["wedges"] + shared})

    def learn(self, lessons: Lessons, rows: Array, rate: float) -> float:
        """One step down the cross-entropy. Returns the mean squared error."""
        parts, facts = self.parts, lessons.facts[rows]
        layers = self.network().layers(lessons.cells[rows], facts)
        errors = layers.chances - lessons.targets[rows]
        odds = (errors / len(rows)).astype(np.float32)[:, None]
        last = odds * parts["output"] * (layers.last > 0)
        pooled = (last @ parts["last"].T)[:, None]
        highest = layers.far == layers.pooled[:, None, WIDTH : 2 * WIDTH]
        far = pooled[..., :WIDTH] * facts[:, None, 1:2] + pooled[..., WIDTH : 2 * WIDTH] * highest
        far *= layers.far > 0
        direct, passed_on = np.split(parts["mixing"].T, 2, 1)
        own = (far @ direct + layers.touching @ far @ passed_on) * (layers.near[..., :WIDTH] > 0)
        index, columns = layers.wedges.ravel(), own.reshape(-1, WIDTH).T.astype(float, order="C")
        wedges = np.array([np.bincount(index, np.tile(column, 6), CELLS * len(PAIRS)) for column in columns])
        wedges = wedges.T.astype(np.float32, order="C")
        slopes = {
            "wedges": wedges,
            "spokes": self.spokes.T @ wedges.reshape(CELLS, -1, WIDTH),
            "mixing": layers.near.reshape(-1, 2 * WIDTH).T @ far.reshape(-1, WIDTH),
            "last": layers.pooled.T @ last,
            "output": odds.T @ layers.last,
        }
        self.descend(slopes, rate)
        return float((errors**2).mean())

    def descend(self, slopes: dict[str, Array], rate: float) -> None:
        """The two dense layers learn sooner by steps of equal length in all directions, as in Muon."""
        for name, momentum in self.momenta.items():
            momentum += 0.1 * (slopes.pop(name) - momentum)
            left, _, right = np.linalg.svd(momentum, full_matrices=False)
            self.parts[name] -= 3 * rate * left @ right
        self.adam.step(slopes, rate)
        for part in self.parts.values():
            part *= 1 - DECAY * rate


def fit_deal(network: Network, rng: np.random.Generator) -> Array:
    """The weights of evaluator/deal.py, by logistic regression, for sides that place their highest dice."""
    plays, chances = [SelfPlay(network, 18, rng) for _ in range(5)], []
    for play in plays:
        sides = 2, len(play.games)
        boards, opener = play.place(careless=np.zeros(sides), highest_only=np.ones(sides, bool))
        chances.append(for_seat(opener, network.fighting(boards)))
    hands = np.concatenate([play.hands for play in plays])
    placed, kept = hands - lowest_two(hands), lowest_two(hands) @ FACES
    opens = np.where(kept[:, 0] >= kept[:, 1], 1, -1)
    terms = np.column_stack([placed[:, 0] - placed[:, 1], np.ones(len(hands)), opens]) / np.sqrt(9)
    weights = np.zeros(terms.shape[1])
    for _ in range(10):
        fitted = 1 / (1 + np.exp(-terms @ weights))
        curvature = terms.T * fitted * (1 - fitted) @ terms
        weights += np.linalg.pinv(curvature, 1e-9) @ terms.T @ (np.concatenate(chances) - fitted)
    return weights


def train(rounds: int) -> dict[str, Array]:
    rng = np.random.default_rng(1)
    learner, memory = Learner(rng), []
    for number, fade in enumerate(np.linspace(*FADES, rounds)):
        memory.append(SelfPlay(learner.network(), SIZES[number % len(SIZES)], rng).play(fade))
        rate, errors = RATE * (1 - number / rounds), []
        for _ in range(min(STEPS, 40 * len(memory))):
            lessons = memory[rng.integers(len(memory) // 2, len(memory))]
            errors.append(learner.learn(lessons, rng.integers(len(lessons.targets), size=BATCH), rate))
        print(
            f"round {number + 1}: error {np.mean(errors) ** 0.5:.4f}, {time.process_time():.0f} s", flush=True
        )
    return learner.network().weights | {"deal": fit_deal(learner.network(), rng)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--to", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()
    weights = train(arguments.rounds)
    whole = np.concatenate([np.rint(weights[name] * UNIT).ravel() for name in SHAPES])
    if abs(whole).max() >= 2**15:
        raise SystemExit("A weight is too large to store. Lower UNIT in the model.")
    arguments.to.write_bytes(whole.astype("<i2").tobytes())


if __name__ == "__main__":
    main()
