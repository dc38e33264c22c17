"""Where the files that ship with the arena, or with a game, are."""

import sys
from pathlib import Path

from arena.games import Game

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries copies inside the package; a checkout reads the originals.
_ROOT = PACKAGE / "data" if (PACKAGE / "data" / "bots").is_dir() else PACKAGE.parent

BOTS = _ROOT / "bots"
DOCS = _ROOT / "docs"
TEMPLATES = _ROOT / "templates"


def house_bots(game: type[Game]) -> dict[str, Path]:
    """Each house bot's file or folder, by name. Every game has `random`."""
    bots = {"random": BOTS / "random"}
    if folder := _first(_home(game) / "bots", BOTS / game.name):
        bots |= {path.stem: path for path in sorted(folder.iterdir()) if not path.name.startswith(("_", "."))}
    return bots


def rules_page(game: type[Game]) -> Path | None:
    return _first(_home(game) / "rules.md", DOCS / "games" / f"{game.name}.md")


def drawing_script(game: type[Game]) -> Path | None:
    return _first(_home(game) / "draw.js")


def _home(game: type[Game]) -> Path:
    return Path(str(sys.modules[game.__module__].__file__)).parent


def _first(*paths: Path) -> Path | None:
    return next((path for path in paths if path.exists()), None)
