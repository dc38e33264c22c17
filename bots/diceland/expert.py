"""The house bot `expert` for Diceland: it places for combined attacks, and fights by expectimax.

For speed it keeps a board of its own: the pips on each hexagon, positive for the player whose turn
it is and negative for the enemy. A value is that player's outlook, from -1 (lost) to 1 (won).
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import combinations
from math import sqrt, tanh
from operator import itemgetter, mul, neg

from arena.sdk import Action, Game, Turn, run

Board = tuple[int, ...]
Duel = tuple[int, int]  # what stands on the attacker's hexagon and on the target's

# It counts work and never reads the clock, so that a seed replays on any machine.
WORK = 300  # positions that the search may visit for one decision
FULL_MS = 50  # with less time for a move, it does less work
WIDTHS = (8, 3, 2, 2, 2)  # actions still in the running at each depth, in turns
ROLLS = range(1, 7)
SIDES = {pips: (pips > 0) - (pips < 0) for pips in range(-6, 7)}


def decide(turn: Turn) -> Action:
    if len(turn.legal) == 1:
        return turn.legal[0]
    dice = zip(turn.state["owner"], turn.state["pips"], strict=True)
    board = tuple(pips if owner == turn.seat else -pips for owner, pips in dice)
    field = field_of(turn.game)
    if turn.state["phase"] != "place":
        return fight(turn, field, board)
    empty = [at for at, pips in enumerate(board) if not pips]
    turn.rng.shuffle(empty)
    return {
        "place": turn.state["hands"][turn.seat][0],
        "at": max(empty, key=lambda at: field.appeal(board, at)),
    }


def fight(turn: Turn, field: "Field", board: Board) -> Action:
    """Looks one more turn ahead, at fewer actions, until the work runs out."""
    state, search = turn.state, Search(field, WORK * min(1, turn.move_ms / FULL_MS))

    def value(search: Search, action: Action, depth: int) -> float:
        if "attack" in action:
            return search.attack(board, action["attack"], action["with"], depth)
        if "use" in action:
            at, target = action["on"], state["attack"]["target"]
            return search.strikes(
                board, at, target, [struck(board[at], board[target], action["use"])], depth
            )[0]
        after = moved(board, action["move"], action["to"]) if "move" in action else board
        return search.end_turn(after, 0 if state["attack"] else state["quiet"] + 1, depth)

    ranked = turn.legal
    if state["phase"] == "attack":
        ranked = [{"attack": target, "with": group} for _, target, group in field.attacks(board)[: WIDTHS[0]]]
    with suppress(OutOfWork):
        for depth, width in enumerate(WIDTHS[1:], 1):
            if depth > 1:
                rehearsal = Rehearsal(search)
                for action in ranked:
                    value(rehearsal, action, depth)
            ranked = sorted(ranked, key=lambda action: -value(search, action, depth))[:width]
    return ranked[0]


class OutOfWork(Exception):
    pass


class Search:
    """A turn's steps in order. Each gives the value of the best play from there, `depth` turns on."""

    def __init__(self, field: "Field", work: float) -> None:
        self.field, self.work = field, work
        self.known: dict[tuple[Board, int | None, int], float] = {}
        self.duels: dict[tuple[Board, int, int, int], list[float]] = {}

    def attack(self, board: Board, target: int, group: Sequence[int], depth: int) -> float:
        values = self.throws(board, group[0], target, depth)
        if len(group) == 2:
            values = list(map(max, values, self.throws(board, group[1], target, depth)))
        return expected(values, len(group))

    def throws(self, board: Board, at: int, target: int, depth: int) -> list[float]:
        if (values := self.duels.get(key := (board, at, target, depth))) is None:
            values = self.duels[key] = self.strikes(
                board, at, target, results(board[at], board[target]), depth
            )
            values += values[-1:] * (6 - len(values))  # all misses are alike
        return values

    def strikes(self, board: Board, at: int, target: int, ends: Sequence[Duel], depth: int) -> list[float]:
        changed, values = list(board), list[float]()
        for changed[at], changed[target] in ends:
            board, advanced = tuple(changed), target if changed[target] > 0 else None
            if not changed[at] and (min(board) >= 0 or max(board) <= 0):
                value: float | None = count(board)
            elif (value := self.known.get(key := (board, advanced, depth))) is None:
                value = self.known[key] = self.move(board, advanced, 0, depth)
            values.append(value)
        return values

    def move(self, board: Board, advanced: int | None, quiet: int, depth: int) -> float:
        return max([self.end_turn(after, quiet, depth) for after in self.field.moves(board, advanced)])

    def end_turn(self, board: Board, quiet: int, depth: int) -> float:
        """`quiet` is the number of quiet turns so far, if this one ends out of contact."""
        self.work -= 1
        if self.work < 0:
            raise OutOfWork
        board = tuple(map(neg, board))
        if quiet == 2 and not self.field.attacks(board):
            return -count(board)
        if depth == 1:
            return -self.field.judge(board)
        if attacks := self.field.attacks(board):
            return -max([self.attack(board, target, group, depth - 1) for _, target, group in attacks[:2]])
        return -self.move(board, None, quiet + 1, depth - 1)


class Rehearsal(Search):
    """Only counts the last turn's boards. It runs out of work where the search would, for far less."""

    def __init__(self, search: Search) -> None:
        super().__init__(search.field, search.work)
        self.known.update(search.known)

    def attack(self, board: Board, target: int, group: Sequence[int], depth: int) -> float:
        for at in group:
            self.throws(board, at, target, depth)
        return 0

    def move(self, board: Board, advanced: int | None, quiet: int, depth: int) -> float:
        if depth > 1:
            return super().move(board, advanced, quiet, depth)
        self.work -= len(self.field.steps(itemgetter(*board)(SIDES), advanced))
        if self.work < 0:
            raise OutOfWork
        return 0


