"""How often the leaderboard's 95% intervals hold the truth when bots' form varies by series.

The games are simulated: round robins at the default 200 games a pairing, in series of 100, between bots
that each score 53% against the next. Seat 0 is worth 3 points. In each series, an erratic bot scores 10
points more or less than usual. A pair plays the same dice from both seats, and they decide a random share of
its games alike. Widths are relative to intervals that take every game as independent.

    python benchmarks/form.py [RUNS]
"""

import sys
from itertools import combinations
from statistics import NormalDist

import numpy as np

from arena.stats.form import allow_for_form
from arena.stats.ranking import rank
from arena.stats.rating import BETA, fit
from arena.stats.score import Score, SeriesTally

GAP = NormalDist(0, 2**0.5 * BETA)
SERIES_GAMES, FORM, SEAT = 100, 0.1, 0.03
FIELDS = [  # bots, house bots among them, erratic bots, and series in each seat
    (10, 0, 0, 1),
    (10, 0, 1, 1),
    (10, 0, 10, 1),
    (6, 0, 0, 1),
    (6, 0, 6, 1),
    (4, 3, 0, 1),
    (4, 3, 1, 1),
    (3, 3, 0, 1),
    (3, 0, 0, 1),
    (3, 0, 3, 1),
    (3, 0, 3, 3),
    (2, 0, 2, 5),
]


def round_robin(skills, erratic, house, deals, rng):
    for pair in [*combinations(range(len(skills)), 2)] * deals:
        dice, shared = rng.random((2, SERIES_GAMES)), rng.random(SERIES_GAMES) < rng.random()
        dice[1, shared] = dice[0, shared]
        for (first, second), luck in zip((pair, pair[::-1]), dice, strict=True):
            form = rng.choice([-FORM, FORM], 2) @ erratic[[first, second]]
            wins = int((luck < GAP.cdf(skills[first] - skills[second]) + SEAT + form).sum())
            yield SeriesTally.of_series(first, second, Score(wins, 0, SERIES_GAMES - wins), house)


def simulate(bots, erratic_bots, deals, runs, house_bots=0):
    """Return arrays by run and bot: whether it is erratic, whether its interval held, and its width."""
    rng, skills, rows = np.random.default_rng(0), np.arange(bots) * GAP.inv_cdf(0.53), []
    for _ in range(runs):
        order = rng.permutation(bots)
        erratic, house = order < erratic_bots, set(np.flatnonzero(order >= bots - house_bots))
        series = list(round_robin(skills, erratic, house, deals, rng))
        tallies = allow_for_form(series)
        fitted = fit(bots, tallies)
        truth = skills + np.average(fitted.mu - skills, weights=fitted.information)
        naive = {placing.bot: placing.sigma for placing in rank(bots, series, range(bots))}
        rows += [
            (erratic[one.bot], one.low <= truth[one.bot] <= one.high, one.sigma / naive[one.bot])
            for one in rank(bots, tallies, range(bots))
        ]
    return tuple(map(np.array, zip(*rows, strict=True)))


def main(runs=1000):
    print("bots    house  erratic  games a pair  erratic held  steady held  steady width")
    for bots, house_bots, erratic_bots, deals in FIELDS:
        erratic, held, width = simulate(bots, erratic_bots, deals, runs, house_bots)
        cells = [held[erratic], held[~erratic], width[~erratic]]
        shown = "".join(f"{cell.mean():14.1%}" if cell.size else " " * 14 for cell in cells)
        print(f"{bots:4} {house_bots:8} {erratic_bots:8} {2 * deals * SERIES_GAMES:13,}{shown}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
