"""Presents a class's download as one tree of files and folders, whether it is packed or not."""

import gzip
import io
import os
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from arena.bots.packages import (
    GZIP_MAGIC,
    MOST_LISTED,
    UNPACKING_ERRORS,
    LazyFile,
    Listing,
    Member,
    PackageIndex,
    TooManyFiles,
    bare_name,
    is_clutter,
    is_made_by_a_tool,
    is_named_as_clutter,
    list_folder,
    list_members,
    tar_index,
    zip_index,
)
from arena.errors import ArenaError
from arena.support.text import excerpt

MOST_MEMBERS = 500_000  # of a packed download
MOST_UNPACKED = 8 << 30  # bytes in a tarball, which is unpacked to a temporary file
_LONGEST_NAME = 500  # more than any disk allows


@dataclass
class OnDisk:
    """A file or a folder in a download that has been unpacked."""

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

    def files(self) -> Listing:
        return list_folder(self.path)

    def file(self) -> LazyFile:
        if not self.path.is_file():
            raise _not_plain(self.name)
        return LazyFile(self.path.stat().st_size, self.path.read_bytes)


@dataclass
class Packed:
    """A file or a folder inside a download that is a zip or a tarball."""

    name: str
    members: list[Member]  # by their paths inside this folder
    is_folder: bool = True
    guessed_encoding: str | None = None  # at the top of a zip or tarball, the guessed encoding of its names

    @property
    def is_clutter(self) -> bool:
        return self.name.startswith(".") or is_made_by_a_tool(dict(self.members).__contains__)

    def holds(self, name: str) -> bool:
        return any(path.partition("/")[0] == name for path, _ in self.members)

    @cached_property
    def children(self) -> list["Item"]:
        groups: dict[tuple[str, bool], list[Member]] = defaultdict(list)
        for path, file in self.members:
            name, slash, rest = path.partition("/")
            if path and not is_named_as_clutter(name):
                groups[name[:_LONGEST_NAME] or "/", bool(slash)].append((rest, file))
        return [Packed(name, groups[name, is_folder], is_folder) for name, is_folder in sorted(groups)]

    def files(self) -> Listing:
        if len(self.members) > MOST_LISTED:
            raise TooManyFiles
        return list_members((path, file) for path, file in self.members if path)

    def file(self) -> LazyFile:
        if (file := self.members[-1][1]) is None:
            raise _not_plain(self.name)
        return file


Item = OnDisk | Packed


def open_tree(path: Path) -> Item:
    """Return the top of a download, which is a folder, a zip or a tarball."""
    if path.is_dir():
        return OnDisk(path.name, path)
    try:
        index = _zipped(path) if path.suffix.lower() == ".zip" else _tarred(path)
    except TooManyFiles:
        raise _too_large() from None
    except UNPACKING_ERRORS as error:
        raise ArenaError(
            f"{excerpt(path.name)} cannot be unpacked ({excerpt(str(error))}). Download it again."
        ) from None
    if len(index.members) > MOST_MEMBERS:
        raise _too_large()
    lock = threading.Lock()  # the members share one open file

    def read(file: LazyFile) -> bytes:
        with lock:
            return file.read()

    return Packed(
        bare_name(path.name),
        [(_tidy(name), file and file._replace(read=partial(read, file))) for name, file in index.members],
        guessed_encoding=index.guessed_encoding,
    )


def _tidy(path: str) -> str:
    """Return a path without "./" and doubled slashes."""
    *folders, last = path.split("/")
    kept = [folder for folder in folders if folder not in ("", ".")]
    return "/" * path.startswith("/") + "/".join([*kept, last])


def _zipped(path: Path) -> PackageIndex:
    with path.open("rb") as file:
        return zip_index(_kept_open(file), MOST_MEMBERS)


def _tarred(path: Path) -> PackageIndex:
    with _plain_tar(path) as file:
        # Twice the limit, to leave room for a header for each folder.
        return tar_index(_kept_open(file), MOST_UNPACKED, 2 * MOST_MEMBERS)


def _kept_open(file: IO[bytes]) -> io.BufferedReader:
    """Return a second handle on a zip or tarball, which stays open while files in it may be read."""
    raw = io.FileIO(os.dup(file.fileno()), closefd=False)
    weakref.finalize(raw, os.close, raw.fileno())
    return io.BufferedReader(raw)


@contextmanager
def _plain_tar(path: Path) -> Iterator[IO[bytes]]:
    """Open a tarball uncompressed. Gzip cannot seek, so it is unpacked once to a temporary file."""
    with path.open("rb") as file:
        if not file.peek(2).startswith(GZIP_MAGIC):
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
