"""How much of a known gain `arena tune` finds, beside plain SPSA; and how often it claims a false one.

    python benchmarks/tune.py [gain] [spsa] [null] [--runs N]

The tuner is the real one, comparison included. Its games are Battle Dice with hq=3, played in this process.
Each bot is `greedy`, but moves at random with a chance that depends on its parameters and is 0 at the best
setting. So a setting's true score depends on that chance alone, and is read from a curve measured once.
"""

import argparse
import math
import time
from collections.abc import Callable
from functools import cache
from random import Random
from statistics import median
from typing import NamedTuple

import numpy as np
import tomli_w
from lucky_games import house, sloppy

from arena import sdk
from arena.analysis.series import analyse
from arena.bots import Bundle, Submission
from arena.games.dice import bot_seed, secret_from_seed
from arena.games.table import Table
from arena.play.lookup import Bot
from arena.play.match import MatchSummary, play_match
from arena.play.session import Session
from arena.play.tuning.space import parse_space
from arena.play.tuning.tuner import Task, tune
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, RecordingOptions, SeriesRecord, game_digest, game_key
from arena.runner.build import BuildChoice
from arena.runner.pools import Pool

GAME = sdk.load_game("battle", {"hq": 3})
GREEDY = house("battle", "greedy")
SLIPS = 0.55  # the chance of a random move, at the defaults
GAMES, SPSA_GAMES = 3000, (3000, 40_000, 80_000)
SPSA_RATE = 0.002  # the usual


class Subject(NamedTuple):
    defaults: dict
    ranges: list[str]
    distance: Callable[[dict], float]  # from the best setting

    def slips(self, setting):
        return min(SLIPS * self.distance(self.defaults | setting) / self.distance(self.defaults), 1)

    def contender(self):
        files = {"bot.toml": tomli_w.dumps({"params": self.defaults}).encode()}
        return Bot("bot", Submission("bot", "python", Bundle.of(files)))


SUBJECTS = {
    "3 parameters, 1 idle": Subject(
        defaults={"risk": 0.3, "depth": 2, "idle": 0.5},
        ranges=["risk=0..1", "depth=1..9", "idle=0..1"],
        distance=lambda p: (p["risk"] - 0.7) ** 2 + ((p["depth"] - 5) / 8) ** 2,
    ),
    "5, with a log scale, a choice and a ridge; 1 idle": Subject(
        defaults={"rate": 0.3, "style": "shy", "a": 0.2, "b": 0.4, "idle": 3},
        ranges=["rate=0.001..1:log", "style=shy,bold,sly", "a=0..1", "b=0..1", "idle=0..10"],
        distance=lambda p: (
            (math.log10(p["rate"] / 0.02) / 3) ** 2
            + 0.1 * (p["style"] != "bold")
            + (p["a"] + p["b"] - 1.2) ** 2 / 2
            + (p["a"] - p["b"]) ** 2 / 8
        ),
    ),
    "8, 4 idle": Subject(
        defaults={"a": 0.35, "b": 0.55, "c": 30, "d": 0.5, "e": 0.5, "f": 0.2, "g": 4, "h": True},
        ranges=["a=0..1", "b=0..1", "c=0..100", "d=0..1", "e=0..1", "f=0..1", "g=1..6", "h"],
        distance=lambda p: math.dist((p["a"], p["b"], p["c"] / 100, p["d"]), (0.7, 0.25, 0.6, 0.8)) ** 2,
    ),
}
# Its parameters change which moves are random, and not how many.
FLAT = Subject({"a": 0.5, "b": 0.5, "c": 3}, ["a=0..1", "b=0..1", "c=1..9"], distance=lambda p: 1)
DIAL = Subject({"slips": SLIPS}, [], distance=lambda p: p["slips"])


def play(subject, settings, key):
    table, actions = Table(GAME, key), []
    bots = [sloppy(GREEDY, subject.slips(setting)) for setting in settings]
    salts = [repr(setting) if subject is FLAT else "" for setting in settings]
    rngs = [Random(f"{bot_seed(key, seat)}{salts[seat]}") for seat in (0, 1)]
    while (seat := table.state["to_move"]) is not None:
        legal = GAME.legal(table.state)
        action = bots[seat](sdk.Turn(GAME, seat, GAME.view(table.state, seat), legal, [], rngs[seat]))
        actions.append(legal.index(action))
        table.act(action)
    return GameRecord(GAME.winner(table.state), actions, game_digest(actions, table.state))


class InProcess(Pool):
    def __init__(self, subject):
        self.subject = subject

    def prepare(self, bundle):
        return BuildChoice()

    def run(self, series, fetch):
        for one in series:
            params = [seated.params for seated in one.bots]
            games = [
                play(self.subject, params, game_key(one.key, one.first_game + n)) for n in range(one.games)
            ]
            yield one, SeriesRecord(games, analysis=analyse(one, games, None))

    def close(self):
        pass


