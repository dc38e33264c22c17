"""The organiser's settings file, and the contest that it describes."""

from datetime import UTC, date, datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

import msgspec
from msgspec import Meta

from arena.bots import MOST_BYTES
from arena.contest import Refusal
from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.records import format2
from arena.records.encoding import freeze, thaw
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.site.masthead import Masthead
from arena.store.contest import Competitor
from arena.store.workspace import Workspace
from arena.support.files import replacing
from arena.support.settings import read_settings
from arena.support.text import decode, excerpt

_ZONE_REMEDY = 'Add a line such as timezone = "Europe/Berlin", or end it'


class Allowance(msgspec.Struct, kw_only=True):
    upload_mb: Annotated[int, Meta(ge=1, le=MOST_BYTES >> 20)] = 20
    submissions_per_hour: Annotated[int, Meta(ge=1)] = 30
    challenges_per_hour: Annotated[int, Meta(ge=0)] = 10
    queue_length: Annotated[int, Meta(ge=1)] = 200
    checks_at_once: Annotated[int, Meta(ge=1, le=64)] = 4


class ContestFile(Allowance, forbid_unknown_fields=True):
    title: Annotated[str, Meta(min_length=1, max_length=100)] = "Dice Arena"
    games: list[str] | str | None = None
    deadline: Any = None
    freeze: Any = None
    timezone: str | None = None
    rules: dict[str, Any] = {}  # by game
    limits: Limits = Limits()


class Contest(Allowance):
    title: str
    games: dict[str, Conditions]
    deadline: datetime | None  # in UTC
    freeze: datetime | None = None  # likewise

    def conditions(self, game: str) -> Conditions:
        if found := self.games.get(game.strip().lower()):
            return found
        raise Refusal(
            "not_found", f"This contest has no game {excerpt(game, 40)!r}. It has: {', '.join(self.games)}."
        )

    def only(self, game: str | None) -> Conditions:
        """Of that game, which need not be named if there is no other."""
        if game is None and len(self.games) > 1:
            raise ArenaError(f"Choose with --game from: {', '.join(self.games)}.")
        return self.conditions(game or next(iter(self.games)))

    def deadline_for(self, competitor: Competitor | None) -> datetime | None:
        """Their extension, if they have one and it is later."""
        if self.deadline and competitor and competitor.deadline:
            return max(self.deadline, competitor.deadline.replace(tzinfo=UTC))
        return self.deadline

    def is_open(self, competitor: Competitor | None = None) -> bool:
        deadline = self.deadline_for(competitor)
        return deadline is None or datetime.now(UTC) <= deadline

    def check_open(self, competitor: Competitor) -> None:
        """Whether they may still change their entry."""
        check_qualified(competitor)
        if not self.is_open(competitor):
            raise Refusal(
                "closed", f"The contest took submissions until {self.deadline_for(competitor):%F %T} UTC."
            )

    @property
    def masthead(self) -> Masthead:
        return msgspec.convert(msgspec.to_builtins(self), Masthead)

    @property
    def deadline_text(self) -> str:
        return f"{self.deadline:%F %T} UTC" if self.deadline else "none"


def check_qualified(competitor: Competitor) -> None:
    if competitor.disqualified:
        raise Refusal("closed", "You are disqualified from this contest. Ask the organiser why.")


def read_contest(path: Path | None) -> Contest:
    """With no file, an open-ended contest for every game."""
    file = read_settings(path, ContestFile) if path else ContestFile()
    try:
        allowance = {name: getattr(file, name) for name in Allowance.__struct_fields__}
        return Contest(
            title=file.title,
            games=_games(file),
            deadline=_moment("deadline", file.deadline, file.timezone),
            freeze=_moment("freeze", file.freeze, file.timezone),
            **allowance,
        )
    except ArenaError as error:
        raise ArenaError(f"{path}: {error}" if path else str(error)) from None


def keep(workspace: Workspace, contest: Contest) -> None:
    with replacing(workspace.contest_file) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(freeze(contest, format2.Contest))) + b"\n")


def kept(workspace: Workspace) -> Contest | None:
    """The contest that was last served from that folder."""
    file = workspace.contest_file
    try:
        return thaw(msgspec.json.decode(decode(file.read_bytes()), type=format2.Contest), Contest)
    except (FileNotFoundError, msgspec.ValidationError):  # a user may write one with only the site's title
        return None
    except msgspec.DecodeError:
        raise ArenaError(
            f"{file} is damaged, so the contest's deadline and rules are not known. "
            "`arena serve --config FILE` writes it again."
        ) from None


def _games(file: ContestFile) -> dict[str, Conditions]:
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
    """From the command line, where no setting gives the time zone."""
    return _moment("time", text, None, remedy="End it")


def _moment(key: str, given: object, zone_name: str | None, remedy: str = _ZONE_REMEDY) -> datetime | None:
    """Never guesses: a server's own clock is seldom in the organiser's time zone."""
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
