"""Assignments, deadlines, appeals and the sheet that goes back, with real bots in this process's pool."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from arena.bots import toolchains
from arena.classroom import appeals, marks, tables
from arena.classroom.questions import open_questions
from arena.classroom.scheme import parse_scheme
from arena.contest.checker import SubmissionChecker, SubmissionQueue
from arena.errors import ArenaError, AssignmentNotNamed
from arena.people import competitors, erasure
from arena.store import assignments, people
from arena.store.contest import save_contest
from tests.downloads import Student, blackboard, canvas, folder, moodle, work
from tests.staged import StagedContest

ADA, BEN, BROKEN = "Ada Quill", "Ben Marsh", {"bot.py": "def broken(:"}
ada, ben = Student(ADA, "501", {"bot.py": work("a")}), Student(BEN, "502", {"bot.py": work("b")})
DEADLINE = 'deadline = 2026-11-02T09:00:00\ntimezone = "Europe/Berlin"\n'
WORKSHEET = (
    "\ufeffID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
    "Zuletzt geändert (Abgabe),Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
    'Teilnehmer/in501,"Ada Quill",-,{},"100,00",Ja,"Dienstag, 3. November 2026, 09:15",-,'
    '"Zwei\n""Zeilen"", ja"\n'
    'Teilnehmer/in502,"Ben Marsh",-,{},"100,00",Ja,"Montag, 2. November 2026, 08:59",-,\n'
    'Teilnehmer/in503,"Cy Öde",-,"7,00","100,00",Ja,-,-,\n'
)
GRADEBOOK = (
    "Student;ID;SIS User ID;SIS Login ID;Section;Essay (770);Bot (771);Final Score\r\n"
    ";;;;;;Manual Posting;\r\n"
    "    Points Possible;;;;;10;100;(read only)\r\n"
    "Quill, Ada;501;7;a;A;3;{};\r\nMüller, Ben;502;8;b;A;4;{};\r\n"
)
GRADE_CENTER = (
    '\ufeff"Nachname"\t"Vorname"\t"Benutzername"\t"Total [Total Pts: up to 100 Score] |1"\t'
    '"Bot [Total Pts: 100 Score] |2"\r\n'
    '"Quill"\t"Ada"\t"501"\t""\t"{}"\r\n"Marsh"\t"Ben"\t"502"\t""\t"{}"\r\n'
)


def test_moodles_worksheet_comes_back_with_marks_that_go_by_its_times(teacher):
    teacher.enter(moodle([ada, ben]), WORKSHEET.format("", ""))
    scheme = DEADLINE + "late = -10\nlate_per_day = -1.25"
    assert teacher.filled(scheme).data == WORKSHEET.format('"37,5"', "50").encode()
    book = teacher.book(scheme)
    row = tables.marks_row(book, book.rows[0])
    assert (row["submitted_utc"], row["late"], row["penalty"]) == ("2026-11-03 08:15:00", "yes", "12.5")
    for hour, mark in ((8, 38.75), (9, 50)):
        appeals.extend(teacher.workspace, None, ADA, datetime(2026, 11, 3, hour, tzinfo=UTC))
        assert teacher.marks(scheme) == {ADA: mark, BEN: 50, "Cy Öde": None}
    for faulty, cause in [
        ("late = -1", "Add a line such as deadline"),
        ("late = -1\ndeadline = 2026-11-02T09:00:00Z", "timezone ="),
        ("[beats]\nrandom = 101", "maximum in Moodle's worksheet is 100,00"),
    ]:
        with pytest.raises(ArenaError, match=cause):
            teacher.filled(faulty)


@pytest.mark.parametrize(
    ("system", "sheet", "encoding"),
    [(canvas, GRADEBOOK, "cp1252"), (blackboard, GRADE_CENTER, "utf-16-le")],
    ids=["canvas", "blackboard"],
)
def test_a_sheet_comes_back_byte_for_byte_but_for_the_marks(teacher, system, sheet, encoding):
    teacher.enter(system([ada, ben._replace(files=BROKEN)]), sheet.format("", "9").encode(encoding))
    for column in ("bot", "771" if system is canvas else "2"):
        assert teacher.filled(f'column = "{column}"').data == sheet.format("50", "0").encode(encoding)
    assert "9 to 0" in teacher.questions('column = "Bot"')[0].text
    with pytest.raises(
        ArenaError, match=r"several columns .* Essay \(770\); Bot" if system is canvas else "no column"
    ):
        teacher.filled("" if system is canvas else 'column = "Total"')


def test_a_sheet_may_be_given_later_and_a_groups_number_is_nobodys(teacher):
    teacher.enter(moodle([ada._replace(name="Red Owls", ident="502")]))
    assert teacher.filled() is None
    with pytest.raises(ArenaError, match="nothing says who was late"):
        teacher.book("late = -5")
    sheet = (
        "Identifiant,Qui,Statut,Groupe,Note,Dernière modification (note)\n"
        "Participant501,Ada Quill,-,Red Owls,{0},-\nParticipant502,Ben Marsh,-,Aucun,,-\n"
        "Participant503,Cy Ode,-,Red Owls,{0},-\n"
    )
    assert teacher.filled(sheet=sheet.format("")).data == sheet.format("50").encode()
    [question] = teacher.questions(sheet=WORKSHEET.format("", ""))
    assert "no row that is surely that of Red Owls" in question.text
    with pytest.raises(ArenaError, match="not a sheet that Moodle"):
        teacher.filled(sheet="name,ID\nRed Owls,502")


def test_canvas_says_only_who_was_late_so_the_teacher_is_asked_when(teacher):
    teacher.enter(canvas([ada._replace(late=True), ben]), f"name\n{ADA}\n{BEN}")
    assert teacher.marks("late = -10") == {ADA: 40, BEN: 50}
    assert teacher.marks(DEADLINE + "late_per_day = -5") == {ADA: None, BEN: 50}
    for year, mark in ((2999, 50), (2020, None)):
        appeals.extend(teacher.workspace, None, ADA, datetime(year, 1, 1, tzinfo=UTC))
        assert teacher.marks("late = -10")[ADA] == mark
    assert [(one.remedy, one.about) for one in teacher.questions("late = -10")] == [("state time", (ADA,))]
    appeals.state_time(
        teacher.workspace, teacher.who("501"), datetime(2026, 11, 4, 8, tzinfo=UTC), "SpeedGrader"
    )
    assert teacher.marks(DEADLINE + "late_per_day = -5")[ADA] == 40
    assert teacher.questions("late = -10") == []


def test_an_assignments_marks_go_by_its_newest_download_alone(teacher):
    teacher.enter(moodle([ada]))
    teacher.enter(moodle([ada, ben]))  # which has all of the first, so it is an update
    broken = moodle([ada._replace(files=BROKEN), ben])
    with pytest.raises(AssignmentNotNamed) as asked:
        teacher.enter(broken)
    assert list(asked.value.choices) == ["1", "2"] and teacher.marks() == {ADA: 50, BEN: 50}
    teacher.enter(broken, assignment="1")
    assert teacher.marks() == {ADA: 0, BEN: 50} and teacher.book().rows[1].played["random"].games == 2
    appeals.extend(teacher.workspace, None, ADA, datetime(2999, 1, 1, tzinfo=UTC))

    teacher.enter(moodle([ada._replace(ident="502")]), assignment="2")  # Moodle numbers everyone anew
    assert teacher.marks(assignment="2") == {ADA: 50, BEN: None}
    assert teacher.marks(assignment="1") == {ADA: 0, BEN: 50}
    with pytest.raises(AssignmentNotNamed):
        teacher.marks()
    with teacher.workspace.db.writing() as sql:
        assignments.change(sql, 1, scheme="works = 7")
    second = teacher.book(assignment="2")
    assert second.rows[0].student.time.extension is None
    term = tables.term_rows(teacher.workspace, second, teacher.notes.append)
    assert [(row["competitor"], row["mark_1"], row["mark_2"], row["total"]) for row in term] == [
        (ADA, "0", "50", "50"),
        (BEN, "7", None, "7"),
    ]


def test_a_team_is_marked_on_its_newest_hand_in_and_lasts_one_assignment(teacher):
    files = blackboard([ada]) | blackboard([ben._replace(files=BROKEN)], time="2026-03-03-09-00-00")
    teacher.enter(files, f"name,team\n{ADA},Owls\n{BEN},Owls")
    assert teacher.marks() == {ADA: 0, BEN: 0}
    with pytest.raises(ArenaError, match="is in the team Owls"):
        teacher.again(ADA, 1)
    teacher.again("Owls", 1)
    appeals.set_mark(teacher.workspace, teacher.who(BEN), 12.5, "did little")
    teacher.enter(files, f"name\n{ADA}\n{BEN}", "2")
    assert (teacher.marks(assignment="1"), teacher.marks(assignment="2")) == (
        {ADA: 50, BEN: 12.5},
        {ADA: 50, BEN: 0},
    )


def test_a_hand_in_that_waits_gives_no_mark_until_it_is_decided(teacher):
    files = folder([ada, ben, Student("Ceecee", "", {"bot.py": work("c")})])
    teacher.enter(files, f"name,team\n{ADA},Owls\n{BEN},Owls\nCy Ode,")
    assert set(teacher.marks().values()) == {None}
    waiting = [(one.hand_in_id, one.about) for one in teacher.questions() if one.remedy]
    assert waiting == [(1, ("Owls",)), (2, ("Owls",)), (3, ())]
    with pytest.raises(ArenaError, match="someone else's"):
        teacher.again("Cy Ode", 1)
    teacher.again("Owls", 2)
    teacher.again("Cy Ode", 3)
    teacher.enter(files)
    assert set(teacher.marks().values()) == {50} and teacher.questions() == []


def test_no_appeal_changes_a_classmates_row(teacher):
    teacher.enter(moodle([ada._replace(files=BROKEN), ben]))

    def rows():
        book = teacher.book()
        return [tables.marks_row(book, row) for row in book.rows]

    before = rows()
    with pytest.raises(ArenaError, match=r"(?s)SyntaxError.*appeal was not recorded"):
        teacher.again(ADA, move_ms=500)
    teacher.again(ADA, teacher.file(work("fixed"), ".py"))
    teacher.again(ADA, move_ms=500)
    teacher.again("Di Fox", teacher.file(work("late joiner"), ".py"), is_new=True)
    after = rows()
    assert [row["mark"] for row in after] == ["50"] * 3 and after[1] == before[1]
    assert after[0]["appeals"].endswith("marked on hand-in 3 with move_ms = 500 (asked nicely)")
    assert after[0]["games_vs_random"] == 2 and "Fox" not in after[2]["bot"]
    teacher.enter(moodle([ada, ben]), assignment="1")
    assert "has handed in again since your decision" in teacher.questions()[0].text
    appeals.withdraw(teacher.workspace, teacher.who(ADA), "it came after all")
    assert rows()[0]["hand_in"] == 5 and teacher.questions() == []


def test_a_refused_decision_does_not_add_a_new_student(teacher):
    teacher.enter(moodle([ada, ben]))
    teacher.enter(moodle([ada]), f"Name\n{ADA}\n", assignment="2")

    def stored():
        with teacher.workspace.db.reading() as sql:
            return people.every_competitor(sql), assignments.class_of(sql, 2)

    before, broken = stored(), teacher.file(BROKEN["bot.py"], ".py")
    for name, bot in [("Di Fox", broken), ("Di Fox", None), (BEN, broken), (ADA, broken)]:
        with pytest.raises(ArenaError, match=r"appeal was not recorded|has no hand-in"):
            teacher.again(name, bot, is_new=True, assignment="2")
        assert stored() == before


def test_moodles_number_names_a_student_in_any_command(teacher):
    teacher.enter(moodle([ada, ben]))
    assert competitors.set_disqualified(teacher.workspace, "502", True).name == BEN
    assert teacher.who("501").competitor.name == ADA


def test_a_forgotten_student_leaves_the_stored_sheet_and_hand_ins(teacher):
    secret = {"bot.py": "def adas_secret(:"}
    teacher.enter(moodle([ada._replace(files=secret), ben]), WORKSHEET.format("", ""))
    teacher.again(ADA, teacher.file(work("fixed"), ".py"))
    with teacher.workspace.db.reading() as sql:
        person = competitors.named(sql, ADA)
    erasure.forget(teacher.workspace, person)
    erasure.remove_traces(teacher.workspace)
    stored = (teacher.workspace.folder / "arena.db").read_bytes()
    assert not any(trace in stored for trace in (b"Quill", b"adas_secret", b"asked nicely", b"Zeilen"))
    filled = teacher.filled().data.decode()
    assert "Teilnehmer/in501" not in filled and '"Ben Marsh",-,50,' in filled


def test_a_waiting_hand_in_has_the_time_of_its_ids_row_only_for_that_student(teacher):
    teacher.enter(moodle([ada._replace(name="Addie Q")]), WORKSHEET.format("", ""))
    teacher.again(BEN, 1)
    assert teacher.book().rows[1].student.time.at is None
    appeals.withdraw(teacher.workspace, teacher.who(BEN), "a slip")
    teacher.again(ADA, 1)
    assert teacher.book().rows[0].student.time.at == datetime(2026, 11, 3, 9, 15)


def test_a_compiler_that_the_teacher_lacks_leaves_the_mark_blank(teacher, monkeypatch):
    def without_go(name):
        if name == "go":
            raise toolchains.MissingTool(name)
        return installed(name)

    installed = toolchains.toolchain
    monkeypatch.setattr(toolchains, "toolchain", without_go)
    teacher.enter(canvas([ada, Student(BEN, "502", {"main.go": "package main\nfunc main() {}"})]))
    assert sorted(teacher.marks().values(), key=str) == [50, None]
    [question] = [one for one in teacher.questions() if "could not be checked here" in one.text]
    assert question.remedy == "play again or mark" and question.hand_in_id


def test_a_tool_in_bot_toml_that_the_teacher_lacks_leaves_the_mark_blank(teacher):
    expected = {
        'run = "nonesuch bot.ns"': None,
        'build = "nonesuch bot.ns"\nrun = "./bot"': None,
        'build = ["nonesuch", "bot.ns"]\nrun = "./bot"': None,
        'build = "./forgotten.sh"\nrun = "./bot"': 0,
    }
    students = [
        Student(f"Student {letter}", str(ord(letter)), {"bot.ns": "play", "bot.toml": manifest})
        for letter, manifest in zip("ABCD", expected, strict=True)
    ]
    teacher.enter(canvas([*students, ada]))
    assert list(teacher.marks().values()).count(50) == 1
    assert [mark for _, mark in sorted(teacher.marks().items()) if mark != 50] == list(expected.values())


def test_a_report_of_a_missing_tool_earns_only_a_question_whether_it_is_true_or_not(teacher):
    true = Student(BEN, "502", {"Makefile": "hog:\n\tnonesuch hog.ns", "hog.ns": ""})
    faked = Student("Cy Fox", "503", {"run.sh": "echo 'sh: 1: gcc: not found' >&2; exit 1"})
    teacher.enter(canvas([ada, true, faked]))
    assert teacher.marks() == {"quillada": 50, "marshben": None, "foxcy": None}
    asked = " ".join(one.text for one in teacher.questions() if one.remedy == "play again or mark")
    assert "make: nonesuch" in asked and "gcc: not found" in asked


def test_a_hand_in_of_two_bots_waits_for_the_teacher_and_so_does_the_terms_total(teacher):
    teacher.enter(moodle([ada, ben]))
    teacher.enter(moodle([ada, ben._replace(files={"v1.py": work("1"), "v2.py": work("2")})]), assignment="2")
    with teacher.workspace.db.writing() as sql:
        assignments.change(sql, 1, scheme="works = 7")
    book = teacher.book(assignment="2")
    assert [row.mark for row in book.rows] == [50, None]
    [question] = open_questions(book, None)
    assert "v1.py, v2.py" in question.text and question.remedy == "accept or mark"
    assert [row["total"] for row in tables.term_rows(teacher.workspace, book, pytest.fail)] == ["57", None]


def test_a_contests_upload_that_the_server_damaged_earns_no_zero(teacher):
    stage = StagedContest(teacher.workspace)
    stage.enqueue(stage.ann, "ann")
    with teacher.workspace.db.writing() as sql:
        sql.exec_driver_sql("UPDATE submissions SET digest = 'another'")
    assert SubmissionChecker(SubmissionQueue(teacher.workspace, stage.contest), pytest.fail).step()
    selection = marks.Selection(stage.contest.conditions("battle"))
    book = marks.work_out(teacher.workspace, selection, parse_scheme("works = 50", "scheme", []))
    assert (book.rows[0].student.state, book.rows[0].mark) == ("failed", None)
    assert "damaged on the server" in open_questions(book, None)[0].text


def test_a_students_report_says_what_was_left_out_of_their_hand_in(teacher):
    untidy = {"bot.py": work("a"), "bot.pyc": "compiled"}
    teacher.enter(moodle([ada._replace(files=untidy)]))
    for report in (teacher.book().rows[0].student.submissions[0].report, teacher.again(ADA, move_ms=500)):
        assert "Left out as build output: bot.pyc" in report.notes


def test_an_accepted_file_keeps_the_time_that_the_teacher_stated(teacher):
    teacher.enter(canvas([ada._replace(late=True)]))
    appeals.state_time(teacher.workspace, teacher.who("501"), datetime(2026, 11, 1, tzinfo=UTC), "by email")
    teacher.again("501", teacher.file(work("fixed"), ".py"))
    assert list(teacher.marks(DEADLINE + "late = -10").values()) == [50]


def test_an_extension_holds_though_it_came_before_the_download_or_the_teams(teacher):
    with teacher.workspace.db.writing() as sql:
        people.add_competitor(sql, ADA)
    late, far_off = (
        canvas([ada._replace(late=True), ben._replace(late=True)]),
        datetime(2999, 1, 1, tzinfo=UTC),
    )
    appeals.extend(teacher.workspace, None, ADA, far_off)
    teacher.enter(late, f"name\n{ADA}\n{BEN}")
    assert teacher.marks("late = -10") == {ADA: 50, BEN: 40}
    teacher.enter(late, f"name,team\n{ADA},Owls\n{BEN},Owls")
    assert teacher.marks("late = -10") == {ADA: 50, BEN: 40}


def test_a_blank_mark_is_asked_about_though_a_teammates_mark_is_set(teacher):
    teacher.enter(canvas([ada._replace(late=True)]), f"name,team\n{ADA},Owls\n{BEN},Owls")
    appeals.set_mark(teacher.workspace, teacher.who(BEN), 10, "did little \udcff")
    [question] = teacher.questions(DEADLINE + "late_per_day = -5")
    assert (question.remedy, question.about) == ("state time", ("Owls",))


def test_a_student_can_be_forgotten_after_their_hand_in_became_a_teams(teacher):
    teacher.enter(canvas([ada, ben]), f"name\n{ADA}\n{BEN}")
    teacher.enter(canvas([ada, ben]), f"name,team\n{ADA},Owls\n{BEN},Owls")
    erasure.forget(teacher.workspace, teacher.who(ADA).competitor)
    assert teacher.marks() == {BEN: 50}


def test_a_hand_in_never_replaces_what_was_uploaded_to_a_contest(teacher):
    stage = StagedContest(teacher.workspace)
    save_contest(teacher.workspace, stage.contest)
    uploaded = stage.passes(stage.ann, "apple")
    teacher.enter(moodle([ada._replace(name="Ann"), ben._replace(name="Bo")]))
    ann, bo = marks.work_out(
        teacher.workspace, marks.select(teacher.workspace, None, "battle", ()), None
    ).rows
    assert (ann.student.version.id, ann.student.submissions[0].version_id) == (uploaded.id, uploaded.id)
    assert sorted(stage.in_play()) == sorted(row.student.version.label for row in (ann, bo))
    assert teacher.marks(assignment="1") == {"Ann": 50, "Bo": 50}


def test_namesakes_who_have_only_moodles_numbers_are_told_apart(teacher):
    pdf = {"report.pdf": "%PDF"}
    teacher.enter(moodle([ada._replace(files=pdf), ben._replace(name=ADA, files=pdf)]))
    for number, question in zip(("501", "502"), teacher.questions(), strict=True):
        assert f"{ADA} ({number})" in question.text and question.about == (number,)


def test_a_hand_in_of_nobodys_leaves_blank_the_total_of_whoever_has_none(teacher):
    teacher.enter(folder([ada, ben]), f"name\n{ADA}\n{BEN}")
    teacher.enter(folder([ada, ben._replace(name="Benny")]), assignment="2")
    with teacher.workspace.db.writing() as sql:
        assignments.change(sql, 1, scheme="works = 7")
    term = tables.term_rows(teacher.workspace, teacher.book(assignment="2"), pytest.fail)
    assert [row["total"] for row in term] == ["57", None]


def test_a_file_that_is_accepted_for_hand_ins_that_wait_is_not_taken_to_be_on_time(teacher):
    paper = blackboard([ada._replace(files={"report.pdf": "%PDF"})], time="2026-11-04-09-00-00")
    teacher.enter(blackboard([ada], time="2026-11-03-09-00-00") | paper)
    teacher.again(ADA, teacher.file(work("fixed"), ".py"))
    assert [one.remedy for one in teacher.questions(DEADLINE + "late = -10")] == ["state time"]


def test_an_appeal_is_played_again_if_the_class_has_new_rules(teacher):
    teacher.enter(moodle([ada._replace(files=BROKEN)]))
    teacher.again(ADA, teacher.file(work("fixed"), ".py"))
    old = teacher.who(ADA).assignment.conditions
    with teacher.workspace.db.writing() as sql:
        assignments.change(sql, 1, conditions=replace(old, options=old.options | {"hq": 2}))
    [question] = teacher.questions()
    assert teacher.marks() == {ADA: None}
    teacher.again(ADA, question.hand_in_id)
    assert teacher.marks() == {ADA: 50}


def test_a_members_set_mark_is_asked_about_when_the_team_hands_in_again(teacher):
    teacher.enter(canvas([ada._replace(files=BROKEN)]), f"name,team\n{ADA},Owls\n{BEN},Owls")
    appeals.set_mark(teacher.workspace, teacher.who(BEN), 10, "tried")
    teacher.enter(canvas([ada]), assignment="1")
    assert [(one.remedy, one.about) for one in teacher.questions()] == [("withdraw", (BEN,))]
    appeals.withdraw(teacher.workspace, teacher.who(BEN), "it works now")
    assert teacher.marks() == {ADA: 50, BEN: 50} and teacher.questions() == []


def test_the_public_numbers_of_bots_do_not_follow_their_owners_names(teacher):
    swapped = [ada._replace(files=ben.files, name="Cy Ode"), ben._replace(files=ada.files, name="Di Fox")]
    teacher.enter(folder([ada, ben, *swapped]))
    versions = sorted((row.student.version for row in teacher.book().rows), key=lambda one: one.bot_id)
    assert versions == sorted(versions, key=lambda one: (one.digest, one.name))
