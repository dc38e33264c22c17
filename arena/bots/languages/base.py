"""The types that describe a language and its build systems, and helpers to search a bot's files."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from arena.bots.manifest import Manifest
from arena.support.text import unicode_encoding

ENTRY_STEMS = ("main", "__main__", "bot", "index", "run")  # the names of entry files, the best first
MOST_STARTS = 4  # the most entry points that are tried in one project
EXECUTABLE = "{executable}"  # in a run command, stands for each program that the build has made
LONGEST_TEXT = 256 << 10  # bytes of a file that are searched to learn how the bot is built

# Edits to a bot's files before it is built. A value is new content, a link's target, or None to omit a file.
Changes = dict[str, bytes | Path | None]
# Installed libraries, by the file names under which bots see them.
Libraries = dict[str, Path]

_TEST = re.compile(
    r"(?i:(^|/)(tests?|unit_?tests?|testdata|__tests__|specs?|bench(es|marks?)?|examples?)/"
    r"|(^|/|[_.-])(tests?|spec)(\.\w+)?$|(^|/)test[_-][^/]*$)|Tests?\.\w+$"
)
# Comments and literals in C-like languages. Each may run to the end, so that no text is searched twice.
_NOT_CODE = re.compile(r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"?|'\\?.'""")


class Toolchain(NamedTuple):
    """The PATH, files and environment that a bot needs to use an installed compiler or runtime."""

    path: list[str]  # the folders to put on the PATH
    readable: list[str]  # the files and folders that the sandbox must show
    environment: tuple[tuple[str, str], ...] = ()


class LibrarySource(NamedTuple):
    """How to find, on this machine, the libraries that the organiser offers to bots in some languages."""

    languages: tuple[str, ...]  # whose bots get them. The first is the prefix in ARENA_LIBRARIES
    find: Callable[[str], Libraries]  # takes a name or a full path, and returns nothing if it is missing
    install: str  # how to install a library
    aliases: tuple[str, ...] = ()  # other prefixes in ARENA_LIBRARIES


class Tool(NamedTuple):
    """A program that builds or runs bots, and how to find its toolchain: the folder above its `bin`.

    What is on the PATH may be a version manager's shim, so the program is asked where it really is.
    """

    name: str
    install: str  # what to install, in words that follow "Install"
    readable: tuple[str, ...] = ("bin", "lib")  # glob patterns for the parts of the toolchain that bots see
    marker: str = ""  # a glob pattern that only the real toolchain matches, which saves asking
    query: tuple[str, ...] = ()  # the arguments that make it print its real path or its toolchain's
    query_input: str = ""  # the stdin for that query
    answer: str = r"(?m)^(/.*)$"  # finds that path in what it prints
    shipped_with: str = ""  # another tool, if this one is part of that one's toolchain
    links_programs: bool = False  # whether what it builds must find the toolchain's shared libraries
    # For a tool with no such toolchain: finds it, given the libraries on offer by language.
    locate: Callable[[Mapping[str, Libraries]], Toolchain | None] | None = None


class BuildSystem(NamedTuple):
    """A kind of project, such as Cargo or loose Java sources, and the function that plans its build."""

    name: str
    plan: Callable[["Project"], Iterable["Recipe"]]  # raises ArenaError if the build file is broken
    rank: int  # the lower is tried first, among all languages' systems. Stored versions rely on the order
    suffixes: tuple[str, ...]  # of the files that can start such a project
    languages: tuple[str, ...]
    files: tuple[str, ...] = ()  # its build files, of which one must be at the top. Loose sources have none
    tools: tuple[str, ...] = ()  # that it needs besides its language's


