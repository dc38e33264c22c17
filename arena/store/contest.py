"""A contest's settings, and the file in the results folder that keeps them."""

from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from sqlalchemy import Connection

from arena.bots import MOST_BYTES
from arena.errors import ArenaError, Refusal
from arena.records import format2
from arena.records.encoding import freeze, thaw
from arena.records.record import Conditions
from arena.store.people import Competitor
from arena.store.tournaments import finals_since
from arena.store.workspace import Workspace
from arena.support.files import replacing
from arena.support.text import decode, excerpt

_TimeWithZone = Annotated[datetime, Meta(tz=True)]


class Quotas(msgspec.Struct, kw_only=True):
    """The limits on what competitors may ask of a contest's server."""

    upload_mb: Annotated[int, Meta(ge=1, le=MOST_BYTES >> 20)] = 20
    submissions_per_hour: Annotated[int, Meta(ge=1)] = 30
    challenges_per_hour: Annotated[int, Meta(ge=0)] = 10
    queue_length: Annotated[int, Meta(ge=1)] = 200
    checks_at_once: Annotated[int, Meta(ge=1, le=64)] = 4


class Contest(Quotas):
    """A contest's settings. With no games, they only give the site its title."""

    title: str
    games: dict[str, Conditions]
    deadline: _TimeWithZone | None
    freeze: _TimeWithZone | None = None  # when the public results stop changing

    def __post_init__(self) -> None:
        self.deadline = self.deadline and self.deadline.astimezone(UTC)

    def conditions(self, game: str | None) -> Conditions:
        """Return a game's rules and limits. The game may be None if the contest has only one."""
        names = ", ".join(self.games)
        if game is None:
            if len(self.games) > 1:
                raise ArenaError(f"This contest has several games: {names}.", "which_game")
            game = next(iter(self.games))
        if found := self.games.get(game.strip().lower()):
            return found
        raise Refusal("not_found", f"This contest has no game {excerpt(game, 40)!r}. It has: {names}.")

    def plays_under(self, conditions: Conditions) -> bool:
        """Say whether games under these rules and limits are the contest's, and not a side tournament's."""
        return not self.games or conditions in self.games.values()

    def deadline_for(self, competitor: Competitor | None) -> datetime | None:
        """Return the later of the contest's deadline and the competitor's extension."""
        if self.deadline and competitor and competitor.deadline:
            return max(self.deadline, competitor.deadline.replace(tzinfo=UTC))
        return self.deadline

    def is_open(self, competitor: Competitor | None = None) -> bool:
        deadline = self.deadline_for(competitor)
        return deadline is None or datetime.now(UTC) <= deadline

    def check_open(self, competitor: Competitor) -> None:
        """Raise Refusal unless the competitor may still change their entry."""
        check_qualified(competitor)
        if not self.is_open(competitor):
            raise Refusal(
                "closed", f"The contest took submissions until {self.deadline_for(competitor):%F %T} UTC."
            )

    @property
    def deadline_text(self) -> str:
        return f"{self.deadline:%F %T} UTC" if self.deadline else "none"

    @property
    def frozen_at(self) -> datetime | None:
        """The time at which the public results stopped changing, or None if they have not.

        It is in UTC with no zone, as the database keeps times.
        """
        if self.freeze is None or self.freeze > datetime.now(UTC):
            return None
        return self.freeze.astimezone(UTC).replace(tzinfo=None)

    def frozen_games(self, sql: Connection) -> list[str]:
        """Return the games whose public results are frozen now. A game's final ends its freeze."""
        if (moment := self.frozen_at) is None:
            return []
        over = finals_since(sql, moment)
        return [game for game in self.games if game not in over]


def check_qualified(competitor: Competitor) -> None:
    if competitor.disqualified:
        raise Refusal("closed", "You are disqualified from this contest. Ask the organiser why.")


def save_contest(workspace: Workspace, contest: Contest) -> None:
    with replacing(workspace.contest_file) as staged:
        staged.write_bytes(msgspec.json.format(msgspec.json.encode(freeze(contest, format2.Contest))) + b"\n")


def saved_contest(workspace: Workspace) -> Contest | None:
    """Return the settings in the results folder's `contest.json`, or None if there is no such file.

    They are those of the contest last served, or only a site title that a user wrote there.
    """
    file = workspace.contest_file
    try:
        given = msgspec.json.decode(decode(file.read_bytes()), type=dict[str, Any])
        return thaw(msgspec.convert({"games": {}, "deadline": None} | given, format2.Contest), Contest)
    except FileNotFoundError:
        return None
    except (msgspec.MsgspecError, RecursionError) as error:
        raise ArenaError(
            f"{file} is damaged ({excerpt(str(error))}). If it held a contest's deadline and rules, serve "
            'the contest again with its settings file. For a title alone, it must be like {"title": "Cup"}.'
        ) from None


def hosted_contest(workspace: Workspace) -> Contest | None:
    """Return the contest that was last served from the results folder, if any was."""
    contest = saved_contest(workspace)
    return contest if contest and contest.games else None
