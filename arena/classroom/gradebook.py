"""Fills the marks into the teacher's own sheet from Moodle, Canvas or Blackboard, changing nothing else."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from arena.classroom.marks import ClassMarks, StudentMarks
from arena.classroom.scheme import Scheme, mark_text
from arena.errors import ArenaError
from arena.people.matching import Identity, is_exact, match
from arena.people.roster import Roster, parse_roster, read_roster
from arena.store import assignments
from arena.store.workspace import Workspace
from arena.support.names import folded, name_key
from arena.support.text import excerpt

# Where a teacher finds the sheet that each course system takes back.
WHERE_TO_DOWNLOAD = {
    "moodle": "Moodle's grading worksheet. In the assignment's settings, tick Feedback types > Offline "
    "grading worksheet. Then choose Submissions > Actions > Download grading worksheet",
    "canvas": "Canvas's gradebook, from Grades > Export > Export Entire Gradebook",
    "blackboard": "Blackboard's Grade Center, from Full Grade Center > Work Offline > Download",
}
# The ends of "Dice bot (771)" and "Dice bot [Total Pts: 100 Score] |660463".
_COLUMN_ID = re.compile(r" \((\d+)\)$|(?: ?\[[^\[]*\])? ?\|(\d+)$")
_DECIMAL_COMMA = re.compile(r"\d+,\d\d?")


class FilledSheet(NamedTuple):
    """A course system's sheet with the marks in it."""

    data: bytes
    heading: str  # of the column that has the marks
    left_out: list[StudentMarks]  # the students who have a mark, but no row that is surely theirs
    overwritten: list[tuple[StudentMarks, str]]  # the students whose cell held another mark, with that mark


def fill_in(workspace: Workspace, class_marks: ClassMarks, path: Path | None) -> FilledSheet | None:
    """Fill the marks into a course system's sheet: the one at `path`, or else the assignment's stored one.

    Return None if there is no sheet, or no marking scheme.
    """
    if class_marks.scheme is None:
        return None
    if path:
        roster = read_roster(
            path, senders=[owner.name for row in class_marks.rows if (owner := row.student.owner)]
        )
        if not roster.columns.marks:
            raise ArenaError(
                f"{path} is not a sheet that Moodle, Canvas or Blackboard takes marks back in, or has no "
                "column for them. Give it just as it was downloaded."
            )
        placed = dict(_by_identity(class_marks, roster))
    elif (assignment := class_marks.selection.assignment) and (
        data := _stored_sheet(workspace, assignment.id)
    ):
        roster = parse_roster(f"The sheet of assignment {assignment.name}", data)
        by_account = {row.student.account: row for row in class_marks.rows if row.student.account}
        placed = {one.row: by_account[one.account] for one in roster.people if one.account in by_account}
    else:
        return None
    sheet, column = roster.sheet, _marks_column(roster, class_marks.scheme)
    marks = {place: row.mark for place, row in placed.items() if row.mark is not None}
    _check_maximum(roster, max([class_marks.scheme.highest, *marks.values()]))
    numbers = (row.cell(place) for row in sheet.rows for place in (column, roster.columns.maximum))
    point = "," if any(map(_DECIMAL_COMMA.fullmatch, numbers)) else "."
    texts = {place: mark_text(mark).replace(".", point) for place, mark in marks.items()}
    before = {place: sheet.rows[place].cell(column) for place in marks}
    with_row = set(map(id, placed.values()))
    return FilledSheet(
        sheet.with_cells(column, texts),
        sheet.heading[column],
        left_out=[row for row in class_marks.rows if row.mark is not None and id(row) not in with_row],
        overwritten=[
            (placed[place], old) for place, old in before.items() if _is_other_mark(old, marks[place])
        ],
    )


def _stored_sheet(workspace: Workspace, assignment_id: int) -> bytes | None:
    with workspace.db.reading() as sql:
        return assignments.sheet_of(sql, assignment_id)


def _by_identity(class_marks: ClassMarks, roster: Roster) -> Iterator[tuple[int, StudentMarks]]:
    """Yield the index of each row of a sheet that is surely one student's, with that student."""
    assignment = class_marks.selection.assignment
    is_moodle = assignment is not None and assignment.system == "moodle"
    # A Moodle group that handed in with no roster was marked as one student, under the group's name.
    unlisted = {folded(row.student.name): row for row in class_marks.rows if not row.student.team}
    groups = {one.row: unlisted[key] for one in roster.people if (key := folded(one.team or "")) in unlisted}
    yield from groups.items()
    grouped = set(map(id, groups.values()))
    rest = [(row, row.student.person) for row in class_marks.rows if id(row) not in grouped]
    wanted = [
        Identity.of(person, row.student.account if is_moodle else None)
        if person
        else Identity((row.student.name,), {})
        for row, person in rest
    ]
    people = [one for one in roster.people if one.row not in groups]
    outcomes = match(wanted, list(map(Identity.of, people)), changeable=("email", "id"))
    claims = Counter(outcome.found for outcome in outcomes)
    is_unsure = any(one.name_guessed and place not in claims for place, one in enumerate(people))
    for (row, _), identity, outcome in zip(rest, wanted, outcomes, strict=True):
        if outcome.found is None or claims[outcome.found] > 1:
            continue
        if not is_unsure or is_exact(identity, Identity.of(people[outcome.found])):
            yield people[outcome.found].row, row


def _marks_column(roster: Roster, scheme: Scheme) -> int:
    """Return the column that takes the marks: the one that the scheme names, or the only one that can."""
    heading, possible = roster.sheet.heading, roster.columns.marks
    named = [
        place
        for place in possible
        if scheme.column is None or name_key(scheme.column) in _column_names(heading[place])
    ]
    if len(named) == 1:
        return named[0]
    titles = excerpt("; ".join(heading[place] for place in named or possible), 2000)
    trouble = (
        "several columns that could take the marks" if named else f"no column {scheme.column!r} for marks"
    )
    raise ArenaError(
        f"{roster.sheet.source} has {trouble}. Name one at the top of the scheme, with a line such as "
        f'column = "{excerpt(heading[(named or possible)[-1]])}". The choices are: {titles}.'
    )


def _column_names(title: str) -> set[str]:
    """Return the names by which a scheme may choose a column: its whole heading, its title, or its ID."""
    found = _COLUMN_ID.search(title)
    return {
        name_key(way) for way in (title, *((title[: found.start()], found[1] or found[2]) if found else ()))
    }


def _check_maximum(roster: Roster, highest: float) -> None:
    """Refuse marks above Moodle's maximum, as Moodle would skip their rows without a word."""
    maximum = roster.sheet.rows[roster.people[0].row].cell(roster.columns.maximum)
    if maximum and highest > float(maximum.replace(",", ".")):
        raise ArenaError(
            f"Marks go up to {highest:g}, but the maximum in Moodle's worksheet is {maximum}. "
            "Change the scheme, or change the maximum in Moodle and download the worksheet again."
        )


def _is_other_mark(cell: str, mark: float) -> bool:
    """Say whether a sheet's cell holds a number other than `mark`, or Canvas's EX for "excused"."""
    if re.fullmatch(r"\d+([.,]\d+)?", cell):
        return float(cell.replace(",", ".")) != mark
    return cell.upper() == "EX"
