"""Stores a class's assignments: who is in each, what they handed in, and what the teacher decided."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from arena.bots import Submission
from arena.records.record import Conditions
from arena.store import files
from arena.store.leaderboards import decode_conditions, encode_conditions
from arena.store.tables import added, appeals, assignments, counted_tournaments, enrolments, hand_ins, now
from arena.support.text import printable

# A hand-in is "marked" if its owner is marked on it, "waiting" until the teacher says whose it is or whether
# it counts, and "replaced" if another has taken its place.
HandInState = Literal["marked", "waiting", "replaced"]
AppealKind = Literal["play", "mark", "time", "extension", "withdrawal"]


class Assignment(NamedTuple):
    """One piece of coursework, with the game, rules and limits that it is played under."""

    id: int
    name: str
    conditions: Conditions
    system: str  # the course system that its newest download came from
    scheme: str | None  # the TOML of the scheme that it was last marked with


class Enrolment(NamedTuple):
    """A student's membership of an assignment's class, with their team and course system ID in it."""

    competitor_id: int
    team_id: int | None = None
    account: str | None = None  # the course system's ID for them


class StoredHandIn(NamedTuple):
    """A bot that a student or a team handed in for an assignment: who sent it and when, without its files."""

    label: str  # the sender's name and ID, as the download gave them
    state: HandInState = "replaced"
    owner_id: int | None = None  # the student or team, if that is known
    sender_id: int | None = None  # the student whom `label` names
    candidates: tuple[int, ...] = ()  # if it waits, the students or teams whose hand-in it may be
    doubt: str = ""  # why it waits
    digest: str | None = None  # None if its files could not be read
    language: str = ""
    problem: str = ""  # why its files could not be read
    handed_in: datetime | None = None  # it has a time zone only if the course system gave one
    late: bool | None = None  # None if the course system does not say
    submission_id: int | None = None  # the record of its check
    stored_at: datetime = datetime.max
    id: int = 0


class Appeal(NamedTuple):
    """A teacher's exception for one student or team in one assignment, such as an extension or a set mark."""

    competitor_id: int
    kind: AppealKind
    reason: str
    value: str = ""  # the conditions to play under, the mark, or a time
    hand_in_id: int | None = None  # the hand-in to play
    submission_id: int | None = None  # the record of its check
    decided_at: datetime = datetime.max
    id: int = 0


def every_assignment(sql: Connection) -> list[Assignment]:
    """Return the assignments, oldest first."""
    rows = sql.execute(select(*assignments.c[Assignment._fields]).order_by(assignments.c.id))
    return [Assignment(*row)._replace(conditions=decode_conditions(row.conditions)) for row in rows]


def add_assignment(sql: Connection, name: str, conditions: Conditions, system: str) -> int:
    row = {"name": name, "conditions": encode_conditions(conditions), "system": system}
    return added(sql, insert(assignments), row)


def change(sql: Connection, assignment_id: int, **columns: Any) -> None:
    """Set some of an assignment's columns."""
    if "conditions" in columns:
        columns["conditions"] = encode_conditions(columns["conditions"])
    sql.execute(update(assignments).where(assignments.c.id == assignment_id).values(columns))


def sheet_of(sql: Connection, assignment_id: int) -> bytes | None:
    """Return the course system's grade sheet that was stored for an assignment's marks, or None."""
    sheet: bytes | None = sql.scalar(select(assignments.c.sheet).where(assignments.c.id == assignment_id))
    return sheet


def class_of(sql: Connection, assignment_id: int) -> list[Enrolment]:
    """Return an assignment's students, in the order in which they were first stored."""
    query = select(*enrolments.c[Enrolment._fields]).where(enrolments.c.assignment_id == assignment_id)
    return list(map(Enrolment._make, sql.execute(query.order_by(enrolments.c.competitor_id))))


def enrolled_as(sql: Connection, account: str, assignment_id: int | None) -> set[int]:
    """Return the ids of the students who have this course system's ID in one assignment, or in any."""
    query = select(enrolments.c.competitor_id, enrolments.c.account)
    if assignment_id is not None:
        query = query.where(enrolments.c.assignment_id == assignment_id)
    # Compared here, as a database refuses some of the text that a user can type.
    return {row.competitor_id for row in sql.execute(query) if row.account == account}


def set_class(sql: Connection, assignment_id: int, students: Iterable[Enrolment]) -> None:
    """Replace an assignment's students."""
    sql.execute(delete(enrolments).where(enrolments.c.assignment_id == assignment_id))
    if rows := [{"assignment_id": assignment_id, **one._asdict()} for one in students]:
        sql.execute(insert(enrolments), rows)


def hand_ins_of(sql: Connection, assignment_id: int) -> list[StoredHandIn]:
    """Return every hand-in that an assignment has had, oldest first."""
    query = select(*hand_ins.c[StoredHandIn._fields]).where(hand_ins.c.assignment_id == assignment_id)
    return [
        StoredHandIn(*row)._replace(
            candidates=msgspec.json.decode(row.candidates, type=tuple[int, ...]),
            handed_in=row.handed_in and datetime.fromisoformat(row.handed_in),
        )
        for row in sql.execute(query.order_by(hand_ins.c.id))
    ]


