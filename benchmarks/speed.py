"""Measures decisions a second: of the whole `arena tournament` command, and of its rivals.

    python benchmarks/speed.py                                # everything; wants a quiet machine
    python benchmarks/speed.py --game battle --part kaggle --repeats 1

The command is timed from outside, in a fresh results folder, with its sandbox, clocks, database and
site. The rivals (rivals.py) are timed from inside, without their start-up. Every process is held to
one core, or to two for two workers. Repeats take turns, and the median counts. The exit status is 1
if a target is missed.

kaggle-environments is installed on first use, with pip, into a folder of its own (--kaggle).
"""

import argparse
import json
import math
import os
import platform
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.games import find_game, game_names
from arena.games.table import Table
from arena.records.record import SERIES_GAMES
from arena.runner.build import SANDBOXES

HERE = Path(__file__).resolve().parent
ARENA = Path(sys.executable).with_name("arena")
CORES = sorted(os.sched_getaffinity(0))
KAGGLE = "kaggle-environments==1.33.2"
PLAIN = "kaggle-environments"
PARTS = ("kaggle", "pipes", "workers", "compiled", "fresh", "sandboxes", "help")


class Run(NamedTuple):
    games: int
    decisions: int
    seconds: float

    @property
    def rate(self) -> float:
        return self.decisions / self.seconds


class Unavailable(Exception):
    """This machine lacks something that a measurement needs."""


def timed(command: Sequence[object], cores: int = 1, **environment: str) -> tuple[str, float]:
    if cores > len(CORES):
        raise Unavailable(f"needs {cores} cores")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARENA_")}
    os.sched_setaffinity(0, CORES[-cores:])
    try:
        began = time.perf_counter()
        done = subprocess.run(
            list(map(str, command)), capture_output=True, text=True, env=inherited | environment
        )
        seconds = time.perf_counter() - began
    finally:
        os.sched_setaffinity(0, CORES)
    if "No sandbox works here" in done.stderr:
        raise Unavailable("does not work here")
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr}")
    return done.stdout, seconds


def tournament(game: str, games: int, *flags: str, bot: str = "plain.py", workers: int = 1) -> Run:
    source = HERE / "bots" / bot
    if source.suffix == ".c" and not shutil.which("gcc"):
        raise Unavailable("needs gcc")
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder, name + source.suffix) for name in ("first", "second")]
        for blank_lines, copy in enumerate(copies):  # equal files would be one bot
            copy.write_text(source.read_text() + "\n" * blank_lines)
        command = [ARENA, "tournament", *copies, "--game", game, "--games", games, "--seed", 1, "--json"]
        command.append("--no-luck")  # the rivals work out none
        output, seconds = timed(
            [*command, "--workers", workers, "--results", Path(folder, "results"), *flags], workers
        )
    report = json.loads(output)
    if report["forfeits"] or report["games"] != games:
        sys.exit(f"Not every game was played out: {report['forfeits']}")
    return Run(games, report["decisions"], seconds)


def rival(name: str, game: str, games: int, **environment: str) -> Run:
    output, _ = timed([sys.executable, HERE / "rivals.py", name, game, games], **environment)
    return Run(games, **json.loads(output.splitlines()[-1]))


def install_kaggle(folder: Path) -> None:
    """Without its declared dependencies, which run to gigabytes and serve only its own games."""
    for module, wanted in (
        ("flask", "jsonschema requests flask"),
        ("kaggle_environments", f"--no-deps {KAGGLE}"),
    ):
        if not (folder / module).is_dir():
            print(f"Installing {wanted} into {folder}", file=sys.stderr)
            timed([sys.executable, "-m", "pip", "install", "--target", folder, *wanted.split()])


def game_length(name: str) -> float:
    """The mean number of decisions in a game between random players."""
    game, rng, decisions = find_game(name)(), random.Random(1), 0
    for number in range(50):
        table = Table(game, bytes([number]))
        while table.state["to_move"] is not None:
            table.act(rng.choice(table.game.legal(table.state)))
            decisions += 1
    return decisions / 50


class Setup(NamedTuple):
    part: str
    label: str
    measure: Callable[[], Run]


