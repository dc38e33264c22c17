"""A file of entries that only grows, so that a kill costs at most the last of them."""

import fcntl
import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

_HEAD = 4  # bytes, that give an entry's length


class Journal:
    """For writing. Raises BlockingIOError if another process is."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self._file = path, path.open("a+b")
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            self._file.close()
            raise
        self._file.seek(0)
        self.size = max((self._file.tell() for _ in _whole_entries(self._file)), default=0)
        self._file.truncate(self.size)

    def add(self, entry: bytes, most_bytes: float = float("inf")) -> bool:
        """False if the file would then be larger than that."""
        packed = zlib.compress(entry, 1)
        if self.size + _HEAD + len(packed) > most_bytes:
            return False
        self.size += self._file.write(len(packed).to_bytes(_HEAD) + packed)
        self._file.flush()
        return True

    def close(self) -> None:
        self._file.close()


def entries(path: Path) -> Iterator[bytes]:
    """Up to the first that is torn or damaged. A missing file has none."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        yield from _whole_entries(file)


def _whole_entries(file: BinaryIO) -> Iterator[bytes]:
    size = os.fstat(file.fileno()).st_size
    with suppress(zlib.error):
        while length := int.from_bytes(file.read(_HEAD)):
            yield zlib.decompress(file.read(min(length, size)))


def keep_only(newest_first: list[Path], most: int, most_bytes: int) -> None:
    """Deletes the older journals, but none that is being written."""
    total = 0
    for place, path in enumerate(newest_first):
        with suppress(FileNotFoundError, BlockingIOError), path.open("r+b") as file:
            total += os.fstat(file.fileno()).st_size
            if place >= most or total > most_bytes:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()
