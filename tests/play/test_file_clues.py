"""What a bot's files add to the report of its check. No process is started."""

import pytest

from arena.bots import read_upload
from arena.play.file_clues import with_clues
from arena.records.check_report import CheckReport
from tests.bot_files.test_bundle import zipped

FAILED = CheckReport(False, "It fails.")
RISC_V = b"\x7fELF".ljust(18, b"\0") + (243).to_bytes(2, "little")


def report(files, errors="", command=()):
    files = files if isinstance(files, dict) else dict.fromkeys(files, b"")
    return with_clues(FAILED, read_upload("hog.zip", zipped(files)), errors, command)


@pytest.mark.parametrize(
    ("errors", "path"),
    [
        ("FileNotFoundError: [Errno 2] No such file or directory: 'my data\\\\w.txt'", "my data/w.txt"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'Models'", "models/a.bin"),
        ("FileNotFoundError: w.txt not found.", "src/w.txt"),
        ("ModuleNotFoundError: No module named 'hog.odds'", "hog/Odds.py"),
        ("ModuleNotFoundError: No module named 'Hog'", "hog/odds.py"),
        ("Error: Cannot find module './odds'", "Odds.js"),
        ("Error: ENOENT: no such file or directory, open 'w.json'", "W.json"),
        ("./main.cpp:1:10: fatal error: board.h: No such file or directory", "Board.h"),
        ("error[E0583]: file not found for module `odds`", "Odds.rs"),
        ("java.io.FileNotFoundException: w.txt (No such file or directory)", "W.txt"),
        ("panic: open w.txt: no such file or directory", "W.txt"),
    ],
)
def test_a_file_that_nearly_matches_is_named(errors, path):
    named = report(["bot.sh", path], errors).fault.remedy.partition("and has ")[2].partition(",")[0]
    assert named in (path, path.partition("/")[0])


def test_a_library_is_not_taken_for_a_data_file_of_its_name():
    assert report(["bot.py", "yaml/a.txt", "yaml.txt"], "No module named 'yaml'").fault is None


def test_what_was_left_out_is_listed_and_named_when_it_is_missed():
    told = report(["bot.c", "a.o", "build/a", "build/w.txt"], "build/w.txt: No such file or directory")
    assert told.notes == ("Left out as build output: a.o, build/",)
    assert "left out build/w.txt as build output" in told.fault.remedy
    assert "has no target/" in report(["bot.c"], "target/w.txt: No such file or directory").fault.remedy


@pytest.mark.parametrize(
    ("file", "errors", "needed"),
    [
        ("bot.cpp", "./bot.cpp:7:10: fatal error: json.hpp: No such file or directory", "json.hpp"),
        ("Bot.java", "error: cannot find symbol\n  symbol:   class Json", "Json.java"),
    ],
)
def test_a_lone_file_that_needs_its_neighbour_is_told_so(file, errors, needed):
    fault = report([file], errors).fault
    assert needed in fault.remedy and fault.hint == "missing_file"


def test_a_program_for_another_platform_is_named_only_if_it_was_needed():
    assert "for macOS" in report({"hog": b"\xcf\xfa\xed\xfe"}, command=["./hog"]).fault.cause
    assert "RISC-V" in report({"bot.py": b"", "a.so": RISC_V}, "./a.so: invalid ELF header").fault.cause
    assert report({"bot.c": b"", "bot": RISC_V}, "gcc -o build/bot\nerror: oops").fault is None


def test_kotlin_is_named_only_if_the_bot_tried_to_build_it():
    assert "in Kotlin" in report(["run.sh", "A.kt"], "gradle: command not found", ["bash"]).fault.cause
    assert report(["bot.py", "A.kt"], "KeyError: 1", ["python"]).fault is None


@pytest.mark.parametrize(("wanted", "notes"), [('">=4"', 1), ('">=3"', 0), ("[1]", 0), ("?", 0)])
def test_a_project_that_asks_for_another_python_is_told_the_arenas(wanted, notes):
    files = {"bot.py": b"", "pyproject.toml": f"[project]\nrequires-python = {wanted}".encode()}
    assert sum("this arena runs 3." in note for note in report(files, "KeyError: 1").notes) == notes
