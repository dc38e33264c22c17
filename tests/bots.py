"""Sources of small bots that misbehave to order, and ways to look for what they leave behind."""

import os
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.warm_workers import WORKER_NAME

_TEMPLATE = """
import json, os, random, sys, time
def say(answer):
    print(json.dumps(answer), flush=True)
def burn(seconds):
    until = time.process_time() + seconds
    while time.process_time() < until:
        pass
games = 0
{setup}
for line in sys.stdin:
    message = json.loads(line)
    if message["type"] == "start":
        games, turns = games + 1, 0
        random.seed(message["seed"])
{start}
        say({{"ready": True}})
    elif message["type"] == "turn":
        turns += 1
        action = random.choice(message["legal"])
{turn}
        say({{"action": action}})
    else:
{end}
"""


def bot(turn="pass", start="pass", end="pass", setup=""):
    """A random bot that runs these lines first. `continue` skips its usual answer."""
    hooks = {"turn": turn, "start": start, "end": end}
    indented = {name: textwrap.indent(textwrap.dedent(code), " " * 8) for name, code in hooks.items()}
    return _TEMPLATE.format(setup=textwrap.dedent(setup), **indented)


def processes():
    """The parent and the working directory of every living process that we may look at."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                found[int(folder.name)] = int(parent), (folder / "cwd").readlink()
        except OSError:
            continue
    return found


def running_in(folder):
    """The living processes whose working directory is in `folder`. A zombie has none."""
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if f"{os.readlink(f'/proc/{pid}/cwd')}/".startswith(f"{folder}/"):
                found.append(int(pid))
    return found


def bots_in(folder):
    """Like `running_in`, without the fork servers and their bubblewrap, which wait for another series."""

    def is_fork_server(pid):
        with suppress(OSError):
            return b"ARENA_PRELOAD" in Path(f"/proc/{pid}/cmdline").read_bytes()  # bwrap's names it

    others = [pid for pid in running_in(folder) if not is_fork_server(pid)]
    parents = {pid: parent for pid, (parent, _) in processes().items()} if others else {}
    return [pid for pid in others if not is_fork_server(parents.get(pid))]


def descendants(pid):
    parents = {child: parent for child, (parent, _) in processes().items()}

    def below(top):
        children = [child for child, parent in parents.items() if parent == top]
        return children + [lower for child in children for lower in below(child)]

    return below(pid)


def proportional_bytes(pid):
    """A process's resident bytes, with each shared page divided among the processes that have it."""
    try:
        return psutil.Process(pid).memory_full_info().pss
    except psutil.Error:
        return 0


def workers_of(pid):
    children = [child for child, (parent, _) in processes().items() if parent == pid]
    return [child for child in children if _is_worker(Path(f"/proc/{child}"))]


def _is_worker(proc):
    try:
        return b"spawn_main" in (proc / "cmdline").read_bytes() or WORKER_NAME in (proc / "comm").read_text()
    except OSError:  # it has just ended
        return False


def eventually(condition, seconds=60, pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(pause)
    return result
