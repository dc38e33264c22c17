"""Stores a leaderboard for each game under each set of rules and limits, and adds up its results."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, Double, cast, func, insert, select, true, update

from arena.records import format1
from arena.records.encoding import fingerprint, freeze, thaw
from arena.records.record import Conditions
from arena.stats.score import Score, SeriesTally
from arena.store.bots import house_version_ids
from arena.store.tables import added, boards, forfeits, now, series


class StoredLeaderboard(NamedTuple):
    """A leaderboard's row in the database: its conditions, and when it was last played."""

    id: int
    conditions: Conditions
    played_at: datetime


def touch(sql: Connection, conditions: Conditions) -> int:
    """Mark the leaderboard for `conditions` as the one last played, creating it if new. Return its id."""
    if board_id := find(sql, conditions):
        sql.execute(update(boards).where(boards.c.id == board_id).values(played_at=now()))
        return board_id
    key, text = fingerprint(conditions), encode_conditions(conditions)
    new = insert(boards).values(game=conditions.game, fingerprint=key, conditions=text, played_at=now())
    return added(sql, new)


def every_leaderboard(sql: Connection, game: str | None = None) -> list[StoredLeaderboard]:
    """Return the leaderboards of one game or of all games, the one last played first."""
    query = select(boards).order_by(boards.c.played_at.desc(), boards.c.id.desc())
    rows = sql.execute(query if game is None else query.where(boards.c.game == game))
    return [StoredLeaderboard(row.id, decode_conditions(row.conditions), row.played_at) for row in rows]


def find(sql: Connection, conditions: Conditions) -> int | None:
    """Return the id of the leaderboard for a game with these rules and limits, or None."""
    found: int | None = sql.scalar(select(boards.c.id).where(boards.c.fingerprint == fingerprint(conditions)))
    return found


def conditions_of(sql: Connection, board_id: int) -> Conditions:
    return decode_conditions(
        sql.execute(select(boards.c.conditions).where(boards.c.id == board_id)).scalar_one()
    )


def dealt_in(tournament_ids: Collection[int]) -> ColumnElement[bool]:
    """Return an SQL filter for the series that used the dice of the given tournaments, or for all if none.

    It goes by dice and not by tournament, because a game that a seed repeats is rated only the first time.
    """
    own = series.alias()
    keys = select(own.c.key).where(own.c.tournament_id.in_(tournament_ids))
    return series.c.key.in_(keys) if tournament_ids else true()


def tallies(
    sql: Connection,
    board_id: int,
    through_series: int | None = None,
    after_series: int = 0,
    among: Collection[int] = (),
) -> list[SeriesTally]:
    """Add up a leaderboard's rated games for each pair of bot version ids, with `first` in seat 0.

    `through_series` and `after_series` bound the series' ids. `among` keeps only the games that had the dice
    of the tournaments with those ids.
    """
    wins, draws, losses = series.c.rated_wins, series.c.rated_draws, series.c.rated_losses
    games, lead = wins + draws + losses, cast(wins - losses, Double)
    totals = map(func.sum, (wins, draws, losses, games * games, lead * lead / games))
    query = select(series.c.version0, series.c.version1, func.count(), *totals).where(
        series.c.board_id == board_id, games > 0, dealt_in(among)
    )
    if through_series is not None:
        query = query.where(series.c.id.between(after_series + 1, through_series))
    house = house_version_ids(sql)
    rows = sql.execute(query.group_by(series.c.version0, series.c.version1))
    return [
        SeriesTally(
            first,
            second,
            Score(*counts),
            number,
            size_squares,
            lead_squares,
            (first in house, second in house),
        )
        for first, second, number, *counts, size_squares, lead_squares in rows
    ]


def forfeit_counts(sql: Connection, board_id: int) -> dict[int, Counter[str]]:
    """Count each version's forfeits in a leaderboard's rated games, by cause."""
    keys = forfeits.c.version_id, forfeits.c.reason
    # The games that repeat earlier ones, and so are not rated, are the first of their series.
    repeats = sum(series.c[name] - series.c[f"rated_{name}"] for name in ("wins", "draws", "losses"))
    query = select(*keys, func.count()).join_from(forfeits, series)
    query = query.where(series.c.board_id == board_id, forfeits.c.game_id >= series.c.first_game + repeats)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for version_id, reason, count in sql.execute(query.group_by(*keys)):
        counts[version_id][reason] = count
    return counts


def seconds_per_move(sql: Connection, board_id: int) -> dict[int, float]:
    """Return the mean seconds charged per move on a leaderboard, by the id of each bot version that moved."""
    moves, micros = Counter[int](), Counter[int]()
    for seat in (0, 1):
        version = series.c[f"version{seat}"]
        query = select(version, func.sum(series.c[f"moves{seat}"]), func.sum(series.c[f"time_us{seat}"]))
        for version_id, count, time in sql.execute(
            query.where(series.c.board_id == board_id).group_by(version)
        ):
            moves[version_id] += int(count)
            micros[version_id] += int(time)
    return {version_id: micros[version_id] / count / 1e6 for version_id, count in moves.items() if count}


def encode_conditions(conditions: Conditions) -> str:
    """Encode a game's name, rules, limits and sandboxing as the JSON text that the database stores."""
    return msgspec.json.encode(freeze(conditions, format1.Conditions)).decode()


def decode_conditions(text: str) -> Conditions:
    return thaw(msgspec.json.decode(text, type=format1.Conditions), Conditions)
