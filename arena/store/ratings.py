"""Stores each entrant's rating when a tournament ends. The ratings can be worked out again from the games."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from arena.stats.form import by_seating
from arena.stats.ranking import Ratings, ratings_of
from arena.stats.score import SeriesTally
from arena.store import leaderboards
from arena.store.tables import entrants, series, tournaments


class Snapshot(NamedTuple):
    """The totals of a leaderboard's results when a tournament ended, from which its entrants were rated."""

    tournament_id: int
    version_ids: list[int]  # the tournament's entrants
    tallies: list[SeriesTally]


def record(sql: Connection, tournament_id: int, board_id: int, version_ids: Sequence[int]) -> None:
    """Rate a tournament's entrants on all the games that its leaderboard has now, and store the ratings."""
    last_series = sql.scalar(select(func.max(series.c.id))) or 0
    ended = update(tournaments).where(tournaments.c.id == tournament_id)
    sql.execute(ended.values(rated_through=last_series))
    _write(sql, tournament_id, ratings_of(leaderboards.tallies(sql, board_id), version_ids))


def stored(sql: Connection, tournament_id: int) -> Ratings:
    """Return the ratings that were stored when a tournament ended, by version id."""
    query = select(entrants).where(entrants.c.tournament_id == tournament_id, entrants.c.mu.is_not(None))
    return {row.version_id: (row.mu, row.sigma) for row in sql.execute(query)}


def snapshots(sql: Connection, tournament_id: int | None = None) -> Iterator[Snapshot]:
    """Yield the leaderboard's results as they stood at the end of one tournament, or of each finished one.

    Each leaderboard's games are read once.
    """
    query = select(tournaments.c.board_id, tournaments.c.rated_through, tournaments.c.id)
    query = query.where(tournaments.c.finished_at.is_not(None)).order_by(*query.selected_columns)
    finished = sql.execute(query if tournament_id is None else query.where(tournaments.c.id == tournament_id))
    for board_id, of_board in groupby(finished.all(), key=lambda row: row.board_id):
        tallies: list[SeriesTally] = []
        counted = 0
        for _, through, number in of_board:
            tallies = by_seating([*tallies, *leaderboards.tallies(sql, board_id, through or 0, counted)])
            counted = through or 0
            entered = select(entrants.c.version_id).where(entrants.c.tournament_id == number)
            yield Snapshot(number, list(sql.scalars(entered.order_by(entrants.c.place))), tallies)


def refit(sql: Connection) -> None:
    """Work out every stored rating again, by this release's method."""
    for snapshot in snapshots(sql):
        _write(sql, snapshot.tournament_id, ratings_of(snapshot.tallies, snapshot.version_ids))


def _write(sql: Connection, tournament_id: int, ratings: Ratings) -> None:
    for version_id, (mu, sigma) in ratings.items():
        entrant = (entrants.c.tournament_id == tournament_id) & (entrants.c.version_id == version_id)
        sql.execute(update(entrants).where(entrant).values(mu=mu, sigma=sigma))
