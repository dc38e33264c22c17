"""Verifies an archive or a database: its games, and the standings and ratings that it claims."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.games.registry import installed
from arena.records import archive
from arena.records.archive import ArchivedSeries, Head
from arena.records.plan import Entrant
from arena.records.record import Conditions, score_of
from arena.reports.audit import Audit, Mismatch, own_ratings, same_ratings
from arena.reports.parallel import ParallelCalls
from arena.reports.standings import standings_rows
from arena.stats.form import allow_for_form
from arena.stats.ranking import Ratings, ratings_of
from arena.stats.score import SeriesTally
from arena.store import bots, games, leaderboards, ratings, tournaments
from arena.store.bots import Version
from arena.store.database import Connection
from arena.store.games import StoredSeries
from arena.store.ratings import Snapshot
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.progress import Advance, Progress


class Verified(NamedTuple):
    """The number of games and the ids of the tournaments that a verification covered."""

    games: int
    tournaments: list[int]
    unfinished: list[int]
    redacted: list[int]  # those from which a name was erased, so that their games cannot be checked


def verify_archive(path: Path, progress: Progress) -> tuple[Head, int]:
    """Verify a tournament's archive, and return its header and its number of games.

    Raise `Mismatch` if anything in it is wrong.
    """
    head = archive.read_head(path)
    audit = Audit(head.id, head.plan, head.secret, head.commitment, head.first_game)
    # Before format 3, ratings left out unplayed games, and took all games as independent, with no allowance
    # for a bot's playing better in some series.
    is_old = head.format < 3
    series, checked = [], 0
    with progress(audit.schedule.format.most_games) as advance, ParallelCalls() as checks:
        for scheduled, records in audit.check(archive.read_series(path), finished=True, checks=checks):
            rated = [record for record in records if record.played or not is_old]
            series.append(SeriesTally.of_series(*scheduled.seats, score_of(rated), head.house))
            checked += len(records)
            advance(len(records))
    if standings_rows(head.plan, audit.schedule.results) != head.standings:
        raise Mismatch(f"Tournament {head.id}: its standings do not follow from its games.")
    if not same_ratings(own_ratings(head.plan, series if is_old else allow_for_form(series)), head.ratings):
        raise Mismatch(f"Tournament {head.id}: its ratings do not follow from its games.")
    return head, checked


def missing_games(workspace: Workspace) -> list[str]:
    """Return the games that a database has results of, but whose rules are not installed here."""
    with workspace.db.reading() as sql:
        played = [board.conditions for board in leaderboards.every_leaderboard(sql)]
    return sorted({one.game for one in played if not installed(one.game, one.version)})


def verify_database(
    workspace: Workspace, number: int | None, progress: Progress, may_be_empty: bool = False
) -> Verified:
    """Verify one stored tournament, or all of them. Raise `Mismatch` at the first thing that is wrong."""
    with workspace.db.reading() as sql:
        numbers = tournaments.ids(sql) if number is None else [tournaments.get(sql, number).id]
        if not (numbers or may_be_empty):
            raise ArenaError("There is no tournament to verify.", "which_results")
        stored = tournaments.totals(sql, number).games
        versions = {version.id: version for version in bots.every_version(sql)}
        conditions = {board.id: board.conditions for board in leaderboards.every_leaderboard(sql)}
        checked, redacted = 0, {}
        with progress(stored) as advance, ParallelCalls() as checks:
            for tournament in (tournaments.get(sql, one) for one in numbers):
                _check_entrants(tournament, versions, conditions)
                if tournament.redacted:
                    redacted[tournament.id] = tournaments.totals(sql, tournament.id).games
                else:
                    checked += _verify_games(sql, tournament, checks, advance)
            for snapshot in ratings.snapshots(sql, number):
                checks.add(_check_ratings, snapshot, ratings.stored(sql, snapshot.tournament_id))
        # A series outside every tournament's schedule would still count in the ratings.
        if extra := stored - checked - sum(redacted.values()):
            raise Mismatch(f"The database has {extra:,} games that no tournament scheduled.")
        unfinished = sorted(set(numbers) & set(tournaments.ids(sql, finished=False)))
        return Verified(checked, [one for one in numbers if one not in redacted], unfinished, list(redacted))


def _verify_games(sql: Connection, tournament: Tournament, checks: ParallelCalls, advance: Advance) -> int:
    """Check a tournament's stored series against its schedule, and return how many games they have."""
    audit = Audit(
        tournament.id, tournament.plan, tournament.secret, tournament.commitment, tournament.first_game
    )
    checked = 0
    rows: dict[int, StoredSeries] = {}

    def recorded() -> Iterator[ArchivedSeries]:
        for stored in games.find_series(sql, tournament_id=tournament.id):
            rows[stored.number] = stored
            yield ArchivedSeries(stored.number, games.games_in(sql, stored))

    for scheduled, records in audit.check(recorded(), tournament.finished_at is not None, checks):
        stored, played = rows.pop(scheduled.series.number), sum(record.played for record in records)
        expected = stored._replace(
            tournament_id=tournament.id,
            round=scheduled.round,
            pairing=scheduled.pairing,
            board_id=tournament.board_id,
            versions=(tournament.version_ids[scheduled.seats[0]], tournament.version_ids[scheduled.seats[1]]),
            key=scheduled.series.key,
            first_game=tournament.first_game + scheduled.first_game,
            score=score_of(records),
            rated=score_of(records[games.dealt_before(sql, stored) :]),
            played=played,
        )
        if stored != expected:
            raise audit.mismatch(
                scheduled, 0, "the bots, dice or totals stored for its series are not its own"
            )
        checked += len(records)
        advance(len(records))
    return checked


def _check_ratings(snapshot: Snapshot, stored: Ratings) -> None:
    refitted = ratings_of(snapshot.tallies, snapshot.version_ids)
    same_bots = refitted.keys() == stored.keys()
    if not (same_bots and same_ratings([refitted[bot] for bot in stored], list(stored.values()))):
        number = snapshot.tournament_id
        raise Mismatch(f"Tournament {number}: the ratings stored at its end do not follow from the games.")


def _check_entrants(
    tournament: Tournament, versions: Mapping[int, Version], conditions: Mapping[int, Conditions]
) -> None:
    entered, planned = [versions[one] for one in tournament.version_ids], tournament.plan.entrants
    same_bots = len(entered) == len(planned) and all(map(_is_entered_as, entered, planned))
    if not same_bots or conditions.get(tournament.board_id) != tournament.plan.conditions:
        raise Mismatch(
            f"Tournament {tournament.id}: its games count for other bots or rules than it committed to."
        )


def _is_entered_as(version: Version, entrant: Entrant) -> bool:
    named = entrant.hashed_name in (version.name, version.alias, version.hashed_name)
    return named and (entrant.version, entrant.digest) == (version.number, version.digest)
