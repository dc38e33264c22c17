"""What only the site asks. Each answer is bounded, however long the history is."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from arena.store.tables import entrants, series, tournaments, versions

_FINISHED = tournaments.c.finished_at.is_not(None)
_LAST_WIN = [
    select(func.max(series.c.first_game))
    .join_from(series, tournaments)
    .where(*(series.c[name] == bindparam(name) for name in ("board_id", "version0", "version1")))
    .where(_FINISHED, wins > 0)
    for wins in (series.c.rated_wins, series.c.rated_losses)
]


class Point(NamedTuple):
    """A bot's rating at the end of a tournament."""

    tournament_id: int
    version: int  # its number
    mu: float
    sigma: float


def rating_histories(sql: Connection, board_id: int, most: int) -> dict[int, list[Point]]:
    """By bot id, oldest first. A history longer than `most` is thinned evenly, and keeps its last point."""
    bot, order = versions.c.bot_id, (entrants.c.tournament_id.desc(), versions.c.number.desc())
    past = (
        select(bot, entrants.c.tournament_id, versions.c.number, entrants.c.mu, entrants.c.sigma)
        .add_columns((func.row_number().over(partition_by=bot, order_by=order) - 1).label("age"))
        .add_columns(((func.count().over(partition_by=bot) + (most - 1)) // most).label("stride"))
        .select_from(entrants.join(versions).join(tournaments))
        .where(tournaments.c.board_id == board_id, entrants.c.mu.is_not(None))
        .subquery()
    )
    histories = defaultdict(list)
    for row in sql.execute(select(past).where(past.c.age % past.c.stride == 0).order_by(past.c.age.desc())):
        histories[row.bot_id].append(Point(row.tournament_id, row.number, row.mu, row.sigma))
    return dict(histories)


def last_win(sql: Connection, board_id: int, winner: int, loser: int) -> int | None:
    """The first game's id of the newest series, in a finished tournament, where `winner` won a rated game."""
    found = (
        sql.scalar(query, {"board_id": board_id, "version0": first, "version1": second})
        for query, (first, second) in zip(_LAST_WIN, ((winner, loser), (loser, winner)), strict=True)
    )
    return max(filter(None, found), default=None)


def notable_tournaments(sql: Connection, board_id: int, newest: int, largest: int) -> list[int]:
    """Newest first. The largest are kept so that a run of short ones cannot push out a final."""
    query = select(tournaments.c.id).where(tournaments.c.board_id == board_id)
    latest, size = tournaments.c.id.desc(), tournaments.c.last_game - tournaments.c.first_game
    ids = {
        *sql.scalars(query.order_by(latest).limit(newest)),
        *sql.scalars(query.where(_FINISHED).order_by(size.desc(), latest).limit(largest)),
    }
    return sorted(ids, reverse=True)


def tournament_count(sql: Connection, board_id: int) -> int:
    return sql.execute(select(func.count()).where(tournaments.c.board_id == board_id)).scalar_one()
