"""Measures whether what `arena review` says holds. docs/reviews.md has the method and the figures.

    python benchmarks/reviews.py mistakes|stronger|flaws|time GAME [--games N]

The exit status is 1 if a target is missed.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import chain, islice, zip_longest
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

from deeper_dinos import deeper_bot
from lucky_games import at_random, house, sloppy

from arena.analysis.judge import THOROUGH, EffortBudget, for_mover, is_mistake, is_suspect, settled
from arena.analysis.rollouts import Rollouts
from arena.analysis.series import estimate_costs, game_luck
from arena.analysis.solver import Solver
from arena.games import Evaluator, State
from arena.games.dice import bot_seed, secret_from_seed
from arena.games.evaluator import result
from arena.games.table import Table
from arena.records.record import Decision
from arena.sdk import Turn, load_game

FIRST_SEED = 2 * 10**9  # clear of any that a model was trained on
TRIALS, HORIZON = (24, 48, 96, 192), 48  # of the independent rollouts
QUICK_COSTS = (0.015, 0.02, 0.03, 0.04, 0.06, 0.08, 0.1, 0.12, 0.16)
FLAWS = {
    "battle": {"spend": "repairs", "reroll": "rerolls", "fight": "kills"},
    "diceland": {"place": "placements", "attack": "attacks"},
    "dinos": {"place": "placements", "pick": "picks", "move": "moves"},
}


class Move(NamedTuple):
    """A decision from a game, as the quick judge estimated it."""

    evaluator: Evaluator
    state: State
    decision: Decision


class Checked(NamedTuple):
    """A suspect's quick estimate, its verdict, and its true cost with the standard error of that."""

    quick: Decision
    verdict: Decision
    truth: float
    error: float


class LongRollouts(Rollouts):
    """Rollouts with other dice and a longer horizon, which read what an opponent's earlier move revealed."""

    def guess(self, rng):
        """In Battle Dice, a first general that has kept its line holds one that is worth keeping."""
        view = self._view
        has_kept = view["phase"] == "reroll" and view["to_move"] != view["general"] and None in view["lines"]
        for _ in range(1000):
            state = super().guess(rng)
            if not has_kept:
                break
            earlier = self._game.view(state | {"to_move": view["general"]}, view["general"])
            if self.choose([earlier], [self._game.legal(earlier)]) == [{"reroll": []}]:
                break
        return state


def searcher(game):
    """Return a bot that is stronger than the quick judge: `master`, with small positions solved.

    No position of Dinos is small, so there the bot searches a move deeper.
    """
    if game == "dinos":
        return deeper_bot()
    master = house(game, "master")

    def decide(turn):
        state = turn.game.sample(turn.state, Random(0))
        if len(turn.legal) > 1 and (exact := Solver(turn.game, 300).action_values(state)):
            chances = for_mover(turn.state, exact)
            return turn.legal[chances.index(max(chances))]
        return master(turn)

    return decide


def games_of(game, bot, rival, games):
    """Play games from alternate seats, and yield the bot's seat, the table and the actions of each."""
    for number in range(games):
        key, seat = secret_from_seed(FIRST_SEED + number), number % 2
        table, actions = Table(load_game(game), key), []
        rules, rngs = table.game, [Random(bot_seed(key, one)) for one in (0, 1)]
        while (mover := table.state["to_move"]) is not None:
            legal, view = rules.legal(table.state), rules.view(table.state, mover)
            turn = Turn(rules, mover, view, legal, table.news(mover), rngs[mover])
            actions.append(legal.index((bot if mover == seat else rival)(turn)))
            table.act(legal[actions[-1]])
        yield seat, table, actions


def moves_in(games):
    """Yield each of the bot's decisions that had a choice."""
    for seat, table, actions in games:
        evaluator = table.game.evaluator()
        states = [state for state, _ in table.steps if state["to_move"] is not None]
        for decision in estimate_costs(evaluator, states, actions, (seat,)):
            yield Move(evaluator, states[decision.turn - 1], decision)


