"""Stores the bots that competitors send: the queue, each check's report, and each change of entry."""

from collections.abc import Collection
from datetime import datetime
from heapq import merge
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from arena.bots import Bundle, Submission
from arena.records.check_report import CheckReport
from arena.store import files
from arena.store.bots import Version
from arena.store.tables import added, bots, choices, late_uploads, now, submissions, versions
from arena.support.names import name_key
from arena.support.text import printable

State = Literal["queued", "passed", "failed"]
HAND_IN = ""  # the `filename` of a submission that is a class's hand-in, and not an upload
_QUEUED = submissions.c.state == "queued"


class StoredSubmission(NamedTuple):
    """A bot that a competitor sent, without its files: when it came, and how its check ended."""

    id: int
    competitor_id: int
    game: str
    name: str
    language: str
    digest: str
    received_at: datetime
    state: State
    report: CheckReport | None  # None while it is queued
    new_version: bool
    member_id: int | None  # the member who sent it, if it is a team's
    filename: str | None  # as it was uploaded to a contest, or else HAND_IN
    version_id: int | None  # the id of the version that it became, if it passed
    version: int | None  # that version's number
    bot_id: int | None


def enqueue(
    sql: Connection,
    competitor_id: int,
    game: str,
    bot: Submission,
    received_at: datetime,
    member_id: int | None = None,
    filename: str | None = None,
) -> StoredSubmission:
    """Add a bot to the queue of submissions that wait for their check."""
    new = insert(submissions).values(
        competitor_id=competitor_id,
        game=game,
        name=bot.name,
        name_key=name_key(bot.name),
        language=bot.language,
        digest=bot.bundle.digest,
        archive=bot.bundle.archive,
        left_out=files.pack_left_out(bot),
        received_at=received_at,
        state="queued",
        report="",
        new_version=False,
        member_id=member_id,
        filename=filename,
    )
    new_id = added(sql, new)
    return _submissions(sql, submissions.c.id == new_id)[0]


def queue(sql: Connection) -> list[StoredSubmission]:
    """Return the submissions that wait for their check, oldest first."""
    return _submissions(sql, _QUEUED)


def submissions_of(
    sql: Connection, competitor_id: int, submission_id: int | None = None
) -> list[StoredSubmission]:
    """Return a competitor's submissions, oldest first, or only the one with `submission_id`."""
    only = [] if submission_id is None else [submissions.c.id == submission_id]
    return _submissions(sql, submissions.c.competitor_id == competitor_id, *only)


def queued_bot(sql: Connection, submission_id: int) -> Submission | None:
    """Return a submission's bot, or None if the submission has left the queue."""
    row = sql.execute(select(submissions).where(submissions.c.id == submission_id, _QUEUED)).first()
    if row is None:
        return None
    return Submission(
        row.name, row.language, Bundle(row.digest, row.archive), files.unpack_left_out(row.left_out)
    )


def settle(
    sql: Connection,
    submission_id: int,
    report: CheckReport,
    version: Version | None = None,
    new: bool = False,
) -> None:
    """Store the report of a submission's check, and take the submission off the queue.

    It has passed if `version` is given, and failed otherwise.
    """
    verdict = {"state": "passed", "version_id": version.id} if version else {"state": "failed"}
    queued = update(submissions).where(submissions.c.id == submission_id, _QUEUED)
    sql.execute(
        queued.values(**verdict, report=_encoded(report), new_version=new, archive=None, left_out=None)
    )


def is_claimed(sql: Connection, game: str, name: str) -> bool:
    """Say whether any competitor has a bot of this name, stored or in the queue."""
    same = submissions.c.game == game, submissions.c.name_key == name_key(name)
    claims = select(submissions.c.competitor_id).where(*same, submissions.c.state != "failed")
    return sql.scalar(claims.limit(1)) is not None


def was_handed_in(sql: Connection, bundle: Bundle) -> bool:
    """Say whether any competitor has submitted a bot with the same files as `bundle`."""
    same = submissions.c.digest.startswith(bundle.content_digest)
    return sql.scalar(select(submissions.c.id).where(same).limit(1)) is not None


def owners(sql: Connection) -> dict[int, int]:
    """Map the id of each bot that a competitor owns to that competitor's id."""
    query = select(versions.c.bot_id, submissions.c.competitor_id).join_from(submissions, versions)
    return {row.bot_id: row.competitor_id for row in sql.execute(query.distinct())}


