"""A game that brings no house bots gets `greedy` and `expert` from the arena's search."""

import runpy
import shutil
import tomllib
from importlib import util
from random import Random

import pytest

from arena.bots.house import SEARCH, SEARCH_PARAMS
from arena.play.plugin_starter import plugin_files
from arena.runner.build.python import _sdk_files
from arena.sdk import Turn, load_game, play, state_key, state_numbers
from tests.browser_games import install_pig, settings_of
from tests.conftest import ROOT, lacking

Pig = runpy.run_path(str(ROOT / "examples/pig/arena_pig/__init__.py"))["Pig"]
decide = runpy.run_path(str(SEARCH / "bot.py"))["decide"]


def starter_game():
    exec(plugin_files("draft")["arena_draft/__init__.py"], module := {})
    return module["DraftGame"]()


def bot(name):
    if name == "random":
        return lambda turn: turn.rng.choice(turn.legal)
    params = tomllib.loads((SEARCH / "bot.toml").read_text())["params"] | SEARCH_PARAMS[name]
    return lambda turn: decide(turn._replace(params=params, bank_ms=10**9))


@pytest.mark.parametrize(
    "rules", [("pig", 40), ("starter", 40), ("liars_dice", 100)], ids=lambda rules: rules[0]
)
@pytest.mark.parametrize(("strong", "weak"), [("greedy", "random"), ("expert", "greedy")])
def test_each_beats_the_one_below(rules, strong, weak):
    (name, games), pair = rules, [bot(strong), bot(weak)]
    if name == "liars_dice" and not util.find_spec("pyspiel"):
        lacking("the extra openspiel")
    game = {"pig": Pig({"goal": 50}), "starter": starter_game()}.get(name) or load_game(name)
    wins = [play(game, pair[::-1] if seed % 2 else pair, seed).winner == seed % 2 for seed in range(games)]
    assert sum(wins) >= 0.65 * games


def test_a_seed_repeats_in_a_game_that_hides_something():
    game, pair = load_game("battle", {"hq": 2}), [bot("greedy")] * 2
    assert play(game, pair, seed=1) == play(game, pair, seed=1)


def test_a_search_with_no_time_left_still_moves():
    game = Pig({"goal": 17})
    state = game.land(game.start(), [4])[0]
    turn = Turn(game, 0, state, game.legal(state), [], Random(0), 0, 0, {"steps": 10**9, "replies": 4})
    assert decide(turn) in turn.legal


def test_they_play_a_tournament_and_are_neither_published_nor_in_the_sdk(arena):
    shutil.rmtree(install_pig(arena) / "bots")
    played = arena.json("tournament", "--game", "pig", "--rule", "goal=20", "--games", 4, "--seed", 1)
    assert {row["name"] for row in played["standings"]} == {"random", "greedy", "expert"}
    assert not played["forfeits"]
    arena("publish")
    site = arena.folder / "results/site"
    assert list(settings_of(site / "play/pig.html")["setup"]["bots"]) == ["random"]
    published = [file.read_bytes() for file in site.rglob("*") if file.is_file()]
    assert not any(b"FITTING_STEPS" in content for content in [*published, *_sdk_files().values()])


def test_a_state_has_a_key_and_named_numbers():
    state = {"phase": "bid", "bid": [2, 5], "line": ["tank", "tank"]}
    assert {state_key(state): 1}[state_key(dict(reversed(state.items())))]
    assert state_key(state) != state_key(state | {"bid": [5, 2]})
    assert state_numbers(state) == {
        ".phase=bid": 1,
        ".bid.0": 2,
        ".bid.1": 5,
        ".line.0=tank": 1,
        ".line.1=tank": 1,
        ".line#tank": 2,
    }
    assert state_numbers({"row": list(range(12))}) == {f".row.{place}": place for place in range(12)}
