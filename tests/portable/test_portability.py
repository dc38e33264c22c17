"""What a check with no sandbox says will fail in the organiser's sandbox."""

import pytest

from arena.games import find_game
from arena.play.portability import warnings_for
from arena.play.starters import STARTER_LANGUAGES, starter_files

DATA = {"data/Weights.txt": b"1", "helper.py": b"", "node_modules/kept/index.js": b"require('absent')"}


@pytest.mark.parametrize(
    ("name", "source", "said"),
    [
        ("bot.py", "def late():\n if late: import pandas.io", "imports pandas, which is not on offer"),
        ("bot.py", "from msvcrt import getch", "only Windows has"),
        ("bot.py", r"open(r'C:\Users\ada\w.txt')", "outside the bot's folder"),
        ("bot.py", "open('../w.txt')", "outside the bot's folder"),
        ("bot.py", "open('data/weights.txt')", "the file is data/Weights.txt"),
        ("bot.py", r"open('data\\Weights.txt')", "only with /"),
        ("bot.js", "const _ = require('lodash/fp')", "imports lodash, which"),
        ("bot.mjs", 'import x from "@scope/thing"', "imports @scope/thing, which"),
        ("Bot.java", 'new File("/Users/ada/w.txt");', "outside the bot's folder"),
        ("bot.cpp", "#include <windows.h>", "which Linux lacks"),
    ],
)
def test_what_will_fail_on_linux_is_named(name, source, said):
    [warning] = warnings_for(DATA | {name: source.encode()})
    assert name in warning and said in warning


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("bot.py", "import json, numpy, helper, arena.sdk; open('data/Weights.txt')"),
        ("bot.py", "try: import numba\nexcept ImportError: pass\nif os.name == 'nt': import msvcrt"),
        ("bot.py", "not python at all"),
        ("src/bot.py", "open('../data/Weights.txt')"),
        ("bot.js", "require('fs'); require('node:test'); require('kept'); require('./x')\n// require('old')"),
    ],
)
def test_a_sound_bot_gets_no_warning(name, source):
    assert warnings_for(DATA | {name: source.encode()}) == []


@pytest.mark.parametrize("language", STARTER_LANGUAGES)
def test_no_starter_gets_a_warning(language):
    assert warnings_for(starter_files(language, find_game("battle"))) == []
