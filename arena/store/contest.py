"""A contest's settings as they are saved, and the queries that its background jobs watch."""

from collections import Counter
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from sqlalchemy import Connection, func, select

from arena.bots import MOST_BYTES
from arena.errors import ArenaError, Refusal
from arena.records import format2
from arena.records.encoding import freeze, thaw
from arena.records.record import Conditions
from arena.store.people import Competitor
from arena.store.tables import bots, challenges, entrants, series, submissions, tournaments, versions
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
        """Say whether games with the given rules and limits belong to the contest, and not to a side
        tournament.
        """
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
        """Return the names of the games whose public results are frozen now. A game's final ends
        its freeze.
        """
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


def has_begun(sql: Connection) -> bool:
    """Say whether any competitor has submitted a bot."""
    return sql.scalar(select(submissions.c.id).limit(1)) is not None


def unused_digests(sql: Connection) -> set[str]:
    """Return the digests (content hashes) of the submitted bots that the contest has no present use for.

    Such a bot is not a current version in play, and is in no queued check, queued challenge or unfinished
    tournament.
    """
    current = select(versions.c.digest).join_from(versions, bots).where(versions.c.number == bots.c.current)
    entered = select(versions.c.digest).join_from(versions, entrants).join(tournaments)
    in_challenge = (challenges.c.version_id == versions.c.id) | (challenges.c.rival_id == versions.c.id)
    needed = (
        select(versions.c.digest).join(challenges, in_challenge).where(challenges.c.state == "queued"),
        select(submissions.c.digest).where(submissions.c.state == "queued"),
        current.where(~bots.c.retired),
        entered.where(tournaments.c.finished_at.is_(None)),
    )
    return set(sql.scalars(select(submissions.c.digest).except_(*needed)))


def change_marker(sql: Connection) -> object:
    """Return a value to poll, which changes whenever a bot does or a tournament begins or ends."""
    state = sql.execute(select(bots).order_by(bots.c.id)).all()
    return state, sql.execute(select(func.count(), func.count(tournaments.c.finished_at))).one()


def public_state(sql: Connection, contest: Contest) -> object:
    """Return a value to poll, which changes whenever a contest's public results may have changed."""
    return change_marker(sql), last_series(sql), contest.is_open(), contest.frozen_at


def last_series(sql: Connection) -> int:
    """Return the id of the newest stored series, or 0."""
    return sql.scalar(select(func.max(series.c.id))) or 0


def tournaments_finished(sql: Connection, board_id: int, version_ids: list[int]) -> Counter[int]:
    """Count, by version id, the finished tournaments that the given bot versions entered on a leaderboard."""
    query = select(entrants.c.version_id, func.count()).join_from(entrants, tournaments)
    query = query.where(entrants.c.version_id.in_(version_ids), tournaments.c.board_id == board_id)
    rows = sql.execute(query.where(tournaments.c.finished_at.is_not(None)).group_by(entrants.c.version_id))
    return Counter(dict(rows.all()))


def live_games(sql: Connection) -> list[range]:
    """Return the ranges of game ids that belong to unfinished tournaments."""
    query = select(tournaments.c.first_game, tournaments.c.last_game)
    rows = sql.execute(query.where(tournaments.c.finished_at.is_(None)))
    return [range(first, last + 1) for first, last in rows]
