"""Toolchains and libraries as people install them."""

import os
import shutil
import subprocess
import sys

import pytest

from arena.bots import Bundle, libraries, toolchains
from arena.errors import ArenaError
from arena.runner.build import SANDBOXES, BuildCache, BuildError
from tests.bots import bot
from tests.conftest import ROOT, lacking


@pytest.fixture
def afresh():
    """Toolchains are looked for once in a process."""

    def forget():
        toolchains.toolchain.cache_clear()
        toolchains._home_of.cache_clear()

    yield forget
    forget()


@pytest.mark.parametrize("tool", ["javac", "g++", "cmake"])
def test_a_version_managers_shim_leads_to_the_toolchain(tmp_path, monkeypatch, afresh, tool):
    real = shutil.which(tool) or lacking(tool)
    expected = toolchains.toolchain(tool)
    (shim := tmp_path / "shims" / tool).parent.mkdir()
    shim.write_text(f'#!/bin/sh\nexec {real} "$@"\n')
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{shim.parent}:{os.environ['PATH']}")
    afresh()
    assert toolchains.toolchain(tool) == expected


def test_a_missing_build_tool_is_named_with_what_to_install(tmp_path, monkeypatch, afresh):
    build_cache = BuildCache(tmp_path / "cache")
    monkeypatch.setenv("PATH", str(tmp_path))
    afresh()
    with pytest.raises(BuildError, match=r"apt install make"):
        build_cache.prepare(Bundle.of({"Makefile": b"", "hog.hs": b""}))


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_a_linked_python_with_its_own_library_path_and_a_library_from_apt(arena, sandbox):
    if not os.path.exists("/usr/lib/python3/dist-packages/dateutil") or sys.base_prefix != "/usr":
        lacking("Debian's Python, and python3-dateutil")
    home = arena.write("home/secret", "a decoy").parent
    source = arena.write("odds.c", "int six(void) { return 6; }")
    subprocess.run(["gcc", "-shared", "-o", home / "libodds.so", source], check=True)
    (python := home / "python3").symlink_to(toolchains.interpreter())
    setup = f"""
        import ctypes, dateutil.parser
        assert ctypes.CDLL("libodds.so").six() == 6
        try:
            open("{home}/secret")
        except OSError:
            pass
        else:
            sys.exit("it read the decoy")
    """
    arena.write("hog.py", bot(setup=setup))
    path = [str(ROOT), *(folder for folder in sys.path if folder.endswith("site-packages"))]
    settings = {
        "LD_LIBRARY_PATH": f":{home}",
        "ARENA_LIBRARIES": "python-dateutil",
        "PYTHONPATH": ":".join(path),
    }
    command = [python, "-m", "arena", "check", "hog.py", "--game", "battle", "--sandbox", sandbox]
    done = subprocess.run(command, cwd=arena.folder, env=arena.env | settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("rust:odds", "librust-NAME-dev"),
        ("npm:odds", "npm install"),
        ("odds", "pip install odds"),
        ("cpp:", "not installed"),
        ("lua:a", "cpp"),
    ],
)
def test_a_library_that_is_offered_must_be_installed(monkeypatch, word, said):
    monkeypatch.setenv("ARENA_LIBRARIES", word)
    with pytest.raises(ArenaError, match=said):
        libraries.on_offer()


def test_a_python_library_brings_what_it_requires_on_this_machine(tmp_path, monkeypatch):
    requirements = {
        "odds": ["dice[fast] (>=1)", "wintools; os_name == 'nt'", "linter; 'dev' == extra"],
        "dice": ["speedups; extra == 'fast'", "odds"],
        **dict.fromkeys(["wintools", "linter", "speedups"], ()),
    }
    for name, needs in requirements.items():
        (tmp_path / f"{name}.py").touch()
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "RECORD").write_text(f"{name}.py,,\n")
        (info / "METADATA").write_text("\n".join([f"Name: {name}", *(f"Requires-Dist: {n}" for n in needs)]))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("ARENA_LIBRARIES", "python:odds")
    assert libraries.on_offer()["python"].keys() == {"odds.py", "dice.py", "speedups.py"}


def test_a_librarys_path_may_have_a_windows_drive(monkeypatch):
    monkeypatch.setenv("ARENA_LIBRARIES", r"numpy java:C:\jars")
    assert libraries.names_on_offer("java") == [r"C:\jars"]
