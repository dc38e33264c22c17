"""Chooses the Python files that the site publishes for a game: never an evaluator, a model or `master`."""

import sys
from pathlib import PurePosixPath

from arena.bots.house import house_bots
from arena.errors import ArenaError
from arena.games import Game
from arena.games.registry import built_in_names
from arena.runner.build import plugins
from arena.support.resources import BOTS, PACKAGE

_SHARED = (
    "__init__.py",
    "errors.py",
    "sdk.py",
    "games/*.py",
    "site/browser/bot.py",
    "site/browser/steps.py",
    "site/browser/worker.py",
    "stats/wilson.py",
)
_STRATEGY = {"bots", "evaluator", "evaluator.py"}
_LARGEST_PLUGIN = 2 << 20  # bytes


def python_files(game: type[Game]) -> dict[str, bytes] | None:
    """Return the files that play a game in a browser, by their paths under site-packages.

    Return None for a plug-in that cannot run there.
    """
    if game.name in built_in_names():
        return _own_files(*_SHARED, f"games/{game.name}/*.py")
    files = _plugin_files(game)
    return files and _own_files(*_SHARED) | files


def public_bots(game: type[Game]) -> dict[str, str]:
    """Return the source of each house bot that visitors may play against, weakest first."""
    own = house_bots(game) if game.public_bots else {}
    scripts = {"random": BOTS / "random/bot.py"} | {name: own.get(name) for name in ("greedy", "expert")}
    return {
        name: script.read_text("utf-8-sig")
        for name, script in scripts.items()
        if script and script.suffix == ".py" and _needs_only(script.read_bytes(), _package(game))
    }


def _own_files(*patterns: str) -> dict[str, bytes]:
    found = (file for pattern in patterns for file in sorted(PACKAGE.glob(pattern)))
    return {file.relative_to(PACKAGE.parent).as_posix(): file.read_bytes() for file in found}


def _plugin_files(game: type[Game]) -> dict[str, bytes] | None:
    """Return what bots get of a plug-in's package, if it is small and needs only the standard library."""
    package = _package(game)
    try:
        given = plugins.files_for_bots()
    except ArenaError:
        return None
    files = {
        path: content
        for path, content in given.items()
        if (parts := PurePosixPath(path).parts)[0] in (package, f"{package}.py")
        and not any(part in _STRATEGY or part.startswith(".") for part in parts)
    }
    scripts = [content for path, content in files.items() if path.endswith(".py")]
    compiled = any(path.endswith((".so", ".pyd")) for path in files)
    if compiled or not scripts or sum(map(len, files.values())) > _LARGEST_PLUGIN:
        return None
    if not all(_needs_only(script, package) for script in scripts):
        return None
    return files | {path: content for path, content in given.items() if ".dist-info/" in path}


def _needs_only(script: bytes, package: str) -> bool:
    """Say whether a script's top-level imports are all from the standard library, the arena or `package`."""
    known = {*sys.stdlib_module_names, "arena", package}
    return all(name.partition(".")[0] in known for name in plugins.top_level_imports(script, None))


def _package(game: type[Game]) -> str:
    return game.__module__.partition(".")[0]
