"""Stores each finished series of a tournament with all its games, and reads them back."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, update

from arena.errors import ArenaError
from arena.records import format1, format2
from arena.records.encoding import freeze, thaw
from arena.records.played import PlayedSeries
from arena.records.record import Analysis, GameRecord, LogEntry, SeatedBot, Series, SeriesRecord, score_of
from arena.records.remarks import Remark
from arena.records.saved_game import SavedGame
from arena.schedule.walk import ScheduledSeries
from arena.stats.score import Score
from arena.store import luck
from arena.store.leaderboards import conditions_of
from arena.store.tables import added, bots, forfeits, pack, records, series, tournaments, unpack, versions
from arena.store.tournaments import Tournament

_PAGE = 200

_SAME_SERIES = select(series.c.id).where(
    series.c.tournament_id == bindparam("tournament_id"), series.c.number == bindparam("number")
)
_DEALT_BEFORE = select(func.max(series.c.wins + series.c.draws + series.c.losses)).where(
    *(series.c[name] == bindparam(name) for name in ("board_id", "version0", "version1", "key"))
)


class StoredSeries(NamedTuple):
    """A row of the `series` table. The game at index n in the series has the id `first_game` + n."""

    id: int
    tournament_id: int
    number: int
    round: int
    pairing: int
    board_id: int
    versions: tuple[int, int]
    key: bytes
    first_game: int
    score: Score  # Scores are from seat 0's side.
    rated: Score
    played: int


class ForfeitCount(NamedTuple):
    """How many games one bot version forfeited for one cause in a tournament, and the id of the first."""

    version_id: int
    reason: str
    games: int
    first_game: int


def save(
    sql: Connection,
    tournament: Tournament,
    scheduled: ScheduledSeries,
    games: list[GameRecord],
    analysis: Analysis | None = None,
) -> Score:
    """Store a played series, and return seat 0's score. If it is already stored, the first record stands."""
    seated = [tournament.version_ids[entrant] for entrant in scheduled.seats]
    row: dict[str, Any] = {
        "tournament_id": tournament.id,
        "number": scheduled.series.number,
        "round": scheduled.round,
        "pairing": scheduled.pairing,
        "board_id": tournament.board_id,
        "version0": seated[0],
        "version1": seated[1],
        "key": scheduled.series.key,
        "first_game": tournament.first_game + scheduled.first_game,
        "played": sum(game.played for game in games),
    }
    if (earlier := sql.scalar(_SAME_SERIES, row)) is not None:
        return next(_series_where(sql, series.c.id == earlier)).score
    rated = games[sql.scalar(_DEALT_BEFORE, row) or 0 :]
    row |= score_of(games).as_json()
    row |= {f"rated_{name}": count for name, count in score_of(rated).as_json().items()}
    for seat in (0, 1):
        row[f"moves{seat}"] = sum(game.moves[seat] for game in games)
        row[f"time_us{seat}"] = sum(game.time_us[seat] for game in games)
    series_id = added(sql, insert(series), row)

    sql.execute(insert(records), {"series_id": series_id, **_packed(games)})
    if analysis:
        luck.save(sql, series_id, games, analysis, rated=range(len(games) - len(rated), len(games)))
    lost = [
        {
            "game_id": game_id,
            "series_id": series_id,
            "version_id": seated[game.forfeiter],
            "reason": game.reason,
        }
        for game_id, game in enumerate(games, row["first_game"])
        if game.forfeiter is not None
    ]
    if lost:
        sql.execute(insert(forfeits), lost)
    return score_of(games)


def _packed(games: list[GameRecord]) -> dict[str, bytes | None]:
    logs = [game.logs for game in games]
    remarks = [[freeze(remark, format2.Remark) for remark in game.remarks] for game in games]
    bare = [freeze(msgspec.structs.replace(game, logs=[], remarks=[]), format1.GameRecord) for game in games]
    return {
        "games": pack(bare),
        "logs": pack(logs) if any(logs) else None,
        "remarks": pack(remarks) if any(remarks) else None,
    }


def erase_writing(sql: Connection, version_ids: Collection[int]) -> None:
    """Erase the logs, remarks and forfeit details that the given bot versions wrote. The games stay."""
    for stored in find_series(sql, version_ids=version_ids):
        others = tuple(seat for seat in (0, 1) if stored.versions[seat] not in version_ids)
        left = [game.seen_by(others) for game in games_in(sql, stored, with_logs=True)]
        sql.execute(update(records).where(records.c.series_id == stored.id), _packed(left))


def dealt_before(sql: Connection, stored: StoredSeries) -> int:
    """Count the games at the start of a series that are repeats, and so are not rated again.

    A repeat has the same bot versions, seats and dice as an earlier game on the same leaderboard.
    """
    same = {"board_id": stored.board_id, "version0": stored.versions[0], "version1": stored.versions[1]}
    return sql.scalar(_DEALT_BEFORE.where(series.c.id < stored.id), same | {"key": stored.key}) or 0


