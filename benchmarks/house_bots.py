"""Measures a game's house bots against each other, in this process and with no clock.

    python benchmarks/house_bots.py battle --games 2000 --options '{"dice": 8}'

Each seed is played twice, with the seats swapped. A draw scores a half. The exit status is 1 if
a score, less its 95% margin, misses its target.
"""

import argparse
import json
import runpy
import statistics
import sys
import time
import tomllib

from arena.bots.house import SEARCH, SEARCH_PARAMS, house_bots
from arena.sdk import Action, Game, Turn, load_game, play

TARGETS = {("greedy", "random"): 0.80, ("expert", "random"): 0.80, ("expert", "greedy"): 0.65}
HIGHER_TARGETS = {"battle": {("expert", "random"): 0.90}}  # solving its fights alone scores that


class Timed:
    """A house bot, freshly loaded, that counts the CPU time of its moves."""

    def __init__(self, game: Game, name: str) -> None:
        path = house_bots(type(game))[name]
        self.decide = runpy.run_path(str(path / "bot.py" if path.is_dir() else path))["decide"]
        self.params = {}
        if path == SEARCH:
            self.params = (
                tomllib.loads((path / "bot.toml").read_text("utf-8"))["params"] | SEARCH_PARAMS[name]
            )
        self.total = self.slowest = 0.0

    def __call__(self, turn: Turn) -> Action:
        began = time.process_time()
        action: Action = self.decide(turn.with_params(self.params))
        spent = time.process_time() - began
        self.total, self.slowest = self.total + spent, max(self.slowest, spent)
        return action


def mirrored_score(game: Game, bot: Timed, opponent: Timed, seed: int) -> float:
    winners = play(game, [bot, opponent], seed).winner, play(game, [opponent, bot], seed).winner
    return sum(0.5 if winner is None else winner == seat for seat, winner in enumerate(winners)) / 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("game")
    parser.add_argument("--games", type=int, default=1000, help="for each pair of bots")
    parser.add_argument("--options", type=json.loads, default={}, help="rule options, as JSON")
    arguments = parser.parse_args()
    game, seeds = load_game(arguments.game, arguments.options), range(max(2, arguments.games // 2))
    missed = False
    for (name, against), target in (TARGETS | HIGHER_TARGETS.get(game.name, {})).items():
        bot, opponent = Timed(game, name), Timed(game, against)
        scores = [mirrored_score(game, bot, opponent, seed) for seed in seeds]
        score, margin = statistics.mean(scores), 1.96 * statistics.stdev(scores) / len(scores) ** 0.5
        missed |= score - margin < target
        print(
            f"{name} against {against}: {score:.3f} ± {margin:.3f} over {2 * len(seeds)} games "
            f"(target {target:.2f}); {name} takes {500 * bot.total / len(seeds):.1f} ms a game, "
            f"{1000 * bot.slowest:.1f} ms for its slowest move",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
