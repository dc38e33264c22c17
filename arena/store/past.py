"""The results as they stood at an earlier time, for a frozen site.

Temporary views take the names of the tables, so no query can see past them, and none needs to know.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, MetaData, Select, Table, case, func, literal, select

from arena.store import picks, tables
from arena.store.bots import every_version


@contextmanager
def as_at(sql: Connection, moment: datetime, games: Collection[str]) -> Iterator[None]:
    """Meanwhile these games have only the tournaments that had ended by then, and the bots as they were.

    Names, disqualifications and the organiser's retiring of a bot stay up to date.
    """
    with sql.begin_nested() as savepoint:
        for name, query in _views(sql, moment, games).items():
            spelt = query.compile(sql, compile_kwargs={"literal_binds": True})
            sql.exec_driver_sql(f"CREATE TEMPORARY VIEW {name} AS {spelt}")
        yield
        savepoint.rollback()


def _views(sql: Connection, moment: datetime, games: Collection[str]) -> dict[str, Select[Any]]:
    copies, schema = MetaData(), sql.dialect.default_schema_name or ""
    boards, bots, entrants, series, tournaments, versions = (
        tables.metadata.tables[name].to_metadata(copies, schema)
        for name in ("boards", "bots", "entrants", "series", "tournaments", "versions")
    )
    shown = (tournaments.c.finished_at <= moment) | tournaments.c.board_id.in_(
        select(boards.c.id).where(boards.c.game.not_in(games)).correlate(None)
    )
    last_played = select(func.max(tournaments.c.finished_at)).where(
        shown, tournaments.c.board_id == boards.c.id
    )
    played_at = case((boards.c.game.in_(games), last_played.scalar_subquery()), else_=boards.c.played_at)
    current, retired = _bots_then(sql, moment, games)
    newer = select(bots.c.id).where(bots.c.id == versions.c.bot_id, bots.c.game.in_(games)).exists()
    views = {
        "tournaments": select(tournaments).where(shown),
        "boards": _changed(boards, played_at=played_at).where(played_at.is_not(None)),
        "versions": select(versions).where((versions.c.submitted_at <= moment) | ~newer),
        "bots": _changed(
            bots, current=_by_id(bots, "current", current), retired=_by_id(bots, "retired", retired)
        ),
    }
    for table in (entrants, series):  # forfeits and luck are only ever read by way of their series
        own = select(tournaments.c.id).where(tournaments.c.id == table.c.tournament_id, shown)
        views[table.name] = select(table).where(own.exists())
    return views


def _bots_then(
    sql: Connection, moment: datetime, games: Collection[str]
) -> tuple[dict[int, int], dict[int, bool]]:
    """By bot id, where it has changed since: its current version's number, and whether it was retired."""
    current: dict[int, int] = {}
    retired: dict[int, bool] = {}
    for game in games:
        known = {version.id: version for version in every_version(sql, game)}
        older = {number: version for number, version in known.items() if version.submitted_at <= moment}
        renewed = {
            version.bot_id for version in known.values() if version.current and version.id not in older
        }
        current |= {version.bot_id: version.number for version in older.values() if version.bot_id in renewed}
        for competitor_id in picks.pickers(sql, game):
            made = picks.made_by(sql, competitor_id, game)
            before = [pick for pick in made if pick.at <= moment and pick.version_id in older]
            own_bots = {known[pick.version_id].bot_id for pick in made}
            own = [version for version in known.values() if version.bot_id in own_bots and version.current]
            if before and own and before[-1] != made[-1]:  # with none current, they have no entry now
                entry = older[before[-1].version_id]
                withdrawn = all(version.retired for version in own)
                current[entry.bot_id] = entry.number
                retired |= {version.bot_id: withdrawn or version.bot_id != entry.bot_id for version in own}
    return current, retired


def _by_id(table: Table, column: str, values: dict[int, Any]) -> ColumnElement[Any]:
    cases = [(table.c.id == number, literal(value)) for number, value in values.items()]
    return case(*cases, else_=table.c[column]) if cases else table.c[column]


def _changed(table: Table, **changes: ColumnElement[Any]) -> Select[Any]:
    return select(*(changes.get(column.name, column).label(column.name) for column in table.c))
