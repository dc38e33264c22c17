import pytest

from arena.classroom.download import read_download
from arena.classroom.gradebook import Mark, import_rows
from arena.support.tables import csv_text
from tests.downloads import SYSTEMS, Student, save, work

MARKS = [Mark("One, Student", "11", 200 / 3), Mark("=Two", "12", 0.0), Mark("Three", "13", None)]
EXPECTED = {
    "moodle": [
        "Identifier,Full name,Grade,Last modified (grade)",
        'Participant 11,"One, Student",66.67,',
        "Participant 12,'=Two,0,",
        "Participant 13,Three,,",
    ],
    "canvas": [
        "Student,ID,SIS User ID,SIS Login ID,Section,Dice Arena",
        '"One, Student",11,,,,66.67',
        "'=Two,12,,,,0",
        "Three,13,,,,",
    ],
    "blackboard": [
        "Last Name,First Name,Username,Dice Arena",
        '"One, Student",,11,66.67',
        "'=Two,,12,0",
        "Three,,13,",
    ],
    "github": ["github_username,name,mark", '11,"One, Student",66.67', "12,'=Two,0", "13,Three,"],
    "folder": ["id,name,mark", '11,"One, Student",66.67', "12,'=Two,0", "13,Three,"],
}


@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_gets_its_own_columns(system):
    assert csv_text(import_rows(system, MARKS)).splitlines() == EXPECTED[system]


@pytest.mark.parametrize(
    ("system", "column", "value"),
    [
        ("moodle", "Identifier", "Participant 4101"),
        ("canvas", "ID", "4101"),
        ("blackboard", "Username", "4101"),
        ("github", "github_username", "4101"),
    ],
)
def test_the_id_in_a_download_is_the_one_that_goes_back(tmp_path, system, column, value):
    found = read_download(save(tmp_path, SYSTEMS[system]([Student("A B", "4101", {"bot.py": work(1)})])))
    (row,) = import_rows(found.system, [Mark(one.name, one.ident, 60) for one in found.hand_ins])
    assert row[column] == value


def test_a_student_without_an_id_has_a_row_only_where_a_name_will_do():
    kept = [system for system in SYSTEMS if import_rows(system, [Mark("A", None, 1)])]
    assert kept == ["canvas", "github", "folder"]


def test_no_name_passes_for_canvas_row_of_maximum_marks():
    assert "Points Possible" not in csv_text(import_rows("canvas", [Mark("Points Possible", "1", 5)]))
