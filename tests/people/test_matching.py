"""Reading rosters, and finding their people among those who are stored."""

from contextlib import closing

import openpyxl
import pytest

from arena.errors import ArenaError
from arena.people import pseudonyms, tokens
from arena.people.enrolment import enrol
from arena.people.roster import NoNameColumn, parse_roster, read_roster
from arena.store import people as stored
from arena.store.workspace import Workspace


def listed(text, encoding="utf-8"):
    return parse_roster("roster.csv", text.encode(encoding)).people


@pytest.fixture
def workspace(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        yield workspace


@pytest.fixture
def add(workspace):
    def add(text, encoding="utf-8"):
        with workspace.db.writing() as sql:
            return [one.id for one in enrol(sql, listed(text, encoding), None)]

    return add


def test_a_roster_may_come_twice_in_any_order(add):
    assert add("name,email\nAnn Lee,a@x\nAnn Lee,b@x\nJiří Dvořák,j@x") == [1, 2, 3]
    assert add('name,email,ID\n"Dvorak, Jiri",new@x,s3\nAnn Lee,b@x,s2\nAnn Lee,c@x,s4') == [3, 2, 1]
    assert add("name,ID\nAnn Lee-Ek,s2\nAnn Lee,s5") == [2, 4]
    with pytest.raises(ArenaError, match="3 stored competitors are called Ann Lee"):
        add("name\nAnn Lee")


def test_a_roster_gives_a_token_only_to_those_who_never_had_one(add, workspace):
    add("name\nStudent")  # as a class's download adds people
    for name in ("Holder", "Revoked"):
        tokens.issue_token(workspace, name)
    tokens.revoke_token(workspace, "Revoked")
    given = []
    tokens.enrol_with_tokens(workspace, listed("name\nStudent\nHolder\nRevoked\nNew"), given.extend)
    assert [tokens.holder(workspace, row["token"]).name for row in given] == ["Student", "New"]


def test_row_numbers_are_not_taken_for_ids(add):
    add("ID,name\n1,Ann Lee\n2,Bo Ek")
    with pytest.raises(ArenaError, match="could be either of two"):
        add("ID,name\n1,Al New\n2,Ann Lee\n3,Bo Ek")


def test_a_name_in_a_guessed_encoding_makes_no_second_competitor(add, workspace):
    [misread] = add("name\nZoй Li", "cp1251")
    with pytest.raises(ArenaError, match="may be a misreading of Zoë Li"):
        add("name\nZoë Li")
    pseudonyms.rename(workspace, f"#{misread}", "Zoë Li")
    assert add("name\nZoë Li") == [misread]
    with pytest.raises(ArenaError, match="Save the sheet as CSV UTF-8"):
        add("name\nZoќ Li", "cp1251")


def test_a_roster_in_utf_8_corrects_a_guessed_name_by_its_id(add, workspace):
    assert add("name,ID\nZoй Li,s1", "cp1251") == add("name,ID\nZoë Li,s1")
    with workspace.db.reading() as sql:
        assert [(one.name, one.name_guessed) for one in stored.every_competitor(sql)] == [("Zoë Li", False)]


def test_a_bot_gets_its_owners_name_only_if_no_roster_gave_it(add, workspace):
    add("name\nAnn Lee")
    with workspace.db.writing() as sql:
        stored.add_competitor(sql, "Bo Ek")
        ann, bo = (pseudonyms.default_bot_name(sql, one, "battle") for one in stored.every_competitor(sql))
    assert "Lee" not in ann and bo == "Bo Ek"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Username,Team\naq,Owls", ("aq", "aq", "Owls", None)),
        ("ID,Team\ns1,#N/A", ("s1", "s1", "", None)),
        ("Team,Name\n#N/A,Ann Lee", ("Ann Lee", None, "", None)),
        ("Team\nOwls", ("Owls", None, None, None)),
        ("Name;Vorname;Matrikelnummer\nLee;Ann;007", ("Ann Lee", "007", None, None)),
        ("name,ID\nAnn Lee,9001.0", ("Ann Lee", "9001", None, None)),
        ("identifier,github_username,name\nAnn Lee,al,xX", ("Ann Lee", None, None, "al")),
        (
            "Identifier,Status,Grade,Last modified (grade)\nParticipant 4,-,,-",
            ("Participant 4", None, None, "4"),
        ),
        ("LastName,FirstName,ID,SIS User ID,Section,A (1)\nLee,Ann,5,s1,A,", ("Ann Lee", "s1", None, "5")),
    ],
)
def test_each_column_is_taken_for_what_it_is(text, expected):
    [person] = listed(text)
    assert (person.name, person.ident, person.team, person.account) == expected


