"""Does the ladder order 32 bots as well as a round robin, on half the games?

Skills are drawn from TrueSkill's prior and games follow its model. Both formats are judged by the
pairs that the fitted leaderboard has in the wrong order. Exits with 1 if the ladder does worse.

    python benchmarks/ladder.py [FIELDS]
"""

import math
import sys
from itertools import combinations
from statistics import NormalDist, mean, median, stdev

import numpy as np

from arena.schedule import Ladder, RoundRobin
from arena.stats.ranking import rank
from arena.stats.rating import BETA, PRIOR_MU, PRIOR_SIGMA
from arena.stats.score import Score, Tally

BOTS = 32
PERFORMANCE_GAP = NormalDist(0, math.sqrt(2) * BETA)


def rounds(tournament, skills, rng):
    """Play a tournament, yielding all its tallies so far after each round."""
    results = []
    while pairings := tournament.next_round(results):
        results.append([])
        for first, second, games in pairings:
            wins = int(rng.binomial(games, PERFORMANCE_GAP.cdf(skills[first] - skills[second])))
            results[-1].append(Tally(first, second, Score(wins, 0, games - wins)))
        yield [tally for finished in results for tally in finished]


def order(bots, tallies):
    return [placing.bot for placing in rank(bots, tallies, range(bots))]


def trial(tournament, skills, rng):
    """The pairs left in the wrong order, and the games played."""
    *_, tallies = rounds(tournament, skills, rng)
    wrong = sum(skills[high] < skills[low] for high, low in combinations(order(BOTS, tallies), 2))
    return int(wrong), sum(tally.score.games for tally in tallies)


def against_round_robin(games, fields):
    everyone = RoundRobin(BOTS, games)
    ladder = Ladder(BOTS, games, budget=everyone.most_games // 2)
    trials = []
    for seed in range(fields):
        rng = np.random.default_rng(seed)
        skills = rng.normal(PRIOR_MU, PRIOR_SIGMA, BOTS)
        trials.append((*trial(everyone, skills, rng), *trial(ladder, skills, rng)))
    wrong, played, ladder_wrong, ladder_played = map(mean, zip(*trials, strict=True))
    error = stdev(row[0] - row[2] for row in trials) / math.sqrt(fields)
    print(
        f"{games} games a pairing: round robin {wrong:.2f} wrong pairs in {played:,.0f} games; "
        f"ladder {ladder_wrong:.2f} in {ladder_played:,.0f} (standard error of the difference {error:.2f})"
    )
    return ladder_wrong <= wrong


def newcomer(seed):
    """The games that a new bot plays before it first stands within one place of its true rank."""
    rng = np.random.default_rng(seed)
    skills = rng.normal(PRIOR_MU, PRIOR_SIGMA, BOTS + 1)
    *_, history = rounds(RoundRobin(BOTS, 100), skills, rng)
    true_place = int((skills > skills[BOTS]).sum())
    for tallies in rounds(Ladder(BOTS + 1, 100, history=history), skills, rng):
        if abs(order(BOTS + 1, history + tallies).index(BOTS) - true_place) <= 1:
            return sum(tally.score.games for tally in tallies if BOTS in tally[:2])
    return math.inf


def twins_called_different(seed):
    """Whether a ladder that runs until it rests leaves two equal bots shown as told apart."""
    ladder = Ladder(2, 100, budget=100_000)
    *_, tallies = rounds(ladder, [PRIOR_MU] * 2, np.random.default_rng(seed))
    return not rank(2, tallies, [0, 1])[0].close_to_next


def main(fields=100):
    met = [against_round_robin(games, fields) for games in (20, 100)]
    needed = sorted(newcomer(seed) for seed in range(fields))
    print(
        f"A newcomer is within one place of its true rank after a median of {median(needed):,.0f} "
        f"of its games, and 9 times in 10 after {needed[fields * 9 // 10 - 1]:,.0f}"
    )
    fooled = sum(twins_called_different(seed) for seed in range(10 * fields)) / (10 * fields)
    print(f"Two equal bots are shown as told apart when the ladder rests {fooled:.1%} of the time")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