def score_without_luck(seat, table):
    luck = game_luck(table.game.evaluator().swings([state for state, _ in table.steps])).luck
    score = result(table.game.winner(table.state)) - luck
    return 1 - score if seat else score


def check(move):
    """Settle a suspect as a review does, and then find its true cost independently."""
    evaluator, state, quick = move
    verdict = settled(evaluator, state, quick, EffortBudget(THOROUGH))
    if verdict.method == "exact":
        return Checked(quick, verdict, verdict.cost, 0)
    rollouts = LongRollouts(evaluator, evaluator.game.view(state, quick.seat), HORIZON, seed=1)
    for trials in TRIALS:
        better, played = rollouts.results([quick.better, quick.played], trials)
        gains = [one - other for one, other in zip(better, played, strict=True)]
        error = stdev(gains) / trials**0.5
        # A named mistake is followed until its sign is beyond doubt. Other suspects matter only on average.
        if error <= (verdict.cost / 4 if is_mistake(verdict) else max(quick.cost / 3, 0.02)):
            break
    return Checked(quick, verdict, fmean(gains), error)


def report(title, named, claim):
    """Print how some named mistakes held up, and return whether they meet the targets."""
    if not named:
        print(f"  {title}: none")
        return True
    real = sum(one.truth > 0 for one in named)
    claimed, truth = fmean(claim(one).cost for one in named), fmean(one.truth for one in named)
    print(
        f"  {title}: {real} of {len(named)} real; claimed {100 * claimed:.1f} points, true {100 * truth:.1f}",
        flush=True,
    )
    return real >= 0.95 * len(named) and abs(claimed - truth) <= truth / 4


def in_turn(*sequences):
    return [one for row in zip_longest(*sequences) for one in row if one]