def any_exist(sql: Connection) -> bool:
    """Say whether any competitor has submitted a bot."""
    return sql.scalar(select(submissions.c.id).limit(1)) is not None


def by_id(sql: Connection, ids: Collection[int]) -> dict[int, StoredSubmission]:
    return {one.id: one for one in _submissions(sql, submissions.c.id.in_(ids))}


def rename_submissions(sql: Connection, competitor_id: int, game: str, old: str, new: str) -> None:
    own = submissions.c.competitor_id == competitor_id, submissions.c.game == game
    named = update(submissions).where(*own, submissions.c.name_key == name_key(old))
    sql.execute(named.values(name=new, name_key=name_key(new)))


def _submissions(sql: Connection, *conditions: ColumnElement[Any]) -> list[StoredSubmission]:
    """Return the submissions that meet the conditions, oldest first."""
    own = (submissions.c[name] for name in StoredSubmission._fields[:-2])
    query = select(*own, versions.c.number, versions.c.bot_id).outerjoin_from(submissions, versions)
    rows = sql.execute(query.where(*conditions).order_by(submissions.c.id))
    return [StoredSubmission._make(row)._replace(report=_decoded(row.report)) for row in rows]


def _encoded(report: CheckReport) -> str:
    """Encode a check's report as JSON, escaping control characters, as it quotes whatever the bot wrote."""

    def cleaned(value: object) -> object:
        if isinstance(value, msgspec.Struct):
            return {key: cleaned(item) for key, item in msgspec.structs.asdict(value).items()}
        if isinstance(value, list | tuple):
            return [cleaned(item) for item in value]
        return printable(value) if isinstance(value, str) else value

    return msgspec.json.encode(cleaned(report)).decode()


def _decoded(report: str) -> CheckReport | None:
    return msgspec.json.decode(report, type=CheckReport) if report else None


class Pick(NamedTuple):
    """A version that a competitor made their entry, by submitting it or by going back to it, and when."""

    version_id: int
    at: datetime


def add_choice(sql: Connection, competitor_id: int, version_id: int) -> None:
    """Record that a competitor has chosen one of their earlier bot versions as their entry."""
    sql.execute(insert(choices).values(competitor_id=competitor_id, version_id=version_id, chosen_at=now()))


def picks_of(sql: Connection, competitor_id: int, game: str) -> list[Pick]:
    """Return each time that a competitor picked a version as their entry in a game, oldest first.

    A class's hand-ins come before all the rest, so that none replaces what its owner uploaded or chose.
    """
    own = submissions.c.competitor_id == competitor_id, submissions.c.game == game
    passed = (
        select(submissions.c.version_id, submissions.c.received_at, submissions.c.filename)
        .where(*own, submissions.c.state == "passed")
        .order_by(submissions.c.id)
    )
    handed_in: list[Pick] = []
    uploaded: list[Pick] = []
    for row in sql.execute(passed):
        (handed_in if row.filename == HAND_IN else uploaded).append(Pick(row.version_id, row.received_at))
    chosen = (
        select(choices.c.version_id, choices.c.chosen_at)
        .select_from(choices.join(versions).join(bots))
        .where(choices.c.competitor_id == competitor_id, bots.c.game == game)
        .order_by(choices.c.id)
    )
    return [*handed_in, *merge(uploaded, map(Pick._make, sql.execute(chosen)), key=lambda pick: pick.at)]


def with_picks(sql: Connection, game: str) -> list[int]:
    """Return the ids of the competitors who have a submission in `game` that passed its check."""
    query = select(submissions.c.competitor_id).distinct().order_by(submissions.c.competitor_id)
    return list(sql.scalars(query.where(submissions.c.game == game, submissions.c.state == "passed")))


class LateUpload(NamedTuple):
    """An upload that arrived after its sender's deadline. Its content is not kept."""

    person_id: int
    game: str
    filename: str
    arrived_at: datetime
    deadline: datetime


def record_late(sql: Connection, upload: LateUpload) -> None:
    """Store a late upload in place of its sender's previous one in that game."""
    sql.execute(delete(late_uploads).filter_by(person_id=upload.person_id, game=upload.game))
    sql.execute(insert(late_uploads).values(upload._asdict()))


def last_late(sql: Connection, person_id: int, game: str) -> LateUpload | None:
    row = sql.execute(select(late_uploads).filter_by(person_id=person_id, game=game)).first()
    return LateUpload._make(row) if row else None
