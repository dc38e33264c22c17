"""The house bot `expert` for Dinosaurs vs. Ponies: expectimax over a move and the reply to it.

The tree is our piece, its roll, its move and its fight, then the enemy's best attacks with their rolls
and fights. Values are estimated chances of winning the round. The work is counted: a pick weighs every
attack and about `QUIET_MOVES` other moves, drawn with `turn.rng`, and a move weighs every square.

For speed it has a board of its own. A set of squares is a whole number with a bit for each, and an
army is four such sets, one for each class.
"""

import gc
from collections.abc import Iterator
from functools import cache

from arena.sdk import Action, Turn, run

Army = list[int]
Counts = tuple[int, ...]  # how many pieces an army has of each class
Stakes = list[list[tuple[int, float]]]  # for each class, the classes worth attacking and the gain

QUEEN, FLIER, SKILLED, BRAWLER = CLASSES = range(4)
PREY = {FLIER: BRAWLER, SKILLED: FLIER, BRAWLER: SKILLED}
UPSET = {"sum": 0.100, "highest": 0.306}  # the chance of winning against the advantage

# Rows are nine bits apart: the spare bit stops a step from wrapping around the edge.
BIT = [1 << (square + square // 8) for square in range(64)]
BOARD = sum(BIT)

# For each class, the chance of throwing at least 1, 2, 3…
ONE_DIE = [(7 - steps) / 6 for steps in range(1, 7)]
TWO_DICE = [sum(a + b >= steps for a in range(1, 7) for b in range(1, 7)) / 36 for steps in range(1, 13)]
IN_REACH = [TWO_DICE, TWO_DICE, ONE_DIE, ONE_DIE]

# The formation and the weights were tuned by playing against `greedy`.
FORMATION = {"skilled": (1, 8, 9, 3, 24), "flier": (2, 16), "brawler": (10, 17, 4, 32)}
QUIET_MOVES = 100
FULL_MS = 50  # with less time than this for a move, it weighs fewer
DARING = 0.02  # added for an attack on the queen: it may end the round before the enemy's own tries
QUEEN_RISK = 0.1  # taken off for an attack by our queen, which draws her into the open
# How much an attack that we could make later counts, by its distance. The tail draws far pieces in.
LURE = [
    [0.08 * chance + 0.04 * 0.85**steps for steps, chance in enumerate([*chances, *[0.0] * 8][:14])]
    for chances in IN_REACH
]


def decide(turn: Turn) -> Action:
    if turn.state["phase"] == "place":
        plan = [
            {"place": kind, "at": 63 - square if turn.seat else square}
            for kind, squares in FORMATION.items()
            for square in squares
        ]
        return next((action for action in plan if action in turn.legal), turn.legal[0])
    search = Search(turn)
    if turn.state["phase"] == "pick":
        share = QUIET_MOVES * min(turn.move_ms, FULL_MS) // FULL_MS // len(turn.legal)
        return max(turn.legal, key=lambda action: search.pick(BIT[action["pick"]], share))
    return max(turn.legal, key=lambda action: search.move(BIT[turn.state["piece"]], BIT[action["to"]]))


class Search:
    def __init__(self, turn: Turn) -> None:
        sets = dict.fromkeys("QFSBqfsb.", 0)
        for bit, letter in zip(BIT, turn.state["board"], strict=True):
            sets[letter] |= bit
        armies = [[sets[letter] for letter in letters] for letters in ("QFSB", "qfsb")]
        self.ours, self.theirs, self.empty = armies[turn.seat], armies[1 - turn.seat], sets["."]
        self.upset = UPSET[turn.game.rules["advantage"]]
        self.rng = turn.rng
        # Waiting ends in a draw, so replies count for less and less as the round goes on.
        self.caution = 0.9 * max(0, 1 - turn.state["turns"] / min(300, turn.game.rules["max_turns"]))

    def pick(self, piece: int, quiet_moves: int) -> float:
        """What naming a piece is worth: the best move for each roll, weighed by that roll's chance."""
        chances = IN_REACH[class_on(piece, self.ours)]
        nearest, *others = self.moves(piece, len(chances))
        quiet = [(steps, to) for steps, to in others if to & self.empty]
        fights = [(steps, to) for steps, to in others if not to & self.empty]
        expected = best = self.move(piece, nearest[1])  # any roll allows this one
        for steps, to in sorted(fights + self.rng.sample(quiet, min(quiet_moves, len(quiet)))):
            if (value := self.move(piece, to)) > best:
                expected += chances[steps - 1] * (value - best)
                best = value
        return expected

    def moves(self, piece: int, longest: int) -> Iterator[tuple[int, int]]:
        """The steps to each square that a piece can reach, and that square, nearest first."""
        frontier, unseen = piece, BOARD ^ sum(self.ours)
        for steps in range(1, longest + 1):
            ring = neighbours(frontier) & unseen
            frontier, unseen = ring & self.empty, unseen ^ ring
            while ring:
                yield steps, ring & -ring  # the lowest bit
                ring &= ring - 1

    def move(self, piece: int, to: int) -> float:
        """What a move is worth, over both results of its fight if it has one."""
        kind = class_on(piece, self.ours)
        moved = toggled(self.ours, kind, piece | to)
        if to & self.empty:
            return self.value(moved, self.theirs)
        enemy = class_on(to, self.theirs)
        won = 1 if enemy == QUEEN else self.value(moved, toggled(self.theirs, enemy, to))
        lost = 0 if kind == QUEEN else self.value(toggled(self.ours, kind, piece), self.theirs)
        return fight(kind, enemy, won, lost, self.upset) - QUEEN_RISK * (kind == QUEEN)

    def value(self, ours: Army, theirs: Army) -> float:
        """A position with the enemy to move. Their best reply counts in full, and the others in part."""
        empty = BOARD ^ sum(ours) ^ sum(theirs)
        us, them = tuple(map(int.bit_count, ours)), tuple(map(int.bit_count, theirs))
        replies = prospects(theirs, ours, empty, stakes(them, us, self.upset), IN_REACH)
        plans = prospects(ours, theirs, empty, stakes(us, them, self.upset), LURE)
        return standing(us, them, self.upset) - self.caution * (max(replies) + sum(replies) / 2) + sum(plans)


def prospects(army: Army, enemy: Army, empty: int, gains: Stakes, weights: list[list[float]]) -> list[float]:
    """For each class, the gain of the best attack within each distance, weighed by that distance."""
    results = []
    for frontier, targets, weight_by_steps in zip(army, gains, weights, strict=True):
        wanted = 0
        for kind, _ in targets:
            wanted |= enemy[kind]
        unseen, expected, best = empty, 0.0, 0.0
        for weight in weight_by_steps:
            if not (frontier and wanted):
                break
            ring = neighbours(frontier)
            if found := ring & wanted:
                for kind, gain in targets:
                    if found & enemy[kind]:
                        wanted ^= enemy[kind]
                        if gain > best:
                            expected += weight * (gain - best)
                            best = gain
            frontier = ring & unseen
            unseen ^= frontier
        results.append(expected)
    return results


@cache
def stakes(us: Counts, them: Counts, upset: float) -> Stakes:
    def gain(kind: int, enemy: int) -> float:
        won = 1 if enemy == QUEEN else standing(us, one_fewer(them, enemy), upset)
        lost = 0 if kind == QUEEN else standing(one_fewer(us, kind), them, upset)
        return fight(kind, enemy, won, lost, upset) - standing(us, them, upset)

    return [
        [
            (enemy, gained)
            for enemy in CLASSES
            if us[kind] and them[enemy] and (gained := gain(kind, enemy)) > 0
        ]
        for kind in CLASSES
    ]


@cache
def standing(us: Counts, them: Counts, upset: float) -> float:
    """The chance of winning, by the pieces alone.

    If the armies trade evenly, each piece that is left over has one try at the enemy queen. If they all
    fail, the queens' duel is an even chance. A lead tends to grow while there is much left to fight.
    """
    lead = (strength(us, them) - strength(them, us)) * (1 + 0.05 * (min(sum(us), sum(them)) - 1))
    comeback: float = (1 - upset) ** abs(lead) / 2
    return 1 - comeback if lead > 0 else comeback


def strength(us: Counts, them: Counts) -> float:
    """The number of pieces, and a bit more for each enemy that we have hunters for."""
    return sum(us) + 0.6 * sum(them[prey] * (1 - 0.65 ** us[kind]) for kind, prey in PREY.items())


def fight(kind: int, enemy: int, won: float, lost: float, upset: float) -> float:
    """What an attack is worth, given the worth of winning it and of losing it."""
    if kind == enemy:
        return (won + lost) / 2
    chance = 1 - upset if kind == QUEEN or PREY[kind] == enemy else upset
    return chance * won + (1 - chance) * lost + DARING * (enemy == QUEEN)


def neighbours(squares: int) -> int:
    return squares << 1 | squares >> 1 | squares << 9 | squares >> 9


def class_on(square: int, army: Army) -> int:
    return next(kind for kind in CLASSES if army[kind] & square)


def toggled(army: Army, kind: int, squares: int) -> Army:
    changed = army.copy()
    changed[kind] ^= squares
    return changed


def one_fewer(counts: Counts, kind: int) -> Counts:
    return (*counts[:kind], counts[kind] - 1, *counts[kind + 1 :])


if __name__ == "__main__":
    gc.disable()  # it makes no cycles, and one sweep of its caches can outlast a short clock
    run(decide)
