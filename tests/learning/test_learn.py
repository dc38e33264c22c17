"""`arena games --learn`, and what a game has from then on."""

import runpy
import shutil
from random import Random

import numpy as np
import pytest

from arena.analysis.evaluators import find_evaluator, model_name
from arena.conformance import evaluations_are_sound, luck_has_no_bias
from arena.errors import ArenaError
from arena.games import Throw
from arena.learning.model import Inputs, Model, ModelEvaluator
from arena.play import learn
from arena.sdk import load_game
from arena.store.workspace import Workspace
from tests.browser_games import install_pig
from tests.conftest import ROOT

Pig = runpy.run_path(str(ROOT / "examples/pig/arena_pig/__init__.py"), run_name=__name__)["Pig"]
SAMPLE = ROOT / "tests/released/0.3.0/pig-evaluator.npz"  # for a goal of 20
RULES = "--rule", "goal=20"


def install_bare_pig(arena):
    """Install Pig with no evaluator of its own."""
    home = install_pig(arena)
    (home / "evaluator.py").unlink()
    with (home / "__init__.py").open("a") as rules:
        rules.write("\ndel Pig.evaluator\n")
    return home


def give_sample(results):
    (results / "learned").mkdir(parents=True)
    shutil.copy(SAMPLE, results / "learned" / model_name(Pig({"goal": 20})))


def test_a_learned_evaluator_is_kept_and_ships_with_its_plug_in(arena):
    home = install_bare_pig(arena)
    greedy = home / "bots/greedy.py"
    greedy.write_text(greedy.read_text().replace("    return", "    print('thinking')\n    return"))
    rules = "--rule", "goal=6"  # So short a game is learned even if a busy machine leaves no time to train.
    learned = arena.json("games", "--learn", "pig", *rules, "--seconds", 1, "--ship")
    assert learned["saving"] > 2 and learned["saving_before"] is None
    [kept], [shipped] = (arena.folder / "results/learned").iterdir(), (home / "evaluator").iterdir()
    assert kept.read_bytes() == shipped.read_bytes()
    words = "match", "master", "random", "--game", "pig", *rules, "--games", 4, "--results", "elsewhere"
    assert all(game["reason"] == "rules" and game["luck"] for game in arena.json(*words)["games"])


def test_a_learned_evaluator_serves_its_own_rules_only(arena):
    install_bare_pig(arena)
    give_sample(arena.folder / "results")
    played = arena.json("tournament", "master", "random", "--game", "pig", *RULES, "--games", 20, "--seed", 1)
    assert all(row["without_luck"] for row in played["bots"]) and not played["forfeits"]
    assert arena("review", 1).stdout
    compared = arena.json("compare", "greedy", "random", "--game", "pig", *RULES, "--seed", 1)
    assert compared["verdict"] == "better" and compared["plain_games"] > compared["games"]
    other_rules = arena("match", "random", "random", "--game", "pig", "--rule", "goal=30")
    assert "`arena games --learn pig --rule goal=30` learns one" in other_rules.stderr


@pytest.mark.parametrize("change", [{}, {"judge": None}], ids=["by its judge", "looking ahead"])
def test_a_released_model_opens_and_its_luck_has_no_bias(monkeypatch, change):
    game, model = Pig({"goal": 20}), Model.from_bytes(SAMPLE.read_bytes())
    model = Model.from_bytes(model._replace(**change).to_bytes())
    ahead, behind = (game.start() | {"scores": scores, "turns": 4} for scores in ([16, 0], [0, 16]))
    high, low = ModelEvaluator(game, model).values([ahead, behind])
    assert high > 0.7 and low < 0.5
    monkeypatch.setattr(Pig, "evaluator", lambda self, cache=None: ModelEvaluator(self, model))
    evaluations_are_sound(game)
    luck_has_no_bias(game)


def test_a_model_is_kept_only_if_it_beats_the_one_in_use(tmp_path, monkeypatch):
    monkeypatch.setattr(learn, "_trained", lambda *_: [Model.from_bytes(SAMPLE.read_bytes())])
    give_sample(tmp_path)
    learned = learn.learn(Workspace(tmp_path), Pig({"goal": 20}), 0, print)
    assert learned.saving == learned.saving_before and learned.path is None


