"""Whose each hand-in is. Nothing is played here."""

from contextlib import closing

import pytest

from arena.classroom.class_list import class_list, with_teams
from arena.classroom.download import read_download
from arena.classroom.owners import find_owners
from arena.errors import ArenaError
from arena.people.roster import parse_roster
from arena.store import people
from arena.store.assignments import Assignment
from arena.store.workspace import Workspace
from tests.downloads import SYSTEMS, Student, save

WORKSHEET = "Identifier,Full name,Status,Group,Grade,Last modified (grade)\n"
TWO = WORKSHEET + "Participant 501,Ada Quill,-,,,-\nParticipant 502,Ben Marsh,-,,,-\n"
GRADEBOOK = 'Student,ID,Section,Bot (7)\n"Quill, Ada",501,A,\n"Marsh, Ben",502,A,\n'
GITHUB = "identifier,github_username,github_id,name\nAda Quill,adaq,1,Owl\nBen Marsh,,,\n"
ADA, BEN = "Ada Quill", "Ben Marsh"


@pytest.fixture
def owners(tmp_path):
    def owners(system, senders, roster=None, teams=None):
        """Return each hand-in's owner or, if it waits, the list of those whose it may be."""
        files = SYSTEMS[system]([Student(name, ident, {"bot.py": "pass"}) for name, ident in senders])
        hand_ins = read_download(save(tmp_path / "class.zip", files)).hand_ins
        data = roster.encode() if isinstance(roster, str) else roster
        listed = data and parse_roster("roster.csv", data, senders=[one.name for one in hand_ins])
        listed = with_teams(listed, parse_roster("teams.csv", teams.encode())) if teams else listed
        with closing(Workspace(tmp_path / "results")) as workspace, workspace.db.writing() as sql:
            classmates = class_list(sql, Assignment(1, "1", None, system, None), listed, None)
            found = find_owners(sql, classmates, hand_ins)[1]
            names = {one.id: one.name for one in people.every_competitor(sql)}
        return [[names[n] for n in one.candidates] if one.doubt else names[one.owner_id] for one in found]

    return owners


@pytest.mark.parametrize(
    ("system", "senders", "roster", "expected"),
    [
        ("moodle", [(ADA, "204518")], f"name,ID\n{ADA},204517\n{BEN},204518", [ADA]),
        ("moodle", [(ADA, "7")], f"name,ID\n{ADA},7\n{ADA},8", [[ADA, ADA]]),
        ("moodle", [(ADA, "1"), (ADA, "2")], f"name\n{ADA}", [[ADA], [ADA]]),
        ("moodle", [(ADA, "502")], TWO, [[ADA, BEN]]),
        ("moodle", [("Red Owls", "501")], TWO, [[ADA]]),
        ("moodle", [(ADA, "601")], TWO, [[ADA]]),  # another assignment's worksheet
        ("moodle", [("Ada May Quill", "9")], f"name\n{ADA}", [[]]),
        ("moodle", [("aq1 Ada Quill", "501")], TWO, [ADA]),
        ("moodle", [("Participant", "502")], TWO, [BEN]),
        ("moodle", [("Cy Ode", "503")], TWO, ["Cy Ode"]),  # who joined after the worksheet was downloaded
        ("moodle", [("Owls", "502")], TWO.replace("Quill,-,", "Quill,-,Owls"), ["Owls"]),
        ("moodle", [(f"Owls-{ADA}", "501")], TWO.replace("Quill,-,", "Quill,-,Owls"), ["Owls"]),
        ("moodle", [(ADA, "1")], "Name;Vorname;Matrikelnummer\nQuill;Ada;1\nQuill;Ben;2", [ADA]),
        ("moodle", [(ADA, "1")], f"Name,Team\n{ADA},N/A\n{BEN},N/A", [ADA]),
        ("moodle", [(BEN, "1")], f"Name,Team\n{ADA},{BEN}\n{BEN},", [[BEN, BEN]]),
        ("canvas", [("Jiří Dvořák", "777")], "name,ID\nJiří Dvořák,s1\nBo Ek,777", ["Jiří Dvořák"]),
        ("canvas", [(ADA, "502")], GRADEBOOK, [["Quill, Ada", "Marsh, Ben"]]),
        ("canvas", [(BEN, "502")], GRADEBOOK, ["Marsh, Ben"]),
        ("blackboard", [(ADA, "aq")], "Username,Team\naq,Owls\nbm,Owls", ["Owls"]),
        ("blackboard", [(ADA, "s2")], f"name,ID\n{ADA},s1\n{BEN},s2", [[ADA, BEN]]),
        ("blackboard", [(ADA, "aq")], f"name,ID\n{ADA},s1", [ADA]),
        ("github", [("", "adaq"), ("", "adaq-1"), ("", "owl")], GITHUB, [ADA, [ADA], []]),
        ("github", [("", "adaq"), ("", "adaq-1"), ("", "cy-2")], None, ["adaq", ["adaq"], "cy-2"]),
        ("folder", [("S1", ""), ("marsh_ben", "")], f"name,ID\n{ADA},s1\n{BEN},s2", [ADA, BEN]),
    ],
)
def test_a_hand_in_finds_its_owner_or_waits(owners, system, senders, roster, expected):
    assert owners(system, senders, roster) == expected


def test_a_canvas_group_needs_a_team_that_its_sender_is_in(owners):
    teams = f"name,team\n{ADA},Owls"
    assert owners("canvas", [("Owls", "501")], GRADEBOOK) == [["Quill, Ada"]]
    assert owners("canvas", [("Owls", "501")], GRADEBOOK, teams) == ["Owls"]
    assert owners("canvas", [("Owls", "502")], GRADEBOOK, teams) == [["Marsh, Ben", "Owls"]]
    with pytest.raises(ArenaError, match="lists Cy Ode, who is not exactly one"):
        owners("canvas", [("Owls", "501")], GRADEBOOK, "name,team\nCy Ode,Owls")


@pytest.mark.parametrize(("system", "name"), [("moodle", "Zoë Li"), ("canvas", "Zoe Li")])
def test_no_match_rests_on_a_guessed_encoding(owners, system, name):
    """One byte is й in this code page and é in another, so no guess can be sure of it."""
    with pytest.raises(ArenaError, match=r"not UTF-8, .* could be the .* who handed in\. Save"):
        owners(system, [(name, "101")], "name\nZoй Li\nZoe Li".encode("cp1251"))


def test_a_guessed_name_is_matched_letter_for_letter(owners):
    roster = "\n".join(["name", "Иван Петров", "Мария Сидорова"]).encode("cp1251")
    assert owners("moodle", [("Иван Петров", "1")], roster) == ["Иван Петров"]


def test_a_guessed_name_does_not_stop_a_match_by_id(owners):
    [owner] = owners("moodle", [("Ada Müller", "501")], TWO.replace("Quill", "Müller").encode("cp1252"))
    assert owner.startswith("Ada M")