def find_series(
    sql: Connection,
    *,
    tournament_id: int | None = None,
    board_id: int | None = None,
    version_ids: Collection[int] | None = None,
    before_game: int | None = None,
    finished_only: bool = False,
    newest_first: bool = False,
) -> Iterator[StoredSeries]:
    """Yield the stored series that match every given filter, in the order of their games' ids.

    `version_ids` matches a series if any one of those bot versions played in it.
    """
    conditions: list[ColumnElement[bool]] = []
    if tournament_id is not None:
        bounds = select(tournaments.c.first_game, tournaments.c.last_game).where(
            tournaments.c.id == tournament_id
        )
        # Filter by the tournament's range of game ids, so that one index both finds and orders the rows.
        conditions.append(series.c.first_game.between(*(sql.execute(bounds).first() or (1, 0))))
    if board_id is not None:
        conditions.append(series.c.board_id == board_id)
    if version_ids is not None:
        conditions.append(series.c.version0.in_(version_ids) | series.c.version1.in_(version_ids))
    if before_game is not None:
        conditions.append(series.c.first_game < max(0, min(before_game, 2**62)))
    if finished_only:
        finished = select(tournaments.c.id).where(tournaments.c.finished_at.is_not(None))
        conditions.append(series.c.tournament_id.in_(finished))
    return _series_where(sql, *conditions, newest_first=newest_first)


def series_of(sql: Connection, game_id: int) -> StoredSeries:
    """Return the series that holds the game with this id."""
    if 0 < game_id < 2**62:
        start = select(func.max(series.c.first_game)).where(series.c.first_game <= game_id).scalar_subquery()
        for found in _series_where(sql, series.c.first_game == start):
            if game_id < found.first_game + found.score.games:
                return found
    raise ArenaError(f"There is no game {game_id}. `arena history` lists a bot's games with their ids.")


def games_in(sql: Connection, stored: StoredSeries, with_logs: bool = False) -> list[GameRecord]:
    """Unpack a series' games. Their logs and remarks are read only if `with_logs` is true."""
    wanted, subject = records.c.series_id == stored.id, f"game {stored.first_game}"
    frozen = unpack(subject, sql.scalar(select(records.c.games).where(wanted)), list[format1.GameRecord])
    games = thaw(frozen, list[GameRecord])
    if with_logs and (logs := sql.scalar(select(records.c.logs).where(wanted))):
        for game, entries in zip(games, unpack(subject, logs, list[list[LogEntry]]), strict=False):
            game.logs = entries
    if with_logs and (remarks := sql.scalar(select(records.c.remarks).where(wanted))):
        for game, own in zip(games, unpack(subject, remarks, list[list[format2.Remark]]), strict=False):
            game.remarks = thaw(own, list[Remark])
    return games


def played(sql: Connection, stored: StoredSeries, with_logs: bool = False) -> PlayedSeries:
    """Read a stored series with all of its games.

    The result includes the key to the dice, and perhaps the bots' logs, so take care who is shown it.
    """
    named = select(bots.c.name, versions.c.number).join_from(versions, bots)
    first, second = (sql.execute(named.where(versions.c.id == v)).one() for v in stored.versions)
    described = Series(
        number=stored.number,
        conditions=conditions_of(sql, stored.board_id),
        bots=(SeatedBot(name=first.name), SeatedBot(name=second.name)),
        key=stored.key,
        games=stored.score.games,
    )
    ids = range(stored.first_game, stored.first_game + described.games)
    return PlayedSeries(
        described, SeriesRecord(games_in(sql, stored, with_logs)), ids, (first.number, second.number)
    )


def load(sql: Connection, game_id: int) -> SavedGame:
    """Read one stored game.

    It includes both bots' logs and the key to its dice, so take care who is shown it.
    """
    stored = series_of(sql, game_id)
    return played(sql, stored, with_logs=True).game(game_id - stored.first_game)


def opponents(sql: Connection, version_ids: Collection[int]) -> set[int]:
    """Return the ids of the bot versions that have played against any of `version_ids`."""
    first, second = series.c.version0, series.c.version1
    met = select(first).where(second.in_(version_ids)).union(select(second).where(first.in_(version_ids)))
    return set(sql.scalars(met))


def forfeits_in(sql: Connection, tournament_id: int) -> list[ForfeitCount]:
    """Count a tournament's forfeits for each version and cause."""
    keys = forfeits.c.version_id, forfeits.c.reason
    query = select(*keys, func.count(), func.min(forfeits.c.game_id)).join_from(forfeits, series)
    rows = sql.execute(query.where(series.c.tournament_id == tournament_id).group_by(*keys).order_by(*keys))
    return list(map(ForfeitCount._make, rows))


def _series_where(
    sql: Connection, *conditions: ColumnElement[bool], newest_first: bool = False
) -> Iterator[StoredSeries]:
    """Yield the series that match, fetched a page at a time so that memory does not grow with the history."""
    start = series.c.first_game
    page = query = (
        select(series).where(*conditions).order_by(start.desc() if newest_first else start).limit(_PAGE)
    )
    while rows := sql.execute(page).all():
        for row in rows:
            yield StoredSeries(
                id=row.id,
                tournament_id=row.tournament_id,
                number=row.number,
                round=row.round,
                pairing=row.pairing,
                board_id=row.board_id,
                versions=(row.version0, row.version1),
                key=row.key,
                first_game=row.first_game,
                score=Score(row.wins, row.draws, row.losses),
                rated=Score(row.rated_wins, row.rated_draws, row.rated_losses),
                played=row.played,
            )
        if len(rows) < _PAGE:
            return
        page = query.where(start < rows[-1].first_game if newest_first else start > rows[-1].first_game)
