"""A tool that this machine lacks is never blamed on the bot, however the bot comes to call it."""

import shutil

import pytest

from arena.bots import Bundle, read_upload, toolchains
from arena.bots.missing_tools import missing_tool
from arena.games import find_game
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.runner.build import BuildCache, BuildError
from arena.runner.pools.local import LocalPool
from tests.bot_files.test_bundle import zipped
from tests.bots import bot
from tests.conftest import lacking
from tests.projects import CRATE, encoded

CMAKE = "cmake_minimum_required(VERSION 3.10)\nproject(hog NONE)\n"
BROKEN_C = {"hog.c": '#include "made.h"'}
WARNINGS = "yes warning | head -n 20000"


def make(*commands):
    return {"Makefile": "\n\t".join(["hog:", *commands]), "hog.ns": ""}


# By name: the files, and words that the cause must have.
LACKING = {
    "make": (make("nonesuch hog.ns"), "nonesuch"),
    "make, through a shell": (make("nonesuch < hog.ns"), "nonesuch"),
    "make, after many warnings": (make(WARNINGS, "nonesuch hog.ns"), "nonesuch"),
    "make, with the error hidden": (make("nonesuch 2>/dev/null"), "127"),
    "make, which carries on": (make("-nonesuch hog.ns"), "nonesuch"),
    "make, by its full path": (make("/usr/bin/nonesuch hog.ns"), "nonesuch"),
    "make, for a script's interpreter": (make("./gen") | {"gen": "#!/usr/bin/nonesuch"}, "gen"),
    "make, through env": (make("./gen") | {"gen": "#!/usr/bin/env nonesuch"}, "nonesuch"),
    "make, for a library that Python loads": (
        make("nonesuch hog.c") | BROKEN_C | {"main.py": "import ctypes; ctypes.CDLL('./hog.so')"},
        "nonesuch",
    ),
    "make, after a broken build file": (make("nonesuch") | BROKEN_C | {"CMakeLists.txt": "("}, "nonesuch"),
    "cmake's command": (
        BROKEN_C | {"CMakeLists.txt": CMAKE + "add_custom_target(made ALL COMMAND nonesuch)"},
        "nonesuch",
    ),
    "cmake's search": (
        BROKEN_C | {"CMakeLists.txt": CMAKE + "find_program(GEN nonesuch REQUIRED)"},
        "nonesuch",
    ),
    "a newer cmake": (BROKEN_C | {"CMakeLists.txt": "cmake_minimum_required(VERSION 99.0)"}, "CMake 99.0"),
    "build.rs": (
        {
            "Cargo.toml": CRATE % "hog",
            "build.rs": 'fn main() { std::process::Command::new("nonesuch").status().unwrap(); }',
            "src/main.rs": "mod made;",
        },
        "NotFound",
    ),
    "run.sh": ({"run.sh": "exec nonesuch hog.ns"}, "nonesuch"),
    "run.sh, with the error hidden": ({"run.sh": "nonesuch 2>/dev/null"}, "127"),
    "run.sh, which carries on": (
        {"run.sh": 'while read line; do echo "{\\"ready\\": \\"$(nonesuch)\\"}"; done'},
        "nonesuch",
    ),
    "Python's subprocess": ({"bot.py": "import subprocess; subprocess.run(['nonesuch'])"}, "nonesuch"),
    "Python's exec": ({"bot.py": "import os; os.execvp('nonesuch', ['nonesuch'])"}, "FileNotFoundError"),
    "Node": ({"bot.js": "require('child_process').execFileSync('nonesuch')"}, "nonesuch"),
    "a full path in bot.toml": ({"bot.toml": 'run = "/opt/nonesuch hog.ns"'}, "nonesuch"),
    "a build script": (
        {"bot.toml": 'build = ["./gen"]\nrun = "./hog"', "gen": "#!/bin/nonesuch"},
        "nonesuch",
    ),
    "Kotlin": ({"bot.toml": 'build = "kotlinc-x A.kt"\nrun = "./hog"', "A.kt": ""}, "kotlinc"),
}
OWN_FAULT = {
    "a command that fails": make("false"),
    "a script that was left out": make("./forgotten.sh"),
    "a makefile that was left out": make("$(MAKE) -f forgotten.mk"),
    "a header that was left out": BROKEN_C,
    "a program that was never built": {"run.sh": "./hog"},
    "a program without its ./": {"bot.toml": 'build = "cp /bin/true hog"\nrun = "hog"'},
    "data that was left out": {"bot.py": "open('weights')"},
}


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    for tool in ("cargo", "cmake", "gcc", "make", "node"):
        shutil.which(tool) or lacking(tool)
    with LocalPool(BuildCache(tmp_path_factory.mktemp("cache")), workers=1) as pool:
        yield pool


