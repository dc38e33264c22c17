"""Tells a folder of many submissions from the folder of one bot."""

import os
import re
from contextlib import suppress
from pathlib import Path

from arena.bots.languages import BUILD_FILES, SYSTEMS, c, javascript, language_of, python
from arena.bots.languages.base import ENTRY_STEMS, LONGEST_TEXT, searchable
from arena.bots.manifest import MANIFEST
from arena.bots.packages import is_clutter, is_package
from arena.bots.sources import is_source, is_whole_bot

# Usual names of a project's own folders, which are never a student's name.
_PARTS = {
    *("app", "benches", "bin", "build", "cmd", "crates", "dist", "docs", "examples", "external", "gradle"),
    *("include", "internal", "lib", "libs", "node_modules", "out", "pkg", "scripts", "src", "target"),
    *("test", "tests", "third_party", "tools", "vendor"),
}


def bot_paths(folder: Path) -> list[Path]:
    """Return the paths in a folder of submissions, without hidden files and tools' clutter."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and not is_clutter(path))


def holds_many_bots(folder: Path) -> bool:
    """Say whether a folder is a set of submissions, and not itself one bot."""
    if not could_be_many_bots(folder):
        return False
    return not any(_starts_a_bot(path) for path in [*bot_paths(folder), *folder.glob("src/*")])


def spare_bots(folder: Path) -> list[str]:
    """Return the names of the complete bots that lie unused beside a folder's entry file, such as main.py.

    Such a folder may be one bot with old copies of itself, or a class in which someone handed in `main.py`.
    """
    paths = bot_paths(folder) if could_be_many_bots(folder) else []
    used = {word for path in paths if _starts_a_bot(path) for word in re.findall(r"[\w-]+", _text(path))}
    others = [path for path in paths if not (_starts_a_bot(path) or path.name.lower() in _PARTS)]
    return [path.name for path in others if path.stem not in used and _holds_a_whole_bot(path)]


def _holds_a_whole_bot(path: Path) -> bool:
    sources = (file for file in _files(path) if is_source(file.name))
    return is_package(path.name) or any(is_whole_bot(_text(file)) for file in sources)


def could_be_many_bots(folder: Path) -> bool:
    """Say whether a folder holds two or more programs that no build file ties together."""
    paths = bot_paths(folder) if os.path.isdir(folder) else []
    if MANIFEST in (path.name.lower() for path in paths):
        return False
    build_files = [path for path in paths if path.name in BUILD_FILES and path.is_file()]
    programs = [
        p for p in paths if p.name.lower() not in _PARTS and p not in build_files and _holds_a_program(p)
    ]
    # An organiser may keep a build file beside the submissions. Programs that it does not name still count.
    named = set(re.findall(r"[\w-]+", " ".join(map(_text, build_files))))
    if any(_is_a_project(path, programs, named) for path in build_files):
        programs = [path for path in programs if _stands_alone(path) and path.name not in named]
    return sum(not (path.suffix in c.SUFFIXES and path.stem in named) for path in programs) > 1


def _is_a_project(build_file: Path, programs: list[Path], named: set[str]) -> bool:
    """Say whether a build file builds the code beside it. `named` has the words in all the build files."""
    folder = build_file.parent
    if any((folder / name).is_dir() for name in ("src", "cmd", "app")):
        return True
    if build_file.name in c.MAKEFILES:
        return False
    if build_file.name == javascript.PACKAGE_FILE:
        paths = [path.relative_to(folder).as_posix() for path in _files(folder)]
        return bool(javascript.started_scripts(_text(build_file).encode(), paths))
    if build_file.name in python.PROJECT_FILES and named & {"scripts", "console_scripts"}:
        return True
    suffixes = tuple(one for system in SYSTEMS if build_file.name in system.files for one in system.suffixes)
    if build_file.name in python.PROJECT_FILES:
        suffixes = ("__main__.py",)
    own = [path for path in programs if any(file.name.endswith(suffixes) for file in _files(path))]
    return bool(own) and sum(path.stem not in named for path in own) <= 1


def _stands_alone(path: Path) -> bool:
    """Say whether a path is a zip, a tarball, or a folder with its own entry file or build file."""
    inside = bot_paths(path) if path.is_dir() else []
    return is_package(path.name) or any(_starts_a_bot(one) or one.name in BUILD_FILES for one in inside)


def _starts_a_bot(path: Path) -> bool:
    is_entry = path.stem.lower() in ENTRY_STEMS and (is_source(path.name) or not path.suffix)
    return path.is_file() and (path.name.lower() == MANIFEST or bool(is_entry))


def _holds_a_program(path: Path) -> bool:
    return is_package(path.name) or any(_starts_a_bot(file) or _could_start(file) for file in _files(path))


def _could_start(file: Path) -> bool:
    main = language.main if (language := language_of(file.name)) else None
    return bool(main.search(_text(file))) if main else is_source(file.name)


def _files(path: Path) -> list[Path]:
    return [file for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]


def _text(file: Path) -> str:
    with suppress(OSError), file.open("rb") as opened:
        return searchable(opened.read(LONGEST_TEXT))
    return ""
