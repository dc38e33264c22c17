"""The TOML file that describes a tournament. See docs/tournaments.md."""

from pathlib import Path
from typing import Any

import msgspec

from arena.games import find_game
from arena.records.protocol import Limits
from arena.support.names import name_key
from arena.support.resources import house_bots
from arena.support.settings import read_settings


class TournamentFile(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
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
    house = house_bots(find_game(described.game)) if described.game else ()

    def located(bot: str) -> str:
        beside = path.parent / bot.replace("\\", "/")
        return str(beside) if name_key(bot) not in house and beside.exists() else bot

    described.bots = list(map(located, described.bots))
    if described.submissions:
        described.submissions = str(path.parent / described.submissions)
    if described.roster:
        described.roster = str(path.parent / described.roster)
    return described
