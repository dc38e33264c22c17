import json
import runpy
from collections import Counter
from itertools import pairwise
from random import Random
from statistics import fmean, variance

import numpy as np
import pytest

from arena.games.battle import Battle
from arena.games.battle.evaluator import tables
from arena.games.battle.evaluator.forecaster import Forecaster
from arena.games.battle.units import UNITS
from arena.games.evaluator import result
from arena.sdk import Turn, play
from tests.conftest import ROOT

ODD_OPTIONS = [
    {"dice": 1, "hq": 1},
    {"dice": 3, "hq": 3, "max_skirmishes": 2},
    {"dice": 2, "hq": 100, "max_skirmishes": 4},
    {"faces": ["tank"], "max_skirmishes": 3},
    {"dice": 10, "hq": 2, "faces": ["grunt", "artillery", "plane"], "max_skirmishes": 3},
    {"dice": 3, "killed_by": {unit: [] for unit in UNITS}, "max_skirmishes": 3},
    {"dice": 8, "max_skirmishes": 2},
]


@pytest.fixture(scope="module")
def bots():
    scripts = (ROOT / "bots" / "battle").glob("*.py")
    return {script.stem: runpy.run_path(str(script))["decide"] for script in scripts}


@pytest.fixture(scope="module")
def judge():
    return Battle().evaluator()


def sloppy(bot, share):
    return lambda turn: (at_random if turn.rng.random() < share else bot)(turn)


def flawed(bot, phase, flaw):
    return lambda turn: (flaw if turn.state["phase"] == phase else bot)(turn)


def at_random(turn):
    return turn.rng.choice(turn.legal)


def path_of(game, bots, seed):
    rng, path = Random(seed), [game.start()]
    while not game.is_over(state := path[-1]):
        if (seat := state["to_move"]) is None:
            _, dice, faces = game.throw(state)
            path.append(game.land(state, sorted(rng.choices(faces, k=dice)))[0])
        else:
            turn = Turn(game, seat, game.view(state, seat), game.legal(state), [], rng)
            path.append(game.apply(state, bots[seat](turn))[0])
    return path


def decisions_in(game, path):
    return [game.view(state, state["to_move"]) for state in path if state["to_move"] is not None]


def results_and_less_luck(judge, pair, games):
    paths = [path_of(judge.game, pair, seed) for seed in range(games)]
    results = [result(judge.game.winner(path[-1])) for path in paths]
    lucks = [sum(landed - expected for expected, landed in judge.swings(path)) for path in paths]
    return results, [share - luck for share, luck in zip(results, lucks, strict=True)]


def costs(judge, bot, opponent, games=30):
    """What seat 0's decisions cost it in a game, by kind."""
    game, lost = judge.game, Counter()
    for seed in range(games):
        for state, after in pairwise(path_of(game, [bot, opponent], seed)):
            if state["to_move"] == 0:
                [values] = judge.action_values([view := game.view(state, 0)])
                played = [game.after(state, action) for action in game.legal(state)].index(after)
                lost[judge.kind(view)] += (max(values) - values[played]) / games
    return lost


def test_open_decisions_are_worth_what_the_rules_lead_to(judge):
    game, seen = judge.game, set()
    for state in path_of(game, [at_random] * 2, seed=2):
        if state["to_move"] is not None and state["shown"][1 - state["to_move"]]:
            afters = [game.after(state, action) for action in game.legal(state)]
            means = [
                judge.means([after])[0] if after["phase"] == "rethrow" else judge.values([after])[0]
                for after in afters
            ]
            assert judge.action_values([state])[0] == pytest.approx(means, abs=0.005)
            seen.add(judge.kind(state))
    assert seen == {"rerolls", "kills", "repairs"}


def test_a_hidden_line_is_taken_to_be_one_worth_hiding(judge):
    game, line = judge.game, ["grunt", "grunt", "cavalry", "tank", "plane"]
    unseen = game.start() | {"phase": "reroll", "to_move": 1, "lines": [None, line]}
    against_any_line = sum(
        chance
        * judge.action_values([unseen | {"lines": [thrown["lines"][0], line], "shown": [True, False]}])[0][0]
        for chance, thrown in game.outcomes(game.start() | {"phase": "throw"})
    )
    assert judge.action_values([unseen])[0][0] > against_any_line + 0.01


def test_taking_out_luck_saves_games_at_each_level(judge, bots):
    expert, greedy = bots["expert"], bots["greedy"]
    for pair, least in [((expert, flawed(expert, "spend", greedy)), 50), ((greedy, sloppy(greedy, 0.1)), 3)]:
        results, less_luck = results_and_less_luck(judge, pair, games=100)
        assert variance(results) / variance(less_luck) > least


def test_a_planted_flaw_raises_the_cost_of_its_own_kind_most(judge, bots):
    expert = bots["expert"]
    sound = costs(judge, expert, expert)
    for phase, kind in [("reroll", "rerolls"), ("fight", "kills"), ("spend", "repairs")]:
        rise = costs(judge, flawed(expert, phase, bots["greedy"]), expert) - sound
        assert max(rise, key=rise.get) == kind


