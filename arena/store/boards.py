"""Leaderboards: one for each set of conditions, and the totals behind each."""

import hashlib
from collections import Counter, defaultdict
from datetime import datetime
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, func, insert, select, update

from arena.records.record import Conditions, canonical
from arena.stats.rating import Tally
from arena.store.tables import boards, forfeits, now, series


class Board(NamedTuple):
    id: int
    conditions: Conditions
    played_at: datetime


def touch(sql: Connection, conditions: Conditions) -> int:
    """The id of the board for these conditions, which becomes the one last played."""
    fingerprint = hashlib.sha256(canonical(conditions)).hexdigest()
    existing = update(boards).where(boards.c.fingerprint == fingerprint).values(played_at=now())
    text = msgspec.json.encode(conditions).decode()
    new = insert(boards).values(
        game=conditions.game, fingerprint=fingerprint, conditions=text, played_at=now()
    )
    return int(
        sql.scalar(existing.returning(boards.c.id)) or sql.execute(new.returning(boards.c.id)).scalar_one()
    )


def every_board(sql: Connection, game: str | None = None) -> list[Board]:
    """The one last played comes first."""
    query = select(boards).order_by(boards.c.played_at.desc(), boards.c.id.desc())
    rows = sql.execute(query if game is None else query.where(boards.c.game == game))
    return [
        Board(row.id, msgspec.json.decode(row.conditions, type=Conditions), row.played_at) for row in rows
    ]


def tallies(sql: Connection, board_id: int, through_series: int | None = None) -> list[Tally]:
    """The rated games, by version id, with `first` in seat 0."""
    totals = (func.sum(series.c[name]) for name in ("rated_wins", "rated_draws", "rated_losses"))
    query = select(series.c.version0, series.c.version1, *totals).where(series.c.board_id == board_id)
    if through_series is not None:
        query = query.where(series.c.id <= through_series)
    return [Tally(*row) for row in sql.execute(query.group_by(series.c.version0, series.c.version1))]


def forfeit_counts(sql: Connection, board_id: int) -> dict[int, Counter[str]]:
    """For each version, its forfeits by cause. Games that were not played are left out."""
    keys = forfeits.c.version_id, forfeits.c.reason
    query = select(*keys, func.count()).join_from(forfeits, series).where(series.c.board_id == board_id)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for version_id, reason, count in sql.execute(query.group_by(*keys)):
        counts[version_id][reason] = count
    return counts


def seconds_per_move(sql: Connection, board_id: int) -> dict[int, float]:
    """For each version that has moved, the mean time that it was charged."""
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
