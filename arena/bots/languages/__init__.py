"""The languages that bots are written in. To add one, write its file and name it in `_MODULES`.

Each file has four tuples: its LANGUAGES, the TOOLS that they need, its build SYSTEMS, and the
LIBRARY_SOURCES in which an organiser's libraries are found.
"""

import os

from arena.bots.languages import c, go, java, javascript, python, rust
from arena.bots.languages.base import (
    ANY_EXECUTABLE,
    ENTRY_STEMS,
    SHELL,
    BuildSystem,
    Language,
    LibrarySource,
    Tool,
)
from arena.errors import ArenaError
from arena.support.text import excerpt

__all__ = [
    "ALIASES",
    "BUILD_FILES",
    "ENTRY_STEMS",
    "LANGUAGES",
    "LIBRARY_SOURCES",
    "PROJECT_SUFFIXES",
    "SOURCE_SUFFIXES",
    "SYSTEMS",
    "TOOLS",
    "Language",
    "language_named",
    "language_of",
]

_MODULES = (python, javascript, c, rust, java, go)

LANGUAGES: dict[str, Language] = {
    language.name: language
    for language in [*(one for module in _MODULES for one in module.LANGUAGES), SHELL, ANY_EXECUTABLE]
}
TOOLS: dict[str, Tool] = {tool.name: tool for module in _MODULES for tool in module.TOOLS}
SYSTEMS: list[BuildSystem] = sorted(
    (system for module in _MODULES for system in module.SYSTEMS), key=lambda system: system.rank
)
LIBRARY_SOURCES: dict[str, LibrarySource] = {
    source.languages[0]: source for module in _MODULES for source in module.LIBRARY_SOURCES
}
ALIASES = {alias: language.name for language in LANGUAGES.values() for alias in language.aliases}
BUILD_FILES = frozenset(file for system in SYSTEMS for file in system.files)
_BY_SUFFIX = {suffix: language for language in LANGUAGES.values() for suffix in language.suffixes}
PROJECT_SUFFIXES = tuple({suffix for system in SYSTEMS for suffix in system.suffixes})
SOURCE_SUFFIXES = tuple({*PROJECT_SUFFIXES, *_BY_SUFFIX})


def language_named(name: str) -> Language:
    """Return the language with a name or alias as written in bot.toml. Raise ArenaError if it is unknown."""
    wanted = name.strip().lower()
    if language := LANGUAGES.get((ALIASES | {"typescript": "javascript"}).get(wanted, wanted)):
        return language
    raise ArenaError(
        f"The language {excerpt(name, 40)!r} is unknown. Choose from {', '.join(LANGUAGES)}, "
        "or leave it out and give `build` and `run` in bot.toml."
    )


def language_of(path: str) -> Language | None:
    """Return a source file's language by its suffix, or None if it cannot start a bot by itself."""
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
