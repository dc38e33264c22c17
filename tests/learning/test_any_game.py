"""The shared trainer learns a game that it has no code for."""

import runpy
from random import Random

import numpy as np
import pytest

from arena.conformance import evaluations_are_sound, luck_has_no_bias
from arena.games.evaluator import result
from arena.learning.any_game import LearnedEvaluator, SelfPlay
from arena.learning.network import Network
from arena.learning.search import best_action
from arena.learning.training import Schedule, train
from arena.sdk import load_game
from tests.conftest import ROOT

Pig = runpy.run_path(str(ROOT / "examples/pig/arena_pig/__init__.py"))["Pig"]
PIG = Pig({"goal": 20})


def features(positions):
    return np.array([row_of(state) for _, state in positions], np.float32)


def row_of(state):
    pots = [state["pot"] * (state["player"] == seat) for seat in (0, 1)]
    return [
        *(points / 10 for points in (*state["scores"], *pots)),
        state["player"],
        state["phase"] == "throw",
    ]


def hold_at_ten(game, view, rng):
    return {"hold": view["pot"] >= 10}


def learned(policy):
    rng = np.random.default_rng(0)
    network = Network.untrained([6, 32, 16], rng)
    schedule = Schedule(rounds=12, steps=60, batch=128, rate=0.02)
    list(train(network, SelfPlay(PIG, features, games=40, policy=policy), schedule, rng))
    return LearnedEvaluator(PIG, features, network)


def path_of(seed):
    rng, path = Random(seed), [PIG.start()]
    while not PIG.is_over(state := path[-1]):
        if PIG.is_throw(state):
            path.append(PIG.land(state, [rng.randint(1, 6)])[0])
        else:
            path.append(PIG.after(state, hold_at_ten(PIG, state, rng)))
    return path


def test_an_evaluator_learned_from_a_policy_saves_games_with_no_bias(monkeypatch):
    evaluator, paths = learned(hold_at_ten), list(map(path_of, range(200)))
    results = np.array([result(PIG.winner(path[-1])) for path in paths])
    lucks = [sum(landed - expected for expected, landed in evaluator.swings(path)) for path in paths]
    assert results.var() > 10 * (results - lucks).var()
    monkeypatch.setattr(Pig, "evaluator", lambda self, cache=None: evaluator)
    evaluations_are_sound(PIG)
    luck_has_no_bias(PIG)


@pytest.mark.parametrize("seat", [0, 1])
def test_self_play_learns_to_throw_again_with_little_to_lose(seat):
    state = {"phase": "choose", "to_move": seat, "player": seat, "turns": seat, "scores": [8, 8], "pot": 2}
    assert best_action(learned(policy=None), state, PIG.legal(state)) == {"hold": False}


@pytest.mark.parametrize(("name", "options"), [("diceland", {"hexes": 8}), ("battle", {"hq": 2})])
def test_self_play_copes_with_drawn_boards_and_large_throws(name, options):
    rng = np.random.default_rng(0)
    self_play = SelfPlay(load_game(name, options), lambda positions: np.ones((len(positions), 1)), games=3)
    plies = self_play(Network.untrained([1, 2], rng), rng)
    assert plies[0].games.tolist() == [0, 1, 2] and plies[0].searched == pytest.approx(0.5)
    assert any((ply.searched != pytest.approx(0.5)) for ply in plies)  # a game's end has its result
