import gc
import json
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from hypothesis import settings

from arena.runner import launcher
from tests import warm
from tests.commands import Command

# As in the command, and before numpy is imported. On busy cores, BLAS threads make ratings far slower.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parent.parent
_SECONDS = 300  # for one command
_LONGEST = """
runner/crashes site/play_browser play/tournament runner/cluster classroom/course play/starters contest/running
site/browser runner/projects runner/clock play/compare site/upload server/routes play/commands reports/vectors
play/review site/own_pages runner/output classroom/marks play/kept play/debug learning/learn site/replay
play/tuning site/pages tests/released tests/tutorial site/review store/store store/backup tests/pettingzoo
"""


def pytest_configure(config):
    """Make the run's folder of shared work. xdist's workers find it in the environment."""
    from tests import shared_work  # which imports numpy

    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="arena-tests-")
        config.add_cleanup(folder.cleanup)
        os.environ["PYTEST_SHARED_WORK"] = folder.name
    shared_work.share_in(Path(os.environ["PYTEST_SHARED_WORK"]))
    shared_work.share_compiled_sql()
    shared_work.share_solved_endings()
    shared_work.skip_disk_waits()
    warm.start_own_workers_warm()


def pytest_collection_modifyitems(items):
    """The longest files start first, so that no core is left with one at the end."""
    places = {name: place for place, name in enumerate(_LONGEST.split())}

    def place_of(item):
        return places.get(f"{item.path.parent.name}/{item.path.stem.removeprefix('test_')}", len(places))

    items.sort(key=place_of)


def pytest_collection_finish():
    """Spare the garbage collector from searching the imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)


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
    """The real command, in an empty folder of its own.

    It starts warm (see warm.py) where it can. With `cold=True` it starts a new Python, as it does for users.
    """

    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}

    def start(self, *words, cold=False, **popen):
        command = [sys.executable, "-m", "arena", *map(str, words)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        kind = warm.WarmCommand if not cold and self._can_start_warm(words, popen) else Command
        return kind(command, cwd=self.folder, env=self.env, text=True, **pipes | popen)

    def __call__(self, *words, status=0, typed="", **how):
        with self.start(*words, stdin=subprocess.PIPE, **how) as process:
            try:
                out, err = process.communicate(typed, timeout=_SECONDS)
            finally:
                process.kill()
        assert process.returncode == status, f"{out}\n{err}"
        return subprocess.CompletedProcess(words, status, out, err)

    def _can_start_warm(self, words, popen):
        return (
            warm.is_possible(self.env, popen)
            and "--debug" not in words
            and not (self.folder / "arena").exists()  # a copy of the package, which is to be run instead
        )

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
