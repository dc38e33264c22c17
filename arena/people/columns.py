"""Finds what each column of a roster holds, in a teacher's own list or in a course system's sheet.

A course system's headings are in the course's language, so its sheet is recognised by its shape.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from statistics import mode
from typing import Literal, NamedTuple

from arena.errors import ArenaError
from arena.people.sheet import Sheet
from arena.support.names import folded, name_key

System = Literal["moodle", "canvas", "blackboard", "github", "folder"]

# The usual headings, as `heading_key` spells them.
_FULL = (
    *("name", "fullname", "displayname", "studentname", "competitorname", "vollstandigername"),
    *("nomcomplet", "nombrecompleto", "nomecompleto", "volledigenaam", "naam", "nom", "nombre", "nome"),
)
_FIRST = ("firstname", "givenname", "forename", "first", "vorname", "prenom", "voornaam")
_LAST = (
    *("lastname", "familyname", "surname", "last", "nachname", "familienname", "nomdefamille"),
    *("apellido", "apellidos", "cognome", "sobrenome", "achternaam"),
)
_PEOPLE = ("competitor", "student", "pupil", "participant", "learner", "member", "player")
_OTHER = (*_PEOPLE, *(f"{word}s" for word in _PEOPLE), "names", "username", "login", "githubusername")
_STUDENT_NUMBERS = ("studentid", "idnumber", "studentnumber", "matrikelnummer", "matrikelnr", "sisuserid")
_IDS = ("identifier", "id", "username", *_STUDENT_NUMBERS, "userid")
_TEAMS = ("team", "teamname", "teams")  # not "group", which often means a lab group
_TIMES = ("submitted", "submittedat", "handedin", "submissiontimestamp")

MOODLE_ID = re.compile(r"(\D+)(\d+)")  # "Participant 12", or "Teilnehmer/in12"
# "Last modified (grade)", or the same in wide brackets
_BRACKETED = re.compile(r"([^(\uff08]+)[(\uff08](.+)[)\uff09]")
_CANVAS_MARKS = re.compile(r".* \(\d+\)")  # "Dice bot (771)"
_BLACKBOARD_MARKS = re.compile(r".*\|\d+")  # "Dice bot [Total Pts: 100 Score] |660463"
_MOST_SEARCHED = 30  # how many columns are searched for Moodle's IDs
_NUMBER = re.compile(r"\d+([.,]\d+)?")


class Columns(NamedTuple):
    """The indexes of a roster's columns. None stands for a column that it lacks."""

    name: list[int]  # a whole name, or a first and a last one. It is empty in an anonymous sheet
    ident: int | None = None  # the institution's ID for a person
    email: int | None = None
    team: int | None = None
    has_groups: bool = False  # whether `team` is Moodle's column of groups
    time: int | None = None  # when each person handed in
    system: System | None = None  # the course system whose sheet this is
    account: int | None = None  # their ID in that system
    marks: tuple[int, ...] = ()  # the columns from which that system takes marks back
    maximum: int | None = None  # the column of Moodle's highest possible mark


def is_heading(cells: list[str], name_heading: str | None) -> bool:
    """Say whether a row could be a roster's heading row."""
    if name_heading:
        return _place(cells, [heading_key(name_heading)]) is not None
    return bool(_name_columns(cells) or _moodle_dates(cells) or _places(cells, _BLACKBOARD_MARKS))


def find_columns(sheet: Sheet, name_heading: str | None, senders: Collection[str]) -> Columns:
    """Work out what each column of a roster holds.

    `name_heading` overrides the column of names. `senders` are the names on the hand-ins, by which Moodle's
    column of groups is found.
    """
    heading = sheet.heading
    if not heading:
        return Columns(name=[0])
    plain = Columns(
        name=_name_columns(heading),
        ident=_place(heading, _IDS),
        email=next((place for place, title in enumerate(heading) if "email" in heading_key(title)), None),
        team=_place(heading, _TEAMS),
        time=_place(heading, _TIMES),
    )
    of_system = plain._replace(ident=_place(heading, _STUDENT_NUMBERS))
    found = (
        _moodle(sheet, of_system, senders)
        or _canvas(heading, of_system)
        or _blackboard(heading, of_system)
        or _github(heading, plain)
        or plain
    )
    if name_heading and (chosen := _place(heading, [heading_key(name_heading)])) is not None:
        found = found._replace(name=[chosen])
    return found._replace(team=None) if found.team in found.name else found


def _name_columns(heading: list[str]) -> list[int]:
    """Return the indexes of the columns that make up a person's name.

    A column headed "Name" is the last name if there is one for first names, and the reverse.
    """
    has_teams = _place(heading, _TEAMS) is not None
    ways = [(_FIRST, _LAST), (_FULL, _LAST), (_FIRST, ("name", "nom", "naam")), (_FULL,), (_OTHER,)]
    for parts in [*ways, *([(_IDS,), (_TEAMS,)] if has_teams else [])]:
        found = [place for titles in parts if (place := _place(heading, titles)) is not None]
        if len(found) == len(parts):
            return found
    return []


