"""Memory that a bot's processes share counts once, even while some of them are starting or ending."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from arena.runner.backends import portable
from arena.runner.backends.linux import usage
from tests.bots import eventually

HELD_MB = 40
MEASURES = {
    "sandboxed": lambda pids: usage.ProcessGroup(pids[0]).memory(exact_above=0),
    "portable": lambda pids: portable._counted_once(list(map(psutil.Process, pids))),
}
each_measure = pytest.mark.parametrize("measure", MEASURES.values(), ids=MEASURES)


@contextmanager
def family(code, children):
    """Run a program that holds some memory and then runs `code`. Yield its id and its children's."""
    source = f"import os, time\nheld = b'x' * ({HELD_MB} << 20)\n{code}\ntime.sleep(60)"
    with subprocess.Popen([sys.executable, "-S", "-c", source], start_new_session=True) as program:
        try:
            parent = psutil.Process(program.pid)
            eventually(lambda: len(parent.children()) == children)
            everyone = [parent, *parent.children()]
            eventually(lambda: all(one.status() != psutil.STATUS_RUNNING for one in everyone))
            yield [one.pid for one in everyone]
        finally:
            os.killpg(program.pid, signal.SIGKILL)


@each_measure
def test_starting_a_program_does_not_double_a_bots_memory(measure, tmp_path):
    os.mkfifo(pipe := str(tmp_path / "pipe"))  # opening it holds the child between `vfork` and `exec`
    spawn = (
        f"os.posix_spawnp('true', ['true'], {{}}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, {pipe!r}, 0, 0)])"
    )
    with family(spawn, children=1) as pids:
        assert HELD_MB <= measure(pids) >> 20 < HELD_MB + 15


def test_forks_that_pass_for_vforks_hide_only_one_share(monkeypatch):
    with family("all(os.fork() for _ in range(3))", children=3) as pids:
        monkeypatch.setattr(usage, "_is_vfork_child", pids[1:].__contains__)
        assert MEASURES["sandboxed"](pids) >> 20 >= HELD_MB * 3 // 4


@each_measure
def test_workers_that_end_while_they_are_measured_are_not_counted(measure, monkeypatch):
    def then_end_it(read_share):
        def read(process):
            share, pid = read_share(process), getattr(process, "pid", process)
            if pid in pids[1:]:
                os.kill(pid, signal.SIGKILL)
                eventually(lambda: psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
            return share

        return read

    monkeypatch.setattr(usage, "_allocated_share", then_end_it(usage._allocated_share))
    monkeypatch.setattr(portable, "_share", then_end_it(portable._share))
    with family("all(os.fork() for _ in range(3))", children=3) as pids:
        assert 0 < measure(pids) >> 20 <= HELD_MB


@each_measure
def test_forks_that_each_allocate_as_much_as_their_parent_all_count(measure):
    with family(f"all(os.fork() for _ in range(2)); held = b'y' * ({HELD_MB} << 20)", children=2) as pids:
        eventually(lambda: measure(pids) >> 20 >= 3 * HELD_MB)
