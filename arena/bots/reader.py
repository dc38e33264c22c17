"""Turns a file, a folder or a package, as people really pack them, into a bundle."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from arena.bots.bundle import Bundle
from arena.bots.by_products import without_by_products
from arena.bots.languages import LANGUAGES
from arena.bots.listing import (
    MOST_BYTES,
    Entry,
    check_limits,
    check_size,
    checked_path,
    list_folder,
    list_zip,
)
from arena.bots.manifest import MANIFEST, read_manifest
from arena.bots.recipes import recipes
from arena.bots.tar import list_tar
from arena.errors import ArenaError
from arena.support.names import checked_name

PACKAGES = (".zip", ".tar.gz", ".tgz", ".tar")
_REPORT = re.compile(r"(readme|licen[cs]e)[^/]*|[^/]*\.(md|pdf|docx?|odt|rtf)", re.IGNORECASE)
_SOURCE = "|".join(re.escape(suffix) for language in LANGUAGES.values() for suffix in language.suffixes)
_SAVED_AS_TEXT = re.compile(rf"({_SOURCE})\.txt$", re.IGNORECASE)  # by an editor that then hides the ending


class Submission(NamedTuple):
    name: str
    language: str
    bundle: Bundle


def read_bot(path: Path, name: str | None = None) -> Submission:
    """`path` may also be a .toml file: its folder is the bot, and it stands in for bot.toml."""
    path = Path(os.path.abspath(path))
    try:
        if path.is_dir():
            return assemble(list_folder(path), path.name, name)
        if not path.is_file():
            raise ArenaError("There is no such file or folder. Check the path.")
        check_size(path.stat().st_size)
        if path.name in ("Cargo.toml", "pyproject.toml"):
            return read_bot(path.parent, name)
        if path.suffix.lower() != ".toml":
            return read_upload(path.name, path.read_bytes(), name)
        entries = {
            file: entry for file, entry in list_folder(path.parent).items() if file.lower() != MANIFEST
        }
        entries[MANIFEST] = entries.pop(path.name, Entry(0, path.read_bytes))
        bot = assemble(entries, path.parent.name, name)
        if name or path.name.lower() == MANIFEST:
            return bot
        return bot._replace(name=checked_name(f"{bot.name}-{path.stem}"))
    except OSError as error:
        raise ArenaError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def read_upload(
    filename: str, data: bytes, name: str | None = None, most_bytes: int = MOST_BYTES
) -> Submission:
    check_size(len(data), most_bytes)
    file = checked_path(filename.replace("\\", "/").rpartition("/")[2])
    file = _SAVED_AS_TEXT.sub(r"\1", file)
    entries = {file: Entry(len(data), lambda: data)}
    if is_package(file):
        entries = list_package(file, data)
    elif file.lower().endswith(".jar"):  # it is run as it is, unless it only packs sources
        check_limits(members := list_zip(data), most_bytes)
        if not any(member.endswith(".class") for member in members):
            entries = members
    return assemble(entries, bare_name(file), name, most_bytes)


def is_package(filename: str) -> bool:
    return filename.lower().endswith(PACKAGES)


def list_package(filename: str, data: bytes) -> dict[str, Entry]:
    return list_zip(data) if filename.lower().endswith(".zip") else list_tar(data)


def is_report(path: str) -> bool:
    return bool(_REPORT.fullmatch(path, path.rfind("/") + 1))


def bare_name(filename: str) -> str:
    """A file's name without its ending, which for a tarball has two parts."""
    return PurePosixPath(re.sub(r"(?i)(?<=\.tar)\.gz$", "", filename)).stem


def assemble(
    entries: dict[str, Entry], default_name: str, name: str | None, most_bytes: int = MOST_BYTES
) -> Submission:
    entries = {
        MANIFEST if path.lower() == MANIFEST else path: entry for path, entry in unwrapped(entries).items()
    }
    check_size(entries[MANIFEST].size if MANIFEST in entries else 0, most_bytes)
    manifest = read_manifest(entries[MANIFEST].read() if MANIFEST in entries else None)
    entries = without_by_products(entries, manifest)
    check_limits(entries, most_bytes)
    read = {path: entries[path].read() for path in sorted(entries, key=lambda path: entries[path].place)}
    files = dict(sorted(read.items()))
    ways, bundle = recipes(files), Bundle.of(files)
    if ways.entry and ways.ranked[0] is not ways.entry:
        bundle = bundle.with_build_file_first()
    return Submission(checked_name(name or manifest.name or default_name), ways.language, bundle)


def unwrapped(entries: dict[str, Entry]) -> dict[str, Entry]:
    """Drops folders that merely wrap everything, and a report that lies beside one."""
    folders = {path: path[: path.rfind("/") + 1] for path in entries}
    reports = {path for path in entries if is_report(path)}
    wrapper = _shared_folder([folders[path] for path in entries.keys() - reports or entries])
    wrapper = _shared_folder([wrapper, *(folders[p] for p in reports if not wrapper.startswith(folders[p]))])
    return {path[len(wrapper) :]: entry for path, entry in entries.items() if path.startswith(wrapper)}


def _shared_folder(folders: list[str]) -> str:
    shared = os.path.commonprefix(folders)  # noqa: RUF071 (cut back to a whole folder below)
    return shared[: shared.rfind("/") + 1]
