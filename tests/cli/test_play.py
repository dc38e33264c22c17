import os
import re

import pytest

from arena.cli import human_player
from arena.games import find_game
from arena.games.actions import phrase
from arena.games.table import Table

TINY = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--seed", 1]


@pytest.fixture
def choose(monkeypatch):
    def typing(legal, *lines):
        waiting = iter(lines)
        monkeypatch.setattr("builtins.input", lambda prompt: next(waiting))
        return human_player.choose(legal, hint=lambda: print("a hint"))

    return typing


@pytest.fixture
def placements():
    table = Table(find_game("diceland")(), b"key")
    return table.game.legal(table.state)


def test_two_short_menus_reach_each_of_dicelands_first_moves(choose, placements, capsys):
    faces = len(placements) // 18
    picks = [(str(face + 1), str(at + 1)) for face in range(faces) for at in range(18)]
    assert faces > 3 and [choose(placements, *typed) for typed in picks] == placements
    assert max(map(int, re.findall(r"(\d+)\)", capsys.readouterr().out))) == 18


def test_words_are_taken_at_any_step_and_a_step_can_be_undone(choose, placements, capsys):
    last = placements[-1]
    assert choose(placements, f" {phrase(last).upper()}") == choose(placements, "1", phrase(last)) == last
    assert choose(placements, "b", "1", "19", "h", "b", f"place {last['place']}", "18") == last
    assert "Type a number from 1 to 18" in (out := capsys.readouterr().out) and "a hint" in out


def test_a_person_gets_a_hint_and_then_a_review_and_the_bot_gets_its_setting(arena):
    arena.write("mybot/bot.toml", "[params]\nat = 0")
    arena.write("mybot/bot.py", "from arena.sdk import run; run(lambda t: print(t.params) or t.legal[-1])")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"h\n" + b"1\n" * 100 + b"y\n")
    with arena.start("play", "mybot[at=7]", *TINY, stdin=terminal) as process:
        screen, notes = process.communicate(timeout=120)
    os.close(keyboard), os.close(terminal)
    assert process.returncode == 0 and len(re.findall(r"% to win after: reroll", screen)) == 3
    assert "Review the game?" in screen and "In points of win chance" in screen
    assert "arena review p1.1 --seat 0" in notes
    assert "{'at': 7}" in arena("replay", "p1.1").stdout
