import runpy
from itertools import pairwise
from random import Random
from statistics import mean, pvariance

import numpy as np
import pytest

from arena.bots.house import house_bots, master_files
from arena.games.diceland import Diceland
from arena.games.diceland.evaluator import WEIGHTS, DicelandEvaluator
from arena.games.evaluator import Evaluator, result
from arena.sdk import Turn
from tests.conftest import ROOT
from tests.learning.test_network import assert_gradients_are_right

LINE = {"map": [[q, 0] for q in range(12)]}
FIELDS = [{"hexes": 8}, {}, {"hexes": 36}, LINE]


GREEDY = runpy.run_path(str(house_bots(Diceland)["greedy"]))["decide"]
MASTER = runpy.run_path(str(master_files(Diceland)["bot.py"]))


def at_random(turn):
    return turn.rng.choice(turn.legal)


def played(options, seed, bots=(at_random, at_random)):
    rng = Random(seed)
    game = Diceland(options).setup(rng.randrange)
    path = [game.start()]
    while not game.is_over(state := path[-1]):
        if game.is_throw(state):
            path.append(game.land(state, sorted(rng.choices(range(1, 7), k=game.throw(state).dice)))[0])
        else:
            seat = state["to_move"]
            path.append(game.after(state, bots[seat](Turn(game, seat, state, game.legal(state), [], rng))))
    return game, path


def general_swings(judge, path):
    """The swings of a game's attacks, from `values` alone."""
    return [
        (Evaluator.means(judge, [state])[0], judge.values([after])[0])
        for state, after in pairwise(path)
        if state["phase"] == "throw"
    ]


def decisions(path, *phases):
    return [state for state in path if state["phase"] in phases]


@pytest.mark.parametrize("options", FIELDS)
def test_an_attacks_mean_is_that_of_its_outcomes(options):
    for seed in range(2):
        game, path = played(options, seed)
        judge, throws = game.evaluator(), [state for state in path if state["phase"] == "throw"]
        assert judge.means(throws) == pytest.approx(Evaluator.means(judge, throws), abs=1e-9)
        assert np.array(judge.swings(path)[2:]) == pytest.approx(
            np.array(general_swings(judge, path)), abs=1e-9
        )


def test_the_deals_mean_is_that_of_every_hand_with_equal_hands_thrown_again():
    game, path = played({"hexes": 8}, 0)
    judge, throws = game.evaluator(), [path[0], path[1], game.land(path[0], [6] * 6)[0]]
    assert judge.means(throws) == pytest.approx(Evaluator.means(judge, throws), abs=1e-12)
    assert judge.means(throws)[2] > 0.8


@pytest.mark.parametrize("options", FIELDS)
def test_a_figure_does_not_depend_on_the_rest_of_the_batch(options):
    game, path = played(options, 0)
    judge = game.evaluator()
    alone = [judge.values([state])[0] for state in path[::3]]
    assert judge.values(path)[::3] == pytest.approx(alone, abs=1e-7)


def test_the_rest_of_a_turn_is_foreseen_by_the_real_rules():
    quiet = set()
    for game, path in (played({"hexes": 14}, seed) for seed in range(12)):
        judge, states = game.evaluator(), decisions(path, "choose", "move")
        each = zip(states, judge.action_values(states), strict=True)
        best = [(min if state["to_move"] else max)(values) for state, values in each]
        assert judge.values(states) == pytest.approx(best, abs=1e-7)
        quiet |= {state["quiet"] for state in states if not state["attack"]}
    assert quiet == {0, 1}


def test_actions_are_judged_as_the_general_way_would():
    game, path = played({"hexes": 10}, 0)
    judge, views = game.evaluator(), decisions(path, "place", "attack", "choose", "move")
    for quick, general in zip(judge.action_values(views), Evaluator.action_values(judge, views), strict=True):
        assert quick == pytest.approx(general, abs=1e-7)
    assert set(map(judge.kind, views)) == {"placements", "attacks", "choices of throw", "moves"}


def test_luck_explains_most_of_a_result():
    results, rest = [], []
    for game, path in (played({}, seed, [GREEDY, GREEDY]) for seed in range(40)):
        results.append(result(game.winner(path[-1])))
        rest.append(
            results[-1] - sum(landed - expected for expected, landed in game.evaluator().swings(path))
        )
    assert pvariance(results) > 3 * pvariance(rest)


