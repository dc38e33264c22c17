"""The game interface, and the games that are registered. Public: see docs/adding-a-game.md."""

from arena.games.evaluator import Evaluator, Swing
from arena.games.interface import Action, Event, Game, State, Step, Throw
from arena.games.options import Option, one_of, whole_number
from arena.games.registry import find_game, game_names

__all__ = [
    "Action",
    "Evaluator",
    "Event",
    "Game",
    "Option",
    "State",
    "Step",
    "Swing",
    "Throw",
    "find_game",
    "game_names",
    "one_of",
    "whole_number",
]
