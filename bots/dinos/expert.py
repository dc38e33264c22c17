"""The house bot `expert` for Dinosaurs vs. Ponies: the best square for each roll, by a map of the threats.

Once a turn, it works out how far each square is from each class of enemy. That gives the square a *worth* to
each of our classes: the attacks that a piece could make from there, less those that it would suffer. An
enemy's square is worth the fight for it. Worths are changes in the estimated chance of winning the round.

For speed, a set of squares is a whole number with a byte for each square, so shifts move them all at once.
"""

import gc
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import compress
from typing import NamedTuple

from arena.sdk import Action, Turn, run

Counts = tuple[int, ...]  # how many pieces an army has of each class

QUEEN, FLIER, SKILLED, BRAWLER = CLASSES = range(4)
OURS, THEIRS, EMPTY = "QFSB", "qfsb", "."
PREY = {FLIER: BRAWLER, SKILLED: FLIER, BRAWLER: SKILLED}

SQUARE = [1 << 8 * square for square in range(64)]
BOARD = sum(SQUARE)
HAS_LEFT, HAS_RIGHT = BOARD - sum(SQUARE[::8]), BOARD - sum(SQUARE[7::8])
FAR = 15  # a square that is further away, or out of reach, counts as this many steps

# For each class, the chance of throwing at least 0, 1, 2…
ONE_DIE = [sum(die >= steps for die in range(1, 7)) / 6 for steps in range(FAR + 2)]
TWO_DICE = [sum(a + b >= steps for a in range(1, 7) for b in range(1, 7)) / 36 for steps in range(FAR + 2)]
IN_REACH = [TWO_DICE, TWO_DICE, ONE_DIE, ONE_DIE]
BEST_ROLL = [12, 12, 6, 6]

# The formation and the weights were tuned by play, and against the evaluator's choices.
FORMATION = {"skilled": (1, 8, 9, 3, 24), "flier": (2, 16), "brawler": (10, 17, 4, 32)}
CAUTION = 0.5  # how much an attack counts that the enemy could make next
# By the rounds, how much a square's worth counts for a piece that wins it. A long game scores pieces left.
AFTER_FIGHT = {1: 1, 3: 2.5}
DARING = 0.012  # added for a piece's attack on a queen: it may end the round before the other side's tries
URGE = 0.05  # added to that by the last move, so that a lead is used before the round is drawn
TEMPO = 0.004  # added for an attack on prey, which may not be there a move later
GUARD_DUTY, GUARD_SHIELD = 0.01, 2  # a square beside our queen is worth this, and this times her danger
# How much an attack that we could make later counts, by its distance. The tail draws far pieces in.
LURE = [[0.12 * chance + 0.045 * 0.87**steps for steps, chance in enumerate(row)] for row in IN_REACH]


class Fights(NamedTuple):
    """What follows from the option `advantage`. The less certain a fight is, the less a lead counts."""

    upset: float  # the chance of winning against the advantage
    hunters: float  # the most that it adds to an army's strength to have hunters for an enemy piece
    lead: float  # how many tries at the queen a lead of one piece is worth
    growth: float  # and how many more for each pair of pieces that has still to fight
    queen_risk: float  # taken off for a queen's attack on a piece, which draws her into the open


FIGHTS = {"sum": Fights(0.100, 0.65, 1, 0.03, 0.03), "highest": Fights(0.306, 0.1, 0.55, 0, 0.1)}


def decide(turn: Turn) -> Action:
    state, rules = turn.state, turn.game.rules
    if state["phase"] == "place":
        plan = (
            {"place": kind, "at": 63 - square if turn.seat else square}
            for kind, squares in FORMATION.items()
            for square in squares
        )
        return next((action for action in plan if action in turn.legal), turn.legal[0])
    lateness = min(1, state["turns"] / min(300, rules["max_turns"]))
    lateness = round(5 * lateness) / 5  # in fifths, so that a `Matchup` lasts
    board = state["board"].swapcase() if turn.seat else state["board"]
    position = position_of(board, FIGHTS[rules["advantage"]], rules["rounds"], lateness)
    if state["phase"] == "pick":
        return max(turn.legal, key=lambda action: position.promise(action["pick"]))
    worths = position.worths(OURS.index(board[state["piece"]]))
    return max(turn.legal, key=lambda action: worths[action["to"]])


