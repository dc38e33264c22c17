"""A teacher's whole way, as docs/class.md tells it."""

import csv
import re
import shlex
import shutil
import zipfile

import pytest

from arena.support.resources import BOTS
from tests import downloads
from tests.conftest import Arena, shown_in
from tests.downloads import Student, work

GREEDY, EXPERT = ((BOTS / f"battle/{name}.py").read_text() for name in ("greedy", "expert"))
CHATTY = work("chatty").replace(
    "run(lambda turn: ", "import sys\nrun(lambda turn: print('private-log', __file__, file=sys.stderr) or "
)
CLASS = [
    Student("Jiří Dvořák", "9001", {"bot.py": EXPERT + "# jiri", "report.pdf": "%PDF"}),
    Student("Ann Lee", "9002", {"hw.zip": downloads.zipped({"hw/main.py": GREEDY + "# ann"})}, late=True),
    Student("Ann Lee", "9003", {"bot.py": CHATTY}),
    Student("Bo <b>Ek", "9004", {"bot.py": "def broken(:"}),
    Student("Cy Ode", "9005", {"bot.py": work("team")}),
]
SHEET = (
    "Student;ID;Section;Bot (7)\r\nDvořák, Jiří;9001;A;{}\r\nLee, Ann;9002;A;{}\r\nLee, Ann;9003;A;{}\r\n"
    "<b>Ek, Bo;9004;A;{}\r\nOde, Cy;9005;A;{}\r\nRůžička, Kateřina;9006;A;{}\r\nŻółć, Łukasz;9007;A;{}\r\n"
)
BATTLE, SHORT = ("--game", "battle"), ("--rule", "hq=2")


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("course"))
    (arena.folder / "download.zip").write_bytes(downloads.zipped(downloads.canvas(CLASS)))
    (arena.folder / "sheet.csv").write_bytes(SHEET.format(*[""] * 7).encode())
    arena.write("teams.csv", "Name,Team\nCy Ode,A/B\nKateřina Růžička,A/B\n")
    arena.write("scheme.toml", "late = -10\n" + shown_in("class.md", "toml"))
    enter, mark = (shlex.split(line)[1:] for line in shown_in("class.md", "sh").splitlines())
    arena.told = [
        arena(*enter, "--teams", "teams.csv", "--games", 20, "--seed", 1, *SHORT),
        arena(*mark),
        arena("marks", "marks-2", "--scheme", "scheme.toml", "--more", 20),
    ]
    return arena


@pytest.fixture
def course(marked, arena):
    shutil.copytree(
        marked.folder,
        arena.folder,
        dirs_exist_ok=True,
        ignore=shutil.ignore_patterns("bot-*", "python-*", "marks*"),
    )
    return arena


def test_it_says_who_was_found_left_out_and_missing(marked):
    said = marked.told[0].stderr
    assert "5 hand-ins in download.zip, from Canvas" in said
    assert "Late (1): leeann (9002)." in said and "Teams (1): A/B: Ode, Cy, Růžička, Kateřina." in said
    assert re.search(r"Left out <b>Ek, Bo \(9004\): .*SyntaxError", said, re.S)
    assert "No hand-in (1): Żółć, Łukasz (9007)." in said and "(Dvořák, Jiří)" in marked.told[0].stdout
    assert re.search(r"<b>Ek, Bo \(9004\) gets 0: .*SyntaxError", marked.told[1].stdout)
    assert "revoked" not in marked("roster").stdout


