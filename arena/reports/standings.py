"""A tournament's standings, and the report that is shown when it ends."""

from collections.abc import Sequence
from typing import NamedTuple

from arena.errors import ArenaError
from arena.records.plan import TournamentPlan
from arena.reports import leaderboard
from arena.reports.leaderboard import Leaderboard
from arena.schedule.walk import format_of
from arena.stats.score import Tally
from arena.store import bots, games, tournaments
from arena.store.database import Connection
from arena.store.tournaments import Totals, Tournament
from arena.store.workspace import Workspace
from arena.support.tables import Row


class Standings(NamedTuple):
    """A finished tournament's ranking, with a row for each entrant, and its total games and decisions."""

    tournament: Tournament
    rows: list[Row]
    totals: Totals


def read(workspace: Workspace, number: int | None, game: str | None) -> Standings:
    """Return the standings of tournament `number`, or else of the latest finished one of `game`.

    With neither, it is the latest finished tournament of any game.
    """
    with workspace.db.reading() as sql:
        return load(sql, finished_tournament(sql, number, game))


def load(sql: Connection, tournament: Tournament) -> Standings:
    """Work out a finished tournament's standings from its stored series."""
    rows = standings_rows(tournament.plan, tournaments.results(sql, tournament))
    return Standings(tournament, rows, tournaments.totals(sql, tournament.id))


def finished_tournament(sql: Connection, number: int | None, game: str | None) -> Tournament:
    """Return the finished tournament with that number, or else the latest of `game` or of any game."""
    for candidate in [number] if number is not None else reversed(tournaments.ids(sql, finished=True)):
        chosen = tournaments.get(sql, candidate)
        if chosen.finished_at is None:
            raise ArenaError(f"Tournament {number} is not over. Finish it with `arena resume {number}`.")
        if number is not None or game in (None, chosen.plan.conditions.game):
            return chosen
    remedy = "resume" if tournaments.ids(sql, finished=False) else "tournament"
    subject = f"{game} tournament" if game else "tournament"
    raise ArenaError(f"No {subject} has finished here yet. Run `arena {remedy}`.", "which_results")


def standings_rows(plan: TournamentPlan, results: Sequence[Sequence[Tally]]) -> list[Row]:
    """Rank a tournament's entrants by its format's rules, and return a row for each, best first."""
    schedule = format_of(plan)
    tie_breaks = [name.lower().replace(" ", "_") for name in schedule.tie_breaks]
    return [
        {
            "place": standing.place,
            "name": plan.entrants[standing.entrant].name,
            "version": plan.entrants[standing.entrant].version,
            "points": standing.points,
            **dict(zip(tie_breaks, standing.tie_breaks, strict=True)),
            **standing.score.as_json(),
        }
        for standing in schedule.standings(results)
    ]


class TournamentReport(NamedTuple):
    """A finished tournament's standings and forfeits, with the leaderboard that it counts for."""

    standings: Standings
    leaderboard: Leaderboard
    forfeits: list[Row]  # one for each bot and cause

    def as_json(self) -> Row:
        ended = self.standings.tournament
        return {
            **self.leaderboard.as_json(),
            **self.standings.totals._asdict(),
            "tournament": ended.id,
            "commitment": ended.commitment,
            "secret": ended.secret.hex(),
            "standings": self.standings.rows,
            "forfeits": self.forfeits,
        }


def read_report(workspace: Workspace, ended: Tournament) -> TournamentReport:
    """Build the report on a tournament that has ended."""
    with workspace.db.reading() as sql:
        board = leaderboard.load(sql, ended.plan.conditions.game, ended.board_id)
        versions = {version.id: version for version in bots.every_version(sql, board.game)}
        forfeits: list[Row] = [
            {
                "name": versions[lost.version_id].name,
                "version": versions[lost.version_id].number,
                "reason": lost.reason,
                "games": lost.games,
                "first_game": lost.first_game,
                "detail": games.load(sql, lost.first_game).record.detail,
            }
            for lost in games.forfeits_in(sql, ended.id)
        ]
        return TournamentReport(load(sql, ended), board, forfeits)