def mistakes(game, games=20, suspects=200):
    """Check the bots' suspects in turn: a bot's worst and random others alternately. Ctrl-C reports early."""
    expert, queues = house(game, "expert"), []
    bots = {
        "random": at_random,
        "greedy": house(game, "greedy"),
        "expert": expert,
        "master with 10% random moves": sloppy(house(game, "master"), 0.1),
        "master with more search": searcher(game),
    }
    for title, bot in bots.items():
        moves = sorted(moves_in(games_of(game, bot, expert, games)), key=lambda move: -move.decision.cost)
        suspected = [move for move in moves if is_suspect(move.decision)]
        worst, others = suspected[: games // 2], suspected[games // 2 :]
        queues.append([(title, move) for move in in_turn(worst, Random(0).sample(others, len(others)))])
        rate = 100 * fmean(move.decision.cost for move in moves)
        print(f"{title}: error rate {rate:.2f}, {len(suspected)} suspects", flush=True)

    by_bot = {title: [] for title in bots}
    with suppress(KeyboardInterrupt):
        for title, move in islice(in_turn(*queues), suspects):
            by_bot[title].append(check(move))
    for title, checked in by_bot.items():
        print(f"{title}:")
        report("suspected", checked, lambda one: one.quick)
        report("named", [one for one in checked if is_mistake(one.verdict)], lambda one: one.verdict)
    everything = list(chain(*by_bot.values()))

    print("All bots, by the quick judge alone:")
    for least in QUICK_COSTS:
        over = [one for one in everything if one.quick.cost >= least]
        report(f"from {100 * least:g} points", over, lambda one: one.quick)
    print("All bots:")
    named = [one for one in everything if is_mistake(one.verdict)]
    met = report("named by a review", named, lambda one: one.verdict)
    report("of those, by rollouts", [one for one in named if one.error], lambda one: one.verdict)
    met &= report(
        "marked on the site", [one for one in everything if is_mistake(one.quick)], lambda one: one.quick
    )
    covered = sum(
        abs(one.verdict.cost - one.truth) <= one.verdict.error + 2 * one.error + 1e-9 for one in named
    )
    print(f"  {covered} of {len(named)} named costs agree with the true ones, within the errors of both")
    return met


def stronger(game, games=100, suspects=40):
    """Print the scores of `master` and the searcher, and check a sample of the searcher's suspects."""
    expert = house(game, "expert")
    for title, bot in (("master", house(game, "master")), ("master with more search", searcher(game))):
        played = list(games_of(game, bot, expert, games))
        scores = [score_without_luck(seat, table) for seat, table, _ in played]
        margin = 1.96 * stdev(scores) / games**0.5
        print(f"{title} against expert, without luck: {fmean(scores):.3f} ± {margin:.3f}", flush=True)
    moves = list(moves_in(played))
    suspected = [move for move in moves if is_suspect(move.decision)]
    points = 100 * sum(move.decision.cost for move in moves)
    print(f"{points / games:.1f} points a game, error rate {points / len(moves):.2f}")
    print(f"{len(suspected)} suspects in {len(moves)} decisions", flush=True)
    checked = list(map(check, Random(0).sample(suspected, min(suspects, len(suspected)))))
    report("suspected", checked, lambda one: one.quick)
    named = report("named", [one for one in checked if is_mistake(one.verdict)], lambda one: one.verdict)
    marked = report(
        "marked on the site", [one for one in checked if is_mistake(one.quick)], lambda one: one.quick
    )
    return named and marked


def flaws(game, games=60, **_):
    """Plant a flaw in each phase of `expert`. That kind of decision must rise most, by both measures."""
    expert, met = house(game, "expert"), True

    def measures(bot):
        points, decisions = Counter(), Counter()
        for move in moves_in(games_of(game, bot, expert, games)):
            points[move.decision.kind] += 100 * move.decision.cost
            decisions[move.decision.kind] += 1
        return {
            "points a game": Counter({kind: points[kind] / games for kind in points}),
            "error rate": Counter({kind: points[kind] / decisions[kind] for kind in points}),
        }

    sound = measures(expert)
    for measure, by_kind in sound.items():
        print(f"expert, {measure}:", {kind: round(figure, 2) for kind, figure in by_kind.items()})
    for phase, kind in FLAWS[game].items():
        flawed = measures(
            lambda turn, phase=phase: (at_random if turn.state["phase"] == phase else expert)(turn)
        )
        for measure, by_kind in flawed.items():
            rises = {name: round(figure - sound[measure][name], 2) for name, figure in by_kind.items()}
            print(f"random {kind}, rise in {measure}: {rises}", flush=True)
            met &= max(rises, key=rises.get) == kind
    return met


def timed(game, **_):
    """Time the real command on a weak bot and a strong one. Only the strong one is near the judge."""
    met = True
    for bot in ("greedy", "master"):
        with tempfile.TemporaryDirectory() as folder:
            began, used = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            command = [sys.executable, "-m", "arena", "review", bot, "--game", game, "--seed", "1"]
            printed = subprocess.run(command, cwd=folder, capture_output=True, check=True, text=True).stdout
        seconds, used = (
            time.perf_counter() - began,
            sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used,
        )
        print(f"{printed}\n{bot}: {seconds:.1f} s, and {used:.1f} s of CPU time\n", flush=True)
        met &= seconds <= 30 and ("too near the judge" in printed) == (bot == "master")
    return met


if __name__ == "__main__":
    parts = {"mistakes": mistakes, "stronger": stronger, "flaws": flaws, "time": timed}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("game", choices=FLAWS)
    parser.add_argument("--games", type=int, help="for each bot")
    parser.add_argument("--suspects", type=int, help="to check in all")
    given = parser.parse_args()
    sizes = {name: size for name in ("games", "suspects") if (size := getattr(given, name))}
    sys.exit(not parts[given.part](given.game, **sizes))
