"""Lists what the teacher must still decide once the marks are worked out."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from arena.classroom.checks import why_it_failed
from arena.classroom.gradebook import FilledSheet
from arena.classroom.marks import ClassMarks, StudentMarks, inconclusive_check
from arena.classroom.students import AssignmentRecords
from arena.people import competitors
from arena.store.people import Competitor
from arena.support.names import name_key

# The ways to answer a question. The command line turns each into a command to suggest.
Remedy = Literal["choose hand-in", "state time", "change limits", "accept or mark", "play more", "give sheet"]


class OpenQuestion(NamedTuple):
    """One doubt about a class's marks that the teacher must settle or look at, with the way to settle it."""

    text: str
    remedy: Remedy | None = None
    about: tuple[str, ...] = ()  # a way to name each student or team that the remedy may be used on
    hand_in_id: int | None = None


def open_questions(class_marks: ClassMarks, filled: FilledSheet | None) -> list[OpenQuestion]:
    """Return everything that is in doubt in a class's marks."""
    by_owner = {row.student.owner.id: row for row in class_marks.rows if row.student.owner}
    handles = _Handles(class_marks)
    questions = list(_about_hand_ins(class_marks.records, by_owner, handles)) if class_marks.records else []
    blank = [row for row in class_marks.rows if row.mark is None and row.student.state != "disqualified"]
    for owner, row in {row.student.owner: row for row in blank}.items():
        if class_marks.scheme and owner:
            questions += _about_blank(class_marks, row, competitors.label(owner), handles.of(owner))
    if unsettled := [row for row in class_marks.rows if class_marks.unsettled(row)]:
        trouble = (
            "More games could change the marks of" if class_marks.scheme else "Not every house bot was met by"
        )
        questions.append(OpenQuestion(f"{trouble} {_names(unsettled)}.", "play more"))
    if class_marks.scheme and (absent := [row for row in blank if row.student.state == "missing"]):
        questions.append(
            OpenQuestion(f"No hand-in was found for {_names(absent)}, so the mark is left blank.")
        )
    if filled and filled.left_out:
        text = f"The sheet has no row that is surely that of {_names(filled.left_out)}."
        questions.append(OpenQuestion(f"{text} Enter the mark by hand, or give a newer sheet.", "give sheet"))
    if filled and filled.overwritten:
        changes = "; ".join(f"{row.student.name}, {old} to {row.mark:g}" for row, old in filled.overwritten)
        questions.append(
            OpenQuestion(f"Sending the sheet back changes marks that it already had: {changes}.")
        )
    return questions


def zeros(class_marks: ClassMarks) -> Iterator[str]:
    """Yield a sentence for each bot that earns 0 by failing its check, with the cause."""
    failed = (row.student for row in class_marks.rows if row.student.state == "failed" and row.mark == 0)
    for owner, student in {one.owner: one for one in failed if one.set_mark is None}.items():
        if owner:
            yield f"{competitors.label(owner)} gets 0: {why_it_failed(student.submissions[0].report)}"


class _Handles:
    """Names a student or team in a suggested command: by their name, or by an ID if they have a namesake."""

    def __init__(self, class_marks: ClassMarks) -> None:
        people = {
            one.id: one for row in class_marks.rows for one in (row.student.person, row.student.team) if one
        }
        self._counts = Counter(name_key(one.name) for one in people.values())

    def of(self, one: Competitor) -> str:
        return one.name if self._counts[name_key(one.name)] == 1 else one.ident or one.account or f"#{one.id}"


def _about_hand_ins(
    records: AssignmentRecords, by_owner: dict[int, StudentMarks], handles: _Handles
) -> Iterator[OpenQuestion]:
    owners = {number: row.student.owner for number, row in by_owner.items() if row.student.owner}
    for one in records.waiting:
        about = tuple(handles.of(owners[number]) for number in one.candidates if number in owners)
        yield OpenQuestion(
            f"Hand-in {one.id}, from {one.label}, waits. {one.doubt}", "choose hand-in", about, one.id
        )
    for number, owner in owners.items():
        newest, decisions = records.marked.get(number), records.decisions(number)
        if newest and (decisions.play or decisions.mark) and not records.is_decided(number, newest):
            text = f"{competitors.label(owner)} has handed in again since your decision, which still stands."
            yield OpenQuestion(text, "choose hand-in", (handles.of(owner),), newest.id)


def _about_blank(
    class_marks: ClassMarks, row: StudentMarks, label: str, handle: str
) -> Iterator[OpenQuestion]:
    """Yield the reason why a student who handed in has no mark, unless it is listed elsewhere."""
    student, in_assignment = row.student, class_marks.records is not None
    hand_in_id = student.hand_in.id if student.hand_in else None
    if report := inconclusive_check(student):
        text = f"The bot of {label} could not be checked here: {why_it_failed(report)}"
        remedy: Remedy = "accept or mark"
        if report.fault:
            remedy = "change limits" if report.fault.hint == "tight_limits" else "choose hand-in"
        yield OpenQuestion(text, remedy if in_assignment else None, (handle,), hand_in_id)
    elif student.state == "queued":
        yield OpenQuestion(f"A bot of {label} has not been checked yet. Let `arena serve` finish checking.")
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


def _names(rows: list[StudentMarks]) -> str:
    return "; ".join(row.student.name for row in rows)
