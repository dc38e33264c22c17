"""Reads small files, and writes a file or a folder whole or not at all.

Output is written in a hidden staging folder, which is locked while its command runs, and is then moved into
place. The next command that writes in the same folder deletes any that a killed command left.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import ArenaError
from arena.support.drafts import FINISHED, clear_drafts, draft_in

_LARGEST_FILE = 1 << 20


def read_small(path: Path) -> bytes:
    """Read a file of up to 1 MiB, or raise an error that names it."""
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ArenaError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > _LARGEST_FILE:
        raise ArenaError(f"{path} is over the limit of {_LARGEST_FILE >> 20} MiB. Is it the right file?")
    return data


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """Yield a new file with that mode to write, and move it to `path` if the block succeeds."""
    if not path.parent.is_dir():
        raise ArenaError(f"There is no folder {path.parent} to write {path.name} in. Make it first.")
    if path.exists() and not path.is_file():  # The path is a pipe or a device, such as /dev/stdout.
        yield path
        return
    path = path.resolve()
    with draft_in(path.parent) as draft:
        file = draft / "file"
        file.touch(mode)
        yield file
        with file.open("rb") as written:
            os.fsync(written.fileno())
        file.replace(path)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and make its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft:
        draft.write_bytes(content)


def is_vacant(folder: Path) -> bool:
    """Say whether `folder` is missing or empty, after deleting what killed commands left in it."""
    if not folder.is_dir():
        return not os.path.lexists(folder)
    clear_drafts(folder)
    return not any(folder.iterdir())


@contextmanager
def filling(folder: Path, mode: int = 0o777) -> Iterator[Path]:
    """Yield a folder to write in, and move its entries into the empty `folder` if the block succeeds.

    `folder` itself is never replaced, as it may be a mount, or the shell's current directory.
    """
    folder.mkdir(mode, parents=True, exist_ok=True)
    with draft_in(folder) as draft:
        (entries := draft / "entries").mkdir()
        yield entries
        if taken := [entry.name for entry in entries.iterdir() if os.path.lexists(folder / entry.name)]:
            raise ArenaError(f"Something else has just written {folder / taken[0]}. Name a new folder.")
        entries.rename(draft / FINISHED)
