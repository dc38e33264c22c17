"""Reads the organiser's TOML file of settings into a `Contest`."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta

from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.store.contest import Contest, Quotas
from arena.support.settings import read_settings
from arena.support.text import excerpt
from arena.support.times import moment_in_utc


class ContestFile(Quotas, forbid_unknown_fields=True):
    """The keys of a contest's settings file."""

    title: Annotated[str, Meta(min_length=1, max_length=100)] = "Dice Arena"
    games: list[str] | str | None = None
    deadline: Any = None
    freeze: Any = None
    timezone: str | None = None
    rules: dict[str, Any] = msgspec.field(default_factory=dict)  # by game
    limits: Limits = Limits()


def read_contest(path: Path | None) -> Contest:
    """Return the contest that a file describes or, with no file, one of every game with no deadline."""
    file = read_settings(path, ContestFile) if path else ContestFile()
    try:
        quotas = {name: getattr(file, name) for name in Quotas.__struct_fields__}
        return Contest(
            title=file.title,
            games=_games(file),
            deadline=moment_in_utc("deadline", file.deadline, file.timezone),
            freeze=moment_in_utc("freeze", file.freeze, file.timezone),
            **quotas,
        )
    except ArenaError as error:
        raise ArenaError(f"{path}: {error}" if path else str(error)) from None


def _games(file: ContestFile) -> dict[str, Conditions]:
    """Return the rules and limits of each of the contest's games, by name."""
    listed = [file.games] if isinstance(file.games, str) else file.games
    games = [find_game(name) for name in (game_names() if listed is None else listed)]
    if not games:
        raise ArenaError("`games` is empty. Name a game, or leave the key out to host them all.")
    keys = {game: game.name.replace("-", "_") for game in games}  # as `read_settings` spells them
    for key, options in file.rules.items():
        if key not in keys.values() or not isinstance(options, dict):
            raise ArenaError(
                f"rules.{excerpt(key, 40)} is not a table for one of the contest's games. "
                f"Put rule options under a heading such as [rules.{games[0].name}]."
            )
    return {
        game.name: Conditions.of(game(file.rules.get(key)), file.limits, sandboxed=True)
        for game, key in keys.items()
    }
