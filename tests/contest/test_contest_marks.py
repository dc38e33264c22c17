"""The marks of a contest's competitors."""

from datetime import datetime

import pytest

from arena.classroom import marks
from arena.classroom.questions import open_questions
from arena.classroom.scheme import parse_scheme
from arena.people import competitors
from arena.records.check_report import CheckReport
from arena.store.contest import save_contest


def marked(stage, scheme=""):
    save_contest(stage.workspace, stage.contest)
    selection = marks.select(stage.workspace, None, "battle", ())
    return marks.work_out(stage.workspace, selection, parse_scheme(f"works = 50\n{scheme}", "scheme", []))


def test_a_submission_that_is_still_queued_leaves_the_mark_blank(stage):
    stage.enqueue(stage.ann, "apple")
    stage.passes(stage.bo, "berry")
    stage.enqueue(stage.bo, "berry", "# better")
    book = marked(stage)
    assert [(row.student.state, row.mark) for row in book.rows] == [("queued", None)] * 2
    assert ["`arena serve`" in question.text for question in open_questions(book, None)] == [True] * 2


def test_sending_the_same_bot_again_does_not_make_it_late(stage):
    for month in (1, 3):
        stage.passes(stage.ann, "apple", at=datetime(2020, month, 1))
        stage.passes(stage.bo, "berry", f"# {month}", at=datetime(2020, month, 1))
    rows = marked(stage, "deadline = 2020-02-01T00:00:00Z\nlate = -10").rows
    assert [row.mark for row in rows] == [50, 40]


@pytest.mark.parametrize(
    ("uploads", "mark", "is_asked"),
    [
        ("a:passes b:untried", 50, True),
        ("a:passes b:untried c:fails", 50, True),
        ("a:passes b:untried b:fails", 50, False),
        ("a:untried b:passes", 50, False),
        ("a:untried b:fails", None, True),
        ("a:untried a:fails", 0, False),
    ],
)
def test_an_upload_that_the_server_could_not_check_is_asked_about(stage, uploads, mark, is_asked):
    reports = {
        "untried": CheckReport.untried("The disk was full."),
        "fails": CheckReport(False, "It crashed."),
    }
    for day, upload in enumerate(uploads.split(), 1):
        source, outcome = upload.split(":")
        stage.conclude(
            stage.enqueue(stage.ann, "apple", source, datetime(2020, 1, day)), reports.get(outcome)
        )
    book = marked(stage)
    asked = [(one.remedy, one.about) for one in open_questions(book, None) if "disk was full" in one.text]
    assert (book.rows[0].mark, asked) == (mark, [("extend", ("Ann",))] * is_asked)


def test_one_who_joined_a_team_while_disqualified_can_be_reinstated(stage):
    competitors.set_disqualified(stage.workspace, "Ann", True)
    stage.change(stage.ann, team_id=stage.change(stage.bo, is_team=True).id)
    stage.passes(stage.bo, "berry")
    competitors.set_disqualified(stage.workspace, "Ann", False)
    assert [row.mark for row in marked(stage).rows] == [50]