def practice(subject, seed):
    conditions = Conditions.of(GAME, Limits(), sandboxed=False)
    return Session(
        InProcess(subject), conditions, secret_from_seed(seed), recording=RecordingOptions(luck=True)
    )


@cache
def curve():
    """The score against the defaults, by the chance of a slip: a parabola through 50% at the defaults."""
    chances, scores, bot = np.array([0, 0.05, 0.15, 0.3, 0.85]), [], DIAL.contender()
    for seed, chance in enumerate(chances):
        summary = MatchSummary()
        for side in play_match(practice(DIAL, -1 - seed), bot.set_to({"slips": float(chance)}), bot, 5000):
            summary.add(side)
        scores.append(summary.without_luck().score)
    terms = np.column_stack([chances - SLIPS, (chances - SLIPS) ** 2])
    slope, bend = np.linalg.lstsq(terms, np.array(scores) - 0.5, rcond=None)[0]
    fitted = np.polynomial.Polynomial([0, slope, bend])
    print(f"Scores at slips of {chances}: {np.round(scores, 3)}. To gain: {100 * fitted(-SLIPS):.1f} points.")
    return fitted


def recovered(subject, setting):
    return curve()(subject.slips(setting) - SLIPS) / curve()(-SLIPS)


def tuned(subject, seed, games, max_games):
    task = Task(subject.contender(), parse_space(subject.defaults, subject.ranges), [], games, max_games)
    return tune(practice(subject, seed), task, lambda games: None, lambda so_far: None)


def spsa(subject, seed, games, last_rate=SPSA_RATE):
    """With OpenBench's schedule, from the defaults, on a mirrored pair of games a step."""
    space, rng, steps = parse_space(subject.defaults, subject.ranges), np.random.default_rng(seed), games // 2
    point = np.array([one.share_of(subject.defaults[one.name]) for one in space])
    last_reach, delay = 0.05, steps / 10

    def setting(at):
        return {one.name: one.at(x) for one, x in zip(space, at.clip(0, 1).tolist(), strict=True)}

    for step in range(1, steps + 1):
        reach = last_reach * (steps / step) ** 0.101
        gain = last_rate * last_reach**2 * ((delay + steps) / (delay + step)) ** 0.602
        signs, key = rng.choice([-1, 1], len(space)), rng.bytes(32)
        pair = setting(point + reach * signs), setting(point - reach * signs)
        winners = play(subject, pair, key).winner, play(subject, pair[::-1], key).winner
        lead = {0: 1, 1: -1, None: 0}[winners[0]] - {0: 1, 1: -1, None: 0}[winners[1]]
        point = (point + gain / reach * lead * signs).clip(0, 1)
    return setting(point)


def told(shares):
    return f"median {median(shares):.0%}, from {min(shares):.0%} to {max(shares):.0%}; runs: {len(shares)}"


def show_gain(runs):
    for name, subject in SUBJECTS.items():
        results = [tuned(subject, seed, GAMES, GAMES) for seed in range(runs or 11)]
        proven = sum(one.result.verdict == "better" for one in results)
        shares = [recovered(subject, one.params) for one in results]
        print(f"arena tune, {name}, {GAMES:,} games: {told(shares)}; {proven} proved better", flush=True)


def show_spsa(runs):
    for name, subject in SUBJECTS.items():
        bolder = [recovered(subject, spsa(subject, seed, GAMES, 20 * SPSA_RATE)) for seed in range(runs or 3)]
        print(f"SPSA at 20 times the usual rate, {name}, {GAMES:,} games: {told(bolder)}", flush=True)
        for games in SPSA_GAMES:
            seeds = range(runs or (3 if games == GAMES else 1))
            shares = [recovered(subject, spsa(subject, seed, games)) for seed in seeds]
            print(f"SPSA, {name}, {games:,} games: {told(shares)}", flush=True)
            if median(shares) >= 0.8:
                break


def show_null(runs):
    results = [tuned(FLAT, seed, games=200, max_games=GAMES) for seed in range(runs or 100)]
    claims = sum(one.result.verdict == "better" for one in results)
    compared = sum(bool(one.comparison) for one in results)
    print(
        f"With nothing to gain: {claims} of {len(results)} runs report a gain; {compared} left the defaults"
    )


if __name__ == "__main__":
    parts = {"gain": show_gain, "spsa": show_spsa, "null": show_null}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    parser.add_argument("--runs", type=int)
    given = parser.parse_args()
    for part in given.parts or parts:
        parts[part](given.runs)
        print(f"{time.process_time():.0f} s of CPU so far", flush=True)
