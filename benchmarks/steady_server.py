"""Whether a server stays the same size under steady submissions: its memory, descriptors and disk.

    python benchmarks/steady_server.py [--minutes 60] [--every 45]

Four competitors take turns to send a real `arena serve` a new version of their bot, and to read their games
and the site. Of every three uploads, one passes, one fails its check and one is refused. A bot that passes is
retired once it has joined the ladder, so the ladder wakes and rests again and again.

A sample is taken before each upload. Each line has the least of its period's samples, as workers that are
still playing are no leak. It exits with 1 if the last period has outgrown the second by more than is allowed.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from arena.play.entries import set_retired
from arena.store.workspace import Workspace
from tests.bots import bot, descendants, eventually, proportional_bytes
from tests.conftest import Arena
from tests.served import ServedContest

COMPETITORS, PERIODS = 4, 6
BALLAST = 100_000  # bytes in each bot, so that builds left behind would show
ALLOWANCE = {"server MB": 8, "all MB": 16, "descriptors": 2, "threads": 2, "processes": 0, "disk MB": 1.5}


def upload(contest, token, number):
    name, source = f"bot{number % COMPETITORS}", bot(f"pass  # {number} {'x' * BALLAST}")
    if number % 3 == 0:
        assert contest.submit(token, f"{name}.py", source)["state"] == "passed"
        send_up_the_ladder(contest, token, name)
    elif number % 3 == 1:
        assert contest.submit(token, f"{name}.py", f"{source}\ndef broken(:")["state"] == "failed"
    else:
        assert contest.upload(token, f"{name}.zip", source).status_code == 422
    contest.get(token, "submissions").raise_for_status()
    for page in ("/", "/upload", "/healthz"):
        contest.http.get(page).raise_for_status()


def send_up_the_ladder(contest, token, name):
    def last_game():  # a placement match is against greedy alone
        games = contest.get(token, "games", game="battle", limit=200).json()["games"]
        return next((game["id"] for game in games if not game["opponent"].startswith("greedy")), None)

    before = last_game()
    with closing(Workspace(contest.arena.folder / "results")) as workspace:
        set_retired(workspace, "battle", name, False)
        eventually(lambda: last_game() != before, seconds=600, pause=1)
        set_retired(workspace, "battle", name, True)


def megabytes(folder):
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(FileNotFoundError):
                total += 0 if name.startswith("arena.db") else os.lstat(Path(parent, name)).st_blocks * 512
    return total / 2**20


def sample(pid, folder):
    family, resident_pages = [pid, *descendants(pid)], int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return {
        "server MB": resident_pages * os.sysconf("SC_PAGESIZE") / 2**20,
        "all MB": sum(map(proportional_bytes, family)) / 2**20,
        "descriptors": len(os.listdir(f"/proc/{pid}/fd")),
        "threads": len(os.listdir(f"/proc/{pid}/task")),
        "processes": len(family),
        "disk MB": megabytes(folder),
    }


def watch(contest, period_seconds, every):
    tokens = [contest.token(f"competitor {number}") for number in range(COMPETITORS)]
    began, uploads, periods = time.monotonic(), 0, []
    print("minutes  uploads", *(f"{name:>11}" for name in (*ALLOWANCE, "database MB")))
    for period in range(1, PERIODS + 1):
        samples = []
        while not samples or time.monotonic() < began + period * period_seconds:
            upload(contest, tokens[uploads % COMPETITORS], uploads)
            uploads += 1
            time.sleep(max(0, began + uploads * every - time.monotonic()))
            samples.append(sample(contest.process.pid, contest.arena.folder))
        periods.append({name: min(one[name] for one in samples) for name in ALLOWANCE})
        database = sum(file.stat().st_size for file in contest.arena.folder.glob("results/arena.db*")) / 2**20
        figures = (f"{figure:11.1f}" for figure in (*periods[-1].values(), database))
        print(f"{(time.monotonic() - began) / 60:7.1f} {uploads:8}", *figures, flush=True)
    return periods


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--every", type=float, default=45, help="seconds between two uploads")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        arena = Arena(Path(scratch))
        (arena.folder / "tmp").mkdir()
        arena.env["TMPDIR"] = str(arena.folder / "tmp")  # so that what is left there counts
        with closing(ServedContest(arena, "submissions_per_hour = 1000")) as contest:
            periods = watch(contest, arguments.minutes * 60 / PERIODS, arguments.every)
        print("  allowed growth", *(f"{most:11.1f}" for most in ALLOWANCE.values()))
        print(arena("verify").stdout.splitlines()[0])
        print(*(line for line in contest.log.open() if " failed: " in line), sep="", end="")
    if grown := [name for name, most in ALLOWANCE.items() if periods[-1][name] > periods[1][name] + most]:
        sys.exit(f"Not flat: {', '.join(grown)}.")


if __name__ == "__main__":
    main()
