"""The reports of real checks, as a browser and a terminal show them."""

import re
import shutil

import msgspec
import pytest

from arena.bots import read_upload
from arena.cli.check import HINTS
from arena.games import find_game
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.runner.build import BuildCache
from arena.runner.pools.local import LocalPool
from arena.server.view import for_web
from tests.bots import bot
from tests.conftest import ROOT, lacking

WITH_THE_SDK = "from arena.sdk import run\ndef decide(turn):\n    return turn.legal[999]\nrun(decide)\n"


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    with LocalPool(BuildCache(tmp_path_factory.mktemp("cache"), "auto"), 1) as pool:
        yield pool


@pytest.mark.parametrize(
    ("file", "source", "cause", "remedy"),
    [
        ("a.py", WITH_THE_SDK, r"IndexError: list index out of range \(a\.py, line 3\)", ""),
        ("a.py", "\ndef broken(:", r"SyntaxError: .* \(a\.py, line 2\)", ""),
        ("a.py", "import helper", r"ModuleNotFoundError: No module named 'helper'.*", "upload a .zip"),
        ("a.py", bot("action = 7"), r"The action 7 is not legal\.", "The legal actions were"),
        (
            "a.py",
            bot("while True: pass"),
            r"It ran out of time while it was still computing\.",
            "endless loop",
        ),
        ("a.py", bot("data = b'x' * (99 << 20); time.sleep(1)"), r".* 64 MB of memory\.", "Keep less"),
        ("a.c", "int main() {\n  return x;\n}", r"a\.c:2:10: error: .x. undeclared.*", ""),
    ],
    ids=["exception", "syntax", "import", "illegal", "timeout", "memory", "build"],
)
def test_the_cause_comes_first_and_no_advice_needs_a_terminal(pool, file, source, cause, remedy):
    if file.endswith(".c") and not shutil.which("gcc"):
        lacking("gcc")
    conditions = Conditions.of(find_game("battle")({"hq": 1}), Limits(bank_ms=400, memory_mb=64), True)
    report = check(pool, conditions, Bot("a", read_upload(file, source.encode())))
    told = for_web(report)
    assert re.fullmatch(cause, told.headline) and remedy in told.advice, str(report)
    assert not re.search(r"`arena | --\w|ARENA_|sdk\.py", repr(told))


def test_a_stored_report_gets_a_flag_only_in_the_terminal():
    report = msgspec.json.decode(
        (ROOT / "tests/released/0.3.0/check-report.json").read_bytes(), type=CheckReport
    )
    assert "Keep less in memory. To allow more, raise --memory-mb." in report.as_text(HINTS)
    assert for_web(report).advice == "Keep less in memory." and "--" not in str(report)


def test_the_plain_text_of_an_earlier_release_is_shown_whole():
    report = CheckReport(False, text := "a fails: crash.\n\nWhat went wrong:\n    It exited.")
    assert str(report) == text
    assert for_web(report) == ("a fails: crash.", "", [("The check", "What went wrong:\n    It exited.")])


def test_the_code_behind_the_contests_front_ends_names_no_flag():
    patterns = ("contest/*.py", "people/*.py", "play/check.py", "play/lookup.py", "runner/referee/*.py")
    files = [file for pattern in patterns for file in (ROOT / "arena").glob(pattern)]
    assert len(files) > 20 and [file.name for file in files if re.search(r"--[a-z]", file.read_text())] == []
