"""Most tests' commands find their imports done. Here each starts from nothing."""

import subprocess
import sys

import pytest

from arena.cli import COMMANDS

MODULES = {module for section in COMMANDS.values() for module, _ in section.values()}
NEED_NO_DATABASE = ("check", "compare", "games", "match", "new")
# Each fork begins with no module of the arena's, but spares the slow import of these libraries.
EACH_IN_A_FORK = """
import os, sys, numpy, sqlalchemy
for module in sys.argv[1:]:
    if os.fork() == 0:
        __import__(f"arena.cli.{module}")
        print(module, flush=True)
        os._exit(0)
    os.wait()
"""


def printed_by(code, *words):
    ran = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout.split()


@pytest.mark.parametrize("module", NEED_NO_DATABASE)
def test_a_command_for_practice_loads_alone_and_pays_for_no_database(module):
    assert printed_by(f"import sys, arena.cli.{module}; print('sqlalchemy' in sys.modules)") == ["False"]


def test_every_other_command_loads_alone():
    others = sorted(MODULES - set(NEED_NO_DATABASE))
    assert printed_by(EACH_IN_A_FORK, *others) == others


def test_a_match_and_its_workers_start_without_numpy():
    code = "import sys, arena.cli.match, arena.runner.pools.local; print('numpy' in sys.modules)"
    assert printed_by(code) == ["False"]
