"""How often, and how soon, the tests behind `arena compare` are right, on invented games.

Target: equal bots are called different at most 5% of the time, however their form varies by series.
Exits with 1 if that is missed.

    python benchmarks/compare.py [RUNS]
"""

import sys
from collections import Counter
from statistics import median

import numpy as np

from arena.stats.sequential import LUCKLESS_GAMES, PLAIN_GAMES, judge, judge_without_luck

MOST_GAMES = 20_000
SAVING = 10
# The new bot's true score in each of some series, given its score over all.
FORMS = {
    "steady": lambda share, size, rng: np.full(size, share),
    "20 points up or down": lambda share, size, rng: share + rng.choice([-0.2, 0.2], size),
    "throws 1 series in 11": lambda share, size, rng: (rng.random(size) > 1 / 11) * share * 1.1,
    "throws 1 series in 26": lambda share, size, rng: (rng.random(size) > 1 / 26) * share * 1.04,
    "all or nothing": lambda share, size, rng: rng.binomial(1, share, size) * 1.0,
}


def as_played(form, rng):
    return rng.binomial(PLAIN_GAMES, form) / PLAIN_GAMES


def without_luck(form, rng):
    """What an evaluator leaves has heavy tails: here Student's t, whose variance is 5/3."""
    return form + rng.standard_t(5, form.shape) * np.sqrt(form * (1 - form) / SAVING / LUCKLESS_GAMES * 3 / 5)


def first_verdict(test, scores, stride=1):
    """The verdict and the units that it took, looking after every `stride`."""
    for count in range(stride, len(scores) + 1, stride):
        if (verdict := test(scores[:count]).verdict) != "undecided":
            break
    return verdict, count


def main(runs=200):
    met = True
    print("luck  score  form                    better   worse   equal  undecided  median games")
    for luck, test, scored, length in [
        ("out", judge_without_luck, without_luck, LUCKLESS_GAMES),
        ("in", judge, as_played, PLAIN_GAMES),
    ]:
        for share, form in [
            *((0.5, form) for form in FORMS),
            (0.55, "steady"),
            (0.52, "steady"),
            (0.7, "steady"),
        ]:
            rng, size = np.random.default_rng(0), (MOST_GAMES // (2 * length), 2)
            ends = [
                first_verdict(test, scored(FORMS[form](share, size, rng), rng).mean(axis=1))
                for _ in range(runs)
            ]
            count = Counter(verdict for verdict, _ in ends)
            rates = " ".join(f"{count[one] / runs:7.1%}" for one in ("better", "worse", "equal", "undecided"))
            games = median(units for _, units in ends) * 2 * length
            print(f"{luck:4} {share:6.0%}  {form:22} {rates} {games:16,.0f}", flush=True)
            met &= share != 0.5 or count["better"] + count["worse"] <= 0.05 * runs
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
