"""Reads the competitors' names from a roster, as spreadsheets save one."""

import codecs
import csv
import io
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.support.files import decode, read_small
from arena.support.names import checked_person, name_key
from arena.support.text import excerpt

MOST_LINES = LONGEST_LINE = 20_000
_FULL = ("name", "fullname", "displayname", "studentname", "competitorname")
_FIRST = ("firstname", "givenname", "forename", "first")
_LAST = ("lastname", "familyname", "surname", "last")
_PEOPLE = ("competitor", "student", "pupil", "participant", "learner", "member", "player", "team")
_OTHER = (*_PEOPLE, *(f"{word}s" for word in _PEOPLE), "teamname", "names", "username", "login")
# In the order in which a course system's download is likely to have them.
_IDS = ("githubusername", "identifier", "id", "username", "studentid", "idnumber", "studentnumber", "userid")
_TEAMS = ("team", "teamname")  # not "group", which is as often a lab's
_COMMENT = re.compile(r"#+\s*[^\d\s#]")  # but # alone heads a column, and #12 is a number
# Moodle's "Participant 12", in the course's language, and a spreadsheet's 12.0.
_ROUND_A_NUMBER = re.compile(r"^(?:\D+ )?(\d+)(?:[.,]0+)?$")
_CODE_PAGES = ("cp1252", "cp1250", "iso8859-2", "cp1251", "cp1253", "cp1254")
_RARE_IN_THE_WEST = re.compile("[þðÞÐœŒ¡-¿]")  # what Turkish and Polish letters become
_MEND = "Mend or delete that line."
_NOBODY = "pointspossible"  # a row of Canvas's gradebook
_Rows = list[tuple[int, list[str]]]  # each with its line's number


class Person(NamedTuple):
    name: str
    email: str  # only handed back with the token, for a mail merge
    ident: str | None = None
    team: str = ""


def read_roster(path: Path, column: str | None = None) -> list[Person]:
    heading, rows = _table(path, column)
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
        if _key(cells[0]) == _NOBODY:
            continue
        if any(cells[len(heading) :]):
            raise ArenaError(
                f"{path}, line {line}: it has more cells than the heading. Put the name in quotes."
            )
        cell: dict[int | None, str] = defaultdict(str, enumerate(cells))
        name = " ".join(cell[place] for place in naming).strip() or cell[ident]
        try:
            person = Person(
                name=checked_person(name, _MEND),
                email=cell[mail],
                ident=checked_person(_ROUND_A_NUMBER.sub(r"\1", cell[ident]), _MEND) if cell[ident] else None,
                team=cell[team] and checked_person(cell[team], _MEND),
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


def _table(path: Path, column: str | None) -> tuple[list[str], _Rows]:
    """The heading, and the rows below it. Whatever stands above it is a title."""
    if "\0" in (text := decode(read_small(path), _code_page)):
        raise ArenaError(f"{path} is not a text file. Save the sheet as CSV.")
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
        # The delimiter that splits the heading most. If none splits it, one that splits no name.
        return max(headed, key=lambda found: (len(found[0]), -sum(len(cells) for _, cells in found[1])))
    if column is None and all(len(cells) == 1 for rows in readings for _, cells in rows):
        return ["name"], readings[0]
    raise ArenaError(
        f"{path} has no column headed {excerpt(column or 'name', 40)!r}. Add that heading, "
        "or say which column has the names with --column HEADING."
    )


def _code_page(data: bytes) -> str:
    """A few names are little to go on, so the Western one, which is the commonest, wins a close call."""
    import chardet

    guesses = chardet.detect_all(data, include_encodings=_CODE_PAGES, ignore_threshold=True)
    trust = {codecs.lookup(guess["encoding"] or "cp1252").name: guess["confidence"] for guess in guesses}
    if not _RARE_IN_THE_WEST.search(data.decode("cp1252", "replace")):
        trust["cp1252"] = 1.2 * trust.get("cp1252", 0)
    return max(trust, key=trust.__getitem__)


def _rows(path: Path, text: str, delimiter: str) -> _Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ArenaError(f"{path}, line {reader.line_num}: {error}. Save the sheet as CSV again.") from None
    return [(line, cells) for line, cells in rows if any(cells) and not _COMMENT.match(cells[0])]


def _heading_place(rows: _Rows, column: str | None) -> int | None:
    """Of the first rows that could be the heading, the fullest: a title may be "Students"."""
    candidates = [place for place, (_, cells) in enumerate(rows[:20]) if _naming_columns(cells, column)]
    return max(candidates, key=lambda place: sum(map(bool, rows[place][1])), default=None)


def _naming_columns(heading: list[str], column: str | None) -> list[int]:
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
