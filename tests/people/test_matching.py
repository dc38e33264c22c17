import pytest

from arena.people.matching import UnmatchedPerson, in_download, in_roster
from arena.people.roster import read_roster
from arena.store.people import Competitor


def known(*people):
    """Each is a name, a roster's ID and a course system's."""
    return [
        Competitor(number, name, False, ident, account and "canvas", account, None, None, None, False)
        for number, (name, ident, account) in enumerate(people, 1)
    ]


def found(match, everyone, *people):
    return [one and one.id for one in match(everyone, [UnmatchedPerson(*person) for person in people])]


@pytest.mark.parametrize(
    ("hand_in", "number"),
    [
        (("dvorakjiri", "77001"), 1),  # as Canvas spells it
        (("Dvořák, Jiří", None), 1),
        (("octocat", "s100"), 1),
        (("S100", None), 1),
        (("Ann Lee", "77002"), None),  # either of two
        (("Ann Lee", "s102"), 3),
        (("Somebody Else", "12"), None),  # two systems can both count to 12
        (("ekbo", "12"), 4),
        (("Cy Ode", "77009"), None),  # a namesake of someone with another account
        (("Cyrus Ode", "77008"), 5),
    ],
)
def test_a_hand_in_finds_its_student_and_never_guesses(hand_in, number):
    everyone = known(
        ("Jiří Dvořák", "s100", None),
        ("Ann Lee", "s101", None),
        ("Ann Lee", "s102", None),
        ("Bo Ek", "12", None),
        ("Cy Ode", None, "77008"),
    )
    assert found(in_download, everyone, hand_in) == [number]


def test_nobody_is_two_people():
    assert found(in_download, known(("Ann Lee", None, None)), ("Ann Lee", "1"), ("Ann Lee", "2")) == [
        None,
        None,
    ]


def test_a_roster_may_come_later_or_twice():
    everyone = known(("dvorakjiri", None, "77001"), ("Ann Lee", None, None), ("Ann Lee", None, None))
    people = ("Ann Lee", None), ("Jiří Dvořák", "s100"), ("Ann Lee", None), ("Ann Lee", None)
    assert found(in_roster, everyone, *people) == [2, 1, 3, None]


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
    ("cell", "ident"), [("Teilnehmer/in 41", "41"), ("9001.0", "9001"), ("007", "007"), ("a.0", "a.0")]
)
def test_an_id_is_what_the_course_system_has(tmp_path, cell, ident):
    (tmp_path / "roster.csv").write_text(f"Identifier,Full name\n{cell},Ann Lee")
    assert read_roster(tmp_path / "roster.csv").people[0].ident == ident
