"""Reads a roster: a CSV file of competitors, as a spreadsheet or a course system saves one."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.support.files import read_small
from arena.support.names import checked_person, name_key, spellings
from arena.support.text import encoding_of, excerpt, unicode_encoding

MOST_LINES = LONGEST_LINE = 20_000
# Column headings, in lower case and without spaces or punctuation.
_FULL = ("name", "fullname", "displayname", "studentname", "competitorname")
_FIRST = ("firstname", "givenname", "forename", "first")
_LAST = ("lastname", "familyname", "surname", "last")
_PEOPLE = ("competitor", "student", "pupil", "participant", "learner", "member", "player", "team")
_OTHER = (*_PEOPLE, *(f"{word}s" for word in _PEOPLE), "teamname", "names", "username", "login")
# The ID that a course system's download is likeliest to use comes first.
_IDS = ("githubusername", "identifier", "id", "username", "studentid", "idnumber", "studentnumber", "userid")
_TEAMS = ("team", "teamname")  # not "group", which often means a lab group
_COMMENT = re.compile(r"#+\s*[^\d\s#]")  # a # alone heads a column, and #12 is a number
# Finds the 12 in Moodle's "Participant 12", in any language, and in a spreadsheet's "12.0".
_NUMERIC_ID = re.compile(r"^(?:\D+ )?(\d+)(?:[.,]0+)?$")
_REMEDY = "Correct or delete that line."
_NOT_A_PERSON = "pointspossible"  # a row of Canvas's gradebook
_Rows = list[tuple[int, list[str]]]  # each with its line's number


class NoNameColumn(ArenaError):
    """A roster has no column that is known to hold the names."""


class Person(NamedTuple):
    """One row of a roster."""

    name: str
    email: str  # only handed back with the token, for a mail merge
    ident: str | None = None
    team: str = ""


class Roster(NamedTuple):
    """The people in a roster file."""

    path: Path
    people: list[Person]
    guessed_encoding: str | None  # None if the file is UTF-8 or UTF-16, which need no guess

    @property
    def encoding_note(self) -> str | None:
        """How the file was read and how to settle it, if its encoding had to be guessed."""
        if not self.guessed_encoding:
            return None
        names = [name for one in self.people for name in (one.name, one.team) if not name.isascii()]
        example = f", which gives names such as {excerpt(', '.join(names[:3]))}" if names else ""
        return (
            f"{self.path} is not UTF-8, so its encoding was guessed. It was read as {self.guessed_encoding}"
            f"{example}. To be sure of the names, save the sheet as CSV UTF-8."
        )

    def check_guess(self, hand_ins: Iterable[tuple[str, str | None]]) -> None:
        """Refuse the roster if a wrong guess could part a student from their hand-in, given as name and ID.

        That is so when a guessed name has no hand-in, and some hand-in is from nobody on the roster.
        """
        if not self.guessed_encoding:
            return
        senders = [(name, _identities(name, ident)) for name, ident in hand_ins]
        listed = [(one, _identities(one.name, one.ident) | spellings(one.team)) for one in self.people]
        sent = {key for _, keys in senders for key in keys}
        known = {key for _, keys in listed for key in keys}
        missing = [
            one.name for one, keys in listed if not (one.name + one.team).isascii() and not keys & sent
        ]
        unknown = [name for name, keys in senders if not keys & known]
        if missing and unknown:
            raise ArenaError(
                f"{self.path} is not UTF-8, and may have been misread as {self.guessed_encoding}: it lists "
                f"{excerpt(missing[0])}, who has no hand-in, and not {excerpt(unknown[0])}, who has one. "
                "Save the sheet as CSV UTF-8, and try again."
            )


def _identities(name: str, ident: str | None) -> set[str]:
    """Return the keys by which a person may be matched: their ID, and the spellings of their name."""
    return spellings(name) | {name_key(ident or name)}


def read_roster(path: Path, column: str | None = None) -> Roster:
    """Read a roster. `column` is the heading of the column of names, if that is not a usual one."""
    data = read_small(path)
    encoding = encoding_of(data)
    guessed = None if unicode_encoding(data) else encoding
    if "\0" in (text := data.decode(encoding, "replace")) or (guessed and b"\0" in data):
        raise ArenaError(f"{path} is not a text file. Save the sheet as CSV.")
    return Roster(path, _people(path, *_table(path, text, column), column), guessed)


def _people(path: Path, heading: list[str], rows: _Rows, column: str | None) -> list[Person]:
    naming = _naming_columns(heading, column)
    people: dict[str, tuple[int, Person]] = {}
    keys = list(map(_key, heading))
    mail = next((place for place, key in enumerate(keys) if "email" in key), None)
    ident, team = (
        next((keys.index(key) for key in titles if key in keys and keys.index(key) not in naming), None)
        for titles in (_IDS, _TEAMS)
    )
    for line, cells in rows:
        if list(map(_key, cells)) == keys:  # two lists, one pasted under the other
            continue
        if _key(cells[0]) == _NOT_A_PERSON:
            continue
        if any(cells[len(heading) :]):
            raise ArenaError(
                f"{path}, line {line}: it has more cells than the heading. Put the name in quotes."
            )
        cell: dict[int | None, str] = defaultdict(str, enumerate(cells))
        name = " ".join(cell[place] for place in naming).strip() or cell[ident]
        try:
            person = Person(
                name=checked_person(name, _REMEDY),
                email=cell[mail],
                ident=checked_person(_NUMERIC_ID.sub(r"\1", cell[ident]), _REMEDY) if cell[ident] else None,
                team=cell[team] and checked_person(cell[team], _REMEDY),
            )
        except ArenaError as error:
            raise ArenaError(f"{path}, line {line}: {error}") from None
        key = f"#{person.ident}" if person.ident else f"{name_key(person.name)} {person.email.lower()}"
        if earlier := people.get(key):
            remedy = "Make the IDs differ." if person.ident else "Add a column headed ID, or delete one."
            raise ArenaError(
                f"{path}: lines {earlier[0]} and {line} are both {person.ident or person.name}. {remedy}"
            )
        people[key] = line, person
    if not people:
        raise ArenaError(f"{path} names nobody. It needs a row for each competitor.")
    return [person for _, person in people.values()]


def _table(path: Path, text: str, column: str | None) -> tuple[list[str], _Rows]:
    """Return a roster's heading row and the rows below it. Any rows above it are a title."""
    lines = text.splitlines()
    if len(lines) > MOST_LINES or max(map(len, lines), default=0) > LONGEST_LINE:
        raise ArenaError(
            f"{path} is over the limit of {MOST_LINES:,} lines, each of {LONGEST_LINE:,} characters. "
            "Split it, or leave out the columns that are not needed."
        )
    text = re.sub(r'\A"?sep=.\"?', "", text, flags=re.IGNORECASE).removesuffix("\x1a")
    readings = [_rows(path, text, delimiter) for delimiter in ",;\t|"]
    headed = [
        (rows[place][1], rows[place + 1 :])
        for rows in readings
        if (place := _heading_place(rows, column)) is not None
    ]
    if headed:
        # Take the delimiter that gives the most columns, and on a tie the one that splits the fewest names.
        return max(headed, key=lambda found: (len(found[0]), -sum(len(cells) for _, cells in found[1])))
    if column is None and all(len(cells) == 1 for rows in readings for _, cells in rows):
        return ["name"], readings[0]
    raise NoNameColumn(f"{path} has no column headed {excerpt(column or 'name', 40)!r}. Add that heading.")


def _rows(path: Path, text: str, delimiter: str) -> _Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ArenaError(f"{path}, line {reader.line_num}: {error}. Save the sheet as CSV again.") from None
    return [(line, cells) for line, cells in rows if any(cells) and not _COMMENT.match(cells[0])]


def _heading_place(rows: _Rows, column: str | None) -> int | None:
    """Return the index of the heading row. It is the fullest that fits, as a title may be "Students" too."""
    candidates = [place for place, (_, cells) in enumerate(rows[:20]) if _naming_columns(cells, column)]
    return max(candidates, key=lambda place: sum(map(bool, rows[place][1])), default=None)


def _naming_columns(heading: list[str], column: str | None) -> list[int]:
    """Return the indexes of the columns that make up a name: a first and a last name, or a whole one."""
    keys = list(map(_key, heading))
    ways: list[list[tuple[str, ...]]] = (
        [[(_key(column),)]] if column else [[(*_FIRST, "name"), _LAST], [_FULL], [_OTHER]]
    )
    for parts in ways:
        found = [[keys.index(title) for title in titles if title in keys] for titles in parts]
        if all(found):
            return [places[0] for places in found]
    return []


@lru_cache(maxsize=1024)
def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", name_key(title))
