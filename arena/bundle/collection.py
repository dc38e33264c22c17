"""Tells a folder of submissions from one bot's project."""

import os
from contextlib import suppress
from pathlib import Path

from arena.bundle.languages import language_of
from arena.bundle.listing import is_clutter
from arena.bundle.manifest import MANIFEST
from arena.bundle.project import ENTRY_STEMS, LONGEST_TEXT
from arena.bundle.reader import is_package
from arena.bundle.systems import BUILD_FILES, SUFFIXES, go, java, native, node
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
    if any(_is_a_project(path, paths) for path in build_files):
        named = " ".join(map(_text, build_files))
        rivals = [path for path in rivals if _stands_alone(path) and path.name not in named]
    elif any(path.name in native.MAKEFILES for path in build_files):
        named = " ".join(map(_text, build_files))
        rivals = [p for p in rivals if not (p.suffix in native.SUFFIXES and p.stem in named)]
    return len(rivals) > 1


def _is_a_project(build_file: Path, beside: list[Path]) -> bool:
    if any(path.name in ("src", "cmd", "app") and path.is_dir() for path in beside):
        return True
    if build_file.name == node.PACKAGE:
        scripts = [path.relative_to(build_file.parent).as_posix() for one in beside for path in _files(one)]
        return bool(node.started_scripts(_text(build_file).encode(), scripts))
    if build_file.name in ("pyproject.toml", "setup.cfg", "setup.py"):
        return (
            "scripts" in _text(build_file)
            or sum(path.is_dir() and _stands_alone(path) for path in beside) == 1
        )
    return build_file.name not in (*native.MAKEFILES, "tsconfig.json")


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