def _moodle(sheet: Sheet, plain: Columns, senders: Collection[str]) -> Columns | None:
    """Return the columns of a Moodle grading worksheet, or None if the sheet is not one.

    Their order is: ID, name, …, group, grade, maximum, …, time handed in, …, time marked.
    """
    heading, dates = sheet.heading, _moodle_dates(sheet.heading)
    if not (dates and _has_participants(sheet)):
        return None
    maximum = next((place for place in reversed(range(2, dates[0])) if _is_one_number(sheet, place)), None)
    grade = _named_in_brackets(heading, dates[-1]) or (maximum - 1 if maximum else None)
    sent = set(map(folded, senders))

    def holds_senders(column: int) -> bool:
        return any(folded(row.cell(column)) in sent for row in sheet.rows)

    def holds_groups(column: int) -> bool:
        # Before version 4.1, Moodle files a group's work once for each member, as GROUP-NAME.
        pairs = (row.cell(column) + row.cell(1) for row in sheet.rows if folded(row.cell(column)))
        return holds_senders(column) or any(folded(pair) in sent for pair in pairs)

    name = plain.name or [1] * holds_senders(1)
    groups = [place for place in range(2, grade or dates[0]) if place not in name and holds_groups(place)]
    return plain._replace(
        system="moodle",
        account=0,
        name=name,
        team=groups[0] if groups else plain.team,
        has_groups=bool(groups),
        time=dates[0] if len(dates) > 1 else None,
        marks=(grade,) if grade else tuple(range(1, dates[0])),
        maximum=maximum if grade and maximum == grade + 1 else None,
    )


def _has_participants(sheet: Sheet) -> bool:
    """Say whether the first column has Moodle's IDs. Raise ArenaError for a worksheet that was rearranged."""
    rows = [row for row in sheet.rows if row.cells != sheet.heading]
    for column in range(min(len(sheet.heading), _MOST_SEARCHED)):
        words = [found[1] if (found := MOODLE_ID.fullmatch(row.cell(column))) else "" for row in rows]
        usual = mode(words or [""])
        # A student number may start with a letter or two, but Moodle's word for a participant is longer.
        if len(usual) < 4 and usual.isascii():
            continue
        odd = [row for row, word in zip(rows, words, strict=True) if word != usual]
        if column == 0 and not odd:
            return True
        if column == 0 or heading_key(sheet.heading[column]) in ("identifier", "id"):
            fault = f"line {odd[0].last_line} is no participant's" if odd else "its columns were moved"
            raise ArenaError(
                f"{sheet.source} is Moodle's worksheet, but {fault}. Give it as it was downloaded."
            )
    return False


def _moodle_dates(heading: list[str]) -> list[int]:
    """Return the columns "Last modified (submission)" and "Last modified (grade)", in any language."""
    stems = {place: found[1] for place, title in enumerate(heading) if (found := _BRACKETED.fullmatch(title))}
    counts = Counter(stems.values())
    if pair := [place for place, stem in stems.items() if counts[stem] == 2]:
        return pair[-2:]
    return [place for place in list(stems)[-1:] if _named_in_brackets(heading, place)]


def _named_in_brackets(heading: list[str], column: int) -> int | None:
    """Return the column whose heading stands in brackets in another's, as "Grade" does in Moodle's."""
    found = _BRACKETED.fullmatch(heading[column])
    return _place(heading, [heading_key(found[2])]) if found else None


def _is_one_number(sheet: Sheet, column: int) -> bool:
    values = {row.cell(column) for row in sheet.rows if row.cells != sheet.heading}
    return len(values) == 1 and bool(_NUMBER.fullmatch(values.pop()))


def _canvas(heading: list[str], plain: Columns) -> Columns | None:
    """Return the columns of a Canvas gradebook, or None if the heading is not one's.

    A gradebook starts with the student's name, their ID, and their section.
    """
    keys, marks = list(map(heading_key, heading)), _places(heading, _CANVAS_MARKS)
    starts = keys[:2] == ["student", "id"] or keys[:3] == ["lastname", "firstname", "id"]
    if not (starts and "section" in keys and (marks or "sisloginid" in keys)):
        return None
    return plain._replace(system="canvas", account=keys.index("id"), marks=marks)


def _blackboard(heading: list[str], plain: Columns) -> Columns | None:
    """Return the columns of a Blackboard Grade Center download, or None if the heading is not one's.

    Such a download starts with the last name, the first name and the username.
    """
    if not (marks := _places(heading, _BLACKBOARD_MARKS)):
        return None
    account = _place(heading, ["username"])
    if account is None and marks[0] < 3:
        return None
    return plain._replace(
        system="blackboard",
        account=2 if account is None else account,
        name=plain.name or [1, 0],
        marks=tuple(place for place in marks if "Pts: up to " not in heading[place]),  # those are totals
    )


def _github(heading: list[str], plain: Columns) -> Columns | None:
    """Return the columns of a GitHub Classroom roster, or None if the heading is not one's.

    Its `name` is a nickname, so the name is taken from `identifier`, which the teacher chose.
    """
    if (account := _place(heading, ["githubusername"])) is None:
        return None
    listed = _place(heading, ["identifier", "rosteridentifier"])
    if listed is not None:
        plain = plain._replace(name=[listed], ident=None)
    return plain._replace(system="github", account=account)


def _place(heading: list[str], keys: Iterable[str]) -> int | None:
    """Return the index of the column headed by the earliest of `keys` that is present, or None."""
    own = list(map(heading_key, heading))
    return next((own.index(key) for key in keys if key in own), None)


def _places(heading: list[str], pattern: re.Pattern[str]) -> tuple[int, ...]:
    return tuple(place for place, title in enumerate(heading) if pattern.fullmatch(title))


@lru_cache(maxsize=1024)
def heading_key(title: str) -> str:
    """Return a heading in lower case, without accents, spaces or punctuation."""
    return folded(name_key(title))
