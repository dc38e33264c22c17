"""Reads a roster: a list of competitors, as a spreadsheet or a course system saves one."""

import re
from collections import Counter
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.people.columns import MOODLE_ID, Columns, System, find_columns, heading_key, is_heading
from arena.people.sheet import Sheet, SheetRow, parse_sheet, sheet_bytes
from arena.support.names import checked_person, folded, name_key
from arena.support.text import excerpt

# Finds the 12 in "Participant 12", and in a spreadsheet's "12.0".
_NUMERIC_ID = re.compile(r"^(?:\D+ )?(\d+)(?:[.,]0+)?$")
_ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)  # what Excel makes of a long number
# What people type, and spreadsheets write, for someone who is in no team.
_NO_TEAM = (
    *("", "0", "na", "nv", "nan", "null", "nil", "no", "none", "noteam", "nogroup", "notapplicable"),
    *("tba", "tbc", "tbd", "unassigned", "unknown", "solo", "alone", "individual", "x", "false"),
    *("kein", "keins", "keine", "keinteam", "ohne", "aucun", "aucune", "ninguno", "nessuno", "geen"),
)
_REMEDY = "Correct or delete that line."


class NoNameColumn(ArenaError):
    """A roster has no column that is known to hold the names."""


class Person(NamedTuple):
    """Someone as a roster or a download lists them, before they are matched to a competitor."""

    name: str
    email: str = ""
    ident: str | None = None  # the institution's ID for them
    team: str | None = None  # empty if they are in no team, and None if the roster does not say
    system: System | None = None
    account: str | None = None  # their ID in that course system
    name_guessed: bool = False  # whether the name's spelling rests on a guessed encoding
    handed_in: str = ""  # the time, as the roster spells it
    row: int = 0  # their index among the sheet's rows


class Roster(NamedTuple):
    """A roster's people, and the sheet that they were read from."""

    sheet: Sheet
    columns: Columns
    people: list[Person]

    @property
    def encoding_note(self) -> str | None:
        """A warning that the roster's text encoding was guessed, or None if no name depends on a guess."""
        if not (names := [one.name for one in self.people if one.name_guessed]):
            return None
        return (
            f"{self.sheet.source} is not UTF-8, so its encoding was guessed. It was read as "
            f"{self.sheet.guessed_encoding}, which gives names such as {excerpt(', '.join(names[:3]))}. "
            "To be sure of the names, save the sheet as CSV UTF-8."
        )


def read_roster(path: Path, column: str | None = None, senders: Collection[str] = ()) -> Roster:
    """Read a roster from a CSV or .xlsx file.

    `column` is the heading of the names, if that is not a usual one. `senders` are the names on hand-ins.
    """
    return parse_roster(str(path), sheet_bytes(path), column, senders)


def parse_roster(
    source: str, data: bytes, column: str | None = None, senders: Collection[str] = ()
) -> Roster:
    """Read a roster from the bytes of a CSV file, which messages call `source`."""
    sheet = parse_sheet(source, data, partial(is_heading, name_heading=column))
    columns = sheet and (sheet.heading or not column) and find_columns(sheet, column, senders)
    if not (sheet and columns and (columns.name or columns.system)):
        raise NoNameColumn(
            f"{source} has no column headed {excerpt(column or 'name', 40)!r}. Add that heading."
        )
    people, keys = [], list(map(heading_key, sheet.heading))
    for place, row in enumerate(sheet.rows):
        is_heading_again = list(map(heading_key, row.cells)) == keys  # one list was pasted under another
        if not (is_heading_again or _describes_columns(row, columns)):
            try:
                people.append(_person(sheet, columns, row)._replace(row=place))
            except ArenaError as error:
                raise ArenaError(f"{source}, line {row.last_line}: {error}") from None
    if not people:
        raise ArenaError(f"{source} names nobody. It needs a row for each competitor.")
    _check_are_distinct(sheet, columns, people)
    if columns.has_groups:
        people = _in_groups_that_sent(people, senders)
    return Roster(sheet, columns, people)


