"""Works out the luck of stored games that were played without it."""

from collections.abc import Iterator
from contextlib import closing
from typing import NoReturn

from arena.errors import ArenaError
from arena.records.record import RecordingOptions, Series
from arena.reports.leaderboard import Leaderboard
from arena.runner.pools import Pool
from arena.store import games, luck
from arena.store.games import StoredSeries
from arena.store.workspace import Workspace
from arena.support.progress import Progress


def work_out_luck(workspace: Workspace, pool: Pool, board: Leaderboard, progress: Progress) -> None:
    """Analyse each of a leaderboard's series that has no luck stored, and store each result as it comes."""
    with workspace.db.reading() as sql:
        lacking = luck.unanalysed(sql, board.board.id) if board.board else []
    under_way: dict[int, StoredSeries] = {}

    def requests() -> Iterator[Series]:
        for number, (first_game, _) in enumerate(lacking):
            with workspace.db.reading() as sql:
                under_way[number] = games.series_of(sql, first_game)
                request = games.played(sql, under_way[number]).to_analyse(number, RecordingOptions(luck=True))
            yield request

    with (
        progress(sum(count for _, count in lacking)) as advance,
        closing(pool.run(requests(), _no_bundle)) as done,
    ):
        for series, record in done:
            if record.analysis is None:
                raise ArenaError(f"{board.game} has no evaluator, so its luck cannot be worked out.")
            stored = under_way.pop(series.number)
            with workspace.db.writing() as sql:
                rated = range(stored.score.games - stored.rated.games, stored.score.games)
                luck.save(sql, stored.id, record.games, record.analysis, rated)
            advance(series.games)


def _no_bundle(digest: str) -> NoReturn:
    """Stand in for the lookup of a bot's files, as an analysis starts no bot."""
    raise KeyError(digest)