def test_each_student_has_a_row_and_the_mark_that_they_earned(marked):
    rows = {row["id"]: row for row in table(marked.folder / "marks/marks.csv")}
    assert [(row["competitor"], row["team"], row["state"]) for row in rows.values()] == [
        ("Dvořák, Jiří", "", "entered"),
        ("Lee, Ann", "", "entered"),
        ("Lee, Ann", "", "entered"),
        ("<b>Ek, Bo", "", "failed"),
        ("Ode, Cy", "A/B", "entered"),
        ("Růžička, Kateřina", "A/B", "entered"),
        ("Żółć, Łukasz", "", "missing"),
    ]
    jiri, ann = rows["9001"], rows["9002"]
    assert float(jiri["mark"]) >= 60 and (rows["9004"]["mark"], rows["9007"]["mark"]) == ("0", "")
    assert ann["late"] == "yes" and ann["mark"] in ("30", "50") and "greedy" in ann["too_near"]
    assert rows["9005"]["mark"] == rows["9006"]["mark"] != ""
    assert {jiri[f"games_vs_{name}"] for name in ("random", "greedy", "expert")} == {"20"}

    def width(kind):
        return float(jiri[f"high_{kind}vs_expert"]) - float(jiri[f"low_{kind}vs_expert"])

    assert 0 < width("without_luck_") < width("")
    filled = SHEET.format(*(row["mark"] for row in rows.values()))
    assert (marked.folder / "marks/import.csv").read_bytes() == filled.encode()


def test_the_close_ones_play_more_by_the_command_that_is_printed(marked):
    assert "arena marks marks-2 --scheme scheme.toml --more 400" in marked.told[1].stdout
    for before, after in zip(
        *(table(marked.folder / name / "marks.csv") for name in ("marks", "marks-2")), strict=True
    ):
        for rival in ("random", "greedy", "expert"):
            more = int(after[f"games_vs_{rival}"]) - int(before[f"games_vs_{rival}"])
            assert more == 20 * (rival in before["too_near"].split())


def test_feedback_is_a_students_own(marked):
    pages = {
        row["id"]: marked.folder / "marks" / row["feedback"]
        for row in table(marked.folder / "marks/marks.csv")
    }
    assert "SyntaxError" in pages["9004"].read_text() and "<b>Ek" not in pages["9004"].read_text()
    assert "was better by" in pages["9003"].read_text() and "works: 10 games" in pages["9003"].read_text()
    own = table(marked.folder / "marks/marks.csv")[0]["bot"]
    assert f"your bot is called <b><bdi>{own}<" in pages["9001"].read_text()
    replays = {number: page.with_name("replay.html") for number, page in pages.items()}
    assert [n for n, path in replays.items() if path.exists() and "private-log" in path.read_text()] == [
        "9003"
    ]
    assert "private-log bot.py" in replays["9003"].read_text()  # and not the teacher's folders


def test_one_tournament_alone_counts_its_own_games(course):
    course("marks", "first", "--tournament", 1)
    assert {row["games_vs_greedy"] for row in table(course.folder / "first/marks.csv")} == {"20", "0"}
    assert "not empty" in course("marks", "first", status=1).stderr


def test_a_second_assignment_and_an_appeal_by_the_commands_that_are_printed(course):
    downloads.save(course.folder / "again", downloads.canvas([CLASS[0]._replace(files={"bot.py": work(7)})]))
    *_, update, _, new = course("tournament", *QUICK, "--submissions", "again", status=1).stderr.splitlines()
    assert update.endswith("again --assignment 1")
    course(*shlex.split(new)[1:])
    assert "For assignment 2:\n    arena marks out --assignment 2" in course("marks", "out", status=1).stderr
    appeal = ("appeal", "9004", "--assignment", 1)
    assert "--reason" in course(*appeal, "--mark", 5, status=2).stderr
    fixed = course.write("fixed.py", work(4))
    assert "`arena appeal`" in course("submit", fixed, "--name", "9004", *BATTLE, status=1).stderr
    assert (
        "marked on hand-in 7 (cut short)"
        in course(*appeal, "--accept", fixed, "--reason", "cut short").stdout
    )
    course.write("scheme.toml", "works = 5")
    course("marks", "out", "--scheme", "scheme.toml", "--assignment", 2)
    term = {row["id"]: (row["mark_1"], row["mark_2"]) for row in table(course.folder / "out/term.csv")}
    assert term["9001"][1] == "5" and float(term["9004"][0]) >= 20 and term["9004"][1] == ""


def held_in(folder, *words):
    return [
        path.name
        for path in folder.rglob("*")
        if path.is_file() and any(w in path.read_bytes() for w in words)
    ]


