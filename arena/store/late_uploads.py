"""Queries on uploads that a contest refused as too late, which are kept so that their senders can be told."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from arena.store.tables import late_uploads


class LateUpload(NamedTuple):
    """An upload that arrived after its sender's deadline. Its content is not kept."""

    person_id: int
    game: str
    filename: str
    arrived_at: datetime
    deadline: datetime


def record(sql: Connection, upload: LateUpload) -> None:
    """Store a late upload in place of its sender's previous one in that game."""
    sql.execute(delete(late_uploads).filter_by(person_id=upload.person_id, game=upload.game))
    sql.execute(insert(late_uploads).values(upload._asdict()))


def last_of(sql: Connection, person_id: int, game: str) -> LateUpload | None:
    row = sql.execute(select(late_uploads).filter_by(person_id=person_id, game=game)).first()
    return LateUpload._make(row) if row else None
