"""What one series costs each part of a cluster, on loopback. It needs the `dev` extra.

    python benchmarks/cluster.py

Two random Python bots play Battle Dice on two workers. CPU time is read in mid-tournament, so no start-up
is counted; whatever the scheduler and the organiser spend while idle is.
"""

import os
import shutil
import sqlite3
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.bots import eventually
from tests.conftest import Arena
from tests.runner.test_cluster import Cluster

SERIES, MARGIN = 120, 10


def stored(folder):
    file = folder / "results/arena.db"
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(f"file:{file}?mode=ro", uri=True)) as db:
        return db.execute("select count(*) from series").fetchone()[0]
    return 0


def reading(folder, at_least, processes):
    count = eventually(lambda: (now := stored(folder)) >= at_least and now, seconds=600, pause=0.1)
    return count, time.monotonic(), *(sum(psutil.Process(p.pid).cpu_times()[:2]) for p in processes)


def main(folder):
    for name in ("first.py", "second.py"):
        shutil.copy(Path(__file__).with_name("bots") / "plain.py", folder / name)
    with closing(Cluster(folder)) as cluster:
        workers = [cluster.add_worker() for _ in range(2)]
        assert all(worker.address for worker in workers)
        words = [
            "tournament",
            "first.py",
            "second.py",
            "--game",
            "battle",
            "--games",
            100 * SERIES,
            "--no-luck",
        ]
        with Arena(folder).start(*words, "--cluster", cluster.address) as organiser:
            parts = organiser, cluster.scheduler.process, workers[0].process
            before, after = (reading(folder, count, parts) for count in (MARGIN, SERIES - MARGIN))
            organiser.communicate()
    series, wall, organising, scheduling, relaying = (b - a for a, b in zip(before, after, strict=True))
    print(f"For a series of 100 games, over {series} series, on {len(os.sched_getaffinity(0))} cores:")
    for label, seconds in [
        ("A worker, wall time", 2 * wall),
        ("Dask's own process there, CPU", 2 * relaying),
        ("The organiser, CPU", organising),
        ("The scheduler, CPU", scheduling),
    ]:
        print(f"  {label:<30} {1000 * seconds / series:6.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
