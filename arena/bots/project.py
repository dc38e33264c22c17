"""A bot's files as a build system sees them, and the recipes that it makes of them."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from arena.bots.languages import Language
from arena.bots.manifest import Manifest
from arena.support.files import decode

ENTRY_STEMS = ("main", "__main__", "bot", "index", "run")  # in order of preference
MOST_STARTS = 4  # that are tried, where a project has many programs
EXECUTABLE = "{executable}"  # in a run command, each program that the build has made
LONGEST_TEXT = 256 << 10  # of a file, that is read to learn how the bot is built

# A file's new content, a link, or None to leave the file out.
Changes = dict[str, bytes | Path | None]

_TEST = re.compile(
    r"(?i:(^|/)(tests?|unit_?tests?|testdata|__tests__|specs?|bench(es|marks?)?|examples?)/"
    r"|(^|/|[_.-])(tests?|spec)(\.\w+)?$|(^|/)test[_-][^/]*$)|Tests?\.\w+$"
)
# Comments and literals in C's family. Each may run to the end, so that no text is searched twice.
_NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'\\?.'""")


class Recipe(NamedTuple):
    """One way to make a bot playable."""

    language: Language
    build: list[str]
    runs: list[list[str]]  # commands that may start it, the likeliest first
    system: str = ""
    tools: tuple[str, ...] = ()  # beside its language's, if they are not its build system's
    changes: Changes = {}  # noqa: RUF012 (never altered)
    environment: Mapping[str, str] = {}  # {folder} is the bot's
    folder: str = ""  # where it is built and run, if the project is not at the top
    favourites: tuple[str, ...] = ()  # names, for choosing among the programs that the build makes
    problem: str = ""  # why it cannot be followed

    @property
    def is_script(self) -> bool:
        """Whether it only starts a shell script or a program, which may be there to start something else."""
        return self.language.name in ("shell", "executable") and not self.build


class Project(NamedTuple):
    files: Mapping[str, bytes]
    manifest: Manifest
    offered: Mapping[str, Collection[str]]  # the names of the libraries, by language

    def ending(self, *suffixes: str) -> list[str]:
        return [
            path for path in self.files if path.lower().endswith(suffixes) and "node_modules/" not in path
        ]

    def text(self, path: str) -> str:
        return decode(self.files.get(path, b"")[:LONGEST_TEXT])

    def code(self, path: str) -> str:
        return without_comments(self.text(path))

    def starts(self, candidates: Iterable[str], favourites: Collection[str] = ()) -> list[str]:
        """Of the files that could start the bot, the one that bot.toml names, or else the likeliest."""
        if self.manifest.main:
            return [self.manifest.main_path]
        return likeliest(candidates, favourites)


def likeliest(paths: Iterable[str], favourites: Collection[str] = ()) -> list[str]:
    preferred = [*(name.lower() for name in favourites), *ENTRY_STEMS]

    def rank(path: str) -> tuple[bool, int, bool, int, str]:
        name = stem(path).lower()
        place = preferred.index(name) if name in preferred else len(preferred)
        return is_test(path), place, not re.search("bot|player|agent", name), path.count("/"), path

    return sorted(set(paths), key=rank)[:MOST_STARTS]


def stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def without_comments(source: str) -> str:
    return _NOT_CODE.sub(" ", source)
