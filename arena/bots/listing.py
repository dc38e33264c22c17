"""Lists the files of a folder or a zip without reading them, leaving out the clutter."""

import io
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from arena.errors import ArenaError
from arena.support.text import excerpt

MOST_BYTES = 200 << 20  # packed or unpacked
MOST_FILES = 10_000
MOST_LISTED = 10 * MOST_FILES  # clutter included

_CLUTTER = re.compile(
    r"\.git|\.hg|\.svn|\.idea|\.vscode|\.env|\.venv|\.\w+_cache|\.ipynb_checkpoints|\.DS_Store|\._.*"
    r"|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini"
)
_IN_CLUTTER = re.compile(rf"/(?:{_CLUTTER.pattern})/")
_SHORTCUT = re.compile(
    r"node_modules/\.bin/|compile_commands\.json$"
)  # links that tools leave, and no bot needs
# A folder that holds one of these is a virtual environment, a cache, or the arena's own results.
MARKS = (
    "pyvenv.cfg",
    "conda-meta/history",
    "CACHEDIR.TAG",
    "CMakeCache.txt",
    "arena.db",
    "cache/CACHEDIR.TAG",
)
BAD_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, OverflowError, OSError)


class TooLarge(ArenaError):
    """The bot takes more bytes than it may."""


class Entry(NamedTuple):
    size: int
    read: Callable[[], bytes]
    place: int = 0  # a tar is only quick to read from its start to its end

    def kept(self) -> "Entry":
        """The same, but unpacked only once, however often it is read."""
        return self._replace(read=cache(self.read))


def is_clutter(path: Path) -> bool:
    return is_named_as_clutter(path.name) or any(os.path.exists(path / mark) for mark in MARKS)


def is_named_as_clutter(name: str) -> bool:
    return bool(_CLUTTER.fullmatch(name))


def too_many_files() -> ArenaError:
    return ArenaError(
        f"A bot may have at most {MOST_FILES:,} files. Leave out what it does not need to play."
    )


def list_folder(folder: Path) -> dict[str, Entry]:
    root = folder.resolve()
    entries: dict[str, Entry] = {}
    pending, listed = [root], 0
    while pending:
        for found in os.scandir(pending.pop()):
            path = Path(found.path)
            if (listed := listed + 1) > MOST_LISTED or len(entries) > 2 * MOST_FILES:
                raise too_many_files()
            if _CLUTTER.fullmatch(found.name) or (found.is_dir() and is_clutter(path)):
                continue
            name = checked_path(path.relative_to(root).as_posix())
            if found.is_dir(follow_symlinks=False):
                pending.append(path)
            elif found.is_file() and (not found.is_symlink() or path.resolve().is_relative_to(root)):
                entries[name] = Entry(found.stat().st_size, path.read_bytes)
            elif not found.is_symlink():
                _refuse_link(name)
            elif not _SHORTCUT.search(name):
                entries[name] = Entry(0, partial(_refuse_link, name))
    return entries


def list_zip(data: bytes) -> dict[str, Entry]:
    if data.count(b"PK\x01\x02") > MOST_LISTED:  # counted first, as parsing millions would be slow
        raise too_many_files()
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except BAD_ZIP as error:
        raise damaged(error) from None
    named = [(_zip_name(info), info) for info in archive.infolist()]
    return sifted((name, zip_entry(archive, info)) for name, info in named if not name.endswith("/"))


def zip_entry(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Entry | None:
    """None for a link."""
    is_link = stat.S_ISLNK(info.external_attr >> 16)
    return None if is_link else Entry(info.file_size, partial(_unzip, archive, info))


def sifted(found: Iterable[tuple[str, Entry | None]]) -> dict[str, Entry]:
    """A package's members, checked and without the clutter. None stands for a link or a special file."""
    members = {checked_path(name): entry for name, entry in found}
    marked = {name.removesuffix(mark) for name in members for mark in MARKS if name.endswith(f"/{mark}")}
    entries = {}
    # In this order, whatever is in a folder comes straight after it, and after a file of the same name.
    inside_marked = inside_file = "/"
    for key in sorted([*marked, *(f"{name}/" for name in members)]):
        if key.startswith(inside_marked) and key != inside_marked:
            continue
        if key in marked:
            inside_marked = key
        if (name := key[:-1]) not in members or _IN_CLUTTER.search(f"/{key}"):
            continue
        if key.startswith(inside_file):
            raise damaged(f"{name!r} lies inside a file")
        inside_file = key
        if entry := members[name]:
            entries[name] = entry
        elif not _SHORTCUT.search(name):
            entries[name] = Entry(0, partial(_refuse_link, name))
    return entries


def check_limits(entries: Mapping[str, Entry], most_bytes: int = MOST_BYTES) -> None:
    if len(entries) > MOST_FILES:
        raise too_many_files()
    check_size(sum(entry.size for entry in entries.values()), most_bytes)


def check_size(size: int, most_bytes: int = MOST_BYTES) -> None:
    if size > most_bytes:
        raise TooLarge(
            f"The bot takes {size / (1 << 20):,.0f} MiB, and the limit is {most_bytes >> 20} MiB, packed or "
            "unpacked. Leave out what it does not need to play."
        )


def checked_path(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts or re.match(r"[A-Za-z]:/", path):
        raise ArenaError(f"The path {excerpt(path)!r} leaves the bot's folder. Pack the folder from inside.")
    spelt_well = not re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", path)
    if not (
        spelt_well
        and 0 < len(parts) <= 32
        and len(path) <= 500
        and (len(path.encode()) <= 255 or all(len(part.encode()) <= 255 for part in parts))
    ):
        raise ArenaError(
            f"The file name {excerpt(path, 80)!r} is over 500 characters or 32 folders deep, "
            "or is not plain text. Rename it."
        )
    return "/".join(parts)


def _zip_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 without setting this flag
        try:
            name = name.encode("cp437").decode()
        except UnicodeError:
            name = info.filename
    return name.replace("\\", "/")


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Other methods cannot be unpacked in bounded memory.
    if info.flag_bits & 1 or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise damaged("it has a password, or unusual compression")
    try:
        with archive.open(info) as member:
            return member.read(info.file_size + 1)
    except BAD_ZIP as error:
        raise damaged(error) from None


def damaged(cause: object) -> ArenaError:
    return ArenaError(f"The package cannot be read ({excerpt(str(cause))}). Pack it again as a plain zip.")


def _refuse_link(name: str) -> bytes:
    """A link is refused only once it is read, as links are common in build output, which is not."""
    raise ArenaError(f"{name!r} is a link or a special file. Put a plain copy in the bot's folder instead.")
