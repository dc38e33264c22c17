"""The queries that only the site makes. Each answer has a bounded size, however long the history is."""

from collections import defaultdict
from typing import NamedTuple

from sqlalchemy import BigInteger, Connection, bindparam, func, select

from arena.stats.score import Score
from arena.store.tables import entrants, forfeits, series, tournaments, versions

_FINISHED = tournaments.c.finished_at.is_not(None)
_BOUNDS = bindparam("least", type_=BigInteger), bindparam("most", type_=BigInteger)
_LAST_WIN = [
    select(func.max(series.c.first_game))
    .join_from(series, tournaments)
    .where(*(series.c[name] == bindparam(name) for name in ("board_id", "version0", "version1")))
    # Adding 0 makes the query planner use the index on the versions, where a pair has few series.
    .where(_FINISHED, wins > 0, (series.c.first_game + 0).between(*_BOUNDS))
    for wins in (series.c.wins, series.c.losses)
]
_SEATED = select(*(func.coalesce(func.sum(series.c[name]), 0) for name in ("wins", "draws", "losses"))).where(
    series.c.tournament_id + 0 == bindparam("tournament_id"),
    *(series.c[name] == bindparam(name) for name in ("version0", "version1")),
)


class RatingPoint(NamedTuple):
    """A bot's rating at the end of a tournament."""

    tournament_id: int
    version: int  # the version's number, not its id
    mu: float
    sigma: float


def rating_histories(sql: Connection, board_id: int, most: int) -> dict[int, list[RatingPoint]]:
    """Return each bot's past ratings by bot id, oldest first.

    A long history is thinned evenly to at most `most` points, which always include the latest.
    """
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
        histories[row.bot_id].append(RatingPoint(row.tournament_id, row.number, row.mu, row.sigma))
    return dict(histories)


def last_win(sql: Connection, board_id: int, winner: int, loser: int, among: range) -> int | None:
    """Return the first game id of the newest series in which `winner` beat `loser`, or None.

    Only finished tournaments count, and only series that start at an id in `among`.
    """
    given = {"board_id": board_id, "least": among.start, "most": among.stop - 1}
    found = (
        sql.scalar(query, given | {"version0": first, "version1": second})
        for query, (first, second) in zip(_LAST_WIN, ((winner, loser), (loser, winner)), strict=True)
    )
    return max(filter(None, found), default=None)


def last_forfeits(sql: Connection, board_id: int) -> dict[tuple[int, str], int]:
    """Return the id of the newest game that each bot version forfeited, keyed by (version id, cause).

    Only games that were really played, in a leaderboard's finished tournaments, count.
    """
    keys = forfeits.c.version_id, forfeits.c.reason
    query = select(*keys, func.max(forfeits.c.game_id)).select_from(forfeits.join(series).join(tournaments))
    was_played = forfeits.c.game_id < series.c.first_game + series.c.played
    rows = sql.execute(query.where(series.c.board_id == board_id, _FINISHED, was_played).group_by(*keys))
    return {(version_id, reason): game_id for version_id, reason, game_id in rows}


def seated_score(sql: Connection, tournament_id: int, first: int, second: int) -> Score:
    """Return the score of version `first` in seat 0 against version `second`, in one tournament."""
    given = {"tournament_id": tournament_id, "version0": first, "version1": second}
    return Score(*map(int, sql.execute(_SEATED, given).one()))


def notable_tournaments(sql: Connection, board_id: int, newest: int, largest: int) -> list[int]:
    """Return the ids of a leaderboard's newest and largest tournaments, newest first.

    The largest are included so that a run of short tournaments cannot push a final off the site.
    """
    query = select(tournaments.c.id).where(tournaments.c.board_id == board_id)
    latest, size = tournaments.c.id.desc(), tournaments.c.last_game - tournaments.c.first_game
    ids = {
        *sql.scalars(query.order_by(latest).limit(newest)),
        *sql.scalars(query.where(_FINISHED).order_by(size.desc(), latest).limit(largest)),
    }
    return sorted(ids, reverse=True)


def tournament_count(sql: Connection, board_id: int) -> int:
    return sql.execute(select(func.count()).where(tournaments.c.board_id == board_id)).scalar_one()
