"""The house bot `expert` for Dinosaurs vs. Ponies: expectimax over a move and the reply to it.

The tree is our piece, its roll, its move and its fight, then the enemy's best attacks with their rolls
and fights. Values are estimated chances of winning the round. The work is counted: a pick weighs every
attack and about `QUIET_MOVES` other moves, drawn with `turn.rng`, and a move weighs every square.

For speed it has a board of its own. A set of squares is a whole number with a bit for each, and an
army is four such sets, one for each class. All the positions that a decision weighs lie side by side
in the same numbers, each in a *lane* of ten bytes, so one shift takes a step in all of them.
"""

import gc
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from operator import getitem

from arena.sdk import Action, Turn, run

Army = list[int]
Counts = tuple[int, ...]  # how many pieces an army has of each class
Move = tuple[int, int]  # from a square, to a square

QUEEN, FLIER, SKILLED, BRAWLER = CLASSES = range(4)
PREY = {FLIER: BRAWLER, SKILLED: FLIER, BRAWLER: SKILLED}
UPSET = {"sum": 0.100, "highest": 0.306}  # the chance of winning against the advantage

# Rows are nine bits apart: the spare bit stops a step from wrapping around the edge.
BIT = [1 << (square + square // 8) for square in range(64)]
BOARD = sum(BIT)
SQUARE_AT = {bit.bit_length(): square for square, bit in enumerate(BIT)}
GONE = 64  # where a piece goes that loses its fight
LANE = [bit.to_bytes(10, "little") for bit in [*BIT, 0]]
TALLY = 1 << 72  # a lane's last byte is beyond its board, and can count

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
        return {"pick": search.pick([action["pick"] for action in turn.legal], share)}
    worths = search.worths([(turn.state["piece"], action["to"]) for action in turn.legal])
    return turn.legal[worths.index(max(worths))]


class Search:
    def __init__(self, turn: Turn) -> None:
        board = turn.state["board"].swapcase() if turn.seat else turn.state["board"]
        self.ours, self.theirs = [0] * 4, [0] * 4
        self.classes: dict[int, int] = {}  # by square
        for square, letter in enumerate(board):
            if letter != ".":
                self.classes[square] = kind = "QFSBqfsb".index(letter) % 4
                (self.ours if letter.isupper() else self.theirs)[kind] |= BIT[square]
        self.upset = UPSET[turn.game.rules["advantage"]]
        self.rng = turn.rng
        # Waiting ends in a draw, so replies count for less and less as the round goes on.
        self.caution = 0.9 * max(0, 1 - turn.state["turns"] / min(300, turn.game.rules["max_turns"]))

    def pick(self, pieces: list[int], quiet_moves: int) -> int:
        """The piece that is worth most: by the best move for each roll, weighed by that roll's chance."""
        tried = {piece: self.candidates(piece, quiet_moves) for piece in pieces}
        worths = iter(self.worths([(piece, to) for piece in pieces for _, to in tried[piece]]))

        def promise(piece: int) -> float:
            chances = IN_REACH[self.classes[piece]]
            expected = best = next(worths)  # any roll allows the nearest
            for (steps, _), worth in zip(tried[piece][1:], worths, strict=False):
                if worth > best:
                    expected += chances[steps - 1] * (worth - best)
                    best = worth
            return expected

        return max(pieces, key=promise)

    def candidates(self, piece: int, quiet_moves: int) -> list[tuple[int, int]]:
        """Its nearest move, its attacks and some others: the steps to each square, and that square."""
        enemies = sum(self.theirs)
        frontier, unseen, moves = BIT[piece], BOARD ^ sum(self.ours), []
        for steps in range(1, len(IN_REACH[self.classes[piece]]) + 1):
            if not (ring := neighbours(frontier) & unseen):
                break
            frontier, unseen = ring & ~enemies, unseen ^ ring
            moves += moves_in(ring, steps)
        quiet = [move for move in moves[1:] if move[1] not in self.classes]
        fights = [move for move in moves[1:] if move[1] in self.classes]
        return moves[:1] + sorted(fights + self.rng.sample(quiet, min(quiet_moves, len(quiet))))

    def worths(self, moves: list[Move]) -> list[float]:
        """What each move is worth, over both results of its fight if it has one."""
        classes, upset = self.classes, self.upset
        us, them = tuple(map(int.bit_count, self.ours)), tuple(map(int.bit_count, self.theirs))
        outcomes = dict.fromkeys(moves, matchup(us, them, upset))
        fights = [(piece, to) for piece, to in moves if to in classes]
        for piece, to in fights:
            if classes[to] != QUEEN:
                outcomes[piece, to] = matchup(us, one_fewer(them, classes[to]), upset)
            if classes[piece] != QUEEN:
                outcomes[piece, GONE] = matchup(one_fewer(us, classes[piece]), them, upset)
        values = dict(zip(outcomes, self.values(outcomes), strict=True))
        for piece, to in fights:
            kind, enemy = classes[piece], classes[to]
            won, lost = 1 if enemy == QUEEN else values[piece, to], values.get((piece, GONE), 0)
            values[piece, to] = fight(kind, enemy, won, lost, upset) - QUEEN_RISK * (kind == QUEEN)
        return [values[move] for move in moves]

    def values(self, outcomes: "dict[Move, Matchup]") -> list[float]:
        """Positions with the enemy to move. Their best reply counts in full, and the others in part."""
        lanes, matchups = Lanes(len(outcomes)), outcomes.values()
        origins, arrivals = map(lanes.pack, zip(*outcomes, strict=True))
        ours = [lanes.moved(lanes.each(pieces), origins, arrivals) for pieces in self.ours]
        theirs = [pieces ^ (pieces & arrivals) for pieces in map(lanes.each, self.theirs)]
        empty = lanes.each(BOARD) ^ sum(ours) ^ sum(theirs)

        def prospects(army: Army, enemy: Army, side: int) -> Iterator[Iterator[float]]:
            for kind, threats in enumerate(zip(*[armies.threats[side] for armies in matchups], strict=True)):
                wanted = {prey for armies in distinct for prey, _ in armies.threats[side][kind].gains}
                distances = lanes.distances(army[kind], empty, enemy, wanted, len(threats[0].weights))
                yield map(getitem, threats, distances)

        distinct = set(matchups)
        plans = zip(*prospects(ours, theirs, 0), strict=True)
        replies = zip(*prospects(theirs, ours, 1), strict=True)
        return [
            armies.standing - self.caution * (max(reply) + sum(reply) / 2) + sum(plan)
            for armies, reply, plan in zip(matchups, replies, plans, strict=True)
        ]


class Lanes:
    def __init__(self, size: int) -> None:
        self.size = size
        # Adding `below` carries into the tally of each lane that is not empty.
        self.tallies, self.below = self.each(TALLY), self.each(TALLY - 1)

    def pack(self, squares: Iterable[int]) -> int:
        return int.from_bytes(b"".join(map(LANE.__getitem__, squares)), "little")

    def each(self, squares: int) -> int:
        return int.from_bytes(squares.to_bytes(10, "little") * self.size, "little")

    def moved(self, pieces: int, origins: int, arrivals: int) -> int:
        """In the lanes where the origin is one of these pieces, it goes to the arrival."""
        lifted = pieces & origins
        movers = (lifted + self.below) & self.tallies
        return pieces ^ lifted | arrivals & (movers - (movers >> 72))

    def distances(
        self, frontier: int, unseen: int, enemy: Army, wanted: set[int], most: int
    ) -> Iterable[int]:
        """For each lane, four bits a class: the steps to its nearest piece, or 0 if none is so near."""
        missing, distances = dict.fromkeys(wanted, self.tallies), 0
        for steps in range(1, most + 1):
            if not (frontier and missing):
                break
            ring = neighbours(frontier)
            for kind in list(missing):
                if (met := ring & enemy[kind]) and (found := (met + self.below) & missing[kind]):
                    distances |= found * (steps << 4 * kind)
                    if still := missing.pop(kind) ^ found:
                        missing[kind] = still
            frontier = ring & unseen
            unseen ^= frontier
        return memoryview((distances >> 72).to_bytes(10 * self.size, "little")).cast("H")[::5]


class Threat(dict[int, float]):
    """Of one class, by its `distances`: the gain of the best attack within each, weighed by that distance."""

    def __init__(self, kind: int, us: Counts, them: Counts, upset: float, weights: list[float]) -> None:
        def gain(enemy: int) -> float:
            won = 1 if enemy == QUEEN else standing(us, one_fewer(them, enemy), upset)
            lost = 0 if kind == QUEEN else standing(one_fewer(us, kind), them, upset)
            return fight(kind, enemy, won, lost, upset) - standing(us, them, upset)

        met = [enemy for enemy in CLASSES if us[kind] and them[enemy]]
        self.gains, self.weights = [(enemy, gained) for enemy in met if (gained := gain(enemy)) > 0], weights

    def __missing__(self, distances: int) -> float:
        expected = best = 0.0
        for steps, _, gain in sorted([(distances >> 4 * kind & 15, kind, gain) for kind, gain in self.gains]):
            if steps and gain > best:
                expected += self.weights[steps - 1] * (gain - best)
                best = gain
        self[distances] = expected
        return expected


class Matchup:
    """All that follows from the two armies' counts."""

    def __init__(self, us: Counts, them: Counts, upset: float) -> None:
        self.standing = standing(us, them, upset)
        self.threats = (  # ours, which are plans, and theirs, which are replies
            [Threat(kind, us, them, upset, LURE[kind]) for kind in CLASSES],
            [Threat(kind, them, us, upset, IN_REACH[kind]) for kind in CLASSES],
        )


matchup = lru_cache(maxsize=300)(Matchup)  # each keeps its tables, and memory may be short


@lru_cache(maxsize=2000)
def moves_in(ring: int, steps: int) -> list[tuple[int, int]]:
    moves = []
    while ring:
        moves.append((steps, SQUARE_AT[(ring & -ring).bit_length()]))  # the lowest bit
        ring &= ring - 1
    return moves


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
    pairs = squares | squares << 8
    return pairs << 1 | pairs >> 9  # a step of 1 and of 9, each way


@cache
def one_fewer(counts: Counts, kind: int) -> Counts:
    return (*counts[:kind], counts[kind] - 1, *counts[kind + 1 :])


if __name__ == "__main__":
    gc.disable()  # it makes no cycles, and one sweep of its caches can outlast a short clock
    run(decide)
