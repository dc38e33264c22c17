"""The two files that an organiser writes: the settings and the roster."""

from datetime import UTC, datetime

import pytest

from arena.contest.settings import read_contest
from arena.errors import ArenaError
from arena.games import game_names
from arena.people.roster import read_roster
from tests.conftest import shown_in

SIX_PM_IN_BERLIN = datetime(2030, 6, 30, 16, tzinfo=UTC)


def saved(folder, text, encoding="utf-8-sig"):
    (folder / "file").write_text(text, encoding, newline="\r\n")
    return folder / "file"


def test_no_settings_mean_every_game_for_ever():
    contest = read_contest(None)
    assert list(contest.games) == game_names() and contest.deadline is None


def test_the_settings_in_the_manual(tmp_path):
    contest = read_contest(saved(tmp_path, shown_in("contest.md", "toml")))
    assert contest.deadline == SIX_PM_IN_BERLIN
    assert [terms.label for terms in contest.games.values()] == ["hq=10, move_ms=50", "move_ms=50"]


@pytest.mark.parametrize(
    "text",
    [
        "deadline = 2030-06-30T18:00:00+02:00",
        'Deadline = "2030-06-30 16:00 UTC"',
        'deadline = 2030-06-30 18:00:00\ntimezone = "europe/berlin"',
    ],
)
def test_ways_to_write_a_deadline(tmp_path, text):
    assert read_contest(saved(tmp_path, text)).deadline == SIX_PM_IN_BERLIN


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("deadline = 2030-06-30T18:00:00", "no time zone"),
        ("deadline = 2030-06-30", "a date and a time"),
        ('deadline = 2030-10-27T02:30:00\ntimezone = "Europe/Berlin"', "clocks change"),
        ('timezone = "Mars"', "not known"),
        ('games = ["chess"]', "The games are"),
        ("[rules]\nhq = 3", r"\[rules.battle\]"),
        ("upload_mb = 0", "upload_mb"),
        ("dedline = 1", "no setting 'dedline'. The keys there are title"),
        ("[limits]\nmove = 3", "The keys there are start_ms"),
        ('[limits]\nmove_ms = "3"', "for limits.move_ms, it takes a whole number, but has text in quotes"),
    ],
)
def test_bad_settings_are_named(tmp_path, text, words):
    with pytest.raises(ArenaError, match=words):
        read_contest(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Zoë Li\nBo Ek\n", "utf-8"),
        ("Pupil\nZoë Li\nBo Ek\n", "utf-8"),
        ("# exported today, by hand\n#,Name\n#1001,Zoë Li\n2,Bo Ek\n", "utf-8"),
        ("Name,Surname\nZoë,Li\nBo,Ek\n", "utf-8"),
        ("Student,ID\n  Points Possible,\nZoë Li,1\nBo Ek,2\n", "utf-8"),
        ("Name,Email\nZoë Li,z@example.org\n,\nBo Ek,\n", "utf-8-sig"),
        ("sep=;\nClass 4b;;\n\nID;First name;SURNAME\n1;Zoë;Li\n2;Bo;Ek\n", "utf-8"),
        ('"Group"\t"Full Name"\n"a"\t" Zoë  Li "\n"b"\t"Bo Ek"', "utf-16"),
    ],
)
def test_a_roster_as_spreadsheets_save_it(tmp_path, text, encoding):
    assert [person.name for person in read_roster(saved(tmp_path, text, encoding)).people] == [
        "Zoë Li",
        "Bo Ek",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name\nBo\nbo\n", "lines 2 and 3"),
        ("name\n=1+1\n", "line 2"),
        ("name,email\nLi, Zoë,z@example.org\n", "in quotes"),
        ("id,who\n1,Bo\n", "no column headed"),
        ("name\n", "names nobody"),
        ("PK\3\4\0", "Save the sheet as CSV"),
    ],
)
def test_a_bad_roster_is_named(tmp_path, text, words):
    with pytest.raises(ArenaError, match=words):
        read_roster(saved(tmp_path, text))
