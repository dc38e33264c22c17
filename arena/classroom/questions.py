"""Lists what the teacher must still decide once the marks are worked out."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from arena.classroom.checks import why_it_failed
from arena.classroom.gradebook import FilledSheet
from arena.classroom.marks import ClassMarks, StudentMarks
from arena.classroom.names import Names
from arena.classroom.students import AssignmentRecords, Student
from arena.records.check_report import CheckReport
from arena.store.people import Competitor

# The ways to answer a question. The command line turns each into a command to suggest.
Remedy = Literal[
    "choose hand-in",
    "state time",
    "change limits",
    "accept or mark",
    "play again or mark",
    "withdraw",
    "extend",
    "play more",
    "give sheet",
]


class OpenQuestion(NamedTuple):
    """One doubt about a class's marks that the teacher must settle or look at, with the way to settle it."""

    text: str
    remedy: Remedy | None = None
    about: tuple[str, ...] = ()  # a way to name each student or team that the remedy may be used on
    hand_in_id: int | None = None


def open_questions(class_marks: ClassMarks, filled: FilledSheet | None) -> list[OpenQuestion]:
    """Return everything that is in doubt in a class's marks."""
    names = class_marks.names()
    questions: list[OpenQuestion] = []

    def listed(rows: list[StudentMarks]) -> str:
        return "; ".join(names.in_list(row.student) for row in rows)

    if records := class_marks.records:
        students = [row.student for row in class_marks.rows]
        questions += _about_waiting(records, students, names)
        questions += _about_old_decisions(records, students, names)
    rows = [row for row in class_marks.rows if row.student.state != "disqualified"]
    in_doubt = [row for row in rows if row.mark is None or (row.student.inconclusive and row.student.version)]
    for owner, row in {row.student.owner: row for row in in_doubt}.items():
        if class_marks.scheme and owner:
            questions += _about_mark(class_marks, row, names.label(owner), names.in_command(owner))
    if unsettled := [row for row in rows if class_marks.unsettled(row)]:
        trouble = (
            "More games could change the marks of" if class_marks.scheme else "Not every house bot was met by"
        )
        questions.append(OpenQuestion(f"{trouble} {listed(unsettled)}.", "play more"))
    if class_marks.scheme and (absent := [row for row in in_doubt if row.student.state == "missing"]):
        questions.append(
            OpenQuestion(f"No hand-in was found for {listed(absent)}, so the mark is left blank.")
        )
    if filled and filled.left_out:
        text = f"The sheet has no row that is surely that of {listed(filled.left_out)}."
        questions.append(OpenQuestion(f"{text} Enter the mark by hand, or give a newer sheet.", "give sheet"))
    if filled and filled.overwritten:
        changes = "; ".join(f"{listed([row])}, {old} to {row.mark:g}" for row, old in filled.overwritten)
        questions.append(
            OpenQuestion(f"Sending the sheet back changes marks that it already had: {changes}.")
        )
    return questions


def zeros(class_marks: ClassMarks) -> Iterator[str]:
    """Yield a sentence for each bot that earns 0 by failing its check, with the cause."""
    names = class_marks.names()
    failed = (row.student for row in class_marks.rows if row.student.state == "failed" and row.mark == 0)
    for owner, student in {one.owner: one for one in failed if one.set_mark is None}.items():
        if owner:
            yield f"{names.label(owner)} gets 0: {why_it_failed(student.submissions[0].report)}"


def _about_waiting(
    records: AssignmentRecords, students: list[Student], names: Names
) -> Iterator[OpenQuestion]:
    owners = {one.owner.id: one.owner for one in students if one.owner}
    for one in records.waiting:
        about = tuple(names.in_command(owners[number]) for number in one.candidates if number in owners)
        yield OpenQuestion(
            f"Hand-in {one.id}, from {one.label}, waits. {one.doubt}", "choose hand-in", about, one.id
        )


def _about_old_decisions(
    records: AssignmentRecords, students: list[Student], names: Names
) -> Iterator[OpenQuestion]:
    """Yield a question for each student or team whose newest hand-in came after the teacher's decision."""
    owner_of: dict[Competitor, Competitor] = {
        one: student.owner
        for student in students
        for one in (student.team, student.person)
        if one and student.owner
    }
    for one, owner in owner_of.items():
        newest, decisions = records.marked.get(owner.id), records.decisions(one.id)
        play = decisions.play if one == owner else None  # a member plays as their team
        if newest and (play or decisions.mark) and not records.is_decided(one.id, newest):
            text = f"{names.label(one)} has handed in again since your decision, which still stands."
            remedy: Remedy = "choose hand-in" if play else "withdraw"
            yield OpenQuestion(text, remedy, (names.in_command(one),), newest.id)


def _about_mark(
    class_marks: ClassMarks, row: StudentMarks, label: str, handle: str
) -> Iterator[OpenQuestion]:
    """Yield the reason why a student who handed in has no sure mark, unless it is listed elsewhere."""
    student, in_assignment = row.student, class_marks.records is not None
    hand_in_id = student.hand_in.id if student.hand_in else None
    if student.state == "queued":
        yield OpenQuestion(f"A bot of {label} has not been checked yet. Let `arena serve` finish checking.")
    elif report := student.inconclusive:
        earlier = f", so {student.version.label} is marked" if student.version else ""
        text = f"A bot of {label} could not be checked here{earlier}: {why_it_failed(report)}"
        if in_assignment:
            remedy = _remedy_for(report)
            if remedy == "play again or mark":
                text += " Install the tool and play it again, or set the mark."
            yield OpenQuestion(text, remedy, (handle,), hand_in_id)
        elif class_marks.is_contest:
            yield OpenQuestion(f"{text} An extension lets them send it again.", "extend", (handle,))
        else:
            yield OpenQuestion(text)
    elif student.state == "did not play":
        text = f"The bot of {label} has not played in the games that count."
        yield OpenQuestion(text, "choose hand-in" if in_assignment else None, (handle,), hand_in_id)
    elif (
        student.state == "entered"
        and class_marks.scheme
        and class_marks.scheme.has_penalty
        and row.days_late is None
    ):
        text = f"The mark of {label} depends on when they handed in, which is not known."
        yield OpenQuestion(text, "state time" if in_assignment else None, (handle,))


def _remedy_for(inconclusive: CheckReport) -> Remedy:
    if inconclusive.fault is None:
        return "accept or mark"
    return "change limits" if inconclusive.fault.hint == "tight_limits" else "play again or mark"
