"""How fast one can train and search: environment steps and random playouts, beside a release and OpenSpiel.

    python benchmarks/training_speed.py [--release COMMIT_OR_CHECKOUT] [--repeats N]

Each figure is the median of the repeats, in CPU time on one core, and the contenders take turns. Every loop
picks a random legal action, and that counts toward its time. So do resets, but imports and warming up do not.
"""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from random import Random
from statistics import median

import numpy as np
from timing import CHECKOUT, Arena, Unavailable, hardware, timed

RELEASE = "5337358"  # 0.2.0
GAMES = {"battle": "Battle Dice", "diceland": "Diceland", "dinos": "Dinos"}
BATCH = 256
SECONDS = 0.25  # of each measurement

Work = Callable[[], int]  # This does some steps or playouts, and returns how many.


def single_steps(name: str) -> Work:
    from arena.pettingzoo import env

    table, rng = env(name), Random(1)
    table.reset(seed=1)

    def game() -> int:
        table.reset()
        steps = 0
        for _ in table.agent_iter():
            seen, _, over, _, _ = table.last()
            table.step(None if over else rng.choice(seen["action_mask"].view(bool).nonzero()[0].tolist()))
            steps += not over
        return steps

    return game


def batched_steps(name: str) -> Work:
    from arena.pettingzoo import vector_env

    tables, rng = vector_env(name, BATCH), np.random.default_rng(1)
    seen, _ = tables.reset(seed=1)
    width = tables.single_action_space.n

    def step() -> int:
        nonlocal seen
        allowed = np.flatnonzero(seen["action_mask"].view(bool))
        bounds = allowed.searchsorted(np.arange(BATCH + 1) * width)
        seen, *_ = tables.step(allowed[rng.integers(bounds[:-1], bounds[1:])] % width)
        return BATCH

    for _ in range(100):  # The games start together, and this spreads them over their phases.
        step()
    return step


def openspiel_steps(name: str) -> Work:
    from open_spiel.python import rl_environment

    table, rng = rl_environment.Environment(name), Random(1)
    table.seed(1)

    def game() -> int:
        now, steps = table.reset(), 0
        while not now.last():
            seen = now.observations
            now = table.step([rng.choice(seen["legal_actions"][seen["current_player"]])])
            steps += 1
        return steps

    return game


def playouts(name: str, how: str) -> Work:
    """Whole games from the start, by `playout` or by a loop over `after` or `apply`, on 20 fields in turn."""
    from arena.sdk import load_game

    rng = Random(1)
    games = [load_game(name).setup(rng.randrange) for _ in range(20)]

    def play_each() -> int:
        for game in games:
            state = game.roll(game.start(), rng)
            if how == "playout":
                game.playout(state, rng)
            elif how == "after":
                while not game.is_over(state):
                    state = game.roll(game.after(state, rng.choice(game.legal(state))), rng)
            else:
                while not game.is_over(state):
                    state = game.roll(game.apply(state, rng.choice(game.legal(state)))[0], rng)
        return len(games)

    return play_each


def rate(work: Work) -> float:
    work()
    done, began = 0, time.process_time()
    while (took := time.process_time() - began) < SECONDS:
        done += work()
    return done / took


def measure(contender: str) -> dict[str, float]:
    """Return the rates of whichever `arena` this process imports, or OpenSpiel's."""
    if contender == "openspiel":
        return {"openspiel": rate(openspiel_steps("backgammon"))}
    rates = {}
    for name in GAMES:
        if contender == "release":
            rates[f"old step {name}"] = rate(single_steps(name))
            rates[f"after {name}"] = rate(playouts(name, "after"))
            rates[f"apply {name}"] = rate(playouts(name, "apply"))
        else:
            rates[f"step {name}"] = rate(single_steps(name))
            rates[f"batch {name}"] = rate(batched_steps(name))
            rates[f"playout {name}"] = rate(playouts(name, "playout"))
    return rates


def print_table(rates: dict[str, float]) -> None:
    def row(title: str, key: str, over: str = "") -> None:
        figures = [rates[f"{key} {name}"] for name in GAMES]
        if over:
            bases = [rates[over if over == "openspiel" else f"{over} {name}"] for name in GAMES]
            cells = [f"{figure / base:.1f}" for figure, base in zip(figures, bases, strict=True)]
        else:
            cells = [f"{float(f'{figure:.2g}'):,.0f}" for figure in figures]
        print(f"| {' | '.join([title, *cells])} |")

    print(f"| Speed | {' | '.join(GAMES.values())} |\n|---|--:|--:|--:|")
    row("Steps of `env` a second", "step")
    row("Over the release's", "step", "old step")
    row("Over OpenSpiel's", "step", "openspiel")
    row(f"Steps of `vector_env` a second, with {BATCH} games", "batch")
    row("Over the release's `env`", "batch", "old step")
    row("Over OpenSpiel's", "batch", "openspiel")
    row("Playouts a second", "playout")
    row("Over the release's loop with `after`, as its manual has it", "playout", "after")
    row("Over the release's loop with `apply`", "playout", "apply")
    print(f"\nOpenSpiel's `rl_environment` took {rates['openspiel']:,.0f} steps a second at backgammon.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--release", default=RELEASE, help="a commit or a checkout [default: 0.2.0]")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        print(json.dumps(measure(arguments.measure)))
        return
    print(hardware(), end="\n\n", flush=True)
    runs: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        try:
            release = Arena.released(arguments.release, scratch).source
        except Unavailable as lack:
            sys.exit(f"This {lack}.")
        for _ in range(arguments.repeats):
            for contender, source in (("release", release), ("checkout", CHECKOUT), ("openspiel", CHECKOUT)):
                command = [sys.executable, Path(__file__).resolve(), "--measure", contender]
                output, _ = timed(command, scratch, PYTHONPATH=str(source), OMP_NUM_THREADS="1")
                for key, figure in json.loads(output).items():
                    runs.setdefault(key, []).append(figure)
    print_table({key: median(figures) for key, figures in runs.items()})


if __name__ == "__main__":
    main()
