"""The starter plug-in: a small working game, with its rules page and its tests."""

import re
from string import Template

from arena.errors import ArenaError
from arena.games.registry import OPENSPIEL_NAMES, game_names
from arena.support.resources import TEMPLATES
from arena.support.text import excerpt


def game_name(folder: str) -> str:
    """Return the name of the game for a folder's name, or raise ArenaError if it cannot have one."""
    name = re.sub("[- ]", "_", folder.lower())
    if not re.fullmatch("[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > 32:
        raise ArenaError(
            f"A game cannot be called {excerpt(folder, 40)!r}. Name the folder with up to 32 of the letters "
            "a to z, digits and single underscores, starting with a letter."
        )
    if name in (*game_names(), *OPENSPIEL_NAMES):
        raise ArenaError(f"There is already a game called {name}. Choose another name for the folder.")
    return name


def plugin_files(name: str) -> dict[str, bytes]:
    """Return the files of a new plug-in game, by their paths in its folder. The game's class comes first."""
    title = name.replace("_", " ").title()
    words = {"name": name, "title": title, "cls": f"{title.replace(' ', '')}Game"}
    templates = {
        f"arena_{name}/__init__.py": "game.py.in",
        f"arena_{name}/rules.md": "rules.md.in",
        f"tests/test_{name}.py": "tests.py.in",
        "pyproject.toml": "pyproject.toml.in",
    }
    return {
        path: Template((TEMPLATES / "plugin" / source).read_text("utf-8")).substitute(words).encode()
        for path, source in templates.items()
    }
