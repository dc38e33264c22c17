"""Times a contest's server as competitors use it, while its ladder plays.

    python -m benchmarks.server [COMPETITORS ...]

All upload at once. Then the first of them loads each page five times, and the median counts.
"""

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.timing import hardware
from tests.bots import bot
from tests.conftest import Arena
from tests.served import ServedContest

PAGES = ("/", "/leaderboards/1.html", "/upload", "/me/versions", "/me/games", "/me/challenges")


def seconds(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def measure(contest, competitors):
    tokens = [contest.token(f"competitor {number}") for number in range(competitors)]

    def submit(number):
        assert (
            contest.submit(tokens[number], f"bot{number}.py", bot(f"pass  # {number}"))["state"] == "passed"
        )

    with ThreadPoolExecutor(competitors) as threads:
        waits = list(threads.map(seconds, (partial(submit, number) for number in range(competitors))))
    print(f"{competitors} uploads at once: half reported in {median(waits):.1f} s, all in {max(waits):.1f} s")
    labels = [f"bot{number}@1" for number in range(competitors)]
    print(f"  all rated on the site {seconds(partial(contest.await_rating, *labels)):.1f} s after that")
    with contest.signed_in(tokens[0]) as client:
        for page in (*PAGES, f"/me/games/{contest.ended_game(tokens[0])}"):
            loads = [seconds(lambda page=page: client.get(page).raise_for_status()) for _ in range(5)]
            print(f"  {page}: {1000 * median(loads):.0f} ms", flush=True)


if __name__ == "__main__":
    print(hardware())
    for competitors in map(int, sys.argv[1:] or (3, 30)):
        with tempfile.TemporaryDirectory() as folder, closing(ServedContest(Arena(Path(folder)))) as contest:
            measure(contest, competitors)