def test_a_forgotten_person_is_gone_and_all_still_verifies(course):
    course("competitor", "9003", "--rename", "Zed Quux")
    course("match", "Zed Quux", "random", *BATTLE, "--games", 2, *SHORT)
    lost = course.json("history", "Zed Quux", *BATTLE)["games"][0]["id"]
    assert "private-log" in course("replay", lost).stdout
    traces = (b"Quux", b"quux", b"private-log")
    assert "arena.db" in held_in(course.folder / "results", *traces)
    course("competitor", "Zed Quux", "--forget", typed="n\n", status=1)
    assert "WARNING" not in course("competitor", "Zed Quux", "--forget", typed="y\n").stderr
    assert held_in(course.folder / "results", *traces) == []
    assert "private-log" not in course("replay", lost).stdout
    assert "erased" in course("match", "Forgotten", "random", *BATTLE, status=1).stderr
    assert "All holds" in course("verify").stdout


def test_no_name_is_on_the_site_or_in_an_archive_unless_the_teacher_publishes_it(course):
    names = ("Dvořák".encode(), b"Lee, Ann", b"lee-ann")
    assert held_in(course.folder / "results/site", *names) == []
    course("competitor", "--real-names")
    assert held_in(course.folder / "results/site", *names)
    assert "is taken" in course("competitor", "9001", "--pseudonym", "Greedy", status=1).stderr
    assert "could be 2 competitors" in course("competitor", "Lee, Ann", "--pseudonym", "Owl", status=1).stderr
    course("competitor", "9001", "--pseudonym", "Owl")
    assert "Dvořák" not in course("competitor", "--pseudonyms").stdout
    assert held_in(course.folder / "results/site", *names) == []
    course("export", "--tournament", 1, "--archive", "cup.zip")
    assert not any(
        name in zipfile.ZipFile(course.folder / "cup.zip").read("tournament.json") for name in names
    )
    assert "Owl" in course("verify", "cup.zip").stdout


def test_an_extension_excuses_lateness_and_the_disqualified_get_no_mark(course):
    assert "no time zone" in course("competitor", "9002", "--extend", "2030-01-01 10:00", status=1).stderr
    assert (
        "until 2999-01-01 08:00 UTC"
        in course("competitor", "9002", "--extend", "2999-01-01T10:00+02:00").stdout
    )
    assert "A/B is disqualified" in course("competitor", "9006", "--disqualify").stdout
    course("marks", "marks", "--scheme", "scheme.toml")
    rows = {row["id"]: row for row in table(course.folder / "marks/marks.csv")}
    assert rows["9002"]["mark"] in ("40", "60") and rows["9002"]["late"] == "no"
    assert (rows["9005"]["state"], rows["9005"]["mark"]) == ("disqualified", "")
    assert "(A/B)" not in course("leaderboard", *BATTLE).stdout
    course("competitor", "A/B", "--reinstate")
    assert "(A/B)" in course("leaderboard", *BATTLE).stdout


def test_marks_follow_any_tournament(arena):
    paths = [arena.write(f"{name}.py", work(name)) for name in ("ann", "bo")]
    arena("tournament", *BATTLE, *paths, "--games", 2, "--rule", "hq=3")
    arena.write("scheme.toml", "works = 20\n[beats]\ngreedy = 60")
    assert "--more 400" in arena("marks", "out", "--scheme", "scheme.toml").stdout
    assert [row["mark"] for row in table(arena.folder / "out/marks.csv")] == ["", ""]
    assert "--more" not in arena("marks", "out-2", "--more", 2).stdout
    rows = table(arena.folder / "out-2/marks.csv")
    assert [(row["competitor"], row["games_vs_expert"]) for row in rows] == [("ann", "2"), ("bo", "2")]


def test_forgetting_warns_where_the_name_itself_was_hashed(arena):
    arena("tournament", *BATTLE, arena.write("class/quux.py", work(1)), "random", "--games", 2)
    arena("tournament", *BATTLE, "--submissions", "class", "random", "--games", 2)
    arena("competitor", "quux", "--rename", "Corge")
    assert "All holds: 4 games" in arena("verify").stdout
    assert "dice of tournament 1, which" in arena("competitor", "corge", "--forget", "--yes").stderr
    assert held_in(arena.folder / "results", b"quux", b"Corge") == []
    said = arena("verify").stdout
    assert "Tournament 1 was NOT checked" in said and "The rest holds: 2 games" in said
    assert "cannot be verified" in arena("export", "--tournament", 1, "--archive", "a.zip", status=1).stderr


