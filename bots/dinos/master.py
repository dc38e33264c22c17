"""The house bot `master` for Dinosaurs vs. Ponies: the best move for each roll, by the evaluator's network.

It judges at most `WORK` positions for a decision, and fewer on a short clock. That is nearly always
all of them. When it is not, attacks and single steps come first, and the rest are drawn with `turn.rng`.
"""

import gc
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from model.lanes import LongLanes
from model.network import Network
from model.placing import finished
from model.position import CLASSES, MOVEMENT_DICE, QUEEN, Position, attack_odds, in_reach, position_of
from model.stakes import Stakes, decided, if_drawn, if_lost, if_won

from arena.sdk import Action, Turn, run

WORK = 260
WORK_PER_MS = 4  # several times less than a core can do
# The network sees no hurry, and would sit on a lead until the round was drawn. So as the moves run out,
# a step toward the enemy queen gains up to this share of what a draw would cost. An attack counts as 6 more.
URGE, ATTACK_STEPS, LONG_ROUND = 0.1, 6, 300

NETWORK = Network()
ONE_BOARD = LongLanes(1)


class Move(NamedTuple):
    steps: int
    piece: int
    to: int
    kind: int
    enemy: int | None  # the class that it attacks


def decide(turn: Turn) -> Action:
    state, work = turn.state, min(WORK, WORK_PER_MS * turn.move_ms)
    if len(turn.legal) == 1:
        return turn.legal[0]
    if state["phase"] == "place":
        return place(turn, work)
    position = position_of(state["board"], turn.seat)
    if state["phase"] == "move":
        worth = weigh(turn, position, list(moves(position, state["piece"], state["roll"])), work)
        return {"to": max(worth, key=worth.__getitem__).to}
    worth = weigh(turn, position, [move for one in turn.legal for move in moves(position, one["pick"])], work)
    best, promise = dict.fromkeys(range(64), 0.0), dict.fromkeys(range(64), 0.0)
    for move in sorted(worth):  # nearest first: a better move adds its gain, if the roll gets that far
        if (gain := worth[move] - best[move.piece]) > 0:
            promise[move.piece] += in_reach(MOVEMENT_DICE[move.kind])[move.steps - 1] * gain
            best[move.piece] = worth[move]
    return max(turn.legal, key=lambda action: promise[action["pick"]])


def place(turn: Turn, work: int) -> Action:
    actions = sorted(turn.legal, key=lambda action: abs(action["at"] - 63 * turn.seat))[:work]
    states = [turn.game.apply(turn.state, action)[0] for action in actions]
    hands = turn.state["hands"]
    we_begin = len(hands[0]) == len(hands[1])
    first = turn.seat if we_begin else 1 - turn.seat
    positions = [position_of(finished(state["board"], state["hands"]), first) for state in states]
    chances = NETWORK.chances(positions, turn.game.rules["advantage"])
    return actions[chances.index(max(chances) if we_begin else min(chances))]


def moves(position: Position, piece: int, roll: int | None = None) -> Iterator[Move]:
    """A piece's moves with this roll, or else with its best."""
    kind = next(kind for kind in CLASSES if position[kind] >> piece & 1)
    seen = sum(position[:4])
    flood = ONE_BOARD.flood(1 << piece, ~sum(position), roll or 6 * MOVEMENT_DICE[kind])
    for steps, within in enumerate(flood, 1):
        ring, seen = within & ~seen, seen | within
        while ring:
            to = ring.bit_length() - 1
            ring ^= 1 << to
            yield Move(
                steps, piece, to, kind, next((one for one in CLASSES if position[4 + one] >> to & 1), None)
            )


def weigh(turn: Turn, position: Position, choices: list[Move], work: int) -> dict[Move, float]:
    """Our chance after each move that there is time for."""
    turn.rng.shuffle(choices)
    choices.sort(key=lambda move: (move.steps > 1, move.enemy is None))
    weighed, positions = [], []
    for move in choices:
        if len(positions) >= work:
            break
        weighed.append(move)
        positions += sequels(position, move)
    chances, worth = iter(our_chances(turn, positions)), {}
    for move in weighed:
        worth[move] = won = next(chances)
        if move.enemy is not None:
            odds = attack_odds(move.kind, move.enemy, turn.game.rules["advantage"])
            worth[move] = odds * won + (1 - odds) * next(chances)
    return urged(turn, position, worth)


def urged(turn: Turn, position: Position, worth: dict[Move, float]) -> dict[Move, float]:
    state, rules = turn.state, turn.game.rules
    drawn = if_drawn(Stakes.of(state["points"], state["round"], turn.seat, rules))
    lateness = min(1, state["turns"] / min(LONG_ROUND, rules["max_turns"]))
    queen = position[4 + QUEEN].bit_length() - 1
    for move, chance in worth.items():
        if chance > drawn and move.kind != QUEEN:
            steps = (
                distance(move.piece, queen)
                - distance(move.to, queen)
                + ATTACK_STEPS * (move.enemy is not None)
            )
            worth[move] += URGE * lateness**2 * max(0, steps) * (chance - drawn)
    return worth


def distance(one: int, other: int) -> int:
    return abs(one // 8 - other // 8) + abs(one % 8 - other % 8)


def sequels(position: Position, move: Move) -> list[Position]:
    """The position after a move, with the other side to play, and then the one after losing its fight."""
    lost = [*position[4:], *position[:4]]
    lost[4 + move.kind] ^= 1 << move.piece
    won = lost.copy()
    won[4 + move.kind] |= 1 << move.to
    if move.enemy is None:
        return [won]
    won[move.enemy] ^= 1 << move.to
    return [won, lost]


def our_chances(turn: Turn, positions: Sequence[Position]) -> Iterator[float]:
    """Of winning the game, from positions in which we have just moved."""
    state, rules = turn.state, turn.game.rules
    stakes = Stakes.of(state["points"], state["round"], turn.seat, rules)
    drawn, in_time = if_drawn(stakes), decided(rules["max_turns"] - state["turns"] - 1)
    for position, reply in zip(positions, NETWORK.chances(positions, rules["advantage"]), strict=True):
        ours, theirs = (sum(side).bit_count() if side[QUEEN] else 0 for side in (position[4:], position[:4]))
        won, lost = if_won(stakes, ours, theirs), if_lost(stakes, ours, theirs)
        if ours * theirs <= 1:  # a queen has fallen, or the two must duel
            yield won if ours > theirs else lost if theirs > ours else (won + lost) / 2
        else:
            yield drawn + in_time * (won + reply * (lost - won) - drawn)


if __name__ == "__main__":
    gc.disable()  # it makes no cycles, and one sweep can outlast a short clock
    run(decide)
