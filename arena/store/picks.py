"""Each time that a competitor put a version forward: by submitting it with success, or by choosing it."""

from datetime import datetime
from heapq import merge
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from arena.store.tables import bots, choices, now, submissions, versions


class Pick(NamedTuple):
    version_id: int
    at: datetime


def choose(sql: Connection, competitor_id: int, version_id: int) -> None:
    sql.execute(insert(choices).values(competitor_id=competitor_id, version_id=version_id, chosen_at=now()))


def made_by(sql: Connection, competitor_id: int, game: str) -> list[Pick]:
    """Oldest first."""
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


def pickers(sql: Connection, game: str) -> list[int]:
    """The competitors who have made any."""
    query = select(submissions.c.competitor_id).distinct().order_by(submissions.c.competitor_id)
    return list(sql.scalars(query.where(submissions.c.game == game, submissions.c.state == "passed")))
