"""Measures how many games taking the luck out saves, and that it adds no bias. docs/luck.md has the figures.

    python benchmarks/luck.py saving|bias|master|ranking|cost GAME [--games N]

The exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import combinations, pairwise
from pathlib import Path
from statistics import median

import numpy as np
from lucky_games import at_random, exploiter, first_action, house, mirrored, quitter, sloppy, weaker_expert

from arena.stats import ranking, without_luck
from arena.stats.luck import Half, Sums
from arena.stats.score import Score, Tally
from arena.stats.sequential import SequentialTest
from arena.support.resources import BOTS

MASTER_TARGETS = {"battle": 0.5, "diceland": 0.62, "dinos": 0.57}
FIRST_SEED = 10**9  # far from any seed that an evaluator was trained or tuned on


def saving(game, games=1000):
    """Print var(result) / var(result - luck) for four pairs of bots, and `compare`'s speed for the first."""
    expert, greedy, met = house(game, "expert"), house(game, "greedy"), True
    for title, bots, target in [
        ("expert, a slightly weaker expert", (expert, weaker_expert(game)), 10),
        ("greedy, greedy with 10% random moves", (greedy, sloppy(greedy, 0.1)), 3),
        ("expert, random", (expert, at_random), 0),
        ("random, random", (at_random, at_random), 0),
    ]:
        results, luck = mirrored(game, *bots, games, FIRST_SEED)
        if not results.var():
            print(f"{title}: every game ended alike, so there is nothing to save")
            continue
        weight = Sums.of(zip(results.ravel(), luck.ravel(), strict=True)).weight()
        unweighted, weighted = (results.var() / max((results - w * luck).var(), 1e-9) for w in (1, weight))
        print(
            f"{title}: score {results.mean():.3f}; saving {unweighted:.1f}, or {weighted:.1f} weighted",
            flush=True,
        )
        met &= unweighted >= target and weighted > 0.9
        if target == 10:
            met &= _verdicts(results.mean(axis=1), luck.mean(axis=1))
    return met


def _verdicts(results, luck, runs=100):
    """Print the games that `compare` needs, if its games are drawn from these and moved to a true score."""
    rng, medians = np.random.default_rng(0), {}
    for share in (0.55, 0.52):
        outcomes = np.column_stack([results - results.mean() + share, luck - luck.mean()])
        medians[share] = [
            median(_games_to_a_verdict(outcomes * [1, luckless], rng) for _ in range(runs))
            for luckless in (True, False)
        ]
        print("  a verdict on {:.0%}: {:,.0f} games, or {:,.0f} as played".format(share, *medians[share]))
    return medians[0.55][0] <= 250


def _games_to_a_verdict(outcomes, rng):
    """Simulate one comparison. Rounds of 200 games take turns with 48 of them played again."""
    test, games, batch = SequentialTest(), 0, 0
    while test.verdict(0.02).verdict == "undecided" and games < 20_000:
        if batch % 2 == 0:
            test.add_round(drawn := rng.choice(outcomes, 100).tolist())
            games += 200
        if batch % 2 or batch == 0:
            test.add_singles(drawn[:48], repeated=True)
            games += 48
        batch += 1
    return games


def bias(game, games=20_000):
    """Print four bots' mean luck against a nearly random bot. Against a twin, any bias would cancel."""
    met = True
    for bot in (at_random, first_action, quitter, exploiter):
        luck = mirrored(game, bot, sloppy(first_action, 0.9), games, FIRST_SEED)[1].mean(axis=1)
        error = luck.std(ddof=1) / len(luck) ** 0.5
        print(f"{bot.__name__}: mean luck {luck.mean():+.4f}, standard error {error:.4f}", flush=True)
        met &= abs(luck.mean()) < 3 * error
    return met


def master(game, games=1000):
    """Print the score of `master` against `expert`."""
    results, luck = mirrored(game, house(game, "master"), house(game, "expert"), games, FIRST_SEED)
    for title, scores in (
        ("as played", results.mean(axis=1)),
        ("without luck", (results - luck).mean(axis=1)),
    ):
        margin = 1.96 * scores.std(ddof=1) / len(scores) ** 0.5
        print(f"master against expert, {title}: {scores.mean():.3f} ± {margin:.3f}")
    return scores.mean() >= MASTER_TARGETS[game]


