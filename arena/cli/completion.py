"""Shell completion of games and bots. See docs/commands.md."""

import glob
import os
from contextlib import suppress
from pathlib import Path

import click

from arena.bots.house import MASTER, house_bots, master_files
from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.store.workspace import Workspace


def games(_: click.Context, __: click.Parameter, begun: str) -> list[str]:
    return [name for name in game_names() if name.startswith(begun.lower())]


def bots(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
    """Complete house bots, stored bots and paths. Until --game is given, offer the bots of every game."""
    from arena.reports.history import every_version

    game, names = context.params.get("game"), set()
    for name in [game] if game else game_names():
        with suppress(ArenaError):
            names |= {*house_bots(find_game(name)), *([MASTER] if master_files(find_game(name)) else [])}
    workspace = Workspace(
        context.params.get("results") or Path("results"), context.params.get("db"), create=False
    )
    with suppress(ArenaError, OSError):
        names |= {one.label if "@" in begun else one.name for one in every_version(workspace, game)}
        workspace.close()
    paths = glob.glob(glob.escape(os.path.expanduser(begun)) + "*")
    return [
        one
        for one in sorted({*(name for name in names if name.startswith(begun)), *paths})
        if one.isprintable()
    ]
