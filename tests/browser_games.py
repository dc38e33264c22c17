"""What the tests of the browser pages share: their worker in this process, and their published settings."""

import json
import re
import shutil
import sys
from functools import cache
from random import Random

from arena.games import find_game
from arena.games.dice import secret_from_seed
from arena.games.table import Table
from arena.site.browser import sources
from arena.site.browser.worker import BrowserWorker
from arena.support.resources import BOTS
from tests.conftest import ROOT

GAMES = ("battle", "diceland", "dinos")
NAMES = ["Ann", "Bo"]
STARTER = BOTS / "starters/python/bot.py"


@cache
def worker(name, options="{}"):
    game = find_game(name)
    setup = {
        "module": game.__module__,
        "class": game.__name__,
        "options": json.loads(options),
        "plain": False,
    }
    setup |= {"bots": sources.public_bots(game), "python": sys.version_info[:2]}
    return BrowserWorker(json.dumps(setup), lambda games: None)


def ask(worker, method, **arguments):
    return json.loads(worker.answer(json.dumps([method, arguments])))


def random_game(name, seed, most=80):
    """The action indices of a random game, or of its start."""
    table, rng, moves = Table(find_game(name)(), secret_from_seed(seed)), Random(seed), []
    while table.state["to_move"] is not None and (name != "dinos" or len(moves) < most):
        legal = table.game.legal(table.state)
        moves.append(rng.randrange(len(legal)))
        table.act(legal[moves[-1]])
    return moves


def settings_of(page):
    return json.loads(re.search(r'<script id="settings".*?>(.*?)</script>', page.read_text())[1])


def install_pig(arena):
    """Makes a copy of the example a plug-in of this `arena` command, and returns its package."""
    arena.write("lib/pig-1.dist-info/METADATA", "Name: pig\nVersion: 1\n")
    arena.write("lib/pig-1.dist-info/entry_points.txt", "[arena.games]\npig = arena_pig\n")
    arena.env["PYTHONPATH"] = str(arena.folder / "lib")
    return shutil.copytree(ROOT / "examples/pig/arena_pig", arena.folder / "lib/arena_pig")
