"""What a results folder holds, for comparing two of them."""

from contextlib import closing

from arena.reports import leaderboard
from arena.store import games, practice
from arena.store.workspace import Workspace


def stored_games(folder):
    """All but their timings."""
    with closing(Workspace(folder)) as workspace, workspace.db.reading() as sql:
        return [
            (series.first_game + place, series.versions, game.winner, game.reason, game.actions, game.digest)
            for series in games.find_series(sql)
            for place, game in enumerate(games.games_in(sql, series))
        ]


def stored_ratings(folder, game="battle"):
    with closing(Workspace(folder)) as workspace, workspace.db.reading() as sql:
        return leaderboard.load(sql, game).as_json()["bots"]


def practice_games(folder, game="battle"):
    return sum(side.score.games for run in practice.runs(Workspace(folder), game) for side in run)
