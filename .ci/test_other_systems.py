"""The author's loop on Windows' Python and on a stand-in for macOS. `.ci/other-systems` runs this file."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from tests.bots import bot
from tests.conftest import ROOT, Arena
from tests.served import ServedContest
from tests.test_tutorial import follow_the_tutorial

BATTLE = ["--game", "battle"]
TOURNAMENT = ["tournament", *BATTLE, "--games", 20, "--seed", 1, "--no-luck"]
TIMED = re.compile(r"_(ms|us|at)$")  # the columns that differ between two runs of the same games


class Elsewhere(Arena):
    """The real command on another system, in a folder whose name has a space and a non-ASCII letter."""

    def __init__(self, tmp_path, system):
        super().__init__(tmp_path / "Zoë's bots")
        self.folder.mkdir()
        self.python = ROOT / ".ci/windows-python" if system == "windows" else sys.executable
        self.encoding = "cp1252" if system == "windows" else "utf-8"
        if system == "not-linux":
            self.env |= {"PYTHONPATH": str(ROOT / ".ci/not_linux"), "HOME": str(tmp_path)}

    def start(self, *words, **popen):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [self.python, "-m", "arena", *map(str, words)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.env, encoding=self.encoding, **pipes | popen
        )

    def __call__(self, *words, **how):
        return super().__call__(*words, close_fds=True, **how)  # any such option asks for a new process


@pytest.fixture(params=["windows", "not-linux"])
def there(request, tmp_path):
    return Elsewhere(tmp_path, request.param)


@pytest.fixture
def linux(tmp_path):
    (tmp_path / "linux").mkdir()
    return Arena(tmp_path / "linux")


def test_the_tutorial_works_as_written(there):
    follow_the_tutorial(there)


def test_a_tournament_equals_linuxs_and_each_system_opens_what_the_other_stored(there, linux):
    def games_of(arena, *flags):
        arena("export", "--games", "games.jsonl", "--archive", "archive.zip", *flags)
        rows = map(json.loads, (arena.folder / "games.jsonl").read_text().splitlines())
        return [{key: value for key, value in row.items() if not TIMED.search(key)} for row in rows]

    assert "WITH NO SANDBOX" in there(*TOURNAMENT).stderr
    linux(*TOURNAMENT)
    games = games_of(linux)
    assert len(games) == 60 and {game["reason"] for game in games} == {"rules"}
    assert games_of(there) == games

    for source, reader in [(there, linux), (linux, there)]:
        shutil.copytree(source.folder / "results", reader.folder / "other", ignore=lambda *_: ["cache"])
        shutil.copy(source.folder / "archive.zip", reader.folder / "other.zip")
        assert "60 games" in reader("verify", "--results", "other").stdout
        assert "60 games" in reader("verify", "other.zip").stdout
        reader("publish", "--results", "other")


def test_other_peoples_code_is_refused(there):
    for name in ("ada", "bob"):
        there.write(f"class/{name}/bot.py", bot(setup=f"open({str(there.folder / 'ran')!r}, 'w')"))
    assert "--sandbox none" in there("check", "class/ada", *BATTLE, status=1).stderr
    assert "WSL2" in there("tournament", *BATTLE, "--submissions", "class", status=1).stderr
    assert "WSL2" in there("serve", status=1).stderr
    assert not (there.folder / "ran").exists()
    there("check", "class/ada", *BATTLE, "--sandbox", "none")
    assert (there.folder / "ran").exists()


def test_a_javascript_bot_is_checked_on_windows_and_submitted_to_linux(tmp_path, linux):
    windows = Elsewhere(tmp_path, "windows")
    windows("new", "größe", *BATTLE, "--language", "javascript")
    windows("check", "größe", *BATTLE)
    with closing(ServedContest(linux)) as contest:
        windows.env["ARENA_TOKEN"] = contest.token("Zoë")
        assert "Stored as größe@1" in windows("submit", "größe", *BATTLE, "--server", contest.url).stdout
        assert "größe" in windows("submissions", "--server", contest.url).stdout