@pytest.mark.parametrize("command", ["match", "tournament"])
def test_master_is_refused_under_rules_that_it_has_not_learned(arena, command):
    install_bare_pig(arena)
    assert "--learn pig" in arena(command, "master", "random", "--game", "pig", status=1).stderr
    give_sample(arena.folder / "results")
    refusal = arena(command, "master", "random", "--game", "pig", status=1).stderr
    assert "master has not learned these rules" in refusal and "Dice commitment" not in refusal


def test_looking_ahead_takes_the_best_action_of_either_seat():
    game, model = Pig({"goal": 20}), Model.from_bytes(SAMPLE.read_bytes())
    evaluator = ModelEvaluator(game, model._replace(judge=None))
    for seat, best in enumerate((max, min)):
        state = game.land(game.start() | {"player": seat, "turns": seat}, [4])[0]
        assert evaluator.values([state]) == pytest.approx([best(evaluator.action_values([state])[0])])


def test_the_inputs_say_whose_throw_it_is_where_the_state_does_not():
    class Turns(Pig):
        def throw(self, state):
            return Throw(state["turns"] % 2)

    game = Turns()
    positions = [(game, game.start() | {"turns": turns}) for turns in range(40)]
    assert (Inputs.fitted(positions).features(positions)[0][:, 0] > 0).tolist() == [False, True] * 20


def test_inputs_from_encode_are_alike_for_both_seats():
    game, lines = load_game("battle"), [["grunt", "tank"], ["cavalry"]]
    first = game.start() | {"phase": "fight", "to_move": 0, "hq": [6, 2], "lines": lines, "shown": [True] * 2}
    second = first | {"to_move": 1, "general": 1, "hq": [2, 6], "lines": lines[::-1]}
    positions = [(game, first), (game, second)]
    rows, sides = Inputs.fitted(positions).features(positions)
    assert sides.tolist() == [0, 1] and rows[0, 1:].tolist() == rows[1, 1:].tolist()


def policy_of(script, tmp_path, monkeypatch):
    (path := tmp_path / "greedy.py").write_text(script)
    monkeypatch.setattr(learn, "house_bots", lambda game: {"greedy": path})
    return learn._greedy(Pig())


@pytest.mark.parametrize(
    "script",
    [
        "def decide(turn):\n    turn.state['scores'].clear()\n    return turn.legal.pop()\n'__main__'",
        "raise AssertionError('This script would wait for the referee, so it must not be imported.')",
    ],
    ids=["changes its view", "cannot be imported"],
)
def test_self_play_copes_with_any_sound_greedy(tmp_path, monkeypatch, script):
    game = Pig({"goal": 10})
    state = game.land(game.start(), [4])[0]
    assert policy_of(script, tmp_path, monkeypatch)(game, state, Random(0)) in game.legal(state)
    assert state["scores"] == [0, 0]


def test_a_greedy_that_fails_in_self_play_is_named(tmp_path, monkeypatch):
    policy = policy_of("def decide(turn):\n    return turn.events[-1]\n'__main__'", tmp_path, monkeypatch)
    with pytest.raises(ArenaError, match=r"greedy failed in self-play \(IndexError.*no events.*greedy\.py"):
        policy(game := Pig(), game.land(game.start(), [4])[0], Random(0))


def test_luck_that_is_only_noise_costs_no_games():
    rng = Random(0)
    outcomes = [(rng.randrange(2), rng.gauss(0, 1)) for _ in range(1000)]
    assert learn._saving(outcomes) == pytest.approx(1, abs=0.02)


def test_a_damaged_model_is_refused_by_name(tmp_path):
    game = load_game("battle")
    (tmp_path / "learned").mkdir()
    (tmp_path / "learned" / model_name(game)).write_bytes(SAMPLE.read_bytes()[:100])
    with pytest.raises(ArenaError, match=r"battle-.*cannot be read.*Delete it"):
        find_evaluator(game, tmp_path / "cache")


def test_inputs_come_from_encode_where_a_game_has_it():
    game = load_game("battle")
    positions = [(game, game.roll(game.start(), Random(seed))) for seed in range(5)]
    inputs = Inputs.fitted(positions)
    assert inputs.names is None and np.isfinite(inputs.features(positions)[0]).all()


@pytest.mark.parametrize(
    ("words", "status", "told"),
    [(["--learn", "battle", "--ship"], 1, "no plug-in"), (["--ship"], 2, "--learn")],
)
def test_flags_that_do_not_fit_are_refused_before_any_learning(arena, words, status, told):
    assert told in arena("games", *words, status=status).stderr
