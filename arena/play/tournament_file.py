"""The TOML file that describes a tournament. See docs/tournaments.md."""

import os
from pathlib import Path
from typing import Any

import msgspec

from arena.bots.house import house_bots
from arena.bots.params import split_setting
from arena.games import find_game
from arena.play.lookup import RESERVED
from arena.records.protocol import Limits
from arena.support.names import name_key
from arena.support.settings import read_settings


class TournamentFile(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The keys of a tournament file, which are the defaults for `arena tournament`."""

    game: str | None = None
    format: str | None = None
    games: int | None = None
    rounds: int | None = None
    budget: int | None = None
    series_games: int | None = None
    seed: int | None = None
    fresh: bool = False
    bots: list[str] = []
    submissions: str | None = None
    assignment: str | None = None
    roster: str | None = None
    rules: dict[str, Any] = {}
    limits: Limits = Limits()


def read_tournament(path: Path) -> TournamentFile:
    """Read a tournament's TOML file.

    Paths in it start from its own folder, and are converted to start from the working folder.
    """
    described = read_settings(path, TournamentFile)
    house = {*RESERVED, *(house_bots(find_game(described.game)) if described.game else ())}
    described.bots = [bot if name_key(bot) in house else _located(bot, path) for bot in described.bots]
    described.submissions = described.submissions and _beside(path, described.submissions)
    described.roster = described.roster and _beside(path, described.roster)
    return described


def _located(bot: str, file: Path) -> str:
    """Convert a bot's path in a tournament file to start from the working folder. A name is unchanged."""
    for path in filter(None, (bot, split_setting(bot)[0])):
        if os.path.lexists(found := _beside(file, path)):
            return found + bot.removeprefix(path)
    return bot


def _beside(file: Path, path: str) -> str:
    path = path.replace("\\", "/")
    # In the working folder, pathlib would drop the ./ that tells a user's ./greedy from the house bot.
    return str(file.parent / path) if file.parent.parts else path