def _describes_columns(row: SheetRow, columns: Columns) -> bool:
    """Say whether a row is one of Canvas's notes on its columns, such as "Manual Posting"."""
    is_canvas_note = columns.system == "canvas" and not row.cell(columns.account)
    return is_canvas_note or heading_key(row.cells[0]) == "pointspossible"


def _person(sheet: Sheet, columns: Columns, row: SheetRow) -> Person:
    if sheet.heading and any(row.cells[len(sheet.heading) :]):
        raise ArenaError("it has more cells than the heading. Put the name in quotes.")
    account, team = row.cell(columns.account), row.cell(columns.team)
    name = " ".join(map(row.cell, columns.name)).strip() or row.cell(columns.ident) or account
    if not name:
        raise ArenaError(f"it has no name. {_REMEDY}")
    if columns.system == "moodle" and (numbered := MOODLE_ID.fullmatch(account)):
        account = numbered[2]
    if "\ufffd" in team + account + row.cell(columns.ident):
        raise ArenaError("some letters of its ID or team cannot be read. Save the sheet as CSV UTF-8.")
    return Person(
        name=checked_person(name, _REMEDY),
        email=row.cell(columns.email),
        ident=_checked_id(row.cell(columns.ident)),
        team=None if columns.team is None else _checked_team(team, columns),
        system=columns.system,
        account=_checked_id(account),
        name_guessed=bool(sheet.guessed_encoding) and not name.isascii(),
        handed_in=row.cell(columns.time),
    )


def _checked_team(cell: str, columns: Columns) -> str:
    is_none = not folded(cell) or (folded(cell) in _NO_TEAM and not columns.has_groups)
    return "" if is_none else checked_person(cell, _REMEDY)


def _checked_id(cell: str) -> str | None:
    if _ROUNDED_ID.fullmatch(cell):
        raise ArenaError(
            f"a spreadsheet has rounded the ID {cell}. Format that column as text, and save again."
        )
    return checked_person(_NUMERIC_ID.sub(r"\1", cell), _REMEDY) if folded(cell) not in ("", "na") else None


def _check_are_distinct(sheet: Sheet, columns: Columns, people: list[Person]) -> None:
    """Refuse a roster in which two rows have the same ID, or cannot be told apart."""
    lines: dict[tuple[str, str], int] = {}
    for person in people:
        line = sheet.rows[person.row].last_line
        ids = {"account": person.account} if person.account else {"id": person.ident}
        key = next(((kind, name_key(one)) for kind, one in ids.items() if one), None)
        if (earlier := lines.setdefault(key or (person.email.lower(), name_key(person.name)), line)) != line:
            remedy = "Make the IDs differ." if key else "Add a column headed ID, or delete one."
            same = person.account or person.ident or person.name
            raise ArenaError(f"{sheet.source}: lines {earlier} and {line} are both {same}. {remedy}")
    is_of_teams = any(heading_key(title).startswith("team") for title in _titles(sheet, columns.name))
    if is_of_teams and Counter(name_key(person.name) for person in people).most_common(1)[0][1] > 1:
        raise NoNameColumn(f"{sheet.source} names teams, but not their members. Add a column headed 'name'.")


def _titles(sheet: Sheet, columns: list[int]) -> list[str]:
    return [sheet.heading[column] for column in columns] if sheet.heading else []


def _in_groups_that_sent(people: list[Person], senders: Collection[str]) -> list[Person]:
    """Return the people, with the team cleared for any whose Moodle group handed nothing in.

    Moodle's column of groups also holds words that are no team, such as "No group".
    """
    sent = set(map(folded, senders))
    groups = {
        one.team for one in people if one.team and {folded(one.team), folded(one.team + one.name)} & sent
    }
    return [one._replace(team=one.team if one.team in groups else "") for one in people]
