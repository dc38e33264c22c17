"""A contest's competitors and submissions, and what its ladder watches."""

from collections import Counter
from datetime import datetime
from itertools import chain, count
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from arena.bots import Bundle, Submission
from arena.store.bots import Version
from arena.store.tables import (
    added,
    bots,
    challenges,
    choices,
    competitors,
    entrants,
    series,
    sign_ins,
    submissions,
    tournaments,
    versions,
)
from arena.support.names import name_key
from arena.support.text import printable

State = Literal["queued", "passed", "failed"]
_QUEUED = submissions.c.state == "queued"


class Competitor(NamedTuple):
    """A person, or a team of them."""

    id: int
    name: str  # which another may have too
    has_token: bool
    ident: str | None  # from a roster
    system: str | None  # the course system whose download they were in
    account: str | None  # their ID there
    team_id: int | None
    deadline: datetime | None  # an extension
    pseudonym: str | None  # the name of every bot of theirs
    disqualified: bool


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
    late: bool
    version: int | None  # its number, once it has passed
    bot_id: int | None


def add_competitor(sql: Connection, name: str, **facts: object) -> Competitor:
    new = insert(competitors).values(name=name, name_key=_free_key(sql, name), **facts)
    return get_competitor(sql, added(sql, new))


def change_competitor(sql: Connection, competitor: Competitor, **facts: Any) -> Competitor:
    if name_key(facts.get("name", competitor.name)) != name_key(competitor.name):
        facts["name_key"] = _free_key(sql, facts["name"])
    sql.execute(update(competitors).where(competitors.c.id == competitor.id).values(**facts))
    return get_competitor(sql, competitor.id)


def delete_activity(sql: Connection, competitor_id: int) -> None:
    """Their sign-ins, choices and challenges, and others' challenges of them. Before their bots go."""
    token = select(competitors.c.token_hash).where(competitors.c.id == competitor_id)
    own_bots = (
        select(versions.c.bot_id)
        .join_from(versions, submissions)
        .where(submissions.c.competitor_id == competitor_id)
    )
    own = select(versions.c.id).where(versions.c.bot_id.in_(own_bots.correlate(None)))
    theirs = (challenges.c.competitor_id == competitor_id) | challenges.c.rival_id.in_(own)
    sql.execute(delete(sign_ins).where(sign_ins.c.token_hash.in_(token)))
    sql.execute(delete(choices).where(choices.c.competitor_id == competitor_id))
    sql.execute(delete(challenges).where(theirs))


def delete_competitor(sql: Connection, competitor_id: int) -> None:
    delete_activity(sql, competitor_id)
    sql.execute(delete(submissions).where(submissions.c.competitor_id == competitor_id))
    sql.execute(update(competitors).where(competitors.c.team_id == competitor_id).values(team_id=None))
    sql.execute(delete(competitors).where(competitors.c.id == competitor_id))


def _free_key(sql: Connection, name: str) -> str:
    keys = chain([name_key(name)], (f"{name_key(name)} #{number}" for number in count(2)))
    return next(key for key in keys if not every_competitor(sql, competitors.c.name_key == key))


def get_competitor(sql: Connection, competitor_id: int) -> Competitor:
    return every_competitor(sql, competitors.c.id == competitor_id)[0]


def find_competitor(sql: Connection, name: str) -> Competitor | None:
    """The first to have had that name."""
    return next(iter(every_competitor(sql, competitors.c.name_key == name_key(name))), None)


def token_holder(sql: Connection, token_hash: str) -> Competitor | None:
    return next(iter(every_competitor(sql, competitors.c.token_hash == token_hash)), None)


def every_competitor(sql: Connection, *conditions: ColumnElement[Any]) -> list[Competitor]:
    has_token = competitors.c.token_hash.is_not(None)
    query = select(*(competitors.c.get(name, has_token) for name in Competitor._fields))
    return list(map(Competitor._make, sql.execute(query.where(*conditions).order_by(competitors.c.id))))


def set_token(sql: Connection, competitor_id: int, token_hash: str | None) -> None:
    sql.execute(update(competitors).where(competitors.c.id == competitor_id).values(token_hash=token_hash))


def enqueue(
    sql: Connection, competitor_id: int, game: str, bot: Submission, received_at: datetime, late: bool = False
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
        late=late,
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


def was_handed_in(sql: Connection, bundle: Bundle) -> bool:
    """Say whether any competitor has submitted these same files."""
    same = submissions.c.digest.startswith(bundle.content_digest)
    return sql.scalar(select(submissions.c.id).where(same).limit(1)) is not None


def owners(sql: Connection) -> dict[int, int]:
    """The competitor of each bot that has one, by their ids."""
    query = select(versions.c.bot_id, submissions.c.competitor_id).join_from(submissions, versions)
    return {row.bot_id: row.competitor_id for row in sql.execute(query.distinct())}


def digest_of(sql: Connection, submission_id: int) -> str:
    return str(sql.scalar(select(submissions.c.digest).where(submissions.c.id == submission_id)))


def rename_submissions(sql: Connection, competitor_id: int, game: str, old: str, new: str) -> None:
    own = submissions.c.competitor_id == competitor_id, submissions.c.game == game
    named = update(submissions).where(*own, submissions.c.name_key == name_key(old))
    sql.execute(named.values(name=new, name_key=name_key(new)))


def spent_digests(sql: Connection) -> set[str]:
    """The bundles that were submitted, and are not queued, current, or wanted for a game to come."""
    current = select(versions.c.digest).join_from(versions, bots).where(versions.c.number == bots.c.current)
    entered = select(versions.c.digest).join_from(versions, entrants).join(tournaments)
    in_challenge = (challenges.c.version_id == versions.c.id) | (challenges.c.rival_id == versions.c.id)
    needed = (
        select(versions.c.digest).join(challenges, in_challenge).where(challenges.c.state == "queued"),
        select(submissions.c.digest).where(_QUEUED),
        current.where(~bots.c.retired),
        entered.where(tournaments.c.finished_at.is_(None)),
    )
    return set(sql.scalars(select(submissions.c.digest).except_(*needed)))


def pulse(sql: Connection) -> object:
    """Changes whenever a bot does, and whenever a tournament begins or ends."""
    state = sql.execute(select(bots).order_by(bots.c.id)).all()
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
