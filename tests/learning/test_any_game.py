"""The shared trainer learns a game that it has no code for."""

import runpy
from random import Random

import numpy as np
import pytest

from arena.conformance import evaluations_are_sound, luck_has_no_bias
from arena.games.evaluator import result
from arena.learning.any_game import SelfPlay
from arena.learning.model import Inputs, NetworkEvaluator
from arena.learning.network import Network
from arena.learning.search import best_action
from arena.learning.training import Schedule, train
from arena.sdk import load_game
from tests.conftest import ROOT

Pig = runpy.run_path(str(ROOT / "examples/pig/arena_pig/__init__.py"))["Pig"]
PIG = Pig({"goal": 20})


def hold_at_ten(game, view, rng):
    return {"hold": view["pot"] >= 10}


def learned(policy, game=PIG):
    rng = np.random.default_rng(0)
    inputs = Inputs.fitted([(game, state) for seed in range(20) for state in path_of(seed)])
    network = Network.untrained([len(inputs.means), 32, 16], rng)
    games, schedule = (
        SelfPlay(game, inputs.features, network, rng),
        Schedule(12, steps=40, batch=128, rate=0.02),
    )
    list(train(network, lambda *_: [games.step(policy) for _ in range(30)], schedule, rng))
    return NetworkEvaluator(game, inputs, network)


def path_of(seed):
    rng, path = Random(seed), [PIG.start()]
    while not PIG.is_over(state := path[-1]):
        if PIG.is_throw(state):
            path.append(PIG.land(state, [rng.randint(1, 6)])[0])
        else:
            path.append(PIG.after(state, hold_at_ten(PIG, state, rng)))
    return path


class EncodedPig(Pig):
    def encode(self, view, seat):
        scores = view["scores"]
        return [scores[seat] / 50, scores[1 - seat] / 50, view["pot"] / 50, view["phase"] == "throw"]


@pytest.mark.parametrize("game", [PIG, EncodedPig(PIG.options)], ids=["from JSON", "from encode"])
def test_an_evaluator_learned_from_a_policy_saves_games_with_no_bias(monkeypatch, game):
    evaluator, paths = learned(hold_at_ten, game), list(map(path_of, range(200)))
    results = np.array([result(PIG.winner(path[-1])) for path in paths])
    lucks = [sum(landed - expected for expected, landed in evaluator.swings(path)) for path in paths]
    assert results.var() > 10 * (results - lucks).var()
    monkeypatch.setattr(Pig, "evaluator", lambda self, cache=None: evaluator)
    evaluations_are_sound(PIG)
    luck_has_no_bias(PIG)


def test_self_play_learns_to_throw_again_with_little_to_lose():
    evaluator = learned(policy=None)
    for seat in (0, 1):
        state = {
            "phase": "choose",
            "to_move": seat,
            "player": seat,
            "turns": seat,
            "scores": [8, 8],
            "pot": 2,
        }
        assert best_action(evaluator, state, PIG.legal(state)) == {"hold": False}


@pytest.mark.parametrize(("name", "options"), [("diceland", {"hexes": 8}), ("battle", {"hq": 2})])
def test_self_play_copes_with_drawn_boards_and_large_throws(name, options):
    rng = np.random.default_rng(0)
    network = Network.untrained([1, 2], rng)

    def features(positions):
        return np.ones((len(positions), 1)), np.zeros(len(positions))

    games = SelfPlay(load_game(name, options), features, network, rng)
    plies = [games.step(None) for _ in range(40)]
    assert plies[0].searched == pytest.approx(0.5)
    assert any(ply.searched != pytest.approx(0.5) for ply in plies)  # a game's end has its result
