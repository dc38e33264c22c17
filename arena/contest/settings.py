"""Reads the organiser's TOML file of settings into a `Contest`."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from msgspec import Meta

from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.store.contest import Contest, Quotas
from arena.support.settings import read_settings
from arena.support.text import excerpt

_ZONE_REMEDY = 'Add a line such as timezone = "Europe/Berlin", or end it'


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
            deadline=_moment("deadline", file.deadline, file.timezone),
            freeze=_moment("freeze", file.freeze, file.timezone),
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


def read_moment(text: str) -> datetime | None:
    """Return a time that was typed on the command line, in UTC. It must give its own time zone."""
    return _moment("time", text, None, remedy="End it")


def _moment(key: str, given: object, zone_name: str | None, remedy: str = _ZONE_REMEDY) -> datetime | None:
    """Return a given time in UTC. Its zone is never guessed, as a server's is seldom the organiser's."""
    zone = _zone(zone_name) if zone_name is not None else None
    if given is None:
        return None
    text = given.isoformat() if isinstance(given, date) else str(given).strip().upper()
    try:
        moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
    except ValueError:
        moment = None
    if moment is None or ":" not in text or not 1 < moment.year < 9999:
        raise ArenaError(
            f"The {key} {excerpt(text, 40)} needs a date and a time, as in 2030-06-30T18:00:00+02:00."
        )
    if moment.tzinfo is None:
        if zone is None:
            raise ArenaError(
                f"The {key} {moment} has no time zone. {remedy} with Z (for UTC) or an offset such as +02:00."
            )
        moment = moment.replace(tzinfo=zone)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ArenaError(
                f"The clocks change in {zone} at the {key}, so that time comes twice or never. "
                "End it with an offset such as +02:00."
            )
    return moment.astimezone(UTC)


def _zone(name: str) -> ZoneInfo:
    for known in available_timezones():
        if known.lower() == name.strip().lower().replace(" ", "_"):
            return ZoneInfo(known)
    raise ArenaError(
        f"The time zone {excerpt(name, 40)!r} is not known here. Use a name such as Europe/Berlin, "
        "or leave it out and end the deadline with an offset such as +02:00."
    )
