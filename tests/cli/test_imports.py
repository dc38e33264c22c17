"""Most tests' commands find their imports done. Here each starts from nothing."""

import subprocess
import sys

import pytest

from arena.cli import COMMANDS

MODULES = sorted({module for section in COMMANDS.values() for module, _ in section.values()})
NEED_NO_DATABASE = ("check", "compare", "games", "match", "new")


@pytest.mark.parametrize("module", MODULES)
def test_a_command_loads_alone_and_practice_pays_for_no_database(module):
    code = f"import sys, arena.cli.{module}; print('sqlalchemy' in sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert loaded.returncode == 0, loaded.stderr
    assert loaded.stdout == "False\n" or module not in NEED_NO_DATABASE


def test_a_match_and_its_workers_start_without_numpy():
    code = "import sys, arena.cli.match, arena.runner.pools.local; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
