"""Exports finished tournaments, for other programs to read and for other people to verify."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from arena.errors import ArenaError
from arena.records import archive
from arena.records.archive import ArchivedSeries, Head
from arena.reports.audit import own_ratings
from arena.reports.standings import Standings
from arena.stats.form import allow_for_form
from arena.stats.score import SeriesTally
from arena.store import bots, games
from arena.store.database import Connection
from arena.store.games import StoredSeries
from arena.store.workspace import Workspace
from arena.support.files import replacing
from arena.support.tables import Row, write_rows


def write_games(workspace: Workspace, path: Path, tournament_id: int | None, game: str | None) -> None:
    """Write a row for each game of one tournament to a file.

    With no `tournament_id`, write all tournaments of `game`, or of every game if that is None too.
    """
    with workspace.db.reading() as sql:
        rows = _game_rows(sql, games.find_series(sql, tournament_id=tournament_id))
        write_rows((row for row in rows if tournament_id or game in (None, row["game"])), path)


def write_archive(workspace: Workspace, path: Path, standings: Standings) -> None:
    """Write a finished tournament's archive.

    It takes standings, which only a finished tournament has, so that no secret in use is written.
    """
    tournament = standings.tournament
    if tournament.redacted:
        raise ArenaError(
            f"Tournament {tournament.id} cannot be verified, as its dice came from the name of someone since "
            "forgotten. Export its standings or its games instead."
        )
    place = {version_id: place for place, version_id in enumerate(tournament.version_ids)}
    with workspace.db.reading() as sql, replacing(path) as staged:
        house = sorted(place[version_id] for version_id in place.keys() & bots.house_version_ids(sql))
        tallies = allow_for_form(
            SeriesTally.of_series(place[stored.versions[0]], place[stored.versions[1]], stored.score, house)
            for stored in games.find_series(sql, tournament_id=tournament.id)
        )
        head = Head(
            id=tournament.id,
            plan=tournament.plan,
            commitment=tournament.commitment,
            secret=tournament.secret,
            first_game=tournament.first_game,
            standings=standings.rows,
            ratings=own_ratings(tournament.plan, tallies),
            house=house,
        )
        series = games.find_series(sql, tournament_id=tournament.id)
        archive.write(staged, head, (ArchivedSeries(one.number, games.games_in(sql, one)) for one in series))


def _game_rows(sql: Connection, series: Iterable[StoredSeries]) -> Iterator[Row]:
    versions = {version.id: version for version in bots.every_version(sql)}
    for stored in series:
        first, second = (versions[version_id] for version_id in stored.versions)
        for game_id, game in enumerate(games.games_in(sql, stored), stored.first_game):
            yield {
                "id": game_id,
                "tournament": stored.tournament_id,
                "game": first.game,
                "bot0": first.name,
                "version0": first.number,
                "bot1": second.name,
                "version1": second.number,
                "winner": game.winner,
                "reason": game.reason,
                "played": game.played,
                "decisions": game.decisions,
            }
