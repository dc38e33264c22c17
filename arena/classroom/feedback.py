"""Writes a student's own page: their mark, results and worst moves, their check's report, and a replay."""

from functools import partial
from itertools import islice
from pathlib import Path

from arena.analysis.evaluators import has_evaluator
from arena.analysis.judge import QUICK, EffortBudget
from arena.analysis.words import cost_in_words
from arena.classroom.marks import ClassMarks, StudentMarks
from arena.classroom.students import Student
from arena.classroom.tables import decisions
from arena.games import find_game
from arena.games.actions import phrase
from arena.play.review import Findings
from arena.play.session import Session
from arena.records.played import Side
from arena.reports.cache_paths import hidden_in_game, hidden_in_text
from arena.runner.pools import Pool
from arena.site.render import environment, inline_styles
from arena.site.replay import replay_page
from arena.store import games, leaderboards
from arena.store.workspace import Workspace

_REVIEWED_GAMES, _REVIEWED_SERIES = 12, 6
_MOVES_SHOWN = 3


def write_feedback(
    workspace: Workspace, pool: Pool, class_marks: ClassMarks, row: StudentMarks, folder: Path
) -> None:
    """Write one student's folder. It needs no other file, and has nothing that any other bot wrote."""
    folder.mkdir(parents=True)
    student, conditions = row.student, row.student.scope.conditions
    findings: Findings | None = None
    if sample := _newest_games(workspace, student):
        saved, seat = sample[0].played.game(0), sample[0].seat
        if has_evaluator(conditions.load_game(), workspace.folder):
            findings = Findings(student.name, "that count")
            for side in Session(pool, conditions, secret=b"").analyse(sample):  # analysis needs no dice
                findings.add(side)
            findings.settle(EffortBudget(QUICK), workspace.cache)
            if findings.worst:
                saved, seat = findings.worst[0].saved, findings.worst[0].decision.seat
        page = replay_page(hidden_in_game(saved.seen_by((seat,)), workspace.cache), cache=workspace.cache)
        (folder / "replay.html").write_text(page, "utf-8")
    page = (
        environment()
        .get_template("feedback.html")
        .render(
            styles=inline_styles(),
            game=find_game(conditions.game),
            class_marks=class_marks,
            row=row,
            decisions=decisions(class_marks, student),
            findings=findings,
            worst=findings.worst[:_MOVES_SHOWN] if findings else [],
            has_replay=bool(sample),
            without_paths=partial(hidden_in_text, build_cache=workspace.cache),
            phrase=phrase,
            cost_in_words=cost_in_words,
        )
    )
    (folder / "index.html").write_text(page, "utf-8")


def _newest_games(workspace: Workspace, student: Student) -> list[Side]:
    """Return a few games from each of the newest series that count for a student, with their logs."""
    if (version := student.version) is None:
        return []
    counted = student.scope.tournament_ids
    with workspace.db.reading() as sql:
        own = games.find_series(sql, version_ids=[version.id], newest_first=True)
        board_id = leaderboards.find(sql, student.scope.conditions)
        fitting = (
            one
            for one in own
            if one.board_id == board_id and (counted is None or one.tournament_id in counted)
        )
        newest = list(islice(fitting, _REVIEWED_SERIES))
        return [
            Side(
                games.played(sql, one, with_logs=True).first(min(one.played, _REVIEWED_GAMES // len(newest))),
                one.versions.index(version.id),
            )
            for one in newest
        ]
