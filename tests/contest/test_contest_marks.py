"""The marks of a contest's competitors."""

from datetime import datetime

from arena.classroom import marks
from arena.classroom.questions import open_questions
from arena.classroom.scheme import parse_scheme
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
