"""Shows the database as it stood at an earlier time, for a contest whose public results are frozen.

Each table is hidden behind a temporary view of the same name, so no query can see past the freeze and none
needs to know of it. A table for which `_views` has no rule reads as empty.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, MetaData, Select, Table, case, false, func, literal, select

from arena.store import tables


class BotState(NamedTuple):
    """Which version of a bot is current (0 for none), and whether the bot is retired."""

    current: int
    retired: bool


@contextmanager
def as_of(
    sql: Connection, moment: datetime, games: Collection[str], states: Mapping[int, BotState]
) -> Iterator[None]:
    """Within the block, make queries see the named games as they stood at `moment`, for a frozen site.

    Bot versions that were submitted later, and tournaments that had not ended, are hidden.

    `states` gives, by bot id, what to show in place of a bot's present state. Names stay up to date.
    """
    with sql.begin_nested() as savepoint:
        for name, query in _views(sql, moment, games, states).items():
            text = query.compile(sql, compile_kwargs={"literal_binds": True})
            sql.exec_driver_sql(f"CREATE TEMPORARY VIEW {name} AS {text}")
        yield
        savepoint.rollback()


def _views(
    sql: Connection, moment: datetime, games: Collection[str], states: Mapping[int, BotState]
) -> dict[str, Select[Any]]:
    """Return, by table name, the query that shows each table as it stood at `moment`."""
    copies, schema = MetaData(), sql.dialect.default_schema_name or ""
    real = {name: table.to_metadata(copies, schema) for name, table in tables.metadata.tables.items()}
    boards, bots, series = real["boards"], real["bots"], real["series"]
    tournaments, versions = real["tournaments"], real["versions"]

    other_boards = select(boards.c.id).where(boards.c.game.not_in(games)).correlate(None)
    is_shown = (tournaments.c.finished_at <= moment) | tournaments.c.board_id.in_(other_boards)
    last_played = select(func.max(tournaments.c.finished_at)).where(
        is_shown, tournaments.c.board_id == boards.c.id
    )
    played_at = case((boards.c.game.in_(games), last_played.scalar_subquery()), else_=boards.c.played_at)
    frozen_bots = select(bots.c.id).where(bots.c.game.in_(games)).correlate(None)
    existed = (versions.c.submitted_at <= moment) | versions.c.bot_id.not_in(frozen_bots)

    views = {name: select(table).where(false()) for name, table in real.items()}
    views["tournaments"] = select(tournaments).where(is_shown)
    views["boards"] = _with_columns(boards, played_at=played_at).where(played_at.is_not(None))
    views["versions"] = select(versions).where(existed)
    views["bots"] = _with_columns(
        bots, current=_state(bots, "current", states), retired=_state(bots, "retired", states)
    ).where(select(versions.c.id).where(versions.c.bot_id == bots.c.id, existed).exists())
    for table in (real["entrants"], series):
        parent = select(tournaments.c.id).where(tournaments.c.id == table.c.tournament_id, is_shown)
        views[table.name] = select(table).where(parent.exists())
    for table in (real["records"], real["fortunes"], real["luck_sums"], real["forfeits"]):
        parent = select(series.c.id).join_from(series, tournaments).where(is_shown)
        views[table.name] = select(table).where(parent.where(series.c.id == table.c.series_id).exists())
    return views


def _state(bots: Table, column: str, states: Mapping[int, BotState]) -> ColumnElement[Any]:
    cases = [(bots.c.id == bot_id, literal(getattr(state, column))) for bot_id, state in states.items()]
    return case(*cases, else_=bots.c[column]) if cases else bots.c[column]


def _with_columns(table: Table, **replaced: ColumnElement[Any]) -> Select[Any]:
    return select(*(replaced.get(column.name, column).label(column.name) for column in table.c))
