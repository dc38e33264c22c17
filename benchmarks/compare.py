"""How often, and how soon, `arena compare` is right, on simulated bots whose true score is known.

Exits with 1 if equal bots are called different more than 5% of the time.

    python -m benchmarks.compare [RUNS]
"""

import sys
from collections import Counter
from statistics import median

from tests.simulated import collapses, compared, leaks, learns, moody, steady

MOST_GAMES = 6000
BOTS = {
    "50%, steady": steady(0.5),
    "50%, learns in its first 5 games": learns,
    "50%, tires after 12 games": leaks,
    "50%, 20 points up or down by series": moody(0.2),
    "50%, wins or loses a whole series": moody(0.5),
    "50%, loses 1 series in 11": collapses(11),
    "50%, loses both series of 1 deal in 11": collapses(11, together=True),
    "50%, loses both series of 1 deal in 26": collapses(26, together=True),
    "52%, steady": steady(0.52),
    "55%, steady": steady(0.55),
    "70%, steady": steady(0.7),
}
WAYS = {"seeded": {}, "unseeded": {"seeded": False}, "luck left in": {"luck": False}}


def main(runs=100):
    print(f"{'Wrong verdicts, and median games':40}" + "".join(f"{way:>16}" for way in WAYS))
    worst = 0
    for name, bot in BOTS.items():
        cells = []
        for way in WAYS.values():
            ends = [compared(bot, seed, max_games=MOST_GAMES, **way) for seed in range(runs)]
            verdicts = Counter(end.result.verdict for end in ends)
            wrong = verdicts["worse"] + verdicts["better" if name.startswith("50%") else "equal"]
            worst = max(worst, wrong / runs)
            games = median(end.games for end in ends)
            cells.append(f"{wrong / runs:8.1%}{'none' if verdicts['undecided'] > runs / 2 else games:>8}")
        print(f"{name:40}{''.join(cells)}", flush=True)
    return worst > 0.05


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
