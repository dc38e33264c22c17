"""Writes a bot's files to disk, with the edits and the libraries that a recipe needs for its build."""

import codecs
import os
import re
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from arena.bots.languages import BUILD_FILES, PROJECT_SUFFIXES
from arena.bots.languages.base import Changes, Recipe
from arena.bots.manifest import MANIFEST
from arena.errors import ArenaError
from arena.support.files import windows_problem
from arena.support.text import decode, unicode_encoding

_TEXT = (*PROJECT_SUFFIXES, ".h", ".hpp", ".hh", ".hxx", ".sh", ".mk", ".cmake")
_ONLY_UTF_8 = (".py", ".java", ".rs", ".go")  # the other compilers take any bytes in comments and strings
_CODING = re.compile(r"\A((?:.*\n)??[ \t]*#.*?coding[:=][ \t]*)[-\w.]+")
_COMPILED = (b"\x7fELF", b"!<arch>", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ")
# Stored files have no dates. These make compiled files look older than source, so that Make rebuilds them.
_SOURCE_DATE, _COMPILED_DATE = 1_600_000_000, 1_500_000_000


def unpack(files: Mapping[str, bytes], recipe: Recipe, libraries: Mapping[str, Path], folder: Path) -> None:
    """Write a bot's files into its build folder with the recipe's edits, and link in the libraries."""
    laid_out = _layout(files, recipe, libraries)
    write_files({path: content for path, content in laid_out.items() if isinstance(content, bytes)}, folder)
    for path, content in laid_out.items():
        if isinstance(content, Path):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            _link(folder / path, content)
        elif content is not None:
            date = _COMPILED_DATE if content.startswith(_COMPILED) else _SOURCE_DATE
            os.utime(folder / path, (date, date))


def _layout(files: Mapping[str, bytes], recipe: Recipe, libraries: Mapping[str, Path]) -> Changes:
    """Return what belongs at each path. An edit replaces any file or folder that is in its way."""
    links: Changes = {f"{recipe.language.libraries}/{name}": path for name, path in libraries.items()}
    inside = f"{recipe.folder}/" if recipe.folder else ""
    laid_out: Changes = {path: _in_utf_8(path, content, recipe) for path, content in files.items()}
    folders = {parent for path in files for parent in _parents(path)}
    for name, content in (links | recipe.changes).items():
        if (path := inside + name) in folders:
            if name not in recipe.changes:  # the bot's own copy of a library comes first
                continue
            laid_out = {other: kept for other, kept in laid_out.items() if not other.startswith(f"{path}/")}
        laid_out |= dict.fromkeys(_parents(path)) | {path: content}
        folders.update(_parents(path))
    return laid_out


def write_files(files: Mapping[str, bytes], folder: Path) -> None:
    """Write a bot's files into a folder, ready to be run."""
    for path, content in files.items():
        first_line = content[:300].removeprefix(codecs.BOM_UTF8).partition(b"\n")[0]
        if first_line.startswith(b"#!") or path.lower().endswith((".sh", ".java")):
            # The kernel, shells and javac reject the byte order mark and line ends of Windows editors.
            content = content.removeprefix(codecs.BOM_UTF8)
            content = content.replace(b"\r\n", b"\n") if first_line.endswith(b"\r") else content
        if sys.platform == "win32" and (problem := windows_problem(path)):
            raise ArenaError(f"The bot's files cannot be written here. {problem} Rename it.")
        target = folder / path
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        target.chmod(0o755)  # zips and Windows lose the run bit, so every file gets it


def is_new(path: Path) -> bool:
    """Say whether a file was made by the build, and not written by `unpack`."""
    return path.stat().st_mtime not in (_SOURCE_DATE, _COMPILED_DATE)


def _link(path: Path, target: Path) -> None:
    """Make a symbolic link or, on Windows, where that needs an administrator, a copy."""
    source = Path(os.path.normpath(path.parent / target))  # a relative target starts from the link's folder
    if sys.platform != "win32":
        path.symlink_to(target)
    elif source.is_dir():
        # A Python package links to the folder that holds the link, and a copy must not include itself.
        ignore = shutil.ignore_patterns(path.parent.name) if path.is_relative_to(source) else None
        shutil.copytree(source, path, ignore=ignore)
    else:
        shutil.copy2(source, path)


def _parents(path: str) -> list[str]:
    return [path[: slash.start()] for slash in re.finditer("/", path)]


def _in_utf_8(path: str, content: bytes, recipe: Recipe) -> bytes:
    """Convert a source file to UTF-8, if its compiler could not read it as it is."""
    name = PurePosixPath(path).name
    if name in BUILD_FILES and content.startswith(codecs.BOM_UTF8):
        return content.removeprefix(codecs.BOM_UTF8)
    if not (name.lower().endswith(_TEXT) or name in BUILD_FILES) or name.lower().endswith(".jar"):
        return content
    if "-encoding" in " ".join(recipe.build) and recipe.system == MANIFEST:  # bot.toml names the encoding
        return content
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _CODING.sub(r"\1utf-8", decode(content)).encode()
    if not name.lower().endswith(_ONLY_UTF_8) or unicode_encoding(content):
        return content
    declared = _CODING.match(text := decode(content))
    return content if declared and not re.search(r"(?i)utf.?8$", declared[0]) else text.encode()
