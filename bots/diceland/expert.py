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

from arena.sdk import Action, Game, State, Turn, run

Board = tuple[int, ...]
Duel = tuple[int, int]  # what stands on the attacker's hexagon and on the target's

# It counts work and never reads the clock, so that a seed replays on any machine.
WORK = 300  # positions that the search may visit for one decision
FULL_MS = 50  # with less time for a move, it does less work
ATTACKS, REPLIES = 6, 2  # the attacks that it tries in this turn, and in each later one
DEPTHS = (1, 2, 3)  # in turns
CLOSE = 0.05  # it looks a turn deeper only if its two best actions are this close in value
DECIDED = 0.9  # and only if the game is less one-sided than this
GROWTH = 2  # a turn deeper takes about this many times the work, for each die on the field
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
    """Search the promising actions to the end of the turn, and deeper while the best two are close."""
    actions = promising(turn, field, board)
    search = Search(field, WORK * min(1, turn.move_ms / FULL_MS))
    for depth in DEPTHS:
        work_before = search.work
        ranked = search.ranked(turn.state, board, actions, depth)
        if len(ranked) < 2:
            break
        (best, first), (next_best, second) = ranked[:2]
        actions = [first, second]
        deeper_work = 2 * (work_before - search.work) / len(ranked) * GROWTH * sum(map(bool, board))
        if best - next_best > CLOSE or abs(best) > DECIDED or deeper_work > search.work:
            break
    return actions[0]


def promising(turn: Turn, field: "Field", board: Board) -> list[Action]:
    """Return the actions that are worth searching, the most promising first."""
    if turn.state["phase"] == "attack":
        return [{"attack": target, "with": group} for _, target, group in field.attacks(board)[:ATTACKS]]
    if turn.state["phase"] == "choose":
        return turn.legal

    def support(action: Action) -> int:
        """Rate a move by how much nearer it brings a strong die to the front."""
        if "pass" in action:
            return 0
        before, after = (len(front.intersection(field.neighbours[action[end]])) for end in ("move", "to"))
        return board[action["move"]] * (after - before)

    front = field.front(board)
    return sorted(turn.legal, key=support, reverse=True)


class OutOfWork(Exception):
    pass


class Search:
    """Expectimax, with a method for each step of a turn. Each values the best play for `depth` turns."""

    def __init__(self, field: "Field", work: float) -> None:
        self.field, self.work = field, work
        self.duels: dict[tuple[Board, int, int, int], list[float]] = {}

    def ranked(
        self, state: State, board: Board, actions: list[Action], depth: int
    ) -> list[tuple[float, Action]]:
        """Return as many of the actions as the work allows, each with its value, the best first."""
        valued = []
        with suppress(OutOfWork):
            for action in actions:
                valued.append((self.action(state, board, action, depth), action))
        return sorted(valued, key=itemgetter(0), reverse=True)

    def action(self, state: State, board: Board, action: Action, depth: int) -> float:
        if "attack" in action:
            return self.attack(board, action["attack"], action["with"], depth)
        if "use" in action:
            at, target = action["on"], state["attack"]["target"]
            return self.strike(board, at, target, struck(board[at], board[target], action["use"]), depth)
        after = moved(board, action["move"], action["to"]) if "move" in action else board
        return self.end_turn(after, 0 if state["attack"] else state["quiet"] + 1, depth)

    def attack(self, board: Board, target: int, group: Sequence[int], depth: int) -> float:
        values = self.throws(board, group[0], target, depth)
        if len(group) == 2:
            values = list(map(max, values, self.throws(board, group[1], target, depth)))
        return expected(values, len(group))

    def throws(self, board: Board, at: int, target: int, depth: int) -> list[float]:
        """Return the value of each of the six rolls, for the die on `at`."""
        if (key := (board, at, target, depth)) not in self.duels:
            values = [self.strike(board, at, target, end, depth) for end in results(board[at], board[target])]
            self.duels[key] = values + values[-1:] * (6 - len(values))  # all misses are alike
        return self.duels[key]

    def strike(self, board: Board, at: int, target: int, end: Duel, depth: int) -> float:
        after = list(board)
        after[at], after[target] = end
        if not after[at] and (min(after) >= 0 or max(after) <= 0):  # one side is wiped out
            return count(tuple(after))
        return self.move(tuple(after), target if after[target] > 0 else None, 0, depth)

    def move(self, board: Board, advanced: int | None, quiet: int, depth: int) -> float:
        """Value the best move into contact. If there is none, assume a pass."""
        if steps := self.field.forced_moves(sides(board), advanced):
            return max([self.end_turn(moved(board, at, to), quiet, depth) for at, to in steps])
        return self.end_turn(board, quiet, depth)

    def end_turn(self, board: Board, quiet: int, depth: int) -> float:
        """Value a finished turn. `quiet` counts the quiet turns so far, if this one ends out of contact."""
        self.work -= 1
        if self.work < 0:
            raise OutOfWork
        if depth == 1 and (estimate := self.field.estimate(board)) is not None:
            return estimate
        board = tuple(map(neg, board))
        if attacks := self.field.attacks(board)[:REPLIES]:
            return -max([self.attack(board, target, group, depth - 1) for _, target, group in attacks])
        return -(count(board) if quiet == 2 else self.move(board, None, quiet + 1, depth))


