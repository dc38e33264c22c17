"""The game interface, and the games that are registered. Public: see docs/adding-a-game.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from arena.games import registry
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

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import a built-in game on first use, so that a bot sees no difference if it was preloaded."""
        if name not in registry.built_in_names():
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{name}")
