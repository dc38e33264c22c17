"""Finds the files that ship with the arena or with a game."""

import sys
from pathlib import Path

from arena.games import Game

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries copies inside the package; a checkout reads the originals.
_ROOT = PACKAGE / "data" if (PACKAGE / "data" / "bots").is_dir() else PACKAGE.parent

BOTS = _ROOT / "bots"
DOCS = _ROOT / "docs"
TEMPLATES = _ROOT / "templates"
LEARNED = "learned"  # the folder of learned evaluators, in a results folder and in `master`


def shipped_folder(game: type[Game]) -> Path:
    """Return the folder for the learned evaluators that ship with a game. Bots are not given it."""
    return game_folder(game) / "evaluator"


def rules_page(game: type[Game]) -> Path | None:
    """Return the Markdown file of a game's rules, or None if it has none."""
    return _first(game_folder(game) / "rules.md", DOCS / "games" / f"{game.name}.md")


def drawing_script(game: type[Game]) -> Path | None:
    """Return the script that draws a game in replays, or None if it has none."""
    return _first(game_folder(game) / "draw.js")


def game_folder(game: type[Game]) -> Path:
    """Return the folder of a game's Python package."""
    return Path(str(sys.modules[game.__module__].__file__)).parent


def _first(*paths: Path) -> Path | None:
    return next((path for path in paths if path.exists()), None)
