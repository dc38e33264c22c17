"""How quick the browser pages are in Chromium, from a local copy on loopback. It needs npm and Playwright.

Beside each time on the clock is the browser's CPU time, which a busy machine changes less.
Exits with 1 if a median on the clock misses its target.

    python -m benchmarks.browser [RUNS]
"""

import shutil
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright

from arena.games import find_game
from arena.site.browser import loopback, runtime
from benchmarks.timing import hardware
from tests.site.conftest import FLAGS

GAMES = ("battle", "diceland", "dinos")
FIRST_MOVE, REPLY, RUN = "the first move", "expert's slowest reply", "100 games against greedy"
TARGETS = {FIRST_MOVE: 5, REPLY: 0.5, RUN: 3}  # seconds
MOVES = 40  # `expert` plays both seats for at most this many.

figures: dict[tuple[str, str], list[tuple[float, float]]] = defaultdict(list)


def cpu_seconds() -> dict[int, float]:
    """The CPU time of each of the browser's processes so far."""
    times = {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "chrom" in process.name():
                times[process.pid] = sum(process.cpu_times()[:2])
    return times


@contextmanager
def timing(into: list[tuple[float, float]]):
    before, start = cpu_seconds(), time.perf_counter()
    yield
    clock = time.perf_counter() - start
    into.append((clock, sum(used - before.get(pid, 0) for pid, used in cpu_seconds().items())))


def measure(page: Page, address: str, game: str, seed: int) -> None:
    page.goto(f"{address}/rules/{game}.html")
    with timing(figures[FIRST_MOVE, game]):
        page.locator(".lead").get_by_role("link", name="Play").click()
        page.wait_for_function("() => document.querySelector('.target')")

    # The page lets `expert` build its tables while the person thinks, and the first request waits for that.
    replies: list[tuple[float, float]] = []
    match = {"seed": seed, "moves": []}
    position = match | {"names": ["a", "b"], "seat": 0, "since": 0}
    ask = "([method, given]) => Python.ask(method, given)"
    while len(replies) < MOVES and page.evaluate(ask, ["position", position])["to_move"] is not None:
        with timing(replies):
            match["moves"].append(page.evaluate(ask, ["choose", match | {"bot": "expert"}])["move"])
    figures[REPLY, game].append((max(clock for clock, _ in replies), max(cpu for _, cpu in replies)))

    if game == "battle":
        page.get_by_role("link", name="Write a bot").click()
        page.wait_for_selector(".ace_keyword")
        with timing(figures[RUN, game]):
            page.get_by_role("button", name="Run").click()
            page.wait_for_function("() => document.querySelector('.score')")


def main(runs: int = 3) -> bool:
    print(hardware())
    with tempfile.TemporaryDirectory() as copy:
        runtime.fetch_copy(Path(copy))
        pages = loopback.make_pages([find_game(name)() for name in GAMES], Path(copy))
    with loopback.listen(pages, "") as server, sync_playwright() as playwright:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=FLAGS)
        for seed in range(runs):
            for game in GAMES:
                with browser.new_context() as context:  # Each starts with an empty cache.
                    context.set_default_timeout(120_000)
                    measure(context.new_page(), f"http://127.0.0.1:{server.server_port}", game, seed)
    met = True
    for (what, game), times in sorted(figures.items()):
        clock, cpu = map(median, zip(*times, strict=True))
        print(f"{what}, {game}: {clock:.2f} s, and {cpu:.2f} s of CPU; the target is {TARGETS[what]} s")
        met &= clock <= TARGETS[what]
    return met


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
