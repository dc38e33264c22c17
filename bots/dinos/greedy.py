"""The house bot `greedy` for Dinosaurs vs. Ponies: rules of thumb, and no thought for the reply.

Any piece beats a queen now and then, and that wins the round. So send the pieces at the enemy queen
one after another, and fight on the way only with the advantage. Our queen's guards go last, then she.
"""

from functools import cache

from arena.sdk import Action, Turn, run

PREY = {"f": "b", "s": "f", "b": "s"}  # who has the advantage over whom, queens apart
LOW_AND_HIGH_ROLL = {"f": (5, 9), "s": (2, 5), "b": (2, 5)}


def decide(turn: Turn) -> Action:
    state = turn.state
    actions = turn.rng.sample(turn.legal, len(turn.legal))  # shuffled, to break ties at random
    if state["phase"] == "place":
        return min(actions, key=lambda action: distance(action["at"], 63 * turn.seat))
    if state["phase"] == "pick":
        return max(actions, key=lambda action: promise(turn, action["pick"]))
    return max(actions, key=lambda action: worth(state["board"], state["piece"], action["to"]))


def promise(turn: Turn, square: int) -> float:
    """The average worth of a piece's best move. The game lists the moves that a roll would allow."""
    board = turn.state["board"]
    if board[square] in "Qq":
        return -1000
    total = 0.0
    for roll in LOW_AND_HIGH_ROLL[board[square].lower()]:
        moves = turn.game.legal({**turn.state, "phase": "move", "piece": square, "roll": roll})
        total += max(worth(board, square, move["to"]) for move in moves)
    is_guard = distance(square, 63 * turn.seat) == 1
    return total / 2 - 30 * is_guard


def worth(board: str, origin: int, to: int) -> float:
    piece, enemy = board[origin].lower(), board[to].lower()
    if enemy == "q":
        return 100
    queen = board.index("q" if board[origin].isupper() else "Q")
    approach = distance(origin, queen) - 2.5 * distance(to, queen)  # ending near counts for most
    if enemy == ".":
        return approach
    if enemy == PREY.get(piece):
        return approach + 3
    return approach - (10 if enemy == piece else 50)


@cache
def distance(one: int, other: int) -> int:
    return abs(one // 8 - other // 8) + abs(one % 8 - other % 8)


if __name__ == "__main__":
    run(decide)