def setups(game: str, decisions: int, kaggle: Path) -> list[Setup]:
    """The first is the one that the others are compared with. Slow ones get fewer games."""
    deal = 2 * SERIES_GAMES
    games = deal * math.ceil(decisions / game_length(game) / deal)
    arena = partial(tournament, game, games)
    return [
        Setup("arena", "`arena tournament`", arena),
        *(
            Setup("kaggle", label, partial(rival, name, game, games // 50, PYTHONPATH=str(kaggle)))
            for name, label in [("kaggle", PLAIN), ("kaggle-tuned", f"{PLAIN}, tuned")]
        ),
        Setup("pipes", "A bare loop over two pipes", partial(rival, "pipes", game, games // 2)),
        Setup("workers", "`--workers 2`, on two cores", partial(arena, workers=2)),
        Setup("compiled", "Two C bots", partial(arena, bot="tiny.c")),
        Setup("fresh", "`--fresh`", partial(tournament, game, min(games, 100), "--fresh")),
        *(
            Setup("sandboxes", f"`--sandbox {s}`", partial(arena, "--sandbox", s))
            for s in (*SANDBOXES, "none")
        ),
    ]


def medians(chosen: Sequence[Setup], repeats: int) -> dict[Setup, Run | str]:
    """The middle run of each, or why there is none."""
    runs: dict[Setup, list[Run]] = {setup: [] for setup in chosen}
    lacking: dict[Setup, str] = {}
    for setup in list(chosen) * repeats:
        try:
            runs[setup].append(setup.measure())
        except Unavailable as reason:
            lacking[setup] = str(reason)
    return {
        s: lacking.get(s) or sorted(runs[s], key=lambda run: run.rate)[(repeats - 1) // 2] for s in chosen
    }


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print()
    for row in (headings, ["---", *["--:"] * (len(headings) - 1)], *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)


def report_game(game: str, results: dict[Setup, Run | str]) -> bool:
    """Says whether the targets are met."""
    usual = next(iter(results.values()))
    if isinstance(usual, str):
        sys.exit("No sandbox works here. Run `arena doctor`.")
    rows, ratios = [], []
    for setup, run in results.items():
        if isinstance(run, str):
            rows.append([setup.label, "", "", run, ""])
            continue
        share = run.rate / usual.rate
        rows.append([setup.label, f"{run.games:,}", f"{run.seconds:.1f}", f"{run.rate:,.0f}", f"{share:.2f}"])
        if setup.part == "kaggle":
            target = 20 if game == "battle" and setup.label == PLAIN else 10
            ratios.append((f"The arena over {setup.label}", 1 / share, target))
        elif setup.part == "pipes":
            ratios.append(("The arena over the bare loop", 1 / share, 0))
        elif setup.part == "workers":
            ratios.append(("Two workers over one", share, 1.6))
    print_table([find_game(game).title, "Games", "Seconds", "Decisions a second", "Relative"], rows)
    if ratios:
        print_table(["Ratio", "Measured", "Target"], [(a, f"{b:.2f}", c or "") for a, b, c in ratios])
    return all(ratio >= target for _, ratio, target in ratios)


def report_help(repeats: int) -> bool:
    commands = [ARENA, "--help"], [sys.executable, "-c", "import click"]
    pairs = [[timed(command)[1] for command in commands] for _ in range(10 * repeats)]
    ours, floor = map(statistics.median, zip(*pairs, strict=True))
    print_table(
        ["Start-up", "Milliseconds", "Relative", "Target"],
        [
            ['`python -c "import click"`', f"{1000 * floor:.0f}", "1.00", ""],
            ["`arena --help`", f"{1000 * ours:.0f}", f"{ours / floor:.2f}", "under 2"],
        ],
    )
    return ours < 2 * floor


def hardware() -> str:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    return (
        f"{processor}, {len(CORES)} cores, Linux {platform.release()}, Python {platform.python_version()}; "
        f"load {os.getloadavg()[0]:.1f} at the start."
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--game", action="append", choices=game_names(), help="repeatable; default: all")
    parser.add_argument("--part", action="append", choices=("arena", *PARTS), help="repeatable; default: all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--decisions", type=int, default=300_000, help="in one run of the arena, about")
    parser.add_argument(
        "--kaggle", type=Path, default=Path.home() / ".cache/dice-arena/kaggle", metavar="DIR"
    )
    arguments = parser.parse_args()
    if min(arguments.repeats, arguments.decisions) < 1:
        parser.error("--repeats and --decisions must be at least 1")
    parts, met = set(arguments.part or PARTS), []
    if "kaggle" in parts:
        install_kaggle(arguments.kaggle)
    print(f"{hardware()} The median of {arguments.repeats}.", flush=True)
    for game in (arguments.game or game_names()) if parts != {"help"} else []:
        every = setups(game, arguments.decisions, arguments.kaggle)
        chosen = [setup for setup in every if setup.part in parts | {"arena"}]
        met.append(report_game(game, medians(chosen, arguments.repeats)))
    if "help" in parts:
        met.append(report_help(arguments.repeats))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