@dataclass(frozen=True, eq=False)
class Language:
    """A programming language: how its entry file is built and run, and which projects it has.

    In commands, {main} is the entry file, {class} its Java class, {sources} every source file,
    and {heap_mb} the part of the memory limit that a garbage-collected heap may take.
    """

    name: str
    suffixes: tuple[str, ...]
    run: str
    build: str = ""
    tool: str = ""  # the compiler or interpreter, which must be installed
    libraries: str = ""  # the folder, inside the bot's, in which the libraries on offer appear
    libraries_variable: str = ""  # the environment variable that leads the tools to that folder
    environment: tuple[tuple[str, str], ...] = ()
    aliases: tuple[str, ...] = field(default=(), repr=False)  # other spellings of its name
    main: re.Pattern[str] | None = field(default=None, repr=False)  # matches a source that has a `main`


SHELL = Language("shell", (".sh",), run="bash {main}")
ANY_EXECUTABLE = Language("executable", (), run="{main}")  # a Linux program, or a script with a #! line


class Recipe(NamedTuple):
    """One way to build and start a bot."""

    language: Language
    build: list[str]
    runs: list[list[str]]  # the commands that may start it, the likeliest first
    system: str = ""  # the name of the build system that planned it
    tools: tuple[str, ...] = ()  # that it needs besides its language's. By default, its build system's
    changes: Changes = {}  # noqa: RUF012 (never altered)
    environment: Mapping[str, str] = {}  # in a value, {folder} is the bot's folder
    folder: str = ""  # where it is built and run, if the project is not at the top
    preferred_names: tuple[str, ...] = ()  # for choosing among the programs that the build makes
    problem: str = ""  # why the recipe cannot be used, if its build file is broken

    @property
    def is_script(self) -> bool:
        """Whether the recipe builds nothing, and only runs a shell script or a ready-made executable."""
        return self.language in (SHELL, ANY_EXECUTABLE) and not self.build


class Project(NamedTuple):
    """A bot's files and settings, as a build system sees them."""

    files: Mapping[str, bytes]
    manifest: Manifest
    offered: Mapping[str, Collection[str]]  # the names of the libraries on offer, by language

    def ending(self, *suffixes: str) -> list[str]:
        """Return the paths that end in one of the suffixes, outside node_modules."""
        return [
            path for path in self.files if path.lower().endswith(suffixes) and "node_modules/" not in path
        ]

    def text(self, path: str) -> str:
        return searchable(self.files.get(path, b""))

    def code(self, path: str) -> str:
        """Return a C-like file's text without its comments and string literals."""
        return _NOT_CODE.sub(" ", self.text(path))

    def starts(self, candidates: Iterable[str], preferred_names: Collection[str] = ()) -> list[str]:
        """Return the entry points to try: bot.toml's `main`, or else the likeliest candidates."""
        if self.manifest.main:
            return [self.manifest.main_path]
        return likeliest(candidates, preferred_names)


def searchable(data: bytes) -> str:
    """Return the start of a file as text to search for keywords, which are ASCII and need no code page."""
    return data[:LONGEST_TEXT].decode(unicode_encoding(data) or "latin-1", "replace")


def likeliest(paths: Iterable[str], preferred_names: Collection[str] = ()) -> list[str]:
    """Return the few paths whose names make them likeliest to start a bot, the best first."""
    preferred = [*(name.lower() for name in preferred_names), *ENTRY_STEMS]

    def rank(path: str) -> tuple[bool, int, bool, int, str]:
        name = stem(path).lower()
        place = preferred.index(name) if name in preferred else len(preferred)
        return is_test(path), place, not re.search("bot|player|agent", name), path.count("/"), path

    return sorted(set(paths), key=rank)[:MOST_STARTS]


def filled(template: str, values: Mapping[str, list[str]]) -> list[str]:
    """Split a language's command into words, and replace each {name} with the words in `values`."""
    placeholders = {f"{{{name}}}": value for name, value in values.items()}
    return [word for part in template.split() for word in placeholders.get(part, [part])]


def stem(path: str) -> str:
    """Return a file's name without its folder and its last suffix."""
    return posixpath.splitext(posixpath.basename(path))[0]


def is_test(path: str) -> bool:
    """Say whether a path is named as a test, a benchmark or an example."""
    return bool(_TEST.search(path))