QUICK = (*BATTLE, "random", "--format", "panel", "--games", 2, "--rule", "hq=2")


def test_a_plain_folders_students_outlast_new_names_and_the_forgotten_have_no_row(arena):
    for name in ("ann", "ek_bo", "cy"):
        arena.write(f"class/{name}.py", work(name))
    arena("tournament", *QUICK, "--submissions", "class")
    arena("competitor", "ann", "--rename", "Ann Lee")
    arena.write("roster.csv", "Name,ID\nBo Ek,s1")
    said = arena("tournament", *QUICK, "--submissions", "class", "--roster", "roster.csv").stderr
    assert "Not on the roster (2): Ann Lee; cy." in said and "changed" not in said
    arena("competitor", "cy", "--forget", "--yes")
    for folder, scope in (("all", ()), ("first", ("--tournament", 2))):
        assert "Counting only" not in arena("marks", folder, *scope).stderr
        assert [row["competitor"] for row in table(arena.folder / folder / "marks.csv")] == [
            "Ann Lee",
            "Bo Ek",
        ]


def test_a_roster_that_comes_late_makes_a_moodle_group_a_team(arena):
    sent = [Student("Cy Ode", "73", {"bot.py": work(1)}), Student("Reds-Di Fox", "74", {"bot.py": work(1)})]
    downloads.save(arena.folder / "first.zip", downloads.moodle(sent[:1]))
    downloads.save(arena.folder / "second.zip", downloads.moodle(sent))
    arena.write("roster.csv", "Name,ID,Team\nCy Ode,20241,Reds\nDi Fox,20242,Reds\nEd Gil,20243,Reds")
    arena.write("scheme.toml", "works = 20")
    arena("tournament", *QUICK, "first.zip")
    said = arena("tournament", *QUICK, "second.zip", "--roster", "roster.csv").stderr
    assert "Not on the roster" not in said and "Entered 1 bot" in said
    assert len(arena.json("leaderboard", *BATTLE)["bots"]) == 2
    assert "Download Moodle's grading worksheet" in arena("marks", "out", "--scheme", "scheme.toml").stdout
    assert [row["mark"] for row in table(arena.folder / "out/marks.csv")] == ["20"] * 3
    assert not (arena.folder / "out/import.csv").exists()
    assert "keep their names" not in arena("competitor", "--pseudonyms").stderr
    assert held_in(arena.folder / "results/site", b"Cy Ode", b"Reds") == []


def test_a_bot_of_nobodys_is_marked_as_it_now_is_and_gets_no_pseudonym(arena):
    arena("tournament", *QUICK, arena.write("ann.py", work(1)), "--rule", "dice=3")
    for mark in (2, 1):
        arena("tournament", *QUICK, arena.write("ann.py", work(mark)))
    assert "Counting only battle (hq=2)." in arena("marks", "out").stderr
    assert [row["version"] for row in table(arena.folder / "out/marks.csv")] == ["1"]
    assert "keep their names: ann." in arena("competitor", "--pseudonyms").stderr


def test_a_class_is_held_to_the_check_but_a_named_bot_need_only_build(arena):
    crashes_in_seat_1 = "import sys\n" + work("flaky").replace(
        "run(lambda turn: ", "run(lambda turn: sys.exit(3) if turn.seat == 1 else "
    )
    arena.write("class/Flaky.py", crashes_in_seat_1)
    arena.write("class/Sound.py", work("sound"))
    quick = (*BATTLE, *SHORT, "--games", 2, "--no-luck")
    assert "Flaky fails: crash" in arena("check", "class/Flaky.py", *BATTLE, *SHORT, status=1).stdout
    told = arena("tournament", "random", "--submissions", "class", *quick).stderr
    assert "Left out Flaky: Flaky fails: crash" in told and "Entered 1 bot" in told
    [forfeit] = arena.json("tournament", "class/Flaky.py", "random", *quick)["forfeits"]
    assert forfeit["games"] == 1 and held_in(arena.folder / "results/site", b"Flaky") == []
