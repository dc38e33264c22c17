"""Finds games by name and version, among the built-in packages and then among installed plug-ins."""

import os
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from arena.errors import ArenaError
from arena.games.interface import Game

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINT_GROUP = "arena.games"
# These need the extra `openspiel`. They are played only when named, so `game_names` leaves them out.
OPENSPIEL_NAMES = ("backgammon", "einstein_wurfelt_nicht", "liars_dice", "yacht")


def game_names() -> list[str]:
    return sorted({*built_in_names(), *(plugin.name for plugin in plugins())})


def find_game(name: str, version: int | None = None) -> type[Game]:
    """Return a game's class, in its newest version unless `version` is given."""
    versions = game_versions(name.strip().lower())
    if not versions:
        raise ArenaError(f"There is no game {name!r}. The games are: {', '.join(game_names())}.")
    if version is not None and version not in versions:
        raise ArenaError(
            f"Version {version} of {name} is not installed. Upgrade the package that has the game."
        )
    return versions[max(versions) if version is None else version]


@cache
def game_versions(name: str) -> dict[int, type[Game]]:
    """Return a game's classes by version. Its module lists them in `GAMES`."""
    # Built-in games come first: reading entry points would slow the start of every SDK bot.
    if name in built_in_names():
        return {game.version: game for game in import_module(f"arena.games.{name}").GAMES}
    games = [game for plugin in plugins() if plugin.name == name for game in _load(plugin)]
    if not games and name in OPENSPIEL_NAMES:
        import_module("arena.games.openspiel.adapter").library(name)
        games = [game for game in import_module("arena.games.openspiel.games").GAMES if game.name == name]
    return {game.version: game for game in games}


@cache
def plugins() -> tuple["EntryPoint", ...]:
    """Return the entry points of the installed plug-in games, without loading them."""
    from importlib.metadata import entry_points

    return tuple(entry_points(group=ENTRY_POINT_GROUP))


def _load(plugin: "EntryPoint") -> list[type[Game]]:
    try:
        games = list(plugin.load().GAMES)
        if not games or not all(issubclass(game, Game) and game.name == plugin.name for game in games):
            raise TypeError(f"GAMES must list Game classes whose name is {plugin.name!r}")
        for game in games:
            if game.__abstractmethods__:
                raise TypeError(f"{game.__name__} must define {', '.join(sorted(game.__abstractmethods__))}")
    except Exception as error:
        raise ArenaError(
            f"The plug-in game {plugin.name} does not load ({error}). Mend or uninstall {plugin.module}."
        ) from error
    return games


def built_in_names() -> list[str]:
    here = os.path.dirname(__file__)
    packages = (name for name in os.listdir(here) if os.path.isfile(os.path.join(here, name, "__init__.py")))
    return [name for name in packages if name != "openspiel"]


def installed(name: str, version: int | None = None) -> type[Game] | None:
    """Return a game's class, or None if its plug-in is missing or broken."""
    try:
        return find_game(name, version)
    except ArenaError:
        return None