class Field:
    def __init__(self, neighbours: list[list[int]]) -> None:
        self.neighbours = neighbours
        self.pairs = [[(a, b) for a, b in combinations(near, 2) if b in neighbours[a]] for near in neighbours]
        # Every fight takes place in a cluster: three hexagons that touch, or two that have no third.
        triangles = [(at, a, b) for at, pairs in enumerate(self.pairs) for a, b in pairs if at < a]
        edges = {(at, other) for at, beside in enumerate(neighbours) for other in beside if at < other}
        edges -= {edge for triangle in triangles for edge in combinations(triangle, 2)}
        clusters = [*triangles, *((*edge, -1) for edge in sorted(edges))]  # -1 is a hexagon that stays empty
        self.corners = [itemgetter(*corner) for corner in zip(*clusters, strict=True)]
        self.forced_moves = lru_cache(maxsize=1024)(self._forced_moves)

    def attacks(self, board: Board) -> list[tuple[float, int, list[int]]]:
        """Return each attack's gain, target and attackers, the highest gain first.

        Two dice are never worse than one of them alone, so a die that has a partner does not attack alone.
        """
        attacks = []
        for target, pips in enumerate(board):
            if pips < 0:
                paired: list[int] = []
                for a, b in self.pairs[target]:
                    if board[a] > 0 and board[b] > 0:
                        attacks.append((gain(pips, board[a], board[b]), target, [a, b]))
                        paired += a, b
                for at in self.neighbours[target]:
                    if board[at] > 0 and at not in paired:
                        attacks.append((gain(pips, board[at]), target, [at]))
        return sorted(attacks, reverse=True)

    def front(self, board: Board) -> set[int]:
        """Return the hexagons that touch an enemy die and do not hold one."""
        enemies = [at for at, pips in enumerate(board) if pips < 0]
        return {at for enemy in enemies for at in self.neighbours[enemy] if board[at] >= 0}

    def _forced_moves(self, board: Board, advanced: int | None) -> list[tuple[int, int]]:
        """Return the two hexagons of each move that brings a die into contact."""
        front = self.front(board)
        return [
            (at, to)
            for to in front
            if not board[to]
            for at in self.neighbours[to]
            if board[at] > 0 and at != advanced and at not in front
        ]

    def appeal(self, board: Board, at: int) -> float:
        """What a die placed here adds to our combined attacks, less theirs, if gaps fill at random."""
        total = 0.0
        for a, b in self.pairs[at]:
            alike = board[a] * board[b]
            total += 1 if alike < 0 else -0.4 if alike else 0.25
        return total

    def estimate(self, board: Board) -> float | None:
        """Estimate the value as a turn ends, or return None if no dice are in contact.

        The weights are rounded from a fit to the evaluator's chances.
        """
        (first, second, third), padded = self.corners, (*board, 0)
        fights = list(filter(None, map(best_gains, first(padded), second(padded), third(padded))))
        if not fights:
            return None
        ours, theirs = zip(*fights, strict=True)
        lead = sum(board) + 0.3 * max(ours) - 0.85 * max(theirs) + 0.2 * (sum(ours) - sum(theirs))
        return tanh(lead / sqrt(sum(map(abs, board)) - 1.8))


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