class Position:
    """A board on which our pieces are the capital letters."""

    def __init__(self, board: str, fights: Fights, rounds: int, lateness: float) -> None:
        self.after_fight = AFTER_FIGHT[rounds]
        self.board, self.empty, self.open = board, squares_of(board, EMPTY), squares_of(board, EMPTY + THEIRS)
        us, them = (tuple(map(board.count, letters)) for letters in (OURS, THEIRS))
        self.matchup = matchup(us, them, fights, lateness)
        self.enemies = {square: THEIRS.index(board[square]) for square in members(self.open ^ self.empty)}
        self.beside_queen = list(members(neighbours(squares_of(board, OURS[QUEEN])) & BOARD))
        # For each square, the steps to it from the nearest enemy of each class.
        self.steps = list(zip(*map(self.distances, CLASSES), strict=True))
        self.maps: dict[int, list[float]] = {}  # the `worths` of each class that has been asked for

    def promise(self, piece: int) -> float:
        """What a piece gains by its best move for each roll, weighed by that roll's chance."""
        kind = OURS.index(self.board[piece])
        worths, frontier, unseen = self.worths(kind), SQUARE[piece], self.open
        expected = best = -1.0  # less than any square is worth
        for chance in IN_REACH[kind][1 : BEST_ROLL[kind] + 1]:
            if not (ring := neighbours(frontier) & unseen):
                break
            frontier, unseen = ring & self.empty, unseen ^ ring
            if (worth := max(compress(worths, ring.to_bytes(64, "little")))) > best:
                expected += chance * (worth - best)
                best = worth
        return expected - worths[piece]

    def worths(self, kind: int) -> list[float]:
        """What each square is worth to our pieces of one class."""
        if kind in self.maps:
            return self.maps[kind]
        queen, flier, skilled, brawler = self.matchup.by_distance[kind]
        worths = self.maps[kind] = [
            queen[q] + flier[f] + skilled[s] + brawler[b] for q, f, s, b in self.steps
        ]
        if kind != QUEEN:
            for square in self.beside_queen:
                worths[square] += self.matchup.guard(self.steps[square])
        for square, enemy in self.enemies.items():
            odds, gain = self.matchup.attacks[kind][enemy]
            worths[square] = gain if enemy == QUEEN else gain + odds * self.after_fight * worths[square]
        return worths

    def distances(self, enemy: int) -> bytes:
        """The steps to each square from the nearest enemy of one class.

        A path ends on the first piece met, unless that is the class's prey, which cannot hide behind itself.
        """
        frontier = squares_of(self.board, THEIRS[enemy])
        passable = squares_of(self.board, EMPTY + OURS[PREY.get(enemy, QUEEN)])
        unseen, distances, steps = BOARD ^ frontier, 0, 0
        while frontier and steps < FAR:
            distances += unseen  # each square that is still unseen is one step further
            ring = neighbours(frontier) & unseen
            frontier, unseen, steps = ring & passable, unseen ^ ring, steps + 1
        return (distances + unseen * (FAR - steps)).to_bytes(64, "little")


position_of = lru_cache(maxsize=1)(Position)  # a pick and its move share one


class Attack(NamedTuple):
    odds: float
    gain: float  # in the attacker's chance of winning, over both results of the fight


