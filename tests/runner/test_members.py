"""A bot's new processes are found at once, between two listings of the machine's processes."""

import subprocess
import sys

import pytest

from arena.runner.backends.linux import usage

GROWS = """
import os, sys, threading
input()
threading.Thread(target=threading.Event().wait, daemon=True).start()
if child := os.fork():
    print(child, flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("most_probes", [0, 100_000], ids=["listed", "asked about"])
def test_a_new_process_is_a_member_and_a_new_thread_is_not(monkeypatch, most_probes):
    monkeypatch.setattr(usage, "_LISTING_SECONDS", 1000)
    monkeypatch.setattr(usage, "_MOST_PROBES", most_probes)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-S", "-c", GROWS], start_new_session=True, **pipes) as leader:
        group = usage.ProcessGroup(leader.pid)
        assert group.members() == [leader.pid]
        print(file=leader.stdin, flush=True)
        child = int(leader.stdout.readline())
        assert sorted(group.members()) == sorted([leader.pid, child]) and group.tasks() == 3
