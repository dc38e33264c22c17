"""Positions: saved from a game, put to a bot, and played from."""

import json
import tomllib

import pytest
from msgspec.structs import replace

from arena.analysis.judge import THOROUGH, Effort
from arena.analysis.review import review
from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.games.actions import phrase
from arena.games.table import Table
from arena.play import positions
from arena.records.position import read_position
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, game_digest
from arena.records.saved_game import SavedGame, moments, read_game, write_game
from tests.bots import bot

RULES = {"hq": 2, "dice": 3}
SMALL = ["--game", "battle", "--rule", "hq=2", "--rule", "dice=3", "--workers", 1]
BATTLE = find_game("battle")(RULES)


def first_moves_only(game):
    table, actions = Table(game, b"key"), []
    while table.state["to_move"] is not None:
        table.act(table.game.legal(table.state)[0])
        actions.append(0)
    record = GameRecord(table.game.winner(table.state), actions, game_digest(actions, table.state))
    conditions = Conditions.of(game, Limits(), True)
    return SavedGame(conditions, ("a\nb", "c"), b"key", replace(record, moves=(len(actions), 0)))


def state_before(saved, turn):
    return [step.state for step in moments(saved)[1] if step.turn < turn][-1]


@pytest.mark.parametrize("name", game_names())
def test_a_position_is_the_choice_that_was_faced(name, tmp_path, monkeypatch):
    monkeypatch.setattr("arena.analysis.judge.THOROUGH", Effort(states=100, steps=2000))
    game = find_game(name)(RULES if name == "battle" else {})
    saved = first_moves_only(game)
    positions.save(saved, 3, tmp_path / "new/one.toml", tmp_path)
    case = positions.read(tmp_path / "new/one.toml", game)
    assert case.position.table().state == state_before(saved, 3)
    assert case.position.accept and list(map(phrase, case.accepted)) == case.position.accept


def test_a_reviews_mistakes_are_a_test_that_check_runs(arena):
    saved = first_moves_only(BATTLE)
    write_game(saved, arena.folder / "game.json")
    mistakes = review(saved, arena.folder / "results/cache", THOROUGH).mistakes()
    assert f"Saved {len(mistakes)} new" in arena("review", "game.json", "--save-positions", "tests").stderr
    arena.write("first.py", bot(turn="action = message['legal'][0]"))
    found = arena.json("check", "first.py", *SMALL, "--positions", "tests", status=1)
    assert [one["ok"] for one in found["positions"]] == [False] * len(mistakes) != []
    assert f"It passes 0 of {len(mistakes)}" in found["report"] and not found["ok"]

    for one in found["positions"]:  # their owner thinks otherwise, and edits them on Windows
        head, _, rest = (arena.folder / one["file"]).read_text().partition("accept = [")
        text = f'{head}Accept = [" {phrase(one["played"]).upper()}",{rest}'
        (arena.folder / one["file"]).write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "Saved 0 new" in arena("review", "game.json", "--save-positions", "tests").stderr
    assert "FAILS" not in arena("check", "first.py", *SMALL, "--positions", "tests").stdout


def test_a_match_starts_from_a_position_and_its_games_give_more(arena):
    saved = first_moves_only(BATTLE)
    write_game(saved, arena.folder / "game.json")
    assert "is to move" in arena("replay", "game.json", "--turn", 2, "--save-position", "one.toml").stdout
    words = ["--from", "one.toml", "--games", 12, "--save", "on.json", "--html", "on.html", "--seed", 1]
    games = arena.json("match", "random", "greedy", *SMALL, *words)["games"]
    assert {game["reason"] for game in games} == {"rules"} and len({g["decisions"] for g in games}) > 1
    assert arena.json("replay", "p1.12")["steps"][0]["state"] == state_before(saved, 2)

    later = read_game(arena.folder / "on.json")
    positions.save(later, 2, arena.folder / "two.toml", arena.folder / "results/cache")
    state = read_position(arena.folder / "two.toml").table().state
    assert state == state_before(later, 2)
    arena.write("last.py", bot(turn="action = message['legal'][-1]"))
    assert json.dumps(BATTLE.legal(state)[-1]) in arena("replay", "two.toml", "--debug", "last.py").stdout


@pytest.fixture(scope="module")
def sound_position(tmp_path_factory):
    path = tmp_path_factory.mktemp("position") / "one.toml"
    positions.save(first_moves_only(BATTLE), 2, path, path.parent)
    return path


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("hq = 2", "hq = 3", "from other rules: it needs hq=3"),
        ("version = 1", "version = 9", "Version 9 of battle is not installed"),
        ("actions = [0", "actions = [99", "turn 1 is not legal"),
        ("accept = [", 'accept = ["resign",', "'resign', which is not a move there. Choose from"),
        ("accept = [", "acept = [", "has no setting 'acept'"),
        ("[[opening]]", "[other]", "is not a position"),
    ],
)
def test_a_bad_position_gets_one_line(sound_position, tmp_path, old, new, problem):
    path = tmp_path / "one.toml"
    path.write_bytes(sound_position.read_bytes())
    assert tomllib.loads(path.read_text())["rules"] == RULES
    with pytest.raises(ArenaError, match="from other rules: it needs the game battle"):
        positions.read(path, find_game("dinos")())
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(ArenaError, match=problem) as refusal:
        positions.read_all(tmp_path, BATTLE)
    assert str(refusal.value).startswith(str(path)) and "\n" not in str(refusal.value)


def test_a_replay_as_json_has_every_step_or_what_one_seat_knew(arena):
    saved = first_moves_only(BATTLE)
    write_game(saved, arena.folder / "game.json")
    whole, steps = arena.json("replay", "game.json"), moments(saved)[1]
    assert whole["winner"] == saved.record.winner and whole["rules"] == BATTLE.rules
    assert [(one["action"], one["state"]) for one in whole["steps"]] == [(s.action, s.state) for s in steps]
    waiting = 1 - next(step.seat for step in steps if step.action)
    seen = arena.json("replay", "game.json", "--seat", waiting, "--turn", 1)["steps"]
    assert [one["state"] for one in seen] == [BATTLE.view(s.state, waiting) for s in steps if s.turn <= 1]
    assert seen != whole["steps"][: len(seen)] and not any(one["action"] for one in seen)