class Matchup:
    """All that follows from the two armies' counts. Its tables are by our class, and then by the enemy's."""

    def __init__(self, us: Counts, them: Counts, fights: Fights, lateness: float) -> None:
        # Waiting ends in a draw, so the enemy's attacks count for less and less as the round goes on.
        self.caution, daring = CAUTION * (1 - lateness), DARING + URGE * lateness
        self.attacks = [
            [attack(kind, enemy, us, them, fights, daring) for enemy in CLASSES] for kind in CLASSES
        ]
        self.losses = [
            [self.caution * max(0, attack(enemy, kind, them, us, fights, DARING).gain) for enemy in CLASSES]
            for kind in CLASSES
        ]
        self.by_distance = [[self.nearness(kind, enemy) for enemy in CLASSES] for kind in CLASSES]

    def nearness(self, kind: int, enemy: int) -> list[float]:
        """What it is worth to stand 0, 1, 2… steps from an enemy. At 0 steps, that enemy has been beaten."""
        gain, loss = max(0, self.attacks[kind][enemy].gain), self.losses[kind][enemy]
        chances = zip(LURE[kind][1:], IN_REACH[enemy][1:], strict=True)
        return [0.0] + [gain * lure - loss * reach for lure, reach in chances]

    def guard(self, steps: tuple[int, ...]) -> float:
        """What it is worth to close a square beside our queen, given the steps to it from each class."""
        danger = sum(self.losses[QUEEN][enemy] * IN_REACH[enemy][steps[enemy] + 1] for enemy in CLASSES)
        return self.caution * GUARD_DUTY + GUARD_SHIELD * danger


matchup = lru_cache(maxsize=300)(Matchup)  # each keeps its tables, and memory may be short


def attack(kind: int, enemy: int, us: Counts, them: Counts, fights: Fights, daring: float) -> Attack:
    if not (us[kind] and them[enemy]):
        return Attack(0, 0)
    won = 1 if enemy == QUEEN else standing(us, one_fewer(them, enemy), fights)
    lost = 0 if kind == QUEEN else standing(one_fewer(us, kind), them, fights)
    if kind == enemy:
        odds, bonus = 0.5, 0.0
    elif kind == QUEEN:
        odds, bonus = 1 - fights.upset, -fights.queen_risk
    elif enemy == PREY[kind]:
        odds, bonus = 1 - fights.upset, TEMPO
    else:
        odds, bonus = fights.upset, daring if enemy == QUEEN else 0
    return Attack(odds, odds * won + (1 - odds) * lost - standing(us, them, fights) + bonus)


@cache
def standing(us: Counts, them: Counts, fights: Fights) -> float:
    """The chance of winning, by the pieces alone.

    If the armies trade evenly, each piece that is left over has one try at the enemy queen. If they all
    fail, the queens' duel is an even chance. A lead tends to grow while there is much left to fight.
    """
    lead = sum(us) - sum(them) + fights.hunters * (hunted(them, us) - hunted(us, them))
    tries = lead * (fights.lead + fights.growth * (min(sum(us), sum(them)) - 1))
    comeback: float = (1 - fights.upset) ** abs(tries) / 2
    return 1 - comeback if lead > 0 else comeback


def hunted(army: Counts, enemy: Counts) -> float:
    """How many of an army's pieces the enemy has hunters for. Each counts for more, the more it has."""
    return sum(army[prey] * (1 - 0.65 ** enemy[kind]) for kind, prey in PREY.items())


@cache
def one_fewer(counts: Counts, kind: int) -> Counts:
    return (*counts[:kind], counts[kind] - 1, *counts[kind + 1 :])


def squares_of(board: str, letters: str) -> int:
    return int.from_bytes(board.encode().translate(marking(letters)), "little")


@cache
def marking(letters: str) -> bytes:
    """A table for `bytes.translate`, which turns these letters into 1 and all others into 0."""
    return bytes(chr(code) in letters for code in range(256))


def members(squares: int) -> Iterator[int]:
    return compress(range(64), squares.to_bytes(64, "little"))


def neighbours(squares: int) -> int:
    """The squares one step away, and perhaps some beyond the last row."""
    return (squares & HAS_LEFT) >> 8 | (squares & HAS_RIGHT) << 8 | squares >> 64 | squares << 64


if __name__ == "__main__":
    gc.disable()  # it makes no cycles, and one sweep of its caches can outlast a short clock
    run(decide)
