"""Tells a folder of submissions from one bot's project."""

import os
import re
from contextlib import suppress
from pathlib import Path

from arena.bots.languages import language_of
from arena.bots.listing import is_clutter
from arena.bots.manifest import MANIFEST
from arena.bots.project import ENTRY_STEMS, LONGEST_TEXT
from arena.bots.reader import is_package
from arena.bots.systems import BUILD_FILES, SUFFIXES, SYSTEMS, go, java, native, node, python
from arena.support.files import decode

# What projects call their parts, and no one calls a submission.
_PARTS = {
    *("app", "benches", "bin", "build", "cmd", "crates", "dist", "docs", "examples", "external", "gradle"),
    *("include", "internal", "lib", "libs", "node_modules", "out", "pkg", "scripts", "src", "target"),
    *("test", "tests", "third_party", "tools", "vendor"),
}
_MAINS = {"c": native.MAIN, "cpp": native.MAIN, "java": java.MAIN, "go": go.MAIN}


def bot_paths(folder: Path) -> list[Path]:
    """What may be a bot in a folder of submissions: each file and folder that is not clutter."""
    return sorted(path for path in folder.iterdir() if not path.name.startswith(".") and not is_clutter(path))


def holds_many_bots(folder: Path) -> bool:
    """Whether a folder is a set of submissions, and not itself one bot."""
    return could_be_many_bots(folder) and not any(
        map(_starts_a_bot, [*bot_paths(folder), *folder.glob("src/*")])
    )


def could_be_many_bots(folder: Path) -> bool:
    paths = bot_paths(folder) if os.path.isdir(folder) else []
    if MANIFEST in (path.name.lower() for path in paths):
        return False
    build_files = [path for path in paths if path.name in BUILD_FILES and path.is_file()]
    rivals = [
        p for p in paths if p.name.lower() not in _PARTS and p not in build_files and _holds_a_program(p)
    ]
    # An organiser may keep a build file beside the submissions, so it claims only what it can account for.
    named = set(re.findall(r"[\w-]+", " ".join(map(_text, build_files))))
    if any(_is_a_project(path, rivals, named) for path in build_files):
        rivals = [path for path in rivals if _stands_alone(path) and path.name not in named]
    return sum(not (path.suffix in native.SUFFIXES and path.stem in named) for path in rivals) > 1


def _is_a_project(build_file: Path, rivals: list[Path], named: set[str]) -> bool:
    folder = build_file.parent
    if any((folder / name).is_dir() for name in ("src", "cmd", "app")):
        return True
    if build_file.name in native.MAKEFILES:
        return False
    if build_file.name == node.PACKAGE:
        paths = [path.relative_to(folder).as_posix() for path in _files(folder)]
        return bool(node.started_scripts(_text(build_file).encode(), paths))
    if build_file.name in python.PROJECT_FILES and named & {"scripts", "console_scripts"}:
        return True
    suffixes = tuple(one for system in SYSTEMS if build_file.name in system.files for one in system.suffixes)
    if build_file.name in python.PROJECT_FILES:
        suffixes = ("__main__.py",)
    own = [path for path in rivals if any(file.name.endswith(suffixes) for file in _files(path))]
    return bool(own) and sum(path.stem not in named for path in own) <= 1


def _stands_alone(path: Path) -> bool:
    inside = bot_paths(path) if path.is_dir() else []
    return is_package(path.name) or any(_starts_a_bot(one) or one.name in BUILD_FILES for one in inside)


def _starts_a_bot(path: Path) -> bool:
    is_entry = path.stem.lower() in ENTRY_STEMS and (_is_source(path) or not path.suffix)
    return path.is_file() and (path.name.lower() == MANIFEST or bool(is_entry))


def _holds_a_program(path: Path) -> bool:
    return is_package(path.name) or any(_starts_a_bot(file) or _could_start(file) for file in _files(path))


def _could_start(file: Path) -> bool:
    main = _MAINS.get(language.name) if (language := language_of(file.name)) else None
    return bool(main.search(_text(file))) if main else _is_source(file)


def _is_source(file: Path) -> bool:
    return bool(language_of(file.name)) or file.name.lower().endswith(SUFFIXES)


def _files(path: Path) -> list[Path]:
    return [file for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()]


def _text(file: Path) -> str:
    with suppress(OSError), file.open("rb") as opened:
        return decode(opened.read(LONGEST_TEXT))
    return ""
