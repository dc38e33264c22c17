"""The libraries that the organiser offers to bots in ARENA_LIBRARIES, and where each is installed.

A word in that variable is a Python distribution, or LANGUAGE:NAME, or LANGUAGE:PATH.
"""

import os
from functools import cache

from arena.bots.languages import ALIASES, LIBRARY_SOURCES
from arena.bots.languages.base import Libraries
from arena.errors import ArenaError

LANGUAGES_WITH_LIBRARIES = tuple(LIBRARY_SOURCES)
_SPELLINGS = ALIASES | {alias: name for name, source in LIBRARY_SOURCES.items() for alias in source.aliases}


def names_on_offer(language: str) -> list[str]:
    """Return the names or paths of the libraries that ARENA_LIBRARIES offers to bots in a language."""
    return [name for listed, name in _words(_setting()) if listed == _SPELLINGS.get(language, language)]


def on_offer() -> dict[str, Libraries]:
    """Return the installed paths of the libraries that bots may use, with their dependencies, by language.

    Raises ArenaError if one that ARENA_LIBRARIES lists is not installed.
    """
    return _installed(_setting())


def described(language: str) -> str:
    """Return the libraries on offer for a language, as a list for a bot's author to read."""
    names = [os.path.basename(name.rstrip("/")) for name in names_on_offer(language)]
    if language == "rust":  # with their versions, as there may be none that suits the bot's Cargo.toml
        crates = [crate.partition("@") for crate in on_offer().get(language, {})]
        names = sorted(f"{name} {version}" for name, _, version in crates if name in names) or names
    return ", ".join(["arena.sdk", *names] if language == "python" else names) or "none"


def _setting() -> str:
    return os.environ.get("ARENA_LIBRARIES", "numpy")


def _words(setting: str) -> list[tuple[str, str]]:
    """Split ARENA_LIBRARIES into pairs of a language and a name."""
    pairs = []
    for word in setting.replace(",", " ").split():
        prefix, name = word.split(":", 1) if ":" in word else ("python", word)  # a Windows path has a colon
        pairs.append((_SPELLINGS.get(prefix.lower(), prefix.lower()), name))
    return pairs


@cache
def _installed(setting: str) -> dict[str, Libraries]:
    offered: dict[str, Libraries] = {}
    for language, name in _words(setting):
        if not (source := LIBRARY_SOURCES.get(language)):
            raise ArenaError(
                f"ARENA_LIBRARIES offers {language}:{name}. Before the colon, put one of "
                f"{', '.join(LIBRARY_SOURCES)}."
            )
        name = os.path.abspath(os.path.expanduser(name)) if name.startswith(("~", ".")) else name
        if not (name and (found := source.find(name))):
            raise _not_installed(language, name)
        for user in source.languages:
            offered.setdefault(user, {}).update({seen: path.resolve() for seen, path in found.items()})
    return offered


def _not_installed(language: str, name: str) -> ArenaError:
    install = LIBRARY_SOURCES[language].install
    if language == "python":
        return ArenaError(
            f"ARENA_LIBRARIES offers {name}, which is not installed. Run `{install.replace('NAME', name)}`, "
            f"or take it off the list. For another language's library, write LANGUAGE:{name}."
        )
    return ArenaError(
        f"ARENA_LIBRARIES offers {language}:{name}, which is not installed. Install it ({install}), "
        "give its full path, or take it off the list."
    )