def test_a_list_of_teams_members_needs_their_names():
    with pytest.raises(NoNameColumn, match="names teams, but not their members"):
        listed("Email,Team\na@x,Owls\nb@x,Owls")
    with pytest.raises(ArenaError, match="line 2: a spreadsheet has rounded the ID"):
        listed("name,ID\nAnn Lee,2.02701E+11")


def test_a_worksheet_is_known_in_any_language_and_refused_if_it_was_rearranged():
    heading = "标识,全名,状态,成绩,最高成绩,最后修改\uff08提交\uff09,最后修改\uff08评分\uff09\n"
    roster = parse_roster("roster.csv", f"{heading}参与者7,王小明,-,,100.00,-,-".encode(), senders=["王小明"])
    assert (roster.people[0].name, roster.people[0].account, roster.columns.marks) == ("王小明", "7", (3,))
    with pytest.raises(ArenaError, match="line 4 is no participant's"):
        listed(f"{heading}参与者7\n参与者8\nTotal")
    with pytest.raises(ArenaError, match="columns were moved"):
        listed("Full name,Identifier,Grade,Last modified (grade)\nAnn Lee,Participant 7,,-")
    assert listed("ID,Name,Grade,Comment (grade)\ns1001,Ann Lee,,")[0].ident == "s1001"


def test_a_workbook_is_read_as_its_one_sheet(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "class.xlsx"
    for row in (["Class 4b"], [], ["Name", "ID", "Team"], ["Zoë Li", 9001], ["Bo Ek", "007", 1]):
        book.active.append(row)
    book.save(path)
    assert [person[:4] for person in read_roster(path).people] == [
        ("Zoë Li", "", "9001", ""),
        ("Bo Ek", "", "007", "1"),
    ]
    assert [row.first_line for row in read_roster(path).sheet.rows] == [4, 5]
    book.create_sheet("Last year").append(["Name"])
    book.save(path)
    with pytest.raises(ArenaError, match="several sheets: Sheet, Last year"):
        read_roster(path)
    path.write_bytes(path.read_bytes()[:-99])
    with pytest.raises(ArenaError, match="cannot be read"):
        read_roster(path)


@pytest.mark.parametrize(
    ("names", "code_page"),
    [
        (["Łukasz Żółć", "Paweł Wójcik"], "cp1250"),
        (["Jiří Dvořák", "Kateřina Růžička", "Tomáš Černý"], "cp1250"),
        (["Małgorzata Wiśniewska", "Jędrzej Dąbrowski"], "iso8859-2"),
        (["Иван Петров", "Мария Сидорова"], "cp1251"),
        (["王小明", "李华", "张伟"], "gbk"),
        (["דוד כהן", "שרה לוי", "משה מזרחי"], "cp1255"),
        (["Jānis Bērziņš", "Līga Kalniņa", "Mārtiņš Ozoliņš"], "cp1257"),
        (["Søren Kjær", "Núria Muñoz", "Inès Lefèvre"], "cp1252"),
        (["O'Neil/Smith", "Wolfe" + "schlegel" * 12], "ascii"),
    ],
)
def test_real_names_are_read_as_they_were_typed(tmp_path, names, code_page):
    (tmp_path / "roster.csv").write_bytes("\r\n".join(["Name", *names]).encode(code_page))
    assert [person.name for person in read_roster(tmp_path / "roster.csv").people] == names


@pytest.mark.parametrize(
    ("cell", "ident"), [("Participant 41", "41"), ("9001.0", "9001"), ("007", "007"), ("a.0", "a.0")]
)
def test_an_id_is_what_the_course_system_has(tmp_path, cell, ident):
    (tmp_path / "roster.csv").write_text(f"Identifier,Full name\n{cell},Ann Lee")
    assert read_roster(tmp_path / "roster.csv").people[0].ident == ident
