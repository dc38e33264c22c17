"""Audits everything in a database, and writes the archive from which others can do the same."""

from collections.abc import Iterator
from pathlib import Path

from arena.errors import ArenaError
from arena.records.record import outcomes
from arena.results import archive
from arena.results.archive import ArchivedSeries, Head
from arena.results.audit import Advance, Audit, Mismatch, own_ratings, same_ratings
from arena.results.leaderboard import entrant_ratings
from arena.results.standings import standings_rows
from arena.schedule.plan import Entrant
from arena.stats.rating import Tally
from arena.store import boards, bots, games, tournaments
from arena.store.database import Connection
from arena.store.games import StoredSeries
from arena.store.tournaments import Tournament


def verify_tournament(sql: Connection, tournament: Tournament, advance: Advance) -> None:
    plan = tournament.plan
    audit = Audit(tournament.id, plan, tournament.secret, tournament.commitment, tournament.first_game)
    _check_entrants(sql, tournament)
    rows: dict[int, StoredSeries] = {}

    def recorded() -> Iterator[ArchivedSeries]:
        for stored in games.find_series(sql, tournament_id=tournament.id):
            rows[stored.number] = stored
            yield ArchivedSeries(stored.number, games.games_in(sql, stored))

    for fixture, records in audit.check(recorded(), finished=tournament.finished_at is not None):
        stored, played = rows.pop(fixture.series.number), sum(record.played for record in records)
        expected = stored._replace(
            tournament_id=tournament.id,
            round=fixture.round,
            pairing=fixture.pairing,
            board_id=tournament.board_id,
            versions=(tournament.version_ids[fixture.seats[0]], tournament.version_ids[fixture.seats[1]]),
            key=fixture.series.key,
            first_game=tournament.first_game + fixture.first_game,
            outcomes=outcomes(records),
            rated=outcomes(records[games.played_before(sql, stored) : played]),
            played=played,
        )
        if stored != expected:
            raise audit.mismatch(fixture, 0, "the bots, dice or totals stored for its series are not its own")
        advance(len(records))
    if tournament.finished_at:
        refitted, kept = entrant_ratings(sql, tournament), tournaments.kept_ratings(sql, tournament.id)
        if refitted.keys() != kept.keys() or not same_ratings(
            [refitted[v] for v in kept], list(kept.values())
        ):
            raise Mismatch(
                f"Tournament {tournament.id}: the ratings stored at its end do not follow from the games."
            )


def verify_nothing_else(sql: Connection, checked_games: int) -> None:
    """A series outside every tournament's schedule would still count in the ratings."""
    if extra := tournaments.totals(sql).games - checked_games:
        raise Mismatch(f"The database has {extra:,} games that no tournament scheduled.")


def write_archive(sql: Connection, tournament: Tournament, path: Path) -> None:
    if tournament.finished_at is None:
        raise ArenaError(
            f"Tournament {tournament.id} is not over, so its secret stays hidden. Run `arena resume`."
        )
    place = {version_id: place for place, version_id in enumerate(tournament.version_ids)}
    played = [
        Tally(
            place[stored.versions[0]],
            place[stored.versions[1]],
            *outcomes(games.games_in(sql, stored)[: stored.played]),
        )
        for stored in games.find_series(sql, tournament_id=tournament.id)
    ]
    head = Head(
        tournament.id,
        tournament.plan,
        tournament.commitment,
        tournament.secret.hex(),
        tournament.first_game,
        standings_rows(tournament.plan, tournaments.results(sql, tournament)),
        own_ratings(tournament.plan, played),
    )
    series = games.find_series(sql, tournament_id=tournament.id)
    archive.write(
        path, head, (ArchivedSeries(stored.number, games.games_in(sql, stored)) for stored in series)
    )


def _check_entrants(sql: Connection, tournament: Tournament) -> None:
    versions = {v.id: Entrant(v.name, v.number, v.digest) for v in bots.every_version(sql)}
    conditions = {board.id: board.conditions for board in boards.every_board(sql)}
    same_bots = [
        versions.get(version_id) for version_id in tournament.version_ids
    ] == tournament.plan.entrants
    if not same_bots or conditions.get(tournament.board_id) != tournament.plan.conditions:
        raise Mismatch(
            f"Tournament {tournament.id}: its games count for other bots or rules than it committed to."
        )
