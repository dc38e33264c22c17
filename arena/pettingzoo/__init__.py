"""Environments for reinforcement learning, for any game that has an encoding. Public: see docs/sdk.md."""

from collections.abc import Mapping
from typing import Any

from arena.games import find_game

try:
    from arena.pettingzoo.batch import BatchEnvironment
    from arena.pettingzoo.episode import Encoding
    from arena.pettingzoo.single import Environment
except ImportError as error:
    raise ImportError(
        "arena.pettingzoo needs an extra. In Dice Arena's source folder, run `pip install '.[pettingzoo]'`."
    ) from error

__all__ = ["env", "vector_env"]


def env(game: str, options: Mapping[str, Any] | None = None, render_mode: str | None = None) -> Environment:
    """Return a game's AEC environment. Action `i` is `every_action()[i]`, and `player_0` has seat 0."""
    return Environment(Encoding(find_game(game), options), render_mode)


def vector_env(game: str, num_envs: int, options: Mapping[str, Any] | None = None) -> BatchEnvironment:
    """Return a Gymnasium vector environment that plays `num_envs` games at once."""
    return BatchEnvironment(Encoding(find_game(game), options), num_envs)
