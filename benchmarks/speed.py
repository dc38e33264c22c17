"""The arena's speed, as ratios of things that are measured side by side. It wants a quiet machine.

    python benchmarks/speed.py                                 # the headline ratios, in three minutes
    python benchmarks/speed.py --full                          # every row at full size, in about an hour
    python benchmarks/speed.py --full --game dinos --part verdict --repeats 1

A command is timed from outside, in a new results folder, with its start-up, sandbox, clocks, database
and site. The rivals (rivals.py) are timed from inside, without their start-up. The rows that time a
decision run without luck. The two sides of a ratio take turns, and the median ratio counts. Start-up
weighs more in the short form, so its ratios are lower. With --full, the exit status is 1 if a target is
missed.

kaggle-environments is installed on first use, with pip, into a folder of its own (--kaggle).
"""

import argparse
import json
import math
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from course import time_assignment
from timing import CHECKOUT, Arena, Took, Unavailable, hardware, timed

from arena.bots import Bundle, Submission
from arena.games import find_game
from arena.games.table import Table
from arena.play.running import DEFAULT_GAMES
from arena.records.record import SERIES_GAMES
from arena.runner.build import BuildCache
from arena.store import bots
from arena.store.workspace import Workspace

HERE = CHECKOUT / "benchmarks"
RELEASE = "5337358"  # 0.2.0
KAGGLE = "kaggle-environments==1.33.2"
GAMES = ("battle", "diceland", "dinos")
PARTS = ("kaggle", "workers", "fresh", "tournament", "verdict", "class", "verify", "weights", "others")
# It goes before the last lines of `expert`, which then scores about 45% against the real one.
WEAKER = """
def decide(turn, carefully=decide):
    return turn.rng.choice(turn.legal) if turn.rng.random() < {} else carefully(turn)
"""
SLIPS = {"battle": 0.02, "diceland": 0.05, "dinos": 0.1}
RELEASED_SLIPS = SLIPS | {"dinos": 0.07}  # that release's `expert` played longer games


class Sizes(NamedTuple):
    repeats: int
    decisions: int  # in a run of the arena, about
    rival_decisions: int
    tournaments: tuple[int, int]  # to verify
    weights_mb: int
    students: int


SHORT = Sizes(1, 200_000, 1500, (20, 200), 5, 10)
FULL = Sizes(3, 300_000, 6000, (200, 500), 150, 100)


