"""What a bot's author is told, given what a runtime printed. No process is started."""

import sys

import pytest

from arena.records.protocol import Limits, Timing
from arena.runner.launcher import ExitStatus, LaunchSpec, Resources
from arena.runner.referee import diagnosis
from arena.runner.referee.error_lines import build_error_line
from arena.runner.referee.output import Output

DEBUG = "Error: no opening book, going on\n"
THIS_PYTHON = f"runs Python {sys.version_info.major}.{sys.version_info.minor}."


def traceback(exception, library_frames=0):
    inside = '  File "/lib/net.py", line 9, in load\n    step()\n' * library_frames
    own = '  File "/hog/./bot.py", line 3, in decide\n    choose()\n'
    return f"Traceback (most recent call last):\n{own}{inside}{exception}\n"


def crash(stderr, status=1):
    output = Output()
    output.add_stderr(stderr.encode())
    spec = LaunchSpec("none", ["python"], "/hog", {}, [], Resources(100))
    return diagnosis.death(ExitStatus(status), spec, output, None).diagnosis


@pytest.mark.parametrize(
    ("stderr", "line"),
    [
        (traceback("StopIteration"), "StopIteration (bot.py, line 3)"),
        (traceback("KeyError: 1") + traceback("net.Bad: a\nb", 20), "net.Bad: a (bot.py, line 3)"),
        ("TypeError: x is null\n    at f (node:internal/a:1:2)\n", "TypeError: x is null"),
        ("Error: Cannot find module './a'\nRequire stack:\n", "Error: Cannot find module './a'"),
        ('Exception in thread "main" Bad: a\n\tat Bot.main\n', 'Exception in thread "main" Bad: a'),
        ("thread 'main' panicked at a.rs:1:2:\nno move\n", "thread 'main' panicked at a.rs:1:2: no move"),
        ("panic: no move\n\ngoroutine 1\n", "panic: no move"),
        ("", ""),
    ],
)
def test_a_crash_is_named_by_its_runtime_and_not_by_a_debug_line(stderr, line):
    told = crash(DEBUG + stderr)
    assert told.error_line == line
    assert told.cause == (f"The bot crashed with {line}." if line else "The bot exited with status 1.")


@pytest.mark.parametrize("status", [0, -11])
def test_an_exception_that_the_bot_survived_is_not_its_crash(status):
    assert crash(traceback("KeyError: 1"), status).error_line == ""


def test_a_failed_build_is_named_by_its_first_error():
    assert build_error_line("In main:\n./a.c:2:1: error: one\n./a.c:3:1: error: two") == "a.c:2:1: error: one"


@pytest.mark.parametrize(
    ("stderr", "remedy"),
    [
        (traceback("SyntaxError: invalid syntax"), THIS_PYTHON),
        (traceback("ImportError: cannot import name 'batched' from 'itertools' (unknown)"), THIS_PYTHON),
        (traceback("AttributeError: module 'math' has no attribute 'sumprod'"), THIS_PYTHON),
        (traceback("ModuleNotFoundError: No module named 'annotationlib'"), THIS_PYTHON),
        ("./bot: /lib/libc.so.6: version `GLIBC_2.99' not found (required by ./bot)", "newer Java or C"),
        (traceback("ModuleNotFoundError: No module named 'arena.games.dinos.evaluator'"), "on purpose"),
    ],
)
def test_a_wrong_version_or_a_withheld_module_is_explained(stderr, remedy):
    told = crash(stderr)
    assert remedy in told.remedy and told.hint is None


def test_a_bots_own_module_is_not_blamed_on_the_version():
    assert crash(traceback("AttributeError: module 'odds' has no attribute 'of'")).remedy == ""


def test_an_error_that_the_bot_survived_does_not_choose_the_remedy():
    survived = "FileNotFoundError: book.txt\ncannot save: Permission denied\n"
    assert crash(survived + traceback("KeyError: 1")).remedy == ""
    assert crash(survived + traceback("FileNotFoundError: weights")).hint == "missing_file"


def test_a_crash_is_named_even_if_the_bot_is_killed_before_it_has_finished_exiting():
    assert crash(traceback("KeyError: 1"), status=None).error_line == "KeyError: 1 (bot.py, line 3)"


def timeout(output, cpu_ms):
    return diagnosis.timeout(0.1, Timing(cpu_ms, 100, 0), output, unread=False, starting=False).diagnosis


@pytest.mark.parametrize(
    ("stdout", "cause"),
    [
        (b"depth 1\ndep", "still computing"),  # C writes its buffer when it is full, in mid-line
        (b"{'depth': 3}\n", "still computing"),
        (b'{"index": 0}', "no newline"),
        (b"{'index': 0}\n", "is not JSON"),
    ],
)
def test_a_slow_bots_debug_text_is_not_taken_for_a_bad_answer(stdout, cause):
    (output := Output()).add_stdout(stdout)
    assert cause in timeout(output, cpu_ms=100).cause


def test_a_timeout_names_an_error_that_ended_one_thread_on_that_turn():
    (output := Output()).add_stderr(b'Exception in thread "main" Bad: a\n\tat Bot.main\n')
    assert timeout(output, cpu_ms=1).cause == 'It gave no answer after Exception in thread "main" Bad: a.'
    output.log.turn += 1
    assert "sleeping or waiting" in timeout(output, cpu_ms=1).cause


def test_a_timeout_says_how_its_limit_was_made_up():
    fault = diagnosis.timeout(0.247, Timing(1, 250, 0), Output(), unread=False, starting=False)
    detail = diagnosis.with_move_limit(fault, Limits(), bank_left=0.147).detail
    assert detail.startswith("It ran out of time")
    assert all(part in detail for part in ["247 ms", "100 ms of each move", "147 ms left", "2,000 ms"])
