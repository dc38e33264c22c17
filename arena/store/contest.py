"""A contest's competitors and submissions, and what its ladder watches."""

from collections import Counter
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, insert, select, update

from arena.bundle import Bundle, Submission
from arena.store.bots import Version
from arena.store.tables import added, bots, competitors, entrants, series, submissions, tournaments, versions
from arena.support.names import name_key
from arena.support.text import printable

State = Literal["queued", "passed", "failed"]
_QUEUED = submissions.c.state == "queued"


class Competitor(NamedTuple):
    id: int
    name: str
    has_token: bool


class Receipt(NamedTuple):
    """A submission, without its files."""

    id: int
    competitor_id: int
    game: str
    name: str
    language: str
    received_at: datetime
    state: State
    report: str
    new_version: bool
    version: int | None  # its number, once it has passed
    bot_id: int | None


def add_competitor(sql: Connection, name: str) -> Competitor:
    """Or finds them, if they are there already."""
    if known := find_competitor(sql, name):
        return known
    new = insert(competitors).values(name=name, name_key=name_key(name))
    return Competitor(added(sql, new), name, False)


def find_competitor(sql: Connection, name: str) -> Competitor | None:
    return next(iter(every_competitor(sql, competitors.c.name_key == name_key(name))), None)


def token_holder(sql: Connection, token_hash: str) -> Competitor | None:
    return next(iter(every_competitor(sql, competitors.c.token_hash == token_hash)), None)


def every_competitor(sql: Connection, *conditions: ColumnElement[Any]) -> list[Competitor]:
    query = select(competitors.c.id, competitors.c.name, competitors.c.token_hash.is_not(None))
    return list(map(Competitor._make, sql.execute(query.where(*conditions).order_by(competitors.c.id))))


def set_token(sql: Connection, competitor_id: int, token_hash: str | None) -> None:
    sql.execute(update(competitors).where(competitors.c.id == competitor_id).values(token_hash=token_hash))


def enqueue(
    sql: Connection, competitor_id: int, game: str, bot: Submission, received_at: datetime
) -> Receipt:
    new = insert(submissions).values(
        competitor_id=competitor_id,
        game=game,
        name=bot.name,
        name_key=name_key(bot.name),
        language=bot.language,
        digest=bot.bundle.digest,
        archive=bot.bundle.archive,
        received_at=received_at,
        state="queued",
        report="",
        new_version=False,
    )
    new_id = added(sql, new)
    return _receipts(sql, submissions.c.id == new_id)[0]


def has_begun(sql: Connection) -> bool:
    return sql.scalar(select(submissions.c.id).limit(1)) is not None


def queue(sql: Connection) -> list[Receipt]:
    return _receipts(sql, _QUEUED)


def receipts_of(sql: Connection, competitor_id: int, submission_id: int | None = None) -> list[Receipt]:
    only = [] if submission_id is None else [submissions.c.id == submission_id]
    return _receipts(sql, submissions.c.competitor_id == competitor_id, *only)


def queued_bot(sql: Connection, submission_id: int) -> Submission | None:
    row = sql.execute(select(submissions).where(submissions.c.id == submission_id, _QUEUED)).first()
    return Submission(row.name, row.language, Bundle(row.digest, row.archive)) if row else None


def settle(
    sql: Connection, submission_id: int, report: str, version: Version | None = None, new: bool = False
) -> None:
    """Takes it off the queue: it has passed as that version, or else failed."""
    verdict = {"state": "passed", "version_id": version.id} if version else {"state": "failed"}
    queued = update(submissions).where(submissions.c.id == submission_id, _QUEUED)
    sql.execute(queued.values(**verdict, report=printable(report), new_version=new, archive=None))


def is_claimed(sql: Connection, game: str, name: str) -> bool:
    """Whether any competitor has a bot of that name, stored or in the queue."""
    same = submissions.c.game == game, submissions.c.name_key == name_key(name)
    claims = select(submissions.c.competitor_id).where(*same, submissions.c.state != "failed")
    return sql.scalar(claims.limit(1)) is not None


def spent_digests(sql: Connection) -> set[str]:
    """The bundles that were submitted, and are not queued, current or in an unfinished tournament."""
    current = select(versions.c.digest).join_from(versions, bots).where(versions.c.number == bots.c.current)
    entered = select(versions.c.digest).join_from(versions, entrants).join(tournaments)
    needed = (
        select(submissions.c.digest).where(_QUEUED),
        current.where(~bots.c.retired),
        entered.where(tournaments.c.finished_at.is_(None)),
    )
    return set(sql.scalars(select(submissions.c.digest).except_(*needed)))


def pulse(sql: Connection) -> object:
    """Changes whenever a bot does, and whenever a tournament begins or ends."""
    state = sql.execute(select(bots.c.id, bots.c.current, bots.c.retired).order_by(bots.c.id)).all()
    return state, sql.execute(select(func.count(), func.count(tournaments.c.finished_at))).one()


def last_series(sql: Connection) -> int:
    return sql.scalar(select(func.max(series.c.id))) or 0


def tournaments_finished(sql: Connection, board_id: int, version_ids: list[int]) -> Counter[int]:
    """How many of a board's tournaments each of these versions has played to the end."""
    query = select(entrants.c.version_id, func.count()).join_from(entrants, tournaments)
    query = query.where(entrants.c.version_id.in_(version_ids), tournaments.c.board_id == board_id)
    rows = sql.execute(query.where(tournaments.c.finished_at.is_not(None)).group_by(entrants.c.version_id))
    return Counter(dict(rows.all()))


def live_games(sql: Connection) -> list[range]:
    """The game ids of the tournaments that have not ended."""
    query = select(tournaments.c.first_game, tournaments.c.last_game)
    rows = sql.execute(query.where(tournaments.c.finished_at.is_(None)))
    return [range(first, last + 1) for first, last in rows]


def _receipts(sql: Connection, *conditions: ColumnElement[Any]) -> list[Receipt]:
    """Oldest first."""
    own = (submissions.c[name] for name in Receipt._fields[:-2])
    query = select(*own, versions.c.number, versions.c.bot_id).outerjoin_from(submissions, versions)
    return list(map(Receipt._make, sql.execute(query.where(*conditions).order_by(submissions.c.id))))
