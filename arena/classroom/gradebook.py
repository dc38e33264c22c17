"""Marks as the rows of a CSV that a course system takes back."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from arena.classroom.namings import System
from arena.support.tables import Row

# Canvas and Blackboard file the marks under this heading, as a new column unless they have one so called.
COLUMN = "Dice Arena"


class Mark(NamedTuple):
    name: str
    ident: str | None
    mark: float | None


def import_rows(system: System, marks: Sequence[Mark]) -> list[Row]:
    """Moodle and Blackboard know a student by ID alone, so one who has none gets no row."""
    needs_id = system in ("moodle", "blackboard")
    return [_ROWS[system](mark) for mark in marks if mark.ident or not needs_id]


def _moodle(mark: Mark) -> Row:
    """The offline grading worksheet. Moodle refuses one without the last column, which may be blank."""
    return {
        "Identifier": f"Participant {mark.ident}",
        "Full name": mark.name,
        "Grade": _number(mark),
        "Last modified (grade)": "",
    }


def _canvas(mark: Mark) -> Row:
    """Canvas goes by position: the name, the ID, the two SIS columns, and the section before any mark."""
    return {
        "Student": mark.name.replace("Points Possible", "points possible"),  # which would set the maximum
        "ID": mark.ident or "",
        "SIS User ID": "",
        "SIS Login ID": "",
        "Section": "",
        COLUMN: _number(mark),
    }


def _blackboard(mark: Mark) -> Row:
    """It reads only the username and the mark, so the name need not be split."""
    return {"Last Name": mark.name, "First Name": "", "Username": mark.ident, COLUMN: _number(mark)}


def _github(mark: Mark) -> Row:
    """GitHub Classroom takes no marks back. The login is under the heading that its roster has."""
    return {"github_username": mark.ident or "", "name": mark.name, "mark": _number(mark)}


def _folder(mark: Mark) -> Row:
    return {"id": mark.ident or "", "name": mark.name, "mark": _number(mark)}


def _number(mark: Mark) -> float | str:
    if mark.mark is None:
        return ""
    rounded = round(mark.mark, 2)
    return int(rounded) if rounded == int(rounded) else rounded


_ROWS: dict[System, Callable[[Mark], Row]] = {
    "moodle": _moodle,
    "canvas": _canvas,
    "blackboard": _blackboard,
    "github": _github,
    "folder": _folder,
}
