"""The trials that `machine.py` runs in its virtual machine.

Each greedy bot stops by itself, but only after asking for more than that machine has.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from arena.bots import Bundle
from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions, SeatedBot, Series
from arena.runner.backends.linux import cgroup
from arena.runner.build import SANDBOXES, BuildCache
from arena.runner.build.program import run_once
from arena.runner.launcher import Launcher, LaunchError, Resources
from arena.runner.referee.process import BotProcess
from arena.runner.referee.referee import Referee

RESOURCES = Resources(memory_mb=40, tasks=16)
LIMITS = Limits(start_ms=60_000, move_ms=60_000, memory_mb=RESOURCES.memory_mb)
# A shell starts in a tenth of Python's time, which counts under emulation.
HONEST = """
while read -r line; do case $line in
    *'"game_version"'*) echo "game $((++games))" >&2; echo '{"ready": true}';;
    *'"legal"'*) echo '{"index": 0}';;
esac; done
"""
GREEDY = {
    "allocates": ("memory", "held = [b'x' * (1 << 20) for _ in range(1000)]"),
    "forks": ("processes", "for _ in range(10):\n    try: os.fork()\n    except OSError: pass"),
    "fills pipes": (
        "memory",
        "for _ in range(3): os.fork()\nfor _ in range(240):\n"
        "    writer = os.pipe()[1]; os.write(writer, bytes(65536)); os.close(writer)",
    ),
    "hides shared mappings": (
        "memory",
        "import mmap\nheld = mmap.mmap(-1, 300 << 20)\nfor _ in range(300):\n"
        "    held.write(bytes(1 << 20)); held.madvise(mmap.MADV_DONTNEED)",
    ),
}
# This bot sets a timer that sends SIGCONT, which would undo a pause by SIGSTOP.
RESTLESS = """
import ctypes, signal, struct
libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
libc.timer_create(1, struct.pack("qii48x", 0, signal.SIGCONT, 0), ctypes.byref(timer))
libc.timer_settime(timer, 0, struct.pack("4q", 0, 10**7, 0, 10**7), None)
input(); print('{"ready": true}', flush=True)
for _ in range(10**8): pass
"""


class PeakRecorder(Launcher):
    """A launcher that reads the kernel's record of each bot's peak memory and tasks, just before its end."""

    def __init__(self):
        super().__init__()
        self.peaks = []

    def start(self, spec, sink):
        process = super().start(spec, sink)
        stop = process.stop

        def record_and_stop(*args, **kwargs):
            files = [Path(process.cgroup.path, name) for name in ("memory.peak", "pids.peak")]
            self.peaks.append([int(file.read_text()) for file in files])
            return stop(*args, **kwargs)

        process.stop = record_and_stop
        return process


def spec_for(build_cache, name, source, resources=RESOURCES):
    return build_cache.prepare(Bundle.of({name: source.encode()})).launch_spec(resources)


def greed(build_cache, reason, code):
    specs = [
        spec_for(build_cache, "main.py", f"import os, time\n{code}\ntime.sleep(60)"),
        spec_for(build_cache, "main.sh", HONEST),
    ]
    conditions = Conditions.of(find_game("battle")({"hq": 1}), LIMITS, True)
    with PeakRecorder() as launcher:
        # The honest bot has seat 0, so it is running while the other is greedy.
        series = Series(0, conditions, (SeatedBot(),) * 2, b"key", games=2)
        games = Referee(series, lambda seat: BotProcess(launcher, specs[1 - seat])).run().games
    memory, tasks = map(max, zip(*launcher.peaks, strict=True))
    said = [entry.text for game in games for entry in game.logs if entry.seat == 0]
    print(f"    {[game.reason for game in games]}, at most {memory / 2**20:.2f} MB and {tasks} tasks")
    return (
        [(game.winner, game.reason) for game in games] == [(0, reason)] * 2
        and memory <= RESOURCES.memory_mb << 20
        and tasks <= RESOURCES.tasks + (2 if build_cache.sandbox == "bubblewrap" else 0)  # bwrap's processes
        and said == ["game 1\n", "game 2\n"]  # so the opponent lived through both
    )


def freezing(build_cache):
    with Launcher() as launcher:
        process = BotProcess(launcher, spec_for(build_cache, "main.py", RESTLESS))
        process.greet(b"\n", allowed=60, rival=None)
        process.pause()
        folder, readings = Path(process.process.cgroup.path), []
        for _ in range(2):
            time.sleep(0.3)
            readings.append((folder / "cpu.stat").read_text().split()[1])
        process.close()
    return readings[0] == readings[1]


def short_machine(build_cache):
    code = "held = [b'x' * (1 << 20) for _ in range(1000)]"
    try:
        run_once(spec_for(build_cache, "main.py", code, Resources(memory_mb=2000)), seconds=120)
    except LaunchError as error:
        return "ran out of memory" in error.cause
    return False


def held(build_cache):
    return set(run_once(spec_for(build_cache, "main.sh", "true"), seconds=60).status.kernel_limits)


def signals(build_cache):
    """Check that a bot can signal its child but not this process. Before Linux 6.12, the proxy decides."""
    script = f"sleep 60 & kill $!; wait $!; echo $?; kill -0 {os.getpid()} 2>/dev/null; echo $?"
    return run_once(spec_for(build_cache, "main.sh", script), seconds=60).output.split()[-2:] == ["143", "1"]


def trials(unit, cache):
    before = Path(cgroup.MEMBERSHIP).read_text()
    for sandbox in SANDBOXES if unit == "documented" else SANDBOXES[:1]:
        build_cache = BuildCache(cache, sandbox)
        expected = set() if unit == "undelegated" else {"memory", "processes"}
        expected |= {"disk"} if sandbox == "bubblewrap" else set()
        yield f"{sandbox}: the kernel holds {sorted(expected)}", held(build_cache) == expected
        if unit == "documented":
            for name, (reason, code) in GREEDY.items():
                yield f"{sandbox}: a bot that {name}", greed(build_cache, reason, code)
            yield f"{sandbox}: a paused bot cannot wake itself", freezing(build_cache)
            yield f"{sandbox}: a bot signals only its own", signals(build_cache)
    if unit != "scope":
        yield "no bot is blamed when the machine runs out of memory", short_machine(build_cache)
    if unit == "undelegated":
        yield "its cgroup is left alone", Path(cgroup.MEMBERSHIP).read_text() == before
    yield "no cgroup is left behind", not list(Path(cgroup.MOUNT).rglob("arena-scratch-*"))


def main(unit):
    print(f"{unit}: Linux {os.uname().release}, user {os.getuid()}")
    verdicts = []
    for claim, holds in trials(unit, Path(tempfile.gettempdir(), f"cache-{os.getuid()}")):
        print(f"  {'ok    ' if holds else 'FAILED'} {claim}")
        verdicts.append(holds)
    print(f"{unit}: {'all hold' if all(verdicts) else 'some fail'}")


if __name__ == "__main__":
    main(sys.argv[1])