class Row(NamedTuple):
    """`ours` and `theirs` give a cost for each repeat's number. The ratio is theirs over ours."""

    part: str
    label: str
    unit: str
    ours: Callable[[int], float]
    theirs: Callable[[int], float]
    target: float | None = None
    short: bool = True  # whether the short form has it


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self.sizes = FULL if options.full else SHORT
        self.arena = Arena(CHECKOUT)
        self.usual = cache(lambda game, _: self.decision(game))  # many rows share each run

    def rows(self, game: str) -> Iterator[Row]:
        usual, each, is_first = partial(self.usual, game), "µs a decision", game == "battle"
        for name, label, target in [
            ("kaggle", "Over kaggle-environments", 2),
            ("kaggle-tuned", "Over kaggle-environments, tuned", 2),
            ("pipes", "Over a bare loop on two pipes", 1),
        ]:
            yield Row("kaggle", label, each, usual, lambda _, name=name: self.rival(name, game), target)
        yield Row(
            "kaggle", "Over 0.2.0", each, usual, lambda _: self.decision(game, released=True), short=False
        )
        two = lambda _: self.decision(game, cores=2)  # noqa: E731
        yield Row("workers", "Two workers over one", each, two, usual, 1.85, is_first)
        for part, label, measure, target, short in [
            ("fresh", "`--fresh`", self.fresh, None, is_first),
            ("tournament", "The default tournament", self.default_tournament, None if is_first else 2, True),
            ("verdict", "A verdict", self.verdict, 2, is_first),
        ]:
            ours, theirs = partial(measure, game, False), partial(measure, game, True)
            yield Row(part, f"{label}, over 0.2.0", "s", ours, theirs, target, short)
        for label, other in [
            ("Two C bots, over two in Python", lambda _: self.decision(game, bot="tiny.c")),
            ("Landlock, over bubblewrap", lambda _: self.decision(game, "--sandbox", "landlock")),
            ("No sandbox, over bubblewrap", lambda _: self.decision(game, "--sandbox", "none")),
        ]:
            yield Row("others", label, each, other, usual, short=False)

    def common_rows(self) -> Iterator[Row]:
        label = f"A class of {self.sizes.students}, over 0.2.0"
        yield Row("class", label, "s", lambda _: self.course(False), lambda _: self.course(True), 1.45)
        few, many = self.sizes.tournaments
        label = f"`arena verify`, {many} tournaments over {few}"
        yield Row(
            "verify", label, "ms a tournament", lambda _: self.verify(many), lambda _: self.verify(few), 1
        )
        label = f"Ten copies of {self.sizes.weights_mb} MB of weights, over ten versions in the"
        for place in ("database", "cache"):
            kept = lambda _, place=place: self.room_for_weights[place]  # noqa: E731
            yield Row("weights", f"{label} {place}", "MB", kept, lambda _: 10 * self.sizes.weights_mb, 8)
        ours, floor = [sys.executable, "-m", "arena", "--help"], [sys.executable, "-c", "import click"]
        label = "`arena --help`, over importing click"
        yield Row("others", label, "ms", lambda _: self.start_up(ours), lambda _: self.start_up(floor), 0.5)

    def decision(
        self, game: str, *flags: str, bot: str = "plain.py", cores: int = 1, released: bool = False
    ) -> float:
        deal = 2 * SERIES_GAMES
        games = deal * math.ceil(self.sizes.decisions / game_length(game) / deal)
        words = (*self.copies(bot), "--no-luck", *flags)
        report, seconds = self.tournament(game, released, games, *words, cores=cores)
        return 1e6 * seconds / report["decisions"]

    def rival(self, name: str, game: str) -> float:
        decisions = self.sizes.rival_decisions * (10 if name == "pipes" else 1)
        command = [sys.executable, HERE / "rivals.py", name, game, math.ceil(decisions / game_length(game))]
        output, _ = timed(command, self.scratch, PYTHONPATH=str(self.kaggle))
        report = json.loads(output.splitlines()[-1])
        return 1e6 * self.seconds(Took(*report["took"])) / report["decisions"]

    def fresh(self, game: str, released: bool, _: int) -> float:
        return self.tournament(game, released, 100, *self.copies("plain.py"), "--fresh", "--no-luck")[1]

    def default_tournament(self, game: str, released: bool, _: int) -> float:
        return self.tournament(game, released, DEFAULT_GAMES, cores=2)[1]

    def course(self, released: bool) -> float:
        arena = self.release if released else self.arena
        return sum(map(self.seconds, time_assignment(arena, self.new_folder(), self.sizes.students, 100)))

    def verdict(self, game: str, released: bool, repeat: int) -> float:
        """Each repeat has a seed of its own."""
        arena, folder = self.release if released else self.arena, self.new_folder()
        body, start, rest = (arena.source / "bots" / game / "expert.py").read_text().rpartition("if __name__")
        slips = (RELEASED_SLIPS if released else SLIPS)[game]
        (folder / "weaker.py").write_text(body + WEAKER.format(slips) + start + rest)
        command = ["compare", "weaker.py", "expert", "--game", game, "--seed", repeat + 1]
        report, took = arena.report(folder, *command, cores=2)
        if report["verdict"] != "worse":
            sys.exit(f"The weaker expert was not found worse: {report}")
        print(f"It scored {report['score']:.1%} over {report['games']:,} games.", file=sys.stderr)
        return self.seconds(took)

    def verify(self, tournaments: int) -> float:
        sys.path.insert(0, str(CHECKOUT))
        from tests.generated import Generator

        folder = self.new_folder()
        with closing(Workspace(folder / "results")) as workspace:
            generator = Generator(workspace, options={"hq": 1})
            field = generator.bots(20)
            for _ in range(tournaments):
                generator.tournament(generator.rng.sample(field, 2), games=4)
        return 1000 * self.seconds(self.arena.run(folder, "verify", cores=2)[1]) / tournaments

    @cached_property
    def room_for_weights(self) -> dict[str, float]:
        folder, weights = self.new_folder(), random.Random(1).randbytes(self.sizes.weights_mb * 10**6)
        with closing(Workspace(folder)) as workspace:
            build_cache = BuildCache(workspace.cache)
            empty = megabytes(workspace.cache)
            for number in range(10):
                bundle = Bundle.of({"bot.py": b"input() # %d" % number, "weights.bin": weights})
                with workspace.db.writing() as sql:
                    bots.submit(sql, "battle", Submission("net", "python", bundle))
                build_cache.prepare(bundle)
        return {
            "database": (folder / "arena.db").stat().st_size / 1e6,
            "cache": megabytes(workspace.cache) - empty,
        }

    def start_up(self, command: list[str]) -> float:
        return 1000 * min(self.seconds(timed(command, CHECKOUT)[1]) for _ in range(5))

    def tournament(
        self, game: str, released: bool, games: int, *words: object, cores: int = 1
    ) -> tuple[dict, float]:
        arena = self.release if released else self.arena
        command = ["tournament", *words, "--game", game, "--games", games, "--seed", 1]
        report, took = arena.report(self.new_folder(), *command, cores=cores)
        if report["forfeits"] or report["games"] % games:
            sys.exit(f"Not every game was played out: {report['forfeits']}")
        return report, self.seconds(took)

    def copies(self, bot: str) -> list[Path]:
        source = HERE / "bots" / bot
        if source.suffix == ".c" and not shutil.which("gcc"):
            raise Unavailable("needs gcc")
        copies = [self.scratch / (name + source.suffix) for name in ("first", "second")]
        for blank_lines, copy in enumerate(copies):  # equal files would be one bot
            copy.write_text(source.read_text() + "\n" * blank_lines)
        return copies

    def seconds(self, took: Took) -> float:
        return took.cpu if self.options.cpu else took.wall

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    @cached_property
    def release(self) -> Arena:
        return Arena.released(self.options.release, self.scratch)

    @cached_property
    def kaggle(self) -> Path:
        """Without its declared dependencies, which run to gigabytes and serve only its own games."""
        folder = self.options.kaggle.resolve()
        for module, wanted in [
            ("flask", "jsonschema requests flask"),
            ("kaggle_environments", f"--no-deps {KAGGLE}"),
        ]:
            if not (folder / module).is_dir():
                print(f"Installing {wanted} into {folder}", file=sys.stderr)
                timed(
                    [sys.executable, "-m", "pip", "install", "--target", folder, *wanted.split()],
                    self.scratch,
                )
        return folder


