"""A setting may be spelt in any letter case and with - for _, but only once."""

import pytest

from arena.bots.manifest import read_manifest
from arena.bots.recipes import recipes
from arena.classroom.scheme import parse_scheme
from arena.contest.settings import read_contest
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.tournament_file import read_tournament
from arena.support.settings import read_rules


def read_scheme(path):
    return parse_scheme(path.read_text(), str(path), ["greedy"])


def read_bot_toml(path):
    return read_manifest(path.read_bytes())


@pytest.mark.parametrize(
    ("read", "text", "first", "second"),
    [
        (read_bot_toml, 'main = "a.py"\nMain = "b.py"', "main", "Main"),
        (read_tournament, "[limits]\nmove_ms = 50\nmove-ms = 60", "move_ms", "move-ms"),
        (read_tournament, "rules.hq = 1\nrules.HQ = 2", "hq", "HQ"),
        (read_contest, "[rules.battle]\nhq = 1\n[rules.Battle]\nhq = 2", "battle", "Battle"),
        (read_contest, "[rules.battle]\nhq = 1\nHq = 2", "hq", "Hq"),
        (read_scheme, "[beats]\ngreedy = 60\nGreedy = 70", "greedy", "Greedy"),
        (read_scheme, "[beats]\ngreedy = { mark = 60, Mark = 70 }", "mark", "Mark"),
        (read_scheme, "[[beats.greedy]]\nmark = 60\nMARK = 70", "mark", "MARK"),
        (read_rules, "[rules]\nhq = 1\nHQ = 2", "hq", "HQ"),
        (read_rules, '{"rules": {"hq": 1, "HQ": 2}}', "hq", "HQ"),
        (read_rules, '{"hq": 1, "hq": 2}', "hq", "hq"),
    ],
)
def test_a_setting_that_is_given_twice_is_refused(tmp_path, read, text, first, second):
    (path := tmp_path / "settings").write_text(text)
    with pytest.raises(ArenaError, match=f"twice, as '{first}' and as '{second}'. Keep one"):
        read(path)


def test_a_game_refuses_an_option_that_is_given_twice():
    with pytest.raises(ArenaError, match="hq is given twice"):
        find_game("battle")({"hq": 1, "HQ": 2})


def test_a_bots_parameters_keep_their_spelling_and_so_both_their_values():
    assert read_manifest(b"[params]\nk = 1\nK = 2").params == {"k": 1, "K": 2}


def test_another_tools_file_may_have_keys_that_look_alike():
    cargo = b'[package]\nname = "a"\n[features]\nfast-dice = []\nfast_dice = []'
    plan = recipes({"Cargo.toml": cargo, "src/main.rs": b""})
    assert plan.ranked[0].system == "Cargo" and not plan.ranked[0].problem
