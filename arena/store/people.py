"""Queries on competitors, and on their submissions, their choices of a version and their sign-ins."""

from collections.abc import Collection
from datetime import datetime
from heapq import merge
from itertools import chain, count, starmap
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from arena.bots import Bundle, Submission
from arena.errors import ArenaError
from arena.records.check_report import CheckReport
from arena.store import files
from arena.store.bots import Version
from arena.store.tables import (
    added,
    bots,
    challenges,
    choices,
    competitors,
    late_uploads,
    now,
    sign_ins,
    submissions,
    versions,
)
from arena.support.names import name_key
from arena.support.text import printable

State = Literal["queued", "passed", "failed"]
_QUEUED = submissions.c.state == "queued"


class Competitor(NamedTuple):
    """A person or a team in a class or a contest. A team's members have its id as their `team_id`."""

    id: int
    name: str  # not unique
    has_token: bool
    ident: str | None  # their ID in a roster
    system: str | None  # the course system whose download they were in
    account: str | None  # their ID in that course system
    team_id: int | None
    deadline: datetime | None  # their own deadline, if they have an extension
    pseudonym: str | None  # the name of every bot of theirs
    disqualified: bool
    email: str | None = None
    former_name: str | None = None  # their name before they were first renamed
    name_guessed: bool = False  # whether the name's spelling rests on a guessed encoding
    listed: bool = False  # whether the name came from a roster
    is_team: bool = False
    member_id: int | None = None  # not stored: the member who is acting for this team, in a request

    @property
    def person_id(self) -> int:
        """The id of the person who is making a request: the acting member for a team, or else this
        competitor.
        """
        return self.member_id or self.id


class StoredSubmission(NamedTuple):
    """A bot that a competitor sent, without its files: when it came, and how its check ended."""

    id: int
    competitor_id: int
    game: str
    name: str
    language: str
    received_at: datetime
    state: State
    report: CheckReport | None  # None while it is queued
    new_version: bool
    late: bool  # as a course system marked it
    member_id: int | None  # the member who sent it, if it is a team's
    filename: str | None  # as it was uploaded to a contest
    version: int | None  # the number of the version that it became, if it passed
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
    """Delete a competitor's sign-ins, choices of version and challenges, and others' challenges of their
    bots.
    """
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
    sql.execute(delete(late_uploads).where(late_uploads.c.person_id == competitor_id))
    sent_for_team = update(submissions).where(submissions.c.member_id == competitor_id)
    sql.execute(sent_for_team.values(member_id=None, filename=None))  # a file's name may name its sender
    sql.execute(update(competitors).where(competitors.c.team_id == competitor_id).values(team_id=None))
    sql.execute(delete(competitors).where(competitors.c.id == competitor_id))


def _free_key(sql: Connection, name: str) -> str:
    """Return a unique key for a competitor's name. A namesake's key ends in a number."""
    keys = chain([name_key(name)], (f"{name_key(name)} #{number}" for number in count(2)))
    return next(key for key in keys if not every_competitor(sql, competitors.c.name_key == key))


def get_competitor(sql: Connection, competitor_id: int) -> Competitor:
    return every_competitor(sql, competitors.c.id == competitor_id)[0]


def find_competitor(sql: Connection, name: str) -> Competitor | None:
    """Return the first competitor who was given this name."""
    return next(iter(every_competitor(sql, competitors.c.name_key == name_key(name))), None)


def token_holder(sql: Connection, token_hash: str) -> Competitor | None:
    return next(iter(every_competitor(sql, competitors.c.token_hash == token_hash)), None)


def every_competitor(sql: Connection, *conditions: ColumnElement[Any]) -> list[Competitor]:
    has_token = competitors.c.token_hash.is_not(None)
    query = select(*(competitors.c.get(name, has_token) for name in Competitor._fields[:-1]))
    return list(starmap(Competitor, sql.execute(query.where(*conditions).order_by(competitors.c.id))))


def set_token(sql: Connection, competitor_id: int, token_hash: str | None) -> None:
    sql.execute(update(competitors).where(competitors.c.id == competitor_id).values(token_hash=token_hash))