def ranking_of_ten(game, games=1000, runs=400, step=0.015):
    """Print how often a round robin of 50 games a pair finds the best of ten ever sloppier `expert`s."""
    expert, rng = house(game, "expert"), np.random.default_rng(0)
    bots, pairs = [sloppy(expert, step * n) for n in range(10)], list(combinations(range(10), 2))
    pool = {
        (a, b): mirrored(game, bots[a], bots[b], games, FIRST_SEED + n * games)
        for n, (a, b) in enumerate(pairs)
    }

    def rated(rows):
        tallies, halves = [], []
        for (a, b), (results, luck) in pool.items():
            drawn = rows(len(results))
            results, luck = results[drawn], luck[drawn]
            tallies.append(Tally(a, b, Score(*(int((results == share).sum()) for share in (1, 0.5, 0)))))
            for odd in (0, 1):
                halves.append(
                    Half(a, b, odd, Sums.of(zip(results[odd::2].ravel(), luck[odd::2].ravel(), strict=True)))
                )
        return without_luck.rank(10, tallies, halves, range(10)), ranking.rank(10, tallies, range(10))

    truth = {placing.bot: placing.mu for placing in rated(np.arange)[0]}
    steps = [np.mean(pool[pair][0] - pool[pair][1]) for pair in pairwise(range(10))]
    first, first_as_played, held = [], [], []
    for _ in range(runs):
        sharp, plain = rated(lambda size: rng.integers(size, size=25))
        first.append(sharp[0].bot == 0)
        first_as_played.append(plain[0].bot == 0)
        held += [placing.low <= truth[placing.bot] <= placing.high for placing in sharp]
    print(
        f"each scores {min(steps):.1%} to {max(steps):.1%} against the next, {np.mean(steps):.1%} on average"
    )
    print(f"the best is first in {np.mean(first):.1%}, or {np.mean(first_as_played):.1%} as played")
    print(f"the intervals hold the whole pool's rating in {np.mean(held):.1%}")
    return np.mean(first) >= 0.95 and np.mean(held) >= 0.93


def cost(game, games=3):
    """Print a tournament's CPU time with luck and without, as the median of `games` runs."""

    def seconds(folder, *words):
        began = os.times()
        _arena(folder, "tournament", "--game", game, *words)
        ended = os.times()
        return ended.children_user + ended.children_system - began.children_user - began.children_system

    runs = []
    for seed in range(games):
        with tempfile.TemporaryDirectory() as off, tempfile.TemporaryDirectory() as on:
            shutil.copy(BOTS / "random/bot.py", Path(on, "twin.py"))
            twins = ("random", "twin.py", "--games", 600, "--seed", seed)
            first = seconds(off, "--no-luck", "--seed", seed), seconds(on, "--seed", seed)
            again = seconds(off, "--no-luck", "--seed", seed + 100), seconds(on, "--seed", seed + 100)
            runs.append([first, again, (seconds(on, *twins, "--no-luck"), seconds(on, *twins))])
    first, again, twins = np.median(runs, axis=0)
    for title, (off, on) in (("first run", first), ("later run", again), ("two random bots", twins)):
        print(f"{title}: {on:.1f} s with luck, {off:.1f} s without: {on / off:.2f} times")
    return again[1] <= 1.5 * again[0] and first[1] <= 1.5 * first[0] + 5


def _arena(folder, *words):
    command = [sys.executable, "-m", "arena", *map(str, words), "--json"]
    return json.loads(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)


if __name__ == "__main__":
    parts = {
        "saving": saving,
        "bias": bias,
        "master": master,
        "ranking": ranking_of_ten,
        "cost": cost,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("game")
    parser.add_argument("--games", type=int, help="for each pair of bots; for cost, the runs")
    given = parser.parse_args()
    sys.exit(not parts[given.part](given.game, *filter(None, [given.games])))
