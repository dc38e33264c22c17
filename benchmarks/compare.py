"""How often, and how soon, the test behind `arena compare` is right.

Targets: equal bots are called different at most 5% of the time, and a 55% bot is found at least
90% of the time, in a median of under 1,500 games. Exits with 1 if one is missed.

    python benchmarks/compare.py [RUNS]
"""

import sys
from collections import Counter
from statistics import median

import numpy as np

from arena.stats.sequential import PLAIN_GAMES, judge

UNIT_GAMES = 2 * PLAIN_GAMES
MOST_GAMES = 20_000
# Between two games of one series. At 1, its first game decides them all: a series then tells no
# more than one game does, and no valid test can be quick.
CORRELATIONS = (0, 0.05, 0.2, 1)
QUICK_UP_TO = 0.05


def units(share, correlation, rng):
    """The new bot's score in each mirrored pair of series. Each series has a form of its own."""
    shape = (MOST_GAMES // UNIT_GAMES, 2)
    if correlation == 0:
        form = np.full(shape, share)
    elif correlation == 1:
        form = rng.binomial(1, share, shape)
    else:
        steadiness = 1 / correlation - 1
        form = rng.beta(share * steadiness, (1 - share) * steadiness, shape)
    return rng.binomial(PLAIN_GAMES, form).sum(axis=1) / UNIT_GAMES


def compare(scores):
    """The verdict and the games that it took, looking after every unit."""
    for count in range(1, len(scores) + 1):
        verdict = judge(scores[:count]).verdict
        if verdict != "undecided":
            break
    return verdict, count * UNIT_GAMES


def main(runs=200):
    met = True
    print("score  correlation  better   worse   equal  undecided  median games")
    for share in (0.5, 0.55, 0.7):
        for correlation in CORRELATIONS:
            rng = np.random.default_rng(0)
            verdicts, games = zip(
                *(compare(units(share, correlation, rng)) for _ in range(runs)), strict=True
            )
            count = Counter(verdicts)
            better, worse, equal, undecided = (
                count[v] / runs for v in ("better", "worse", "equal", "undecided")
            )
            print(
                f"{share:5.0%} {correlation:12} {better:7.1%} {worse:7.1%} {equal:7.1%} {undecided:10.1%} "
                f"{median(games):13,.0f}",
                flush=True,
            )
            if share == 0.5:
                met &= better + worse <= 0.05
            elif correlation <= QUICK_UP_TO:
                met &= better >= 0.9 and median(games) < 1500
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
