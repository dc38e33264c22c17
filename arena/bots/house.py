"""Finds the files of the house bots, which are the opponents that come with the arena or with a game."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from arena.games import Game, find_game
from arena.games.registry import built_in_names
from arena.support.resources import BOTS, LEARNED, PACKAGE, game_folder, shipped_folder

MASTER = "master"  # the house bot that plays only when it is named
SEARCH = BOTS / "search"  # plays as `greedy` and `expert` in a game that brings no house bots
SEARCH_PARAMS: dict[str, dict[str, Any]] = {"greedy": {"steps": 2, "replies": 0}, "expert": {}}


def house_bots(game: type[Game]) -> dict[str, Path]:
    """Map the name of each house bot to its file or folder.

    Every game has `random`. `master` is left out, because it plays only when it is named.
    """
    own = {name: path for name, path in _bots(game).items() if name != MASTER}
    return {"random": BOTS / "random"} | (own or dict.fromkeys(SEARCH_PARAMS, SEARCH))


def master_files(game: type[Game], results: Path | None = None) -> dict[str, Path]:
    """Return the files of `master`, a game's strongest house bot, keyed by their paths within the bot.

    The result is empty if the game has no such bot. A plug-in game's `master` includes the game's `model`
    folder. A built-in game's includes copies of the evaluator and of the code that it needs, so that a stored
    version still plays as it did after the evaluator has changed. A game that brings no `master` gets one
    from the evaluators that were learned for it, in its plug-in and in the folder `results`.
    """
    if (script := _bots(game).get(MASTER)) is None:
        folders = [shipped_folder(game), *([results / LEARNED] if results else [])]
        found = (
            path for folder in folders for path in folder.glob(f"{game.name}-{game.version}-{'?' * 12}.npz")
        )
        models = {f"{LEARNED}/{path.name}": path for path in found}
        return models and models | _learned_master()
    files, folders = {"bot.py": script}, [game_folder(game) / "model"]
    if script.is_relative_to(BOTS):
        files["expert.py"] = script.with_name("expert.py")
        folders = [game_folder(game) / "evaluator", PACKAGE / "learning"]
    paths = [path for folder in folders for path in sorted(folder.glob("[!.]*")) if path.is_file()]
    return files | {f"{path.parent.name}/{path.name}": path for path in paths}


def is_master(files: Mapping[str, bytes]) -> bool:
    """Return whether a bot's files, learned models aside, are those of a `master` that the arena made."""
    masters = [_learned_master(), *(master_files(find_game(name)) for name in built_in_names())]
    files = {name: file for name, file in files.items() if not fnmatchcase(name, f"{LEARNED}/*.npz")}
    return any(
        master.keys() == files.keys()
        and all(path.read_bytes() == files[name] for name, path in master.items())
        for master in masters
    )


def _learned_master() -> dict[str, Path]:
    """Return the code of the `master` that plays by a learned evaluator."""
    learning = {f"learning/{path.name}": path for path in (PACKAGE / "learning").glob("*.py")}
    return {"bot.py": BOTS / "master.py"} | learning


def withheld_paths(game: type[Game]) -> list[Path]:
    """Return the paths in a game's package that no bot may read: house bots, evaluator and master's model."""
    names = ["bots", "evaluator", "evaluator.py", *(["model"] if MASTER in _bots(game) else [])]
    return [path for name in names if (path := game_folder(game) / name).exists()]


def _bots(game: type[Game]) -> dict[str, Path]:
    folder = BOTS / game.name if game.name in built_in_names() else game_folder(game) / "bots"
    paths = sorted(folder.iterdir()) if folder.exists() else []
    return {path.stem: path for path in paths if not path.name.startswith(("_", "."))}
