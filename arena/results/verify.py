"""Puts an archive or a database through the audit, and checks what each claims follows from its games."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.records import archive
from arena.records.archive import ArchivedSeries, Head
from arena.records.plan import Entrant
from arena.records.record import score_of
from arena.results.audit import Audit, Mismatch, own_ratings, same_ratings
from arena.results.leaderboard import entrant_ratings
from arena.results.standings import standings_rows
from arena.stats.score import Tally
from arena.store import boards, bots, games, tournaments
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.games import StoredSeries
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.progress import Advance, Progress


class Verified(NamedTuple):
    games: int
    tournaments: list[int]
    unfinished: list[int]


def verify_archive(path: Path, progress: Progress) -> tuple[Head, int]:
    """Returns its head, and how many games it has."""
    head = archive.read_head(path)
    audit = Audit(head.id, head.plan, head.secret, head.commitment, head.first_game)
    played, checked = [], 0
    with progress(audit.course.schedule.most_games) as advance:
        for fixture, records in audit.check(archive.read_series(path), finished=True):
            first, second = fixture.seats
            played.append(Tally(first, second, score_of(record for record in records if record.played)))
            checked += len(records)
            advance(len(records))
    if standings_rows(head.plan, audit.course.results) != head.standings:
        raise Mismatch(f"Tournament {head.id}: its standings do not follow from its games.")
    if not same_ratings(own_ratings(head.plan, played), head.ratings):
        raise Mismatch(f"Tournament {head.id}: its ratings do not follow from its games.")
    return head, checked


def verify_database(workspace: Workspace, number: int | None, progress: Progress) -> Verified:
    """That tournament, or all that is stored."""
    with workspace.db.reading() as sql:
        numbers = tournaments.ids(sql) if number is None else [number]
        if not numbers:
            raise ArenaError("There is no tournament to verify. Check --results or --db.")
        stored = tournaments.totals(sql, number).games
        with progress(stored) as advance:
            checked = sum(_verify_tournament(sql, tournaments.get(sql, one), advance) for one in numbers)
        # A series outside every tournament's schedule would still count in the ratings.
        if extra := stored - checked:
            raise Mismatch(f"The database has {extra:,} games that no tournament scheduled.")
        return Verified(checked, numbers, sorted(set(numbers) & set(tournaments.ids(sql, finished=False))))


def _verify_tournament(sql: Connection, tournament: Tournament, advance: Advance) -> int:
    """Returns how many games it has."""
    plan, checked = tournament.plan, 0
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
            score=score_of(records),
            rated=score_of(records[games.played_before(sql, stored) : played]),
            played=played,
        )
        if stored != expected:
            raise audit.mismatch(fixture, 0, "the bots, dice or totals stored for its series are not its own")
        checked += len(records)
        advance(len(records))
    if tournament.finished_at:
        refitted, kept = entrant_ratings(sql, tournament), tournaments.kept_ratings(sql, tournament.id)
        if refitted.keys() != kept.keys() or not same_ratings(
            [refitted[v] for v in kept], list(kept.values())
        ):
            raise Mismatch(
                f"Tournament {tournament.id}: the ratings stored at its end do not follow from the games."
            )
    return checked


def _check_entrants(sql: Connection, tournament: Tournament) -> None:
    versions = {version.id: version for version in bots.every_version(sql)}
    conditions = {board.id: board.conditions for board in boards.every_board(sql)}
    entered, planned = [versions[one] for one in tournament.version_ids], tournament.plan.entrants
    same_bots = len(entered) == len(planned) and all(map(_is_entered_as, entered, planned))
    if not same_bots or conditions.get(tournament.board_id) != tournament.plan.conditions:
        raise Mismatch(
            f"Tournament {tournament.id}: its games count for other bots or rules than it committed to."
        )


def _is_entered_as(version: Version, entrant: Entrant) -> bool:
    named = entrant.hashed_name in (version.name, version.alias, version.hashed_name)
    return named and (entrant.version, entrant.digest) == (version.number, version.digest)