def report_of(pool, files):
    conditions = Conditions.of(find_game("battle")({"hq": 1}), Limits(), True)
    return check(pool, conditions, Bot("hog", read_upload("hog.zip", zipped(encoded(files)))))


@pytest.mark.parametrize(("files", "words"), LACKING.values(), ids=LACKING)
def test_a_missing_tool_is_recognised_and_named(pool, files, words):
    report = report_of(pool, files)
    assert report.fault and report.fault.hint == "missing_tool" and words in report.fault.cause, str(report)


@pytest.mark.parametrize("files", OWN_FAULT.values(), ids=OWN_FAULT)
def test_a_bots_own_fault_stays_its_own(pool, files):
    report = report_of(pool, files)
    assert not report.ok and (not report.fault or report.fault.hint != "missing_tool"), str(report)


def test_a_bot_that_works_without_the_tool_passes(pool):
    assert report_of(pool, {"bot.py": bot(setup="os.system('nonesuch')")}).ok


@pytest.mark.parametrize(
    "error",
    [
        "make: clang++: Command not found",
        "sh: 1: tsx: not found",
        "./run.sh: ./gen.rb: /usr/bin/ruby: bad interpreter: No such file or directory",
        "./run.sh: line 1: /usr/local/bin/ghc: Permission denied",
        "timeout: failed to run command \u2018ghc\u2019: No such file or directory",
        "'ghc' is not recognized as an internal or external command,",
        "  No CMAKE_Fortran_COMPILER could be found.",
        "  Could NOT find BISON (missing: BISON_EXECUTABLE)",
        "gcc: fatal error: cannot execute \u2018cc1plus\u2019: execvp: No such file or directory",
        "collect2: fatal error: cannot find \u2018ld\u2019",
        "error: linker `clang` not found",
        "  feature `edition2024` is required",
        'java.io.IOException: Cannot run program "ghc": error=2, No such file or directory',
        'panic: exec: "ghc": executable file not found in $PATH',
    ],
)
def test_other_tools_words_for_it(error):
    assert error.strip() in missing_tool(f"before\n{error}\nafter", [])


def test_a_tool_that_the_sandbox_hides_is_missing(pool, tmp_path):
    tool = shutil.copy("/bin/true", tmp_path)
    fault = report_of(pool, {"bot.toml": f'run = "{tool}"'}).fault
    assert fault.hint == "missing_tool" and "the sandbox hides it" in fault.cause


def test_a_build_that_lacked_a_tool_is_made_again_once_it_is_installed(tmp_path, monkeypatch):
    (programs := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{programs}:{':'.join(toolchains.SYSTEM_PATH)}")
    bundle = Bundle.of({"bot.py": b"", "bot.toml": b'build = "nonesuch; true"'})

    def built():
        return BuildCache(tmp_path / "cache", "none").prepare(bundle)

    first = built()
    assert "nonesuch" in first.choice.missing_tool and built().cached == first.cached
    shutil.copy("/bin/true", programs / "nonesuch")
    assert not built().choice.missing_tool


def test_a_long_build_log_keeps_its_last_error(pool):
    with pytest.raises(BuildError, match="the real error"):
        pool.prepare(Bundle.of(encoded(make(WARNINGS, "@echo the real error; false"))))
