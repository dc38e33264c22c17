"""Keeps OpenSpiel, which has strong searches, from every bot but those that need its games' rules."""

from importlib import util
from pathlib import Path

from arena.bots import libraries
from arena.games.registry import OPENSPIEL_NAMES, game_names
from arena.runner.build.program import Program


def compiled_module() -> list[Path]:
    """Return the path of `pyspiel`, if it is installed. The bots' Python links to it."""
    spec = util.find_spec("pyspiel")
    return [Path(spec.origin).resolve()] if spec and spec.origin else []


def installed_paths() -> set[Path]:
    """Return the paths of OpenSpiel that the sandbox must hide, which are those that are not on offer."""
    paths = {path for module in compiled_module() for path in (module, module.with_name("open_spiel"))}
    return paths - set(libraries.on_offer().get("python", {}).values())


def for_game(program: Program, game: str) -> Program:
    """Return a program that may also read `pyspiel`, if that has the rules of the game that it will play."""
    if game not in OPENSPIEL_NAMES or game in game_names():  # a plug-in may have taken the name
        return program
    module = compiled_module()
    return program._replace(
        readable=[*program.readable, *map(str, module)],
        hidden=tuple(path for path in program.hidden if Path(path).resolve() not in module),
    )
