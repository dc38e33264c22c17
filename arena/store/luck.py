"""Stores and reads each game's luck: how much the dice changed seat 0's chance of winning."""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import Connection, func, insert, select

from arena.analysis.series import halves_of
from arena.records import format2
from arena.records.encoding import thaw
from arena.records.record import Analysis, GameLuck, GameRecord
from arena.stats.luck import Half, Sums
from arena.store.leaderboards import dealt_in
from arena.store.tables import luck_sums, lucks, pack, series, unpack


def save(
    sql: Connection, series_id: int, games: Sequence[GameRecord], analysis: Analysis, rated: range
) -> None:
    """Store the luck of each game in a series, unless it is stored already.

    Totals are stored too, over the games whose indices are in `rated`.
    """
    if sql.scalar(select(lucks.c.series_id).where(lucks.c.series_id == series_id)):
        return
    rounded = [
        format2.GameLuck(round(one.luck, 4), round(one.lowest, 2), round(one.highest, 2), round(one.late, 2))
        for one in analysis.lucks
    ]
    sql.execute(
        insert(lucks), {"series_id": series_id, "evaluator": analysis.evaluator, "games": pack(rounded)}
    )
    rows = [
        {"series_id": series_id, "odd": bool(odd), **msgspec.structs.asdict(sums)}
        for odd, sums in enumerate(halves_of(games, analysis, rated))
    ]
    sql.execute(insert(luck_sums), rows)


def lucks_in(sql: Connection, series_id: int, first_game: int) -> list[GameLuck] | None:
    """Return the luck of each game in a series, or None if the series has not been analysed."""
    packed = sql.scalar(select(lucks.c.games).where(lucks.c.series_id == series_id))
    return (
        thaw(unpack(f"game {first_game}", packed, list[format2.GameLuck]), list[GameLuck]) if packed else None
    )


def halves(sql: Connection, board_id: int, among: Collection[int] = ()) -> list[Half]:
    """Add up the results and luck of a leaderboard's rated, analysed games, for rating without luck.

    Each pair of version ids, with `first` in seat 0, has one total for its even-numbered games and one for
    its odd-numbered games.
    """
    keys = series.c.version0, series.c.version1, luck_sums.c.odd
    query = select(*keys, *(func.sum(luck_sums.c[name]) for name in Sums.__struct_fields__))
    rows = sql.execute(
        query.join_from(luck_sums, series)
        .where(series.c.board_id == board_id, dealt_in(among))
        .group_by(*keys)
    )
    return [Half(row.version0, row.version1, row.odd, Sums(*row[len(keys) :])) for row in rows]


def unanalysed(sql: Connection, board_id: int) -> list[tuple[int, int]]:
    """Return the first game's id and the number of games, for each series that has no luck stored."""
    query = select(series.c.first_game, series.c.wins + series.c.draws + series.c.losses)
    query = query.outerjoin_from(series, lucks).where(
        series.c.board_id == board_id, lucks.c.series_id.is_(None)
    )
    return [(first_game, games) for first_game, games in sql.execute(query.order_by(series.c.first_game))]
