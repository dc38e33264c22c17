import json
import os
import re
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest
from hypothesis import settings

from arena.runner import launcher
from tests import warm

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parent.parent
_SECONDS = 300  # for one command


_LONGEST = (
    "crashes starters routes commands browser replay running projects course cluster clock upload released"
)


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no core is left with one at the end."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in _LONGEST.split())


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, as many tests mostly wait."""
    return min(launcher.available_cores() + 1, 8)


def lacking(part):
    """A test that lacks its real part may skip on a user's machine, but never in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {part}")


def shown_in(page, language):
    """The first block of that language on a page of the docs."""
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


class Arena:
    """The real command, in an empty folder of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}

    def start(self, *words, **popen):
        command = [sys.executable, "-m", "arena", *map(str, words)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **pipes | popen)

    def __call__(self, *words, status=0, typed="", **popen):
        usual = not popen and "--debug" not in words and warm.at_start(self.env) == warm.at_start(os.environ)
        usual &= not (self.folder / "arena").exists()  # a copy of the package, which is to be run instead
        if usual and sys.platform == "linux" and threading.current_thread() is threading.main_thread():
            ending, out, err = warm.run(list(map(str, words)), self.folder, self.env, typed, _SECONDS)
        else:
            ending, out, err = self._run_cold(words, typed, popen)
        assert ending == status, f"{out}\n{err}"
        assert not re.search(r"(?m)^(Exception ignored|\ATraceback)", err) or "--debug" in words, err
        return subprocess.CompletedProcess(words, status, out, err)

    def _run_cold(self, words, typed, popen):
        with self.start(*words, stdin=subprocess.PIPE, **popen) as process:
            try:
                out, err = process.communicate(typed, timeout=_SECONDS)
            finally:
                process.kill()
        return process.returncode, out, err

    def json(self, *words, **how):
        return json.loads(self(*words, "--json", **how).stdout)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path


@pytest.fixture
def arena(tmp_path):
    return Arena(tmp_path)
