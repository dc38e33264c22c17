"""Turns a file, a folder or a zip, as people really pack them, into a bundle."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.bundle.content import Bundle
from arena.bundle.listing import (
    MOST_FILES,
    Entry,
    checked_path,
    is_clutter,
    list_folder,
    list_zip,
    too_many_files,
)
from arena.bundle.manifest import ENTRY_STEMS, MANIFEST, language_of, read_manifest, recipe
from arena.errors import ArenaError
from arena.support.names import checked_name

MOST_BYTES = 200 << 20  # packed or unpacked
_REPORT = re.compile(r"(readme|licen[cs]e)[^/]*|[^/]*\.(md|pdf|docx?|odt|rtf)", re.IGNORECASE)


class Submission(NamedTuple):
    name: str
    language: str
    bundle: Bundle


def read_bot(path: Path, name: str | None = None) -> Submission:
    """`path` may also be a .toml file: its folder is the bot, and it stands in for bot.toml."""
    path = Path(os.path.abspath(path))
    try:
        if path.is_dir():
            return _assemble(list_folder(path), path.name, name)
        if not path.is_file():
            raise ArenaError("There is no such file or folder. Check the path.")
        _check_size(path.stat().st_size)
        if path.suffix.lower() != ".toml":
            return read_upload(path.name, path.read_bytes(), name)
        entries = {
            file: entry for file, entry in list_folder(path.parent).items() if file.lower() != MANIFEST
        }
        entries[MANIFEST] = entries.pop(path.name, Entry(0, path.read_bytes))
        bot = _assemble(entries, path.parent.name, name)
        if name or path.name.lower() == MANIFEST:
            return bot
        return bot._replace(name=checked_name(f"{bot.name}-{path.stem}"))
    except OSError as error:
        raise ArenaError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def read_upload(filename: str, data: bytes, name: str | None = None) -> Submission:
    _check_size(len(data))
    file = PurePosixPath(checked_path(filename.replace("\\", "/").rpartition("/")[2]))
    if file.suffix.lower() == ".zip":
        return _assemble(list_zip(data), file.stem, name)
    return _assemble({file.name: Entry(len(data), lambda: data)}, file.stem, name)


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
    return MANIFEST not in (path.name.lower() for path in paths) and sum(map(_holds_a_program, paths)) > 1


def _starts_a_bot(path: Path) -> bool:
    is_entry = path.stem.lower() in ENTRY_STEMS and (language_of(path.name) or not path.suffix)
    return path.is_file() and (path.name.lower() == MANIFEST or bool(is_entry))


def _holds_a_program(path: Path) -> bool:
    files = [file for file in path.rglob("*") if file.is_file()] if path.is_dir() else [path]
    return path.suffix.lower() == ".zip" or any(
        language_of(file.name) or _starts_a_bot(file) for file in files
    )


def _assemble(entries: dict[str, Entry], default_name: str, name: str | None) -> Submission:
    entries = {
        MANIFEST if path.lower() == MANIFEST else path: entry for path, entry in _unwrapped(entries).items()
    }
    _check_size(entries[MANIFEST].size if MANIFEST in entries else 0)
    manifest = read_manifest(entries[MANIFEST].read() if MANIFEST in entries else None)
    if manifest.build or not manifest.run:  # otherwise what was built may be what is run
        entries = {path: entry for path, entry in entries.items() if not _is_build_output(path)}
    if len(entries) > MOST_FILES:
        raise too_many_files()
    _check_size(sum(entry.size for entry in entries.values()))
    files = {path: entries[path].read() for path in sorted(entries)}
    language = recipe(files).language.name
    return Submission(checked_name(name or manifest.name or default_name), language, Bundle.of(files))


def _unwrapped(entries: dict[str, Entry]) -> dict[str, Entry]:
    """Drops folders that merely wrap everything, and a report that lies beside one."""
    inner = {path: entry for path, entry in entries.items() if not _REPORT.fullmatch(path)}
    if all("/" in path for path in inner) and len({path.split("/")[0] for path in inner}) == 1:
        return _unwrapped({path.partition("/")[2]: entry for path, entry in inner.items()})
    return entries


def _is_build_output(path: str) -> bool:
    return path.startswith(("build/", "target/")) or path.endswith((".o", ".class", ".pyc"))


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ArenaError(
            f"The bot takes {size / (1 << 20):,.0f} MiB, and the limit is {MOST_BYTES >> 20} MiB, packed or "
            "unpacked. Leave out what it does not need to play."
        )
