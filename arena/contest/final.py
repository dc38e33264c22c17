"""The end of a contest: who plays the final, and the export for marking."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from arena.bundle.content import write_files
from arena.contest import competitors, settings, submissions
from arena.contest.settings import Contest
from arena.errors import ArenaError
from arena.games import find_game
from arena.records.record import Conditions
from arena.results import leaderboard
from arena.results.leaderboard import Leaderboard
from arena.runner.pools import Pool
from arena.schedule.format import sides
from arena.stats.score import Score
from arena.store import boards, bots
from arena.store import contest as stored
from arena.store.bots import Version
from arena.store.contest import Competitor
from arena.store.database import Connection
from arena.store.workspace import Workspace
from arena.support.resources import house_bots
from arena.support.tables import Row, write_rows
from arena.support.text import counted
from arena.tournaments import entries


def check_over(workspace: Workspace, contest: Contest) -> None:
    if contest.deadline and contest.is_open():
        raise ArenaError(
            f"The contest is open until {contest.deadline_text}. Wait, or restart `arena serve` with an "
            "earlier deadline. `arena tournament` plays at any time."
        )
    with workspace.db.reading() as sql:
        for one in _competitors(sql):
            if contest.deadline and contest.is_open(one) and not (one.disqualified or one.team_id):
                raise ArenaError(
                    f"{competitors.label(one)} has an extension until {one.deadline:%F %T} UTC. "
                    "Wait, or shorten it."
                )
        if waiting := len(stored.queue(sql)):
            raise ArenaError(
                f"The queue still has {counted(waiting, 'submission')}. Let `arena serve` finish checking."
            )


def finalists(
    workspace: Workspace, pool: Pool, contest: Contest, game: str, notify: Callable[[str], None]
) -> list[Version]:
    """Each competitor's entry, unless it is retired, and the house bots."""
    with workspace.db.writing() as sql:
        numbers = [one.id for one in stored.every_competitor(sql)]
        for number in numbers:
            submissions.realign(sql, number, game, contest)
        entered = [submissions.entry(sql, number, game, contest) for number in numbers]
    everyone = entries.everyone(workspace, pool, game, notify)
    for version in entered:
        if version and version.retired:
            notify(f"Left out {version.label}: it is retired.")
    return [version for version in everyone if version.house or version in entered]


def write_marks(workspace: Workspace, conditions: Conditions, folder: Path) -> list[Row]:
    """`marks.csv`, and a folder of source for each competitor who has a good version."""
    with workspace.db.reading() as sql:
        return _write_marks(sql, conditions, folder, settings.kept(workspace))


def lacks_games(marks: list[Row]) -> bool:
    """Whether some bot that is in play has not met every house bot."""
    playing = (row for row in marks if row["retired"] == "no")
    return any(value is None for row in playing for key, value in row.items() if key.startswith("score_vs_"))


def _write_marks(sql: Connection, conditions: Conditions, folder: Path, contest: Contest | None) -> list[Row]:
    everyone = _competitors(sql)
    if folder.exists() and any(folder.iterdir()):
        raise ArenaError(f"{folder} is not empty. Name a new folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    board_id = boards.find(sql, conditions)
    board = leaderboard.load(sql, conditions.game, board_id) if board_id else None
    house = {name: bots.find(sql, conditions.game, name) for name in house_bots(find_game(conditions.game))}
    rows = []
    for competitor in everyone:
        row: Row = {"competitor": competitor.name}
        row |= dict.fromkeys(("bot", "version", "language", "submitted_utc", "retired", "source", "rating"))
        if version := submissions.entry(sql, competitor.id, conditions.game, contest):
            row |= _describe(sql, competitor, version, board)
            write_files(bots.bundle(sql, version.digest).files(), folder / row["source"])
        for name, rival in house.items():
            row[f"score_vs_{name}"], row[f"games_vs_{name}"] = _score(board, version, rival)
        rows.append(row)
    write_rows(rows, folder / "marks.csv")
    return rows


def _competitors(sql: Connection) -> list[Competitor]:
    if everyone := stored.every_competitor(sql):
        return everyone
    raise ArenaError("This database has no competitors. Give the --results and --db that `arena serve` has.")


def _describe(sql: Connection, competitor: Competitor, version: Version, board: Leaderboard | None) -> Row:
    own = stored.receipts_of(sql, competitor.id)
    times = [r.received_at for r in own if (r.bot_id, r.version) == (version.bot_id, version.number)]
    placings = [row.placing for row in board.rows if row.version.id == version.id] if board else []
    letters = unicodedata.normalize("NFKD", competitor.name).encode("ascii", "ignore").decode().lower()
    return {
        "bot": version.name,
        "version": version.number,
        "language": version.language,
        "submitted_utc": f"{max(times, default=version.submitted_at):%F %T}",
        "retired": "yes" if version.retired else "no",
        "source": "-".join(["source", f"{competitor.id:03}", *re.findall("[a-z0-9]+", letters[:64])]),
        "rating": next((round(placing.mu, 2) for placing in placings if placing.rank), None),
    }


def _score(board: Leaderboard | None, own: Version | None, rival: Version | None) -> tuple[float | None, int]:
    """Its share of the points, and of how many games."""
    if not (board and own and rival):
        return None, 0
    score = sum((side.score for side in sides([board.tallies]) if side.pair == (own.id, rival.id)), Score())
    return round(score.share, 4) if score.games else None, score.games
