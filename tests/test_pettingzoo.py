import os
import pickle
import runpy
import shutil
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from random import Random

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.games import Game, find_game, game_names
from arena.sdk import load_game, play

if not os.environ.get("CI"):
    pytest.importorskip("pettingzoo", reason="needs the pettingzoo extra")

from gymnasium.error import ResetNeeded
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import api_test, seed_test

from arena.pettingzoo import env, vector_env
from tests.replays import PIG

ENCODED = [name for name in game_names() if find_game(name).encode is not Game.encode]
POLICY = Path(__file__).parents[1] / "examples" / "policy"


class EncodedPig(PIG["GAMES"][0]):
    """A plug-in with a plain encoding, new actions at each decision, and a part that cannot be pickled."""

    def __init__(self, options=None):
        super().__init__(options)
        self._share = lambda points: min(points / self.options["goal"], 1)

    def every_action(self):
        return [{"hold": True}, {"hold": False}]

    def encode(self, view, seat):
        return list(map(self._share, (view["scores"][seat], view["scores"][1 - seat], view["pot"])))


# These games are short. Most games of this Pig end before anyone has a choice.
SHORT = {"battle": {"hq": 2}, "diceland": {"hexes": 8}, "dinos": {"max_turns": 9}, "pig": {"goal": 4}}


@pytest.fixture
def with_pig(monkeypatch):
    monkeypatch.setattr(
        "arena.pettingzoo.find_game", lambda name: EncodedPig if name == "pig" else find_game(name)
    )


def any_of(mask, rng):
    return rng.choice(np.flatnonzero(mask).tolist())


def play_on(table, steps):
    """Plays at random, through resets, and returns all that could be seen."""
    rng, states = Random(0), []
    for _ in range(steps):
        seen, reward, over, _, _ = table.last()
        states.append((table.state().tolist(), seen["action_mask"].tobytes(), reward))
        table.reset() if over else table.step(any_of(seen["action_mask"], rng))
    return states


def assert_same(one, other):
    assert one.keys() == other.keys()
    for key in one:
        np.testing.assert_array_equal(one[key], other[key], strict=True)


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


def test_calls_out_of_order_are_named():
    table = env("battle")
    for call in (table.last, table.state, table.render, table.determinized, lambda: table.step(0)):
        with pytest.raises(ResetNeeded, match=r"Call reset\(\) first"):
            call()
    table.reset()
    with pytest.raises(RuntimeError, match=r"Call step\(\) or reset\(\) in each pass"):
        list(table.agent_iter())


def test_a_subclass_with_its_own_encoding_is_observed_by_it(monkeypatch):
    halves = type("Halves", (find_game("battle"),), {"encode": lambda self, view, seat: [0.5, 0.5]})
    monkeypatch.setattr("arena.pettingzoo.find_game", lambda _: halves)
    table = env("battle")
    table.reset()
    assert table.last()[0]["observation"].tolist() == [0.5, 0.5]


def test_the_state_is_both_observations_and_a_view_is_one_seats():
    table = env("battle")
    table.reset(seed=1)
    both = [table.observe(agent)["observation"] for agent in table.agents]
    assert table.state().tolist() == np.concatenate(both).tolist()
    assert table.state() in table.state_space
    view = table.view("player_1")
    assert view["lines"][0] is None
    assert np.allclose(table.game.encode(view, 1), both[1])
    view["lines"][1].clear()
    assert len(table.view("player_1")["lines"][1]) == 5


@pytest.mark.parametrize("copied", [deepcopy, lambda table: pickle.loads(pickle.dumps(table))])
@pytest.mark.parametrize("name", SHORT)
def test_a_copy_has_the_same_future_and_leaves_the_original_alone(name, copied, with_pig):
    table, untouched = env(name, SHORT[name]), env(name, SHORT[name])
    for one in (table, untouched):
        one.reset(seed=5)
        play_on(one, 7)
    assert play_on(copied(table), 100) == play_on(table, 100) == play_on(untouched, 100)


