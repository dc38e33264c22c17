"""Spares the tests of a run, and their warm commands, the slow work that they would all repeat.

A user pays for most of it once in a results folder, but nearly every test has a new one. Cold commands are
spared nothing, so they still cover the arena's own caches.
"""

import hashlib
import os
import pickle
from functools import lru_cache, partial
from unittest.mock import patch

from filelock import FileLock
from sqlalchemy.util import LRUCache

from arena.analysis import review
from arena.classroom import similarity
from arena.games.battle.evaluator import forecaster, judge
from arena.runner.build import BuildCache, python
from arena.site import manual
from arena.store import database
from arena.support.files import write_whole


def share_in(folder):
    """Make this process keep in `folder` Battle Dice's tables, rendered guides, fingerprints and bytecode."""
    compile_packages = python.compile_packages

    @lru_cache(maxsize=8)
    def shared_forecaster(rules):
        with FileLock(_file_for(folder, rules)):  # or each of a command's workers would work the tables out
            return forecaster.Forecaster(rules, folder)

    def shared(function):
        return lambda *arguments: _kept(folder, (function.__name__, arguments), lambda: function(*arguments))

    def shared_bytecode(packages):
        def compiled():
            compile_packages(packages)
            return _contents(packages, "*.pyc")

        for name, content in _kept(folder, _contents(packages, "*.py"), compiled):
            (packages / name).parent.mkdir(exist_ok=True)
            (packages / name).write_bytes(content)

    _replace(judge, "forecaster_for", lambda rules, _: shared_forecaster(rules))
    _replace(manual, "to_html", shared(manual.to_html))
    _replace(similarity, "fingerprinted", shared(similarity.fingerprinted))
    _replace(python, "compile_packages", shared_bytecode)


def share_compiled_sql():
    """Make this process compile each SQL statement once, and not once for each database that it opens."""

    class ByKindOfDatabase(LRUCache):
        """SQLAlchemy's keys begin with the dialect object, of which each engine has its own."""

        def get(self, key):
            return super().get((key[0].name, *key[1:]))

        def __setitem__(self, key, compiled):
            super().__setitem__((key[0].name, *key[1:]), compiled)

    options = {"compiled_cache": ByKindOfDatabase(1000)}
    _replace(database, "create_engine", partial(database.create_engine, execution_options=options))


def share_solved_endings():
    """Make this process solve each ending once. Invented tournaments deal out a few games again and again."""
    solve, solved = review._solved_ending, {}

    def solve_once(solver, path):
        key = type(solver._game), repr([solver._game.options, solver._most_states, path])
        if key not in solved:
            solved[key] = solve(solver, path), solver._values, solver.steps
        exact, values, solver.steps = solved[key]
        solver._values = dict(values)
        return dict(exact)

    _replace(review, "_solved_ending", solve_once)


def skip_disk_waits():
    """Make this process go on before its writes reach the disk. Only a power cut could tell."""
    set_up = database._set_up_sqlite

    def set_up_without_waits(connection, journal):
        set_up(connection, journal)
        connection.execute("PRAGMA synchronous = OFF")

    _replace(database, "_set_up_sqlite", set_up_without_waits)
    _replace(os, "fsync", os.fstat)  # which still refuses a bad descriptor


def skip_sandbox_trials(folder):
    """Make this process trust a sandbox that has already worked in this run, with the same PATH."""
    obstacle = BuildCache.obstacle

    def shared_obstacle(build_cache, sandbox):
        worked = _file_for(folder, (sandbox, os.environ.get("PATH")))
        if worked.exists():
            return None
        if (found := obstacle(build_cache, sandbox)) is None:
            worked.touch()
        return found

    _replace(BuildCache, "obstacle", shared_obstacle)


def _replace(owner, name, value):
    """Unlike an assignment, this fails once the name has changed, so the saving cannot be lost unnoticed."""
    patch.object(owner, name, value).start()


def _kept(folder, key, compute):
    file = _file_for(folder, key)
    if not file.exists():
        write_whole(file, pickle.dumps(compute()))
    return pickle.loads(file.read_bytes())


def _file_for(folder, key):
    return folder / hashlib.sha256(repr(key).encode()).hexdigest()


def _contents(folder, pattern):
    return sorted((str(file.relative_to(folder)), file.read_bytes()) for file in folder.rglob(pattern))
