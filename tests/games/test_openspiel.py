"""OpenSpiel's games, through the real library."""

import re
import sys
from collections import Counter
from importlib import util
from itertools import product
from random import Random

import pytest

from arena import conformance
from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.games.registry import OPENSPIEL_NAMES, game_versions
from arena.records.saved_game import moments
from arena.runner.build import SANDBOXES, BuildCache, Program, openspiel, python
from arena.sdk import load_game, play
from tests.conftest import lacking
from tests.replays import played


@pytest.fixture(autouse=True)
def library():
    if not util.find_spec("pyspiel"):
        lacking("the extra openspiel")
    game_versions.cache_clear()


def at_random(turn):
    return turn.rng.choice(turn.legal)


def last_action(state):
    return int(state["history"].split()[-1])


def landings(game, state):
    """Yield the chance and the state of every way in which a whole chance node can fall."""
    for chance, after in game.outcomes(state):
        if after["pending"]:
            yield from ((chance * more, last) for more, last in landings(game, after))
        else:
            yield chance, after


@pytest.mark.parametrize(
    ("name", "options"),
    [*product(OPENSPIEL_NAMES, [{}]), ("liars_dice", {"numdice": 3, "bidding_rule": "reset-quantity"})],
)
def test_each_passes_the_checks(name, options, monkeypatch):
    monkeypatch.setattr(conformance, "_POSITIONS", 60)
    for check in conformance.CHECKS:
        check(load_game(name, options))


@pytest.mark.parametrize("name", OPENSPIEL_NAMES)
def test_the_dice_have_the_librarys_odds_and_show_the_faces_that_were_thrown(name):
    import pyspiel

    game, position = load_game(name), pyspiel.load_game(name).new_initial_state()
    state, rng, sizes = game.start(), Random(0), set()
    while not game.is_over(state):
        if not game.is_throw(state):
            assert state["to_move"] == position.current_player()
            state = game.after(state, rng.choice(game.legal(state)))
            position.apply_action(last_action(state))
            continue
        if len(outcomes := position.chance_outcomes()) not in sizes:
            sizes.add(len(outcomes))
            ours, theirs = Counter(), Counter()
            for chance, after in landings(game, state):
                ours[str(position.child(last_action(after)))] += chance
            for outcome, chance in outcomes:
                theirs[str(position.child(outcome))] += chance
            assert ours == pytest.approx(theirs)
        events = []
        while not events:
            _, dice, faces = game.throw(state)
            state, events = game.land(state, sorted(rng.choices(faces, k=dice)))
        if events[0]["type"] == "throw":
            told = position.action_to_string(last_action(state)).lower().partition("roll")[2]
            assert list(map(int, re.findall(r"\d", told))) == events[0]["dice"]
        position.apply_action(last_action(state))
    assert position.returns()[0] == {0: 1, 1: -1, None: 0}[game.winner(state)]


def test_a_liar_sees_only_its_own_dice():
    game = load_game("liars_dice", {"numdice": 2})

    def seen(seat, *faces):
        state, told = game.start(), []
        for face in faces:
            state, events = game.land(state, [face])
            told += [game.view_event(event, seat) for event in events]
        return game.view(state, seat), told

    assert seen(0, 2, 5, 1, 1) == seen(0, 2, 5, 6, 3) != seen(0, 2, 4, 6, 3)
    assert seen(1, 2, 5, 6, 3) == seen(1, 1, 1, 6, 3)
    view, _ = seen(1, 2, 5, 6, 3)
    assert (view["dice"], view["text"]) == ([[None, None], [6, 3]], "36")


def test_backgammon_counts_pips_from_the_bar_too():
    game, rng = load_game("backgammon"), Random(0)
    state = game.start()
    assert state["pips"] == [167, 167]
    while "Bar:\n" in state["text"]:
        before = game.roll(state, rng)
        state = game.after(before, rng.choice(game.legal(before)))
    hit = 1 - before["to_move"]
    assert 0 < state["pips"][hit] - before["pips"][hit] < 50


def test_backgammon_names_a_pass():
    events = (event for moment in moments(played("backgammon", seed=1))[1] for event in moment.events)
    names = [event["name"] for event in events if event["type"] == "move"]
    assert "Pass" in names and all(names)


def test_einstein_counts_cubes_and_their_steps_to_the_goal():
    game = load_game("einstein_wurfelt_nicht")
    state = game.roll(game.start(), Random(0))
    assert (state["cubes"], state["nearest"]) == ([6, 6], [3, 3])
    winner, end, _ = play(game, [at_random, at_random])
    assert end["nearest"][winner] == 0 or end["cubes"][1 - winner] == 0


def test_they_are_played_only_when_named():
    assert not set(OPENSPIEL_NAMES) & set(game_names())
    assert play("backgammon", [at_random, at_random]).winner in (0, 1)


def test_without_the_extra_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    with pytest.raises(ArenaError, match=r"pip install '\.\[openspiel\]'"):
        find_game("yacht")


def test_the_release_is_recorded_and_another_is_refused(monkeypatch):
    assert load_game("yacht").options == {"openspiel": "2.0.2"}
    game_versions.cache_clear()
    monkeypatch.setattr("pyspiel.__version__", "2.1.0")
    with pytest.raises(ArenaError, match=r"2\.1\.0 is installed.*open_spiel==2\.0\.2"):
        find_game("yacht", 1)


def test_sandboxed_bots_look_ahead_and_their_tournament_verifies(arena):
    arena.write(
        "ahead.py",
        """
        from arena.sdk import run

        def decide(turn):
            whole = turn.game.sample(turn.state, turn.rng)
            return max(turn.legal, key=lambda action: turn.game.is_over(turn.game.after(whole, action)))

        run(decide)
        """,
    )
    result = arena.json("tournament", "ahead.py", "random", "--game", "liars_dice", "--games", 4)
    assert result["games"] and result["forfeits"] == []
    arena("export", "--archive", "cup.zip")
    arena("verify", "cup.zip")
    site = arena.folder / "results/site"
    assert (site / "rules/liars_dice.html").exists() and not (site / "rules/yacht.html").exists()
    assert (site / "assets/replay-plain.js").exists()


@pytest.mark.parametrize("sandbox", SANDBOXES)
def test_only_bots_of_these_games_can_read_the_library(arena, sandbox):
    if obstacle := BuildCache(arena.folder / "cache", "none").obstacle(sandbox):
        lacking(f"{sandbox} ({obstacle})")
    arena.write("user.py", "import pyspiel\nfrom arena.sdk import run\nrun(lambda turn: turn.legal[0])")
    for game, reason in [("liars_dice", "rules"), ("battle", "crash")]:
        words = "match", "user.py", "random", "--game", game, "--games", 1, "--sandbox", sandbox, "--no-luck"
        assert arena.json(*words)["games"][0]["reason"] == reason


def test_a_library_inside_a_readable_folder_is_hidden_but_for_those_games_rules():
    [module] = openspiel.compiled_module()
    readable = [str(module.parent)]
    program = Program("bubblewrap", [], "", {}, readable, python.hidden(readable))
    compiled, package = str(module), str(module.with_name("open_spiel"))
    assert {compiled, package} <= set(openspiel.for_game(program, "battle").hidden)
    assert {compiled, package} & set(openspiel.for_game(program, "yacht").hidden) == {package}