def enqueue(
    sql: Connection,
    competitor_id: int,
    game: str,
    bot: Submission,
    received_at: datetime,
    late: bool = False,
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
        late=late,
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


def behind_pseudonyms(sql: Connection) -> dict[str, str]:
    """Map the name of each bot that plays under a pseudonym to its owner's real name."""
    query = select(submissions.c.name, competitors.c.name).join_from(submissions, competitors)
    rows = sql.execute(query.where(competitors.c.pseudonym.is_not(None)).distinct())
    return {bot: owner for bot, owner in rows if bot != owner}


def pseudonym_of(sql: Connection, name: str) -> str | None:
    """Return the pseudonym of the one competitor who has this name or ID, or of their team."""
    key, everyone = name_key(name), {one.id: one for one in every_competitor(sql)}
    found = {
        everyone[one.team_id or one.id].pseudonym
        for one in everyone.values()
        if key in (name_key(way) for way in (one.name, one.ident, one.account) if way)
    }
    if len(found) > 1 and any(found):
        choices = ", ".join(sorted(filter(None, found)))
        raise ArenaError(f"Several competitors are called {name}. Give an ID, or a pseudonym: {choices}.")
    return next(iter(found), None)


def submissions_by_id(sql: Connection, ids: Collection[int]) -> dict[int, StoredSubmission]:
    return {one.id: one for one in _submissions(sql, submissions.c.id.in_(ids))}


def digest_of(sql: Connection, submission_id: int) -> str:
    return str(sql.scalar(select(submissions.c.digest).where(submissions.c.id == submission_id)))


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
    """A competitor's entering of one bot version, by a submission that passed or by going back to it."""

    version_id: int
    at: datetime


def add_choice(sql: Connection, competitor_id: int, version_id: int) -> None:
    """Record that a competitor has chosen one of their earlier bot versions as their entry."""
    sql.execute(insert(choices).values(competitor_id=competitor_id, version_id=version_id, chosen_at=now()))


def picks_of(sql: Connection, competitor_id: int, game: str) -> list[Pick]:
    """Return each time that a competitor entered a bot version in a game, by upload or choice,
    oldest first.
    """
    own = submissions.c.competitor_id == competitor_id, submissions.c.game == game
    sent = select(submissions.c.version_id, submissions.c.received_at).order_by(submissions.c.id)
    chosen = (
        select(choices.c.version_id, choices.c.chosen_at)
        .select_from(choices.join(versions).join(bots))
        .order_by(choices.c.id)
    )
    queries = (
        sent.where(*own, submissions.c.state == "passed"),
        chosen.where(choices.c.competitor_id == competitor_id, bots.c.game == game),
    )
    return list(merge(*(map(Pick._make, sql.execute(query).all()) for query in queries), key=lambda p: p.at))


def with_picks(sql: Connection, game: str) -> list[int]:
    """Return the ids of the competitors who have a submission in `game` that passed its check."""
    query = select(submissions.c.competitor_id).distinct().order_by(submissions.c.competitor_id)
    return list(sql.scalars(query.where(submissions.c.game == game, submissions.c.state == "passed")))


def add_sign_in(sql: Connection, key_hash: str, token_hash: str, ends_at: datetime, most: int) -> None:
    """Record a browser's sign-in. Delete expired ones, and all but the token's `most` newest."""
    sql.execute(insert(sign_ins).values(key_hash=key_hash, token_hash=token_hash, ends_at=ends_at))
    valid = select(competitors.c.token_hash).where(competitors.c.token_hash.is_not(None))
    same = select(sign_ins.c.key_hash).where(sign_ins.c.token_hash == token_hash)
    surplus = sign_ins.c.key_hash.in_(same.order_by(sign_ins.c.ends_at.desc()).offset(most))
    ended = (sign_ins.c.ends_at < now()) | sign_ins.c.token_hash.not_in(valid)
    sql.execute(delete(sign_ins).where(ended | surplus))


def signed_in_token(sql: Connection, key_hash: str) -> str | None:
    """Return the hash of the token that a browser signed in with, unless the sign-in has expired."""
    lasting = sign_ins.c.key_hash == key_hash, sign_ins.c.ends_at >= now()
    found: str | None = sql.scalar(select(sign_ins.c.token_hash).where(*lasting))
    return found


def remove_sign_in(sql: Connection, key_hash: str) -> None:
    sql.execute(delete(sign_ins).where(sign_ins.c.key_hash == key_hash))
