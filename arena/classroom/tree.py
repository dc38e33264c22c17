"""A download's files and folders, alike whether it is packed or not. Each is opened only when asked for."""

import gzip
import io
import os
import struct
import tempfile
import threading
import weakref
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from arena.bots import bare_name
from arena.bots.listing import (
    BAD_ZIP,
    MARKS,
    MOST_LISTED,
    Entry,
    is_clutter,
    is_named_as_clutter,
    list_folder,
    sifted,
    too_many_files,
    zip_entry,
)
from arena.bots.tar import BAD_TAR, tar_members
from arena.classroom.zip_names import zip_names
from arena.errors import ArenaError
from arena.support.text import excerpt

MOST_MEMBERS = 500_000  # of a packed download
MOST_UNPACKED = 8 << 30  # of a tarball, which goes to a temporary file
_LONGEST_NAME = 500  # more than any disk allows
_LARGEST_INDEX = 64 << 20  # a zip's list of its members

Members = list[tuple[str, Entry | None]]  # None stands for a link, or for a folder if the name ends in "/"


@dataclass
class OnDisk:
    name: str
    path: Path

    @cached_property
    def is_folder(self) -> bool:
        return os.path.isdir(self.path)

    @property
    def is_clutter(self) -> bool:
        return self.name.startswith(".") or is_clutter(self.path)

    def holds(self, name: str) -> bool:
        return os.path.exists(self.path / name)

    @cached_property
    def children(self) -> list["Item"]:
        names = sorted(os.listdir(self.path))
        return [OnDisk(name, self.path / name) for name in names if not is_named_as_clutter(name)]

    def files(self) -> dict[str, Entry]:
        return list_folder(self.path)

    def file(self) -> Entry:
        if not self.path.is_file():
            raise _not_plain(self.name)
        return Entry(self.path.stat().st_size, self.path.read_bytes)


@dataclass
class Packed:
    name: str
    members: Members  # by their paths inside this folder
    is_folder: bool = True

    @property
    def is_clutter(self) -> bool:
        return self.name.startswith(".") or any(path in MARKS for path, _ in self.members)

    def holds(self, name: str) -> bool:
        return any(path.partition("/")[0] == name for path, _ in self.members)

    @cached_property
    def children(self) -> list["Item"]:
        groups: dict[tuple[str, bool], Members] = defaultdict(list)
        for path, entry in self.members:
            name, slash, rest = path.partition("/")
            if path and not is_named_as_clutter(name):
                groups[name[:_LONGEST_NAME] or "/", bool(slash)].append((rest, entry))
        return [Packed(name, groups[name, is_folder], is_folder) for name, is_folder in sorted(groups)]

    def files(self) -> dict[str, Entry]:
        if len(self.members) > MOST_LISTED:
            raise too_many_files()
        return sifted((path, entry) for path, entry in self.members if path and not path.endswith("/"))

    def file(self) -> Entry:
        if (entry := self.members[-1][1]) is None:
            raise _not_plain(self.name)
        return entry


Item = OnDisk | Packed


def open_tree(path: Path) -> Item:
    if path.is_dir():
        return OnDisk(path.name, path)
    try:
        members = _zipped(path) if path.suffix.lower() == ".zip" else _tarred(path)
    except (*BAD_ZIP, *BAD_TAR, struct.error) as error:
        raise ArenaError(
            f"{excerpt(path.name)} cannot be unpacked ({excerpt(str(error))}). Download it again."
        ) from None
    lock = threading.Lock()  # the members share one open file

    def read(entry: Entry) -> bytes:
        with lock:
            return entry.read()

    return Packed(
        bare_name(path.name),
        [(_tidy(name), entry and Entry(entry.size, partial(read, entry))) for name, entry in members],
    )


def _tidy(path: str) -> str:
    """Without "./" and doubled slashes."""
    *folders, last = path.split("/")
    kept = [folder for folder in folders if folder not in ("", ".")]
    return "/" * path.startswith("/") + "/".join([*kept, last])


def _zipped(path: Path) -> Members:
    if _index_size(path) > _LARGEST_INDEX:  # asked first, as parsing millions of names would be slow
        raise _too_large()
    archive = zipfile.ZipFile(path)
    if len(infos := archive.infolist()) > MOST_MEMBERS:
        raise _too_large()
    return [(name, zip_entry(archive, info)) for name, info in zip(zip_names(infos), infos, strict=True)]


def _index_size(path: Path) -> int:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - (66 << 10)))
        tail = file.read()
    if (end := tail.rfind(b"PK\x05\x06")) < 0:
        return 0
    is_zip64 = tail[end - 20 : end - 16] == b"PK\x06\x07"
    return int.from_bytes(tail[end - 36 : end - 28] if is_zip64 else tail[end + 12 : end + 16], "little")


def _tarred(path: Path) -> Members:
    with _plain_tar(path) as file:
        raw = io.FileIO(os.dup(file.fileno()), closefd=False)
    weakref.finalize(raw, os.close, raw.fileno())  # open for as long as a student can be read
    members: Members = []
    for member in tar_members(io.BufferedReader(raw), MOST_UNPACKED, 2 * MOST_MEMBERS):
        if len(members) == MOST_MEMBERS:
            raise _too_large()
        members.append(member)
    return members


@contextmanager
def _plain_tar(path: Path) -> Iterator[IO[bytes]]:
    """Gzip can only be read from its start, so it is undone once for the whole class."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            yield file
            return
        with gzip.GzipFile(fileobj=file) as packed, tempfile.TemporaryFile() as plain:
            while chunk := packed.read(1 << 20):
                if plain.tell() + len(chunk) > MOST_UNPACKED:
                    raise _too_large()
                plain.write(chunk)
            yield plain


def _too_large() -> ArenaError:
    return ArenaError(
        f"A packed download may hold {MOST_MEMBERS:,} files, and a tarball {MOST_UNPACKED >> 30} GiB. "
        "Unpack it, and give the folder."
    )


def _not_plain(name: str) -> ArenaError:
    return ArenaError(f"{excerpt(name)!r} is a link or a special file. Put a plain copy in its place.")
