"""Shares two slow, pure computations between all the tests of a run, and between their warm commands.

A user pays for each once in a results folder, but nearly every test has a new one. Cold commands share
nothing, so they still cover the arena's own caches.
"""

import hashlib
import pickle
from functools import lru_cache

from arena.games.battle.evaluator import judge, solution
from arena.site import manual
from arena.support.files import write_whole


def share_in(folder):
    """Make this process keep Battle Dice's tables and the rendered guides in `folder`."""
    solved, to_html = lru_cache(maxsize=8)(solution.Solution), manual.to_html

    def shared_html(*arguments):
        file = folder / hashlib.sha256(repr(arguments).encode()).hexdigest()
        if not file.exists():
            write_whole(file, pickle.dumps(to_html(*arguments)))
        return pickle.loads(file.read_bytes())

    judge.solution_for = lambda rules, _: solved(rules, folder)
    manual.to_html = shared_html