def save_hand_in(sql: Connection, assignment_id: int, hand_in: StoredHandIn) -> StoredHandIn:
    """Add a hand-in, or update it if it has an id, and return it as it is stored."""
    hand_in = hand_in if hand_in.id else hand_in._replace(stored_at=now())
    row = hand_in._asdict() | {
        "assignment_id": assignment_id,
        "candidates": msgspec.json.encode(hand_in.candidates).decode(),
        "handed_in": hand_in.handed_in and hand_in.handed_in.isoformat(),
    }
    if row.pop("id"):
        sql.execute(update(hand_ins).where(hand_ins.c.id == hand_in.id), row)
        return hand_in
    return hand_in._replace(id=added(sql, insert(hand_ins), row))


def set_left_out(sql: Connection, hand_in_id: int, bot: Submission) -> None:
    """Record which of a hand-in's files were left out of its bot."""
    sql.execute(update(hand_ins).where(hand_ins.c.id == hand_in_id).values(left_out=files.pack_left_out(bot)))


def left_out_of(sql: Connection, hand_in_id: int) -> dict[str, str]:
    return files.unpack_left_out(sql.scalar(select(hand_ins.c.left_out).where(hand_ins.c.id == hand_in_id)))


def clear_download(sql: Connection, assignment_id: int) -> None:
    """Set aside an assignment's hand-ins and its class's games, so that a new download can replace them.

    The hand-ins are marked as replaced, and the tournaments stop counting. Appeals are left as they are.
    """
    sql.execute(update(hand_ins).where(hand_ins.c.assignment_id == assignment_id).values(state="replaced"))
    own = counted_tournaments.c.assignment_id == assignment_id
    sql.execute(delete(counted_tournaments).where(own, counted_tournaments.c.appeal_id.is_(None)))


def count_tournament(sql: Connection, assignment_id: int, tournament_id: int, appeal_id: int | None) -> None:
    """Make a tournament's games count towards an assignment's marks: the whole class's, or one appeal's."""
    row = {"assignment_id": assignment_id, "tournament_id": tournament_id, "appeal_id": appeal_id}
    sql.execute(insert(counted_tournaments), row)


def tournaments_of(sql: Connection, assignment_id: int, appeal_id: int | None = None) -> tuple[int, ...]:
    """Return the ids of the tournaments that count towards a class's marks, or one appeal's, oldest first."""
    table = counted_tournaments
    query = select(table.c.tournament_id).where(
        table.c.assignment_id == assignment_id, table.c.appeal_id == appeal_id
    )
    return tuple(sql.scalars(query.order_by(table.c.tournament_id)))


def appeals_of(sql: Connection, assignment_id: int) -> list[Appeal]:
    """Return the exceptions, such as extensions, that the teacher has made in an assignment, oldest first."""
    query = select(*appeals.c[Appeal._fields]).where(appeals.c.assignment_id == assignment_id)
    return list(map(Appeal._make, sql.execute(query.order_by(appeals.c.id))))


def add_appeal(sql: Connection, assignment_id: int, appeal: Appeal) -> int:
    row = appeal._asdict() | {
        "assignment_id": assignment_id,
        "reason": printable(appeal.reason),
        "decided_at": now(),
    }
    del row["id"]
    return added(sql, insert(appeals), row)


def digests(sql: Connection, among: Collection[int] | None = None) -> set[str]:
    """Return the digests (content hashes) of the bots in the hand-ins whose ids are `among`, or in all."""
    query = select(hand_ins.c.digest).where(hand_ins.c.digest.is_not(None))
    return set(sql.scalars(query if among is None else query.where(hand_ins.c.id.in_(among))))


def forget(sql: Connection, competitor_id: int) -> set[str]:
    """Delete a competitor's hand-ins, appeals and enrolments, and return the digests of their files."""
    theirs = appeals.c.competitor_id == competitor_id
    is_own = (
        (hand_ins.c.owner_id == competitor_id)
        | (hand_ins.c.candidates == f"[{competitor_id}]")
        | (hand_ins.c.owner_id.is_(None) & hand_ins.c.id.in_(select(appeals.c.hand_in_id).where(theirs)))
    )
    used_by_others = select(appeals.c.hand_in_id).where(~theirs, appeals.c.hand_in_id.is_not(None))
    own = list(sql.scalars(select(hand_ins.c.id).where(is_own, hand_ins.c.id.not_in(used_by_others))))
    sent = digests(sql, own)
    own_appeals = select(appeals.c.id).where(theirs)
    for statement in (
        delete(counted_tournaments).where(counted_tournaments.c.appeal_id.in_(own_appeals)),
        delete(appeals).where(theirs),
        delete(hand_ins).where(hand_ins.c.id.in_(own)),
        update(hand_ins)
        .where(is_own)
        .values(label="", doubt="", owner_id=None, submission_id=None, left_out=None),
        update(hand_ins).where(hand_ins.c.sender_id == competitor_id).values(label="", sender_id=None),
        delete(enrolments).where(enrolments.c.competitor_id == competitor_id),
        update(enrolments).where(enrolments.c.team_id == competitor_id).values(team_id=None),
    ):
        sql.execute(statement)
    return sent
