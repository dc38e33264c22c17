"""Looks for damage in a database that has no checksum, by comparing what it stores in two places."""

import math
import zlib
from collections.abc import Iterator

from msgspec.structs import astuple
from sqlalchemy import Connection, select

from arena.analysis.series import halves_of
from arena.bots import Bundle
from arena.records.record import Analysis, GameRecord
from arena.stats.luck import Sums
from arena.store import bots, games, leaderboards, luck, tables
from arena.store.games import StoredSeries
from arena.support.names import name_key

_ROUNDING = 2e-4  # Rounding one game's luck changes a sum by at most this.


def signs_of_damage(sql: Connection) -> Iterator[str]:
    """Yield a description of each inconsistency in an SQLite database.

    Data that cannot be read raises an error.
    """
    for check in (_structure, _values, _bots, _submissions, _boards, _series):
        yield from check(sql)


def _structure(sql: Connection) -> Iterator[str]:
    if sql.exec_driver_sql("PRAGMA integrity_check(1)").scalar() != "ok":
        yield "its tables and indexes disagree"
    if sql.exec_driver_sql("PRAGMA foreign_key_check").first():
        yield "it refers to a row that is missing"


def _values(sql: Connection) -> Iterator[str]:
    """Yield a description of each stored value that has the wrong type for its column, which SQLite allows.

    Challenges' games are also decompressed, so that a damaged one raises an error.
    """
    for table in tables.metadata.sorted_tables:
        kinds = [column.type.python_type | None for column in table.c]
        for row in sql.execute(table.select().execution_options(yield_per=1)):
            if not all(map(isinstance, row, kinds)):
                yield f"a value in the table {table.name} has the wrong type"
    for packed in sql.scalars(
        select(tables.challenges.c.games).where(tables.challenges.c.games.is_not(None))
    ):
        zlib.decompress(packed)


def _bots(sql: Connection) -> Iterator[str]:
    for digest in sql.scalars(select(tables.bundles.c.digest).where(tables.bundles.c.archive != b"")):
        bots.bundle(sql, digest)
    stored = {(version.bot_id, version.number) for version in bots.every_version(sql)}
    for bot in sql.execute(select(tables.bots)):
        if bot.current and (bot.id, bot.current) not in stored:
            yield f"bot {bot.id} has no version {bot.current}"
    for table in (tables.bots, tables.competitors, tables.submissions):
        for name, key in sql.execute(select(table.c.name, table.c.name_key)):
            if name_key(name) not in (name_key(key), name_key(key.rpartition(" #")[0])):
                yield f"a name in the table {table.name} has changed"


def _submissions(sql: Connection) -> Iterator[str]:
    versions = {version.id: version for version in bots.every_version(sql)}
    for one in sql.execute(select(tables.submissions).execution_options(yield_per=1)):
        if one.state == "queued":
            sound = Bundle(one.digest, one.archive).is_intact()
        elif one.state == "passed":
            version = versions[one.version_id]
            sound = version.game == one.game and version.digest.startswith(one.digest.partition("-")[0])
        else:
            sound = one.state == "failed"
        if not sound:
            yield f"submission {one.id} has changed"


def _boards(sql: Connection) -> Iterator[str]:
    for board in leaderboards.every_leaderboard(sql):
        listed = board in leaderboards.every_leaderboard(sql, board.conditions.game)
        if not listed or leaderboards.find(sql, board.conditions) != board.id:
            yield f"the rules of leaderboard {board.id} have changed"


def _series(sql: Connection) -> Iterator[str]:
    for stored in games.find_series(sql):
        records = games.games_in(sql, stored, with_logs=True)
        if not all(agrees(sql, stored, records) for agrees in (_totals_agree, _forfeits_agree, _luck_agrees)):
            yield f"the totals of the series that begins with game {stored.first_game} are not its games'"


def _totals_agree(sql: Connection, stored: StoredSeries, records: list[GameRecord]) -> bool:
    columns = tables.series.c["moves0", "moves1", "time_us0", "time_us1"]
    totals = sql.execute(select(*columns).where(tables.series.c.id == stored.id)).one()
    by_game = [(*game.moves, *game.time_us) for game in records]
    return list(totals) == list(map(sum, zip(*by_game, strict=True)))


def _forfeits_agree(sql: Connection, stored: StoredSeries, records: list[GameRecord]) -> bool:
    by_id = dict(enumerate(records, stored.first_game))
    own = tables.forfeits.c.game_id.between(min(by_id), max(by_id))
    return {tuple(row) for row in sql.execute(select(tables.forfeits).where(own))} == {
        (game_id, stored.id, stored.versions[game.forfeiter], game.reason)
        for game_id, game in by_id.items()
        if game.forfeiter is not None
    }


def _luck_agrees(sql: Connection, stored: StoredSeries, records: list[GameRecord]) -> bool:
    query = select(*(tables.luck_sums.c[name] for name in Sums.__struct_fields__))
    query = query.where(tables.luck_sums.c.series_id == stored.id).order_by(tables.luck_sums.c.odd)
    halves = [Sums(*row) for row in sql.execute(query)]
    if (lucks := luck.lucks_in(sql, stored.id, stored.first_game)) is None:
        return not halves
    rated = range(games.dealt_before(sql, stored), len(records))
    again = halves_of(records, Analysis(0, lucks, []), rated)
    return all(
        math.isclose(kept, summed, abs_tol=_ROUNDING * half.games)
        for half, other in zip(halves, again, strict=True)
        for kept, summed in zip(astuple(half), astuple(other), strict=True)
    )