class Field:
    def __init__(self, neighbours: list[list[int]]) -> None:
        self.neighbours = neighbours
        self.around = [itemgetter(at, *beside) for at, beside in enumerate(neighbours)]
        self.pairs = [[(a, b) for a, b in combinations(near, 2) if b in neighbours[a]] for near in neighbours]
        # Every fight takes place in a cluster: three hexagons that touch, or two that have no third.
        triangles = [(at, a, b) for at, pairs in enumerate(self.pairs) for a, b in pairs if at < a]
        edges = {(at, other) for at, beside in enumerate(neighbours) for other in beside if at < other}
        edges -= {edge for triangle in triangles for edge in combinations(triangle, 2)}
        clusters = [*triangles, *((*edge, -1) for edge in sorted(edges))]  # -1 is a hexagon that stays empty
        self.corners = [itemgetter(*corner) for corner in zip(*clusters, strict=True)]
        # A search asks again what its rehearsal asked, and what the last decision's search did.
        remembered = lru_cache(maxsize=1024)
        self.attacks, self.steps, self.judge = map(remembered, (self.attacks, self.steps, self.judge))

    def attacks(self, board: Board) -> list[tuple[float, int, list[int]]]:
        """Each attack's gain, target and attackers, the highest gain first."""
        attacks = []
        for target, pips in enumerate(board):
            if pips < 0:
                for at in self.neighbours[target]:
                    if board[at] > 0:
                        attacks.append((gain(pips, board[at]), target, [at]))
                for a, b in self.pairs[target]:
                    if board[a] > 0 and board[b] > 0:
                        attacks.append((gain(pips, board[a], board[b]), target, [a, b]))
        return sorted(attacks, reverse=True)

    def moves(self, board: Board, advanced: int | None) -> list[Board]:
        """The boards that a turn's move may lead to."""
        return [moved(board, *step) if step else board for step in self.steps(sides(board), advanced)]

    def steps(self, board: Board, advanced: int | None) -> Sequence[tuple[int, int] | None]:
        """Each move's two hexagons. None is the pass."""
        steps = [
            (at, to)
            for at, pips in enumerate(board)
            if pips > 0 and at != advanced and min(self.around[at](board)) >= 0
            for to in self.neighbours[at]
            if not board[to]
        ]
        return [(at, to) for at, to in steps if min(self.around[to](board)) < 0] or [None, *steps]

    def appeal(self, board: Board, at: int) -> float:
        """What a die placed here adds to our combined attacks, less theirs, if gaps fill at random."""
        total = 0.0
        for a, b in self.pairs[at]:
            alike = board[a] * board[b]
            total += 1 if alike < 0 else -0.5 if alike else 0.25
        return total

    def judge(self, board: Board) -> float:
        """A guess at the value as a turn begins. The weights are rounded from a fit to self-play."""
        lead, scale = float(sum(board)), sqrt(sum(map(abs, board)))
        (first, second, third), padded = self.corners, (*board, 0)
        fronts = list(filter(None, map(best_gains, first(padded), second(padded), third(padded))))
        if not fronts:
            return tanh(lead / scale + 0.5 * count(board))
        ours, theirs = zip(*fronts, strict=True)
        lead += max(ours) - 0.4 * max(theirs) + 0.55 * (sum(ours) - sum(theirs)) / sqrt(len(fronts))
        return tanh(lead / scale)


@lru_cache(maxsize=1)
def field_of(game: Game) -> Field:
    return Field(game.rules["neighbours"])


@cache
def best_gains(*cluster: int) -> tuple[float, float] | None:
    """What each side's best attack gains among dice that all touch, if both sides are there."""

    def best(attackers: list[int], targets: list[int]) -> float:
        return max(gain(-target, *attackers) for target in targets)

    ours, theirs = [die for die in cluster if die > 0], [-die for die in cluster if die < 0]
    return (best(ours, theirs), best(theirs, ours)) if ours and theirs else None


@cache
def gain(target: int, *attackers: int) -> float:
    """How much an attack adds to the lead in pips, on average."""
    values = [max(sum(struck(die, target, roll)) - die - target for die in attackers) for roll in ROLLS]
    return expected(values, len(attackers))


def expected(values: Sequence[float], dice: int) -> float:
    """The mean of the six throws' values, when we pick the better of two dice or have only one."""
    if dice == 1:
        return sum(values) / 6
    return sum(map(mul, sorted(values), (1, 3, 5, 7, 9, 11))) / 36


def struck(attacker: int, target: int, roll: int) -> Duel:
    if roll > attacker:
        return attacker - 1, target
    return (roll, target + roll) if roll < -target else (0, roll)


@cache
def results(attacker: int, target: int) -> list[Duel]:
    """Of each throw, up to the first miss."""
    return [struck(attacker, target, roll) for roll in ROLLS[: attacker + 1]]


def moved(board: Board, at: int, to: int) -> Board:
    after = list(board)
    after[at], after[to] = 0, board[at]
    return tuple(after)


def sides(board: Board) -> Board:
    """Whose each die is, which is all that settles the moves."""
    return itemgetter(*board)(SIDES)


def count(board: Board) -> int:
    """The result if the game ends here."""
    lead = sum(sides(board)) or sum(board)
    return (lead > 0) - (lead < 0)


if __name__ == "__main__":
    run(decide)
