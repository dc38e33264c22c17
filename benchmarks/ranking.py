"""CPU time to rank 200 bots that have all met, over a million games. Exits with 1 past 0.5 s.

OPENBLAS_NUM_THREADS=1 python benchmarks/ranking.py
"""

import random
import sys
import time
from itertools import combinations
from statistics import NormalDist

BOTS = 200
GAMES = 51  # for each pair


def counts():
    rng, performance_gap = random.Random(0), NormalDist(0, 5.9)
    skills = [rng.gauss(25, 25 / 3) for _ in range(BOTS)]
    for first, second in combinations(range(BOTS), 2):
        chance, draws = performance_gap.cdf(skills[first] - skills[second]), rng.randrange(3)
        wins = sum(rng.random() < chance for _ in range(GAMES - draws))
        yield first, second, wins, draws, GAMES - draws - wins


def main():
    rows = list(counts())
    start = time.process_time()
    from arena.stats.ranking import circles, rank  # a command pays for the imports too
    from arena.stats.score import Score, Tally

    tallies = [
        Tally(first, second, Score(wins, draws, losses)) for first, second, wins, draws, losses in rows
    ]
    rank(BOTS, tallies, range(BOTS))
    circles(tallies, range(BOTS))
    seconds = time.process_time() - start
    print(f"{BOTS} bots, {len(rows) * GAMES:,} games: {seconds:.2f} s")
    return 0 if seconds < 0.5 else 1


if __name__ == "__main__":
    sys.exit(main())