@cache
def game_length(name: str) -> float:
    """The mean number of decisions in a game between random players."""
    game, rng, decisions = find_game(name)(), random.Random(1), 0
    for number in range(50):
        table = Table(game, bytes([number]))
        while table.state["to_move"] is not None:
            table.act(rng.choice(table.game.legal(table.state)))
            decisions += 1
    return decisions / 50


def megabytes(folder: Path) -> float:
    """A file with many names counts once."""
    return sum({(file := path.lstat()).st_ino: file.st_size for path in folder.rglob("*")}.values()) / 1e6


def report(row: Row, game: str, repeats: int) -> bool:
    """Prints the row, and says whether it meets its target."""
    try:
        runs = [(row.theirs(number), row.ours(number)) for number in range(repeats)]
    except Unavailable as reason:
        print(f"| {row.label} | {game} | | | It {reason} |", flush=True)
        return True
    theirs, ours = sorted(runs, key=lambda run: run[0] / run[1])[(repeats - 1) // 2]
    figures = f"{theirs / ours:.2f} | {row.target or ''} | {ours:,.1f} against {theirs:,.1f} {row.unit}"
    print(f"| {row.label} | {game} | {figures} |", flush=True)
    return theirs / ours >= (row.target or 0)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--full", action="store_true", help="every row, at full size, three times")
    parser.add_argument("--game", action="append", choices=GAMES, help="repeatable; default: all")
    parser.add_argument("--part", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--repeats", type=int, metavar="N")
    parser.add_argument("--release", default=RELEASE, help="a checkout or the commit of release 0.2.0")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a machine that is busy")
    parser.add_argument(
        "--kaggle", type=Path, default=Path.home() / ".cache/dice-arena/kaggle", metavar="DIR"
    )
    options, began = parser.parse_args(), time.monotonic()
    if options.repeats is not None and options.repeats < 1:
        parser.error("--repeats must be at least 1")
    parts = set(options.part or PARTS) - ({"workers"} if options.cpu else set())
    print(f"{hardware()} {'CPU' if options.cpu else 'Wall'} time.\n")
    print("| Speed | Game | Ratio | Target | From |\n|---|---|--:|--:|---|", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        rows = [(row, find_game(game).title) for game in options.game or GAMES for row in bench.rows(game)]
        rows += [(row, "") for row in bench.common_rows()]
        met = [
            report(row, game, options.repeats or bench.sizes.repeats)
            for row, game in rows
            if row.part in parts and (row.short or options.full or options.part)
        ]
    print(f"\nThat took {time.monotonic() - began:.0f} s.")
    return int(options.full and not all(met))


if __name__ == "__main__":
    sys.exit(main())