def test_a_determinized_copy_depends_only_on_what_the_mover_knows():
    def opening(seed):
        table.reset(seed=seed)
        return table.view(table.agent_selection)

    table = env("battle", {"dice": 2})
    known, truths, futures = opening(0), set(), []
    for seed in range(100):
        if opening(seed) == known:
            truths.add(before := table.state().tobytes())
            guess = table.determinized(seed=0)
            assert_same(guess.last()[0], table.last()[0])
            futures.append(play_on(guess, 60))
            assert table.state().tobytes() == before
    assert len(truths) > 1
    assert all(future == futures[0] for future in futures)
    assert len({table.determinized(seed).state().tobytes() for seed in range(20)}) > 3


def test_a_determinized_copy_has_new_dice_and_leaves_the_originals_alone():
    table = env("diceland")
    table.reset(seed=1)
    exact = deepcopy(table)
    futures = [play_on(table.determinized(seed), 40) for seed in (1, 2, None, None)]
    futures.append(play_on(table, 40))
    assert len(set(map(repr, futures))) == 5
    assert futures[-1] == play_on(exact, 40)


@pytest.mark.parametrize("name", SHORT)
def test_a_batch_plays_the_games_of_single_environments(name, with_pig):
    batch, rng, endings = vector_env(name, 3, SHORT[name]), Random(0), []
    singles = [env(name, SHORT[name]) for _ in range(3)]
    seen, info = batch.reset(seed=7)
    for row, table in enumerate(singles):
        table.reset(seed=7 + row)
    for _ in range(150):
        assert seen in batch.observation_space
        for row, table in enumerate(singles):
            while table.last()[2]:
                table.reset()
            assert table.agent_selection == f"player_{info['to_move'][row]}"
            assert_same({key: rows[row] for key, rows in seen.items()}, table.last()[0])
        actions = [any_of(mask, rng) for mask in seen["action_mask"]]
        seen, rewards, ended, truncated, info = batch.step(actions)
        assert not truncated.any()
        for row, table in enumerate(singles):
            mover = table.agent_selection
            table.step(actions[row])
            assert (rewards[row], ended[row]) == (table.rewards[mover], table.terminations[mover])
            if ended[row]:
                assert_same(info["final_obs"][row], table.observe(mover))
                endings.append(rewards[row])
    assert len(endings) >= 6


def test_a_batch_takes_a_seed_for_each_game_and_can_be_copied():
    batch = vector_env("diceland", 2, SHORT["diceland"])
    backwards = batch.reset(seed=[4, 3])[0]["observation"]
    seen, _ = batch.reset(seed=np.int64(3))
    assert seen["observation"].tolist() == backwards[::-1].tolist()
    copies = deepcopy(batch), pickle.loads(pickle.dumps(batch))
    for _ in range(60):
        actions = seen["action_mask"].argmax(axis=1)
        seen = batch.step(actions)[0]
        for twin in copies:
            assert_same(twin.step(actions)[0], seen)


def test_gymnasiums_wrappers_and_spaces_work_on_a_batch():
    batch = RecordEpisodeStatistics(vector_env("battle", 4, {"max_skirmishes": 1}))
    seen, _ = batch.reset(seed=0)
    for _ in range(40):
        seen, *_ = batch.step(batch.action_space.sample(tuple(seen["action_mask"])))
    assert batch.episode_count >= 4


def test_a_batch_refuses_mistakes_and_changes_no_game():
    for size in (0, 2.5, 10**9):
        with pytest.raises(ArenaError, match="num_envs must be a whole number from 1 to 100,000"):
            vector_env("battle", size)
    batch = vector_env("battle", 2)
    with pytest.raises(ResetNeeded):
        batch.step([0, 0])
    with pytest.raises(ValueError, match="one for each of the 2 games; got 3"):
        batch.reset(seed=[1, 2, 3])
    batch.reset(seed=0)
    untouched = deepcopy(batch)
    for actions in ([0], [[0], [0]], [0.0, 0.0], [0, None]):
        with pytest.raises(ValueError, match="a whole number for each of the 2 games"):
            batch.step(actions)
    with pytest.raises(ValueError, match="action -1 is not legal now in game 1"):
        batch.step([0, -1])
    assert_same(batch.step([0, 0])[0], untouched.step([0, 0])[0])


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
