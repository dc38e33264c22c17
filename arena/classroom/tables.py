"""Lays out marks.csv, and the term's table of every assignment's marks."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC

from arena.classroom import assignments
from arena.classroom.appeals import in_words
from arena.classroom.marks import ClassMarks, Selection, StudentMarks, possible_rivals, work_out
from arena.classroom.scheme import mark_text, parse_scheme
from arena.classroom.students import Student
from arena.errors import ArenaError
from arena.play.entries import Notify
from arena.stats.score import Share
from arena.store.assignments import Assignment
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.tables import Row

FEEDBACK = "feedback"


def folder_name(student: Student) -> str:
    """Return a name for a student's own folders, which is safe on any disk and unlike any namesake's."""
    letters = unicodedata.normalize("NFKD", student.name).encode("ascii", "ignore").decode().lower()
    number = (
        f"{student.person.id:03}" if student.person else f"bot{student.version and student.version.bot_id}"
    )
    return "-".join([number, *re.findall("[a-z0-9]+", letters[:64])])


def marks_row(class_marks: ClassMarks, marked: StudentMarks) -> Row:
    """Return a student's row of marks.csv. Scripts may read it by position, so new columns go last."""
    student, version, person = marked.student, marked.student.version, marked.student.person
    at = student.time.at
    if class_marks.scheme:
        in_utc = class_marks.scheme.in_utc(at)
    else:
        in_utc = at.astimezone(UTC) if at and at.tzinfo else None
    row: Row = {"competitor": student.name}
    row |= dict.fromkeys(("bot", "version", "language", "submitted_utc", "retired", "source", "rating"))
    row["submitted_utc"] = in_utc and f"{in_utc:%F %T}"
    if version:
        row |= {
            "bot": version.name,
            "version": version.number,
            "language": version.language,
            "retired": "yes" if version.retired else "no",
            "source": f"source-{folder_name(student)}",
            "rating": marked.rating and round(marked.rating, 2),
        }
    for rival in class_marks.rivals:
        score = marked.played.get(rival)
        row |= {
            f"score_vs_{rival}": score and round(score.share, 4),
            f"games_vs_{rival}": score.games if score else 0,
        }
    row |= {
        "id": (person and person.ident) or student.account,
        "team": student.team and student.team.name,
        "state": student.state,
        "late": None if marked.days_late is None else "yes" if marked.days_late else "no",
        "mark": _number(marked.mark),
        "too_near": " ".join(marked.too_near),
        "feedback": f"{FEEDBACK}/{folder_name(student)}/index.html",
    }
    for rival in class_marks.rivals:
        played, without_luck = marked.played.get(rival), marked.without_luck.get(rival)
        row |= _figures((f"low_vs_{rival}", f"high_vs_{rival}"), played.interval if played else ())
        row |= _figures([f"{part}_without_luck_vs_{rival}" for part in Share._fields], without_luck or ())
    return row | {
        "account": student.account,
        "hand_in": student.hand_in and student.hand_in.id,
        "submitted_local": f"{at:%F %T}" if at and not at.tzinfo else None,
        "penalty": _number(-marked.penalty or None),
        "appeals": "; ".join(decisions(class_marks, student)),
    }


def decisions(class_marks: ClassMarks, student: Student) -> list[str]:
    """Return the teacher's decisions about a student, in words, oldest first."""
    assignment = class_marks.selection.assignment
    return [in_words(appeal, assignment) for appeal in student.appeals] if assignment else []


def _figures(names: Sequence[str], figures: Sequence[float]) -> Row:
    return dict.fromkeys(names) | {
        name: round(figure, 4) for name, figure in zip(names, figures, strict=False)
    }


def _number(mark: float | None) -> str | None:
    return None if mark is None else mark_text(mark)


def term_rows(workspace: Workspace, class_marks: ClassMarks, notify: Notify) -> list[Row]:
    """Return a row for each student with every assignment's mark, or none if there is only one assignment.

    Each other assignment is marked again, by the scheme that was last used for it. A total is blank
    while one of its marks is undecided.
    """
    marked, every = class_marks.selection.assignment, assignments.every(workspace)
    if not (marked and class_marks.scheme) or len(every) < 2:
        return []
    columns = [f"mark_{one.name}" for one in every]
    people: dict[int, Competitor] = {}
    marks: dict[int, dict[str, float | None]] = defaultdict(dict)  # by person, and then by column
    undecided: set[int] = set()  # the people who have a mark that is still to be settled
    is_complete = True
    for assignment, column in zip(every, columns, strict=True):
        try:
            book = class_marks if assignment.id == marked.id else _marked_again(workspace, assignment)
        except ArenaError as error:
            notify(f"The term's table has no marks for assignment {assignment.name}. {error}")
            is_complete &= assignment.scheme is None  # with no scheme, it does not count
            continue
        # A hand-in that waits with no likely owner could be that of anyone who has none.
        has_stray = book.records and any(not one.candidates for one in book.records.waiting)
        add_nothing = ("disqualified",) if has_stray else ("disqualified", "missing")
        for row in book.rows:
            if person := row.student.person:
                people[person.id], marks[person.id][column] = person, row.mark
                if row.mark is None and row.student.state not in add_nothing:
                    undecided.add(person.id)

    def row_of(person: Competitor) -> Row:
        own = marks[person.id]
        total = sum(filter(None, own.values())) if is_complete and person.id not in undecided else None
        return (
            {"competitor": person.name, "id": person.ident or person.account, "email": person.email}
            | {column: _number(own.get(column)) for column in columns}
            | {"total": _number(total)}
        )

    return list(map(row_of, people.values()))


def _marked_again(workspace: Workspace, assignment: Assignment) -> ClassMarks:
    if assignment.scheme is None:
        raise ArenaError("It has not been marked with a scheme yet.")
    scheme = parse_scheme(assignment.scheme, "Its scheme", possible_rivals(assignment.conditions))
    return work_out(workspace, Selection(assignment.conditions, assignment), scheme)
