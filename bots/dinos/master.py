"""The house bot `master` for Dinosaurs vs. Ponies: the best move for each roll, by the evaluator's network.

It takes about a millisecond for a decision, and so does the same work on any clock.
"""

import gc
from pathlib import Path

import numpy as np

import arena.games.dinos
from arena.sdk import Action, Turn, load_game, run

if __name__ == "__main__":  # the bots' SDK has no evaluators, so this bot's folder holds a copy of its own
    for package in (arena, arena.games.dinos):
        package.__path__.append(str(Path(__file__).parent))

from arena.games.dinos.evaluator import search
from arena.games.dinos.evaluator.moves import Moves
from arena.games.dinos.evaluator.odds import QUEEN
from arena.games.dinos.evaluator.stakes import Stakes, if_drawn
from arena.learning.network import Array
from arena.learning.search import best_action

# The network sees no hurry, and would sit on a lead until the round was drawn. So as the moves run out,
# a step toward the enemy queen gains up to this share of what a draw would cost. An attack counts as 6 more.
URGE, ATTACK_STEPS, LONG_ROUND = 0.1, 6, 300


def decide(turn: Turn) -> Action:
    state = turn.state
    if len(turn.legal) == 1 or state["phase"] == "place":
        return best_action(turn.game.evaluator(), state, turn.legal)
    squares = [state["piece"]] if state["phase"] == "move" else [action["pick"] for action in turn.legal]
    now = search.TurnStart.of(turn.seat, state["board"], state)
    moves, values = search.MoveSearch(turn.game.options).moves([(now, square) for square in squares])
    values += urge(turn, np.array(squares), moves, values)
    by_action = (
        values[moves.steps <= state["roll"]] if state["phase"] == "move" else moves.before_roll(values)
    )
    return turn.legal[by_action.argmax()]


def urge(turn: Turn, squares: Array, moves: Moves, values: Array) -> Array:
    """Return a bonus for each move that closes in on the enemy queen, while a draw would cost this side."""
    state, rules = turn.state, turn.game.rules
    drawn = if_drawn(Stakes.of(state["points"], state["round"], turn.seat, rules))
    lateness = min(1, state["turns"] / min(LONG_ROUND, rules["max_turns"]))
    queen = state["board"].index("Q" if turn.seat else "q")
    steps = distance(squares[moves.piece], queen) - distance(moves.to, queen)
    steps[moves.fights] += ATTACK_STEPS
    steps[moves.kinds[moves.piece] == QUEEN] = 0
    return URGE * lateness**2 * steps.clip(0) * (values - drawn).clip(0)


def distance(squares: Array, other: int) -> Array:
    return abs(squares // 8 - other // 8) + abs(squares % 8 - other % 8)


def warm_up() -> None:
    """Load the network and fill the tables of stakes before the clock runs."""
    for advantage in ("sum", "highest"):
        game = load_game("dinos", {"advantage": advantage})
        game.evaluator().action_values([game.start() | {"phase": "place", "to_move": 0}])


if __name__ == "__main__":
    warm_up()
    gc.disable()  # this bot makes no cycles, and one collection can outlast a short clock
    run(decide)
