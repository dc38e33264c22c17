"""The house bot `greedy` for Dinosaurs vs. Ponies: rules of thumb, and no thought for the reply.

Any piece beats a queen now and then, and that wins the round. So send the pieces at the enemy queen
one after another, and fight on the way only with the advantage. Our queen's guards go last, then she.
"""

from functools import cache
from operator import itemgetter

from arena.sdk import Action, Turn, run

# What it adds for a piece to end its move on an empty square, or on each class of enemy but the queen.
FIGHTS = {
    "q": {".": 0, "f": -50, "s": -50, "b": -50},
    "f": {".": 0, "f": -10, "s": -50, "b": 3},
    "s": {".": 0, "f": 3, "s": -10, "b": -50},
    "b": {".": 0, "f": -50, "s": 3, "b": -10},
}
LOW_AND_HIGH_ROLL = {"f": (5, 9), "s": (2, 5), "b": (2, 5)}


def decide(turn: Turn) -> Action:
    state = turn.state
    actions = turn.rng.sample(turn.legal, len(turn.legal))  # shuffled, to break ties at random
    if state["phase"] == "place":
        return min(actions, key=lambda action: distances(63 * turn.seat)[action["at"]])
    if state["phase"] == "pick":
        return max(actions, key=lambda action: promise(turn, action["pick"]))
    by_action = worths(state["board"], state["piece"], actions)
    return actions[by_action.index(max(by_action))]


def promise(turn: Turn, square: int) -> float:
    """The average worth of a piece's best move. The game lists the moves that a roll would allow."""
    board = turn.state["board"]
    if board[square] in "Qq":
        return -1000
    total = 0.0
    for roll in LOW_AND_HIGH_ROLL[board[square].lower()]:
        moves = turn.game.legal({**turn.state, "phase": "move", "piece": square, "roll": roll})
        total += max(worths(board, square, moves))
    is_guard = distances(63 * turn.seat)[square] == 1
    return total / 2 - 30 * is_guard


def worths(board: str, origin: int, moves: list[Action]) -> list[float]:
    """What each move of one piece is worth. Ending near the enemy queen counts for most."""
    queen = board.index("q" if board[origin].isupper() else "Q")
    board, steps = board.lower(), distances(queen)
    fights = FIGHTS[board[origin]]
    return [
        100 if to == queen else steps[origin] - 2.5 * steps[to] + fights[board[to]]
        for to in map(itemgetter("to"), moves)
    ]


@cache
def distances(square: int) -> list[int]:
    """The steps from one square to each of the others, on an empty board."""
    return [abs(square // 8 - other // 8) + abs(square % 8 - other % 8) for other in range(64)]


if __name__ == "__main__":
    run(decide)
