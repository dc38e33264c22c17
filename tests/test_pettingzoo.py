import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.games import Game, find_game, game_names
from arena.sdk import load_game, play

if not os.environ.get("CI"):
    pytest.importorskip("pettingzoo", reason="needs the pettingzoo extra")

from pettingzoo.test import api_test, seed_test

from arena.pettingzoo import env

ENCODED = [name for name in game_names() if find_game(name).encode is not Game.encode]
POLICY = Path(__file__).parents[1] / "examples" / "policy"


def test_every_built_in_game_has_an_encoding():
    assert {name for name in game_names() if find_game(name).__module__.startswith("arena.")} <= set(ENCODED)


# PettingZoo excuses only its own games, by name, for the dict that carries an action mask.
@pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array", "ignore:Observation space for each agent"
)
@pytest.mark.parametrize("name", ENCODED)
def test_passes_pettingzoos_own_tests(name):
    api_test(env(name), num_cycles=500)
    seed_test(lambda: env(name))


@pytest.mark.parametrize("name", ENCODED)
def test_plays_the_same_game_as_the_sdk(name):
    table, every = env(name), load_game(name).every_action()

    def mirror(turn):
        seen, other = (table.observe(f"player_{seat}") for seat in (turn.seat, 1 - turn.seat))
        assert table.agent_selection == f"player_{turn.seat}"
        assert np.allclose(seen["observation"], turn.game.encode(turn.state, turn.seat))
        allowed = [every[number] for number in np.flatnonzero(seen["action_mask"])]
        assert len(allowed) == len(turn.legal)
        assert not other["action_mask"].any()
        action = turn.rng.choice(turn.legal)
        assert action in allowed
        table.step(every.index(action))
        return action

    for seed in (1, 2):
        table.reset(seed=seed)
        winner = play(name, [mirror, mirror], seed).winner
        assert all(table.terminations.values())
        assert list(table.rewards.values()) == {0: [1, -1], 1: [-1, 1], None: [0, 0]}[winner]


def test_a_seed_settles_the_resets_that_follow():
    def openings():
        table = env("battle", render_mode="ansi")
        return [table.reset(seed=seed) or table.render() for seed in (3, None, None)]

    assert openings() == openings()
    assert len(set(openings())) == 3


def test_an_illegal_action_is_refused_and_changes_nothing():
    table = env("battle", {"dice": 2}, render_mode="ansi")
    table.reset(seed=0)
    before = table.render()
    for action in (None, -1, 10**6, np.argmin(table.last()[0]["action_mask"])):
        with pytest.raises(ValueError, match="the action mask allows"):
            table.step(action)
    assert table.render() == before


def test_human_mode_prints_each_step(capsys):
    table = env("battle", render_mode="human")
    table.reset(seed=0)
    table.step(0)
    assert "Skirmish 1" in capsys.readouterr().out


def test_mistakes_are_named(monkeypatch):
    with pytest.raises(ArenaError, match="Use ansi or human"):
        env("battle", render_mode="rgb_array")
    monkeypatch.setattr(find_game("battle"), "every_action", Game.every_action)
    with pytest.raises(ArenaError, match="battle has no tensor encoding"):
        env("battle")


def score_against_random(folder, games):
    bots = [runpy.run_path(str(folder / "bot.py"))["decide"], lambda turn: turn.rng.choice(turn.legal)]
    game = load_game("battle")
    return sum(play(game, bots, 10**6 + seed).winner == 0 for seed in range(games)) / games


def test_the_example_policy_beats_random():
    assert score_against_random(POLICY / "bot", 200) > 0.7


def test_training_turns_into_a_bot_that_has_learned(tmp_path):
    shutil.copy(POLICY / "bot" / "bot.py", tmp_path)
    weights = tmp_path / "weights.npy"
    subprocess.run([sys.executable, POLICY / "train.py", "--games", "1000", "--out", weights], check=True)
    assert score_against_random(tmp_path, 300) > 0.65


def test_an_action_is_matched_as_the_referee_matches_it(monkeypatch):
    class Respelt(find_game("battle")):
        def every_action(self):
            listed = super().every_action()
            return [{"reroll": one["reroll"][::-1]} if "reroll" in one else one for one in listed]

    usual = env("battle")
    monkeypatch.setattr("arena.pettingzoo.find_game", lambda _: Respelt)
    respelt = env("battle")
    for one in (usual, respelt):
        one.reset(seed=1)
    assert respelt.last()[0]["action_mask"].tolist() == usual.last()[0]["action_mask"].tolist()
