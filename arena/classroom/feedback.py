"""A student's own page: their check's report, their results, their worst moves, and a replay."""

from pathlib import Path

from arena.analysis.series import has_evaluator
from arena.analysis.words import phrase
from arena.classroom.marks import Marked, Sheet
from arena.games import find_game
from arena.play.review import Findings, review_bot
from arena.play.session import Session
from arena.records.saved_game import SavedGame
from arena.runner.pools import Pool
from arena.site.render import environment, inline_styles
from arena.site.replay import replay_page
from arena.store import games
from arena.store.bots import Version
from arena.store.workspace import Workspace

_REVIEWED_GAMES = 12
_MOVES_SHOWN = 3


def write_feedback(workspace: Workspace, pool: Pool, sheet: Sheet, row: Marked, folder: Path) -> None:
    """It needs nothing outside its folder, and has nothing that any other bot wrote."""
    folder.mkdir(parents=True)
    version, conditions = row.student.version, sheet.scope.conditions
    findings: Findings | None = None
    if version and (shown := _last_game(workspace, version)):
        if has_evaluator(conditions.load_game()):
            session = Session(pool, conditions, secret=b"")  # only stored games are gone through
            findings = review_bot(workspace, session, version.label, None, _REVIEWED_GAMES, lambda _: None)
        saved, seat = (
            (findings.worst[0].saved, findings.worst[0].decision.seat)
            if findings and findings.worst
            else shown
        )
        (folder / "replay.html").write_text(
            replay_page(saved.seen_by((seat,)), cache=workspace.cache), "utf-8"
        )
    page = (
        environment()
        .get_template("feedback.html")
        .render(
            styles=inline_styles(),
            game=find_game(conditions.game),
            sheet=sheet,
            row=row,
            findings=findings,
            worst=findings.worst[:_MOVES_SHOWN] if findings else [],
            has_replay=(folder / "replay.html").exists(),
            phrase=phrase,
        )
    )
    (folder / "index.html").write_text(page, "utf-8")


def _last_game(workspace: Workspace, version: Version) -> tuple[SavedGame, int] | None:
    """With the bot's seat in it."""
    with workspace.db.reading() as sql:
        for stored in games.find_series(sql, version_ids=[version.id], newest_first=True):
            return games.load(sql, stored.first_game), stored.versions.index(version.id)
    return None
