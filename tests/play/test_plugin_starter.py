"""`arena new --plugin`."""

import subprocess
import sys
import tomllib

import pytest

from arena.errors import ArenaError
from arena.play.plugin_starter import game_name


@pytest.fixture
def home(arena):
    """The folder of a new game, which the commands find installed."""
    arena("new", "Big-Hog", "--plugin")
    arena.write("Big-Hog/hog-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: hog\nVersion: 1\n")
    arena.write("Big-Hog/hog-1.dist-info/entry_points.txt", "[arena.games]\nbig_hog = arena_big_hog\n")
    arena.env["PYTHONPATH"] = str(arena.folder / "Big-Hog")
    return arena.folder / "Big-Hog"


def test_a_new_game_passes_its_own_tests_and_a_fault_is_explained(arena, home):
    tested = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=home, capture_output=True, text=True)
    assert tested.returncode == 0, tested.stdout

    entries = tomllib.loads((home / "pyproject.toml").read_text())["project"]["entry-points"]
    assert entries == {"arena.games": {"big_hog": "arena_big_hog"}}
    assert "rules.md" in arena("games", "--game", "big_hog").stdout

    rules = home / "arena_big_hog/__init__.py"
    rules.write_text(rules.read_text().replace("def winner", "def who_won"))
    assert "must define winner" in arena("games", "--game", "big_hog", "--check", status=1).stderr


def test_a_crash_in_the_rules_is_named_by_its_line_in_a_worker_and_in_the_command(arena, home):
    rules = home / "arena_big_hog/__init__.py"
    source = rules.read_text().replace('first, second = state["scores"]', 'first, second = state["points"]')
    rules.write_text(source)
    line = source[: source.index('state["points"]')].count("\n") + 1
    crash = f"The plug-in arena_big_hog crashed with KeyError('points') in winner (__init__.py, line {line})."
    for command in (["match", "random", "random", "--game", "big_hog"], ["games", "--learn", "big_hog"]):
        last = arena(*command, status=1).stderr.splitlines()[-1]
        assert crash in last and "`arena games --game big_hog --check`" in last


def test_a_bot_needs_a_game_and_a_game_takes_none(arena):
    assert "--game" in arena("new", "mine", status=2).stderr
    assert "no --game" in arena("new", "mine", "--plugin", "--game", "battle", status=2).stderr
    assert not (arena.folder / "mine").exists()


@pytest.mark.parametrize("folder", ["battle", "yacht", "21", 'a"b', "é", "a" * 33, ""])
def test_a_name_that_is_taken_or_cannot_be_a_package_is_refused(folder):
    with pytest.raises(ArenaError, match="folder"):
        game_name(folder)