def test_costs_put_master_a_sloppy_master_and_random_in_order(judge, bots):
    players = bots["master"], sloppy(bots["master"], 0.1), at_random
    best, worse, worst = (costs(judge, bot, bots["expert"], games=15).total() for bot in players)
    assert best < 0.001 < worse < worst


def test_the_cache_spares_the_work_and_its_troubles_only_cost_time(tmp_path, monkeypatch):
    worked, work_out = [], tables.work_out
    monkeypatch.setattr(tables, "work_out", lambda *given: worked.append(given) or work_out(*given))

    def solved(cache, hq=2):
        """The figures, and whether they had to be worked out."""
        worked.clear()
        forecaster = Forecaster(json.dumps(Battle({"dice": 2, "hq": hq}).options), cache)
        return [table.tobytes() for table in forecaster.tables], bool(worked)

    cache = tmp_path / "new" / "cache"
    figures, _ = solved(None)
    assert [solved(cache), solved(cache)] == [(figures, True), (figures, False)]
    [file] = cache.iterdir()
    whole, middle = file.read_bytes(), file.stat().st_size // 2
    for damaged in (b"", whole[:middle], whole[:middle] + b"damage" + whole[middle + 6 :]):
        file.write_bytes(damaged)
        assert [solved(cache), solved(cache)] == [(figures, True), (figures, False)]
    assert solved(file / "not a folder") == (figures, True)
    assert solved(cache, hq=3)[1]
    monkeypatch.setattr(tables, "VERSION", tables.VERSION + 1)
    assert solved(cache)[1]


def test_the_ready_made_standings_are_those_that_solving_gives(monkeypatch, tmp_path):
    rules = Battle().rules
    ready_made = np.load(tables.ready_made_path(rules))
    monkeypatch.setattr(tables, "READY_MADE", tmp_path)
    assert Forecaster(json.dumps(rules), None).tables.standings == pytest.approx(ready_made, abs=1e-3)


def test_master_plays_what_the_evaluator_likes_best(judge, bots):
    game = judge.game
    views = decisions_in(game, path_of(game, [at_random] * 2, seed=3))
    for view, values in zip(views, judge.action_values(views), strict=True):
        seat, legal = view["to_move"], game.legal(view)
        played = legal.index(bots["master"](Turn(game, seat, view, legal, [], Random(0))))
        assert values[played] == pytest.approx((min if seat else max)(values), abs=1e-6)


@pytest.mark.parametrize("options", [{}, *ODD_OPTIONS], ids=str)
def test_each_expected_is_the_mean_of_all_that_could_land(options):
    game = Battle(options)
    judge, path = game.evaluator(), path_of(game, [at_random] * 2, seed=1)[:24]
    throws = [place for place, state in enumerate(path[:-1]) if game.is_throw(state)]
    for place, swing in zip(throws, judge.swings(path), strict=True):
        outcomes = game.outcomes(path[place])
        swings = [judge.swings([*path[: place + 1], after])[-1] for _, after in outcomes]
        assert max(abs(each.expected - swing.expected) for each in swings) < 1e-6
        mean = sum(chance * each.landed for (chance, _), each in zip(outcomes, swings, strict=True))
        assert mean == pytest.approx(swing.expected, abs=1e-6)
    views = decisions_in(game, path)
    values = judge.action_values(views)
    assert list(map(len, values)) == [len(game.legal(view)) for view in views]
    assert all(0 <= value <= 1 for each in [judge.values(path), *values] for value in each)


def test_master_gives_away_less_than_expert(judge, bots):
    master, expert = bots["master"], bots["expert"]
    assert costs(judge, master, expert).total() < costs(judge, expert, master).total() / 10


def test_master_plays_well_under_rules_that_it_has_not_solved(bots):
    _, less_luck = results_and_less_luck(
        Battle({"dice": 3}).evaluator(), [bots["master"], bots["expert"]], games=100
    )
    assert fmean(less_luck) > 0.47


@pytest.mark.parametrize("options", ODD_OPTIONS, ids=str)
def test_master_replays_from_a_seed_under_odd_options(bots, options):
    pair = [bots["master"], bots["master"]]
    assert play(Battle(options), pair, 5) == play(Battle(options), pair, 5)


@pytest.mark.parametrize("options", [{}, {"dice": 10, "faces": UNITS[:4], "max_skirmishes": 4}], ids=str)
def test_expert_and_master_fit_the_tightest_clock(arena, options):
    arena.env["ARENA_LIBRARIES"] = ""
    rules = arena.write("rules.json", json.dumps(options))
    words = ["--game", "battle", "--rules", rules, "--move-ms", 10, "--bank-ms", 20, "--workers", 1]
    games = arena.json("match", "master", "expert", *words, "--games", 2, "--seed", 1)["games"]
    assert [game["reason"] for game in games] == ["rules"] * 2
