"""Checks that neither a busy machine nor a suspended arena costs a bot a game. Exits with 1 if one does.

    python benchmarks/fair_clock.py

The bot computes for half of `move_ms` on every move, and has no bank to fall back on.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GAMES, LOOPS_A_CORE, SUSPENSIONS, SUSPENDED_SECONDS = 200, 4, 3, 5
BOT = """
import time
from arena.sdk import run

def decide(turn):
    until = time.process_time() + turn.move_ms / 2000
    while time.process_time() < until:
        pass
    return turn.rng.choice(turn.legal)

run(decide)
"""
BUSY_LOOP = f"import os\nwhile os.getppid() == {os.getpid()}: pass"


def timeouts(label, meanwhile):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "honest.py").write_text(BOT)
        words = f"match honest.py random --game battle --rule hq=1 --bank-ms 0 --games {GAMES} --json"
        command, began = [sys.executable, "-m", "arena", *words.split()], time.monotonic()
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, start_new_session=True) as arena:
            meanwhile(arena)
            games = json.load(arena.stdout)["games"]
    lost, decisions = sum(g["reason"] != "rules" for g in games), sum(g["decisions"] for g in games)
    print(f"{label}: {lost} forfeits in {len(games)} games, {decisions:,} decisions, ", end="")
    print(f"{time.monotonic() - began:.0f} s", flush=True)
    return lost


def suspend(arena):
    for _ in range(SUSPENSIONS):
        time.sleep(5)
        os.killpg(arena.pid, signal.SIGSTOP)
        time.sleep(SUSPENDED_SECONDS)
        os.killpg(arena.pid, signal.SIGCONT)


def main():
    lost = timeouts(f"Suspended {SUSPENSIONS} times for {SUSPENDED_SECONDS} s", suspend)
    cores = [*os.sched_getaffinity(0)] * LOOPS_A_CORE
    # Each in its own session, or the kernel would give them one share of a core between them.
    loops = [subprocess.Popen([sys.executable, "-c", BUSY_LOOP], start_new_session=True) for _ in cores]
    try:
        for loop, core in zip(loops, cores, strict=True):
            os.sched_setaffinity(loop.pid, {core})
        lost += timeouts(f"Beside {LOOPS_A_CORE} busy loops on each core", lambda _: None)
    finally:
        for loop in loops:
            loop.kill()
    return int(lost > 0)


if __name__ == "__main__":
    sys.exit(main())
