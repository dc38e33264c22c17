"""One copy on disk of a large file that many builds have, through hard links. Trouble only costs room."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_LARGE = 1 << 20


def share(cache: Path, files: Iterable[Path]) -> None:
    """Only for files that are safe on disk, and that nothing will write to again."""
    for path in files:
        with suppress(OSError):
            if path.stat().st_size >= _LARGE:
                _share(path, cache / "shared")


def drop_unused(cache: Path) -> None:
    for path in cache.glob("shared/*"):
        with suppress(OSError):
            if path.stat().st_nlink == 1:
                path.unlink()


def _share(path: Path, shared: Path) -> None:
    shared.mkdir(mode=0o700, exist_ok=True)
    first = shared / _digest(path)
    if first.exists() and _digest(first) != first.name:  # someone has edited a build
        first.unlink()
    try:
        first.hardlink_to(path)
    except FileExistsError:
        if not first.samefile(path):
            (link := shared / os.urandom(8).hex()).hardlink_to(first)
            try:
                link.replace(path)
            finally:
                link.unlink(missing_ok=True)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
