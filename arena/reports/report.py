"""The report that is shown when a tournament ends."""

from typing import NamedTuple

from arena.reports import leaderboard, standings
from arena.reports.leaderboard import Leaderboard
from arena.reports.standings import Standings
from arena.store import bots, games
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.tables import Row


class Report(NamedTuple):
    """A finished tournament's standings and forfeits, with the leaderboard that it counts for."""

    standings: Standings
    leaderboard: Leaderboard
    forfeits: list[Row]  # There is a row for each bot and cause.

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


def read(workspace: Workspace, ended: Tournament) -> Report:
    """Build the report on a tournament that has ended."""
    with workspace.db.reading() as sql:
        board = leaderboard.load(sql, ended.plan.conditions.game, ended.board_id)
        names = {version.id: version.name for version in bots.every_version(sql, board.game)}
        forfeits: list[Row] = [
            {
                "name": names[lost.version_id],
                "reason": lost.reason,
                "games": lost.games,
                "first_game": lost.first_game,
                "detail": games.load(sql, lost.first_game).record.detail,
            }
            for lost in games.forfeits_in(sql, ended.id)
        ]
        return Report(standings.load(sql, ended), board, forfeits)