def test_a_rout_is_judged_as_the_network_would_judge_it(monkeypatch):
    game, path = played({}, 0, [GREEDY, at_random])
    states = decisions(path, "attack")
    quick = game.evaluator().values(states)
    monkeypatch.setattr("arena.games.diceland.evaluator._ROUT", 100)
    slow = game.evaluator().values(states)
    assert quick != slow and quick == pytest.approx(slow, abs=0.002)


def test_a_mirrored_field_has_the_same_values():
    game, path = played({}, 1)
    mirrored = Diceland({"map": [[r, q] for q, r in game.options["map"]]})
    assert mirrored.evaluator().values(path) == pytest.approx(game.evaluator().values(path), abs=1e-5)


def test_searching_every_reply_gives_the_value_of_the_best_attack():
    game, path = played({"hexes": 10}, 2)
    states = decisions(path, "attack")
    each = zip(states, game.evaluator().action_values(states), strict=True)
    best = [(min if state["to_move"] else max)(values) for state, values in each]
    assert DicelandEvaluator(game, replies=100).values(states) == pytest.approx(best, abs=1e-7)


def test_mean_costs_put_master_above_greedy_above_random():
    def mean_cost(bot):
        game, path = played({"hexes": 14}, 3, [bot, bot])
        judge, costs = game.evaluator(), []
        for state, after in pairwise(path):
            if state["phase"] in ("attack", "choose", "move"):
                values = judge.action_values([state])[0]
                costs.append(abs((min if state["to_move"] else max)(values) - judge.values([after])[0]))
        return mean(costs)

    assert mean_cost(MASTER["decide"]) < mean_cost(GREEDY) < mean_cost(at_random)


@pytest.mark.parametrize(
    ("first", "theirs", "kept"),
    [(0, [5, 1, 1], [1, 1]), (1, [5, 1, 1], [3, 1]), (0, [5, 3, 2], [4, 1]), (0, [5, 4, 2], [1, 1])],
)
def test_master_pays_up_to_three_pips_to_attack_first(first, theirs, kept):
    state = {"first": first, "hands": [[4, 3, 1, 1], theirs], "owner": [1, None], "pips": [5, 0]}
    assert MASTER["planned_hand"](state, 0)[-2:] == kept
    assert MASTER["planned_hand"](state | {"pips": [4, 0]}, 0) is None


def test_master_rates_a_placement_between_the_enemys_best_reply_and_its_mean_one():
    game, path = played({"hexes": 8}, 0)
    judge, placings = game.evaluator(), decisions(path, "place")
    for state in placings[:2]:  # one for each seat
        action = game.legal(state)[0]
        after = game.after(state, action)
        replies = judge.action_values([after])[0][: after["owner"].count(None)]  # those of the highest die
        ours = [1 - chance if state["to_move"] else chance for chance in replies]
        assert min(ours) < MASTER["after_placed_reply"](judge, state, action) < mean(ours)


def test_house_bots_fit_a_tight_clock_on_the_largest_field(arena):
    arena.env["ARENA_LIBRARIES"] = ""
    rules = "--game", "diceland", "--rule", "hexes=36", "--move-ms", 10, "--bank-ms", 20
    match = arena.json("match", "master", "expert", *rules, "--games", 2, "--workers", 1, "--seed", 1)
    assert [game["reason"] for game in match["games"]] == ["rules", "rules"]


@pytest.fixture
def script(monkeypatch):
    """The names in the training script, which is cut down to a few small games."""
    monkeypatch.syspath_prepend(ROOT / "training")
    names = runpy.run_path(str(ROOT / "training/diceland.py"))["trained"].__globals__
    names.update(HEXAGONS=36, SCHEDULE=names["SCHEDULE"]._replace(steps=3, batch=16))
    return names


def test_training_repeats_and_makes_weights_of_the_shapes_that_ship(script):
    one, again = (script["trained"](rounds=2, seed=1).weights for _ in range(2))
    with np.load(WEIGHTS) as shipped:
        assert {name: one[name].shape for name in one} == {name: shipped[name].shape for name in shipped}
    assert all((one[name] == again[name]).all() for name in one)


def test_the_encoders_gradients_match_finite_differences(script):
    rng = np.random.default_rng(0)
    network = script["untrained_network"](rng)
    inputs = script["SelfPlay"](network, 8, rng).play()[8].inputs
    assert_gradients_are_right(network, inputs, rng)
