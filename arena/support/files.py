"""Reads small files, and writes a file or a folder whole or not at all.

Output is written in a hidden staging folder, which is locked while its command runs, and is then moved into
place. The next command that writes in the same folder deletes any that a killed command left.
"""

import os
import re
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arena.errors import ArenaError

_LARGEST_FILE = 1 << 20
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?")

_PREFIX = ".arena-draft-"
FINISHED = "finished"  # the folder, inside a staging folder, whose complete entries are to be moved out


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
    """Yield a temporary file to write, which replaces `path` in one step only if the block succeeds.

    `mode` gives the file's permissions. A pipe or a device is yielded itself, and written directly.
    """
    if not path.parent.is_dir():
        raise ArenaError(f"There is no folder {path.parent} to write {path.name} in. Make it first.")
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        yield path
        return
    path = path.resolve()
    with staging_in(path.parent) as staging:
        file = staging / "file"
        file.touch(mode)
        yield file
        sync(file)
        file.replace(path)


def sync(path: Path) -> None:
    """Wait until a file's content is on the disk."""
    with path.open("r+b" if sys.platform == "win32" else "rb") as file:  # Windows needs write access for it
        os.fsync(file.fileno())


def remove_lock(lock: Path) -> None:
    """Delete a lock file that this process holds. Windows deletes it only once it is released."""
    with suppress(PermissionError):
        lock.unlink(missing_ok=True)


def windows_problem(path: str) -> str | None:
    """Return the reason why a relative path (with `/` separators) is not allowed on Windows, or None."""
    for name in path.split("/"):
        if _WINDOWS_DEVICE.fullmatch(name):
            return f"Windows keeps the name {name!r} for a device."
        if re.search(r'[<>:"\\|?*]|[ .]$', name):
            return f"Windows cannot have a file called {name!r}."
    return None


def write_whole(path: Path, content: bytes) -> None:
    """Write a file whole or not at all, and make its folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as staged:
        staged.write_bytes(content)


def is_vacant(folder: Path) -> bool:
    """Say whether `folder` is missing or empty, after deleting any unfinished output of killed commands."""
    if not folder.is_dir():
        return not os.path.lexists(folder)
    clear_staging(folder)
    return not any(folder.iterdir())


@contextmanager
def filling(folder: Path, mode: int = 0o777) -> Iterator[Path]:
    """Yield a folder to write in, and move its entries into the empty `folder` if the block succeeds.

    `folder` itself is never replaced, as it may be a mount, or the shell's current directory.
    """
    folder.mkdir(mode, parents=True, exist_ok=True)
    with staging_in(folder) as staging:
        (entries := staging / "entries").mkdir()
        yield entries
        if taken := [entry.name for entry in entries.iterdir() if os.path.lexists(folder / entry.name)]:
            raise ArenaError(f"Something else has just written {folder / taken[0]}. Name a new folder.")
        entries.rename(staging / FINISHED)


@contextmanager
def staging_in(folder: Path) -> Iterator[Path]:
    """Yield an empty, private staging folder inside `folder`, and delete it when the block ends."""
    from filelock import FileLock  # slow to import, and many commands write no file

    clear_staging(folder)
    lock = folder / f"{_PREFIX}{secrets.token_hex(8)}.lock"
    try:
        with FileLock(lock):
            try:
                lock.with_suffix("").mkdir(0o700)
                yield lock.with_suffix("")
            finally:
                _close(lock)
    except OSError as error:
        if _PREFIX in str(error.filename):  # The staging folder's name would mean nothing to the user.
            error.filename = str(folder)
        raise


def clear_staging(folder: Path) -> None:
    """Delete the hidden folders of unfinished output that killed commands left in `folder`."""
    from filelock import FileLock

    for lock in list(folder.glob(f"{_PREFIX}*.lock")):
        with suppress(OSError), FileLock(lock, timeout=0):  # The lock may be in use, or another user's.
            _close(lock)


def _close(lock: Path) -> None:
    """Move a staging folder's finished entries into place, and delete it and its lock."""
    staging = lock.with_suffix("")
    finished = staging / FINISHED
    if finished.is_dir() and not (staging.is_symlink() or finished.is_symlink()):
        for entry in list(finished.iterdir()):
            if not os.path.lexists(target := staging.with_name(entry.name)):
                entry.rename(target)
    shutil.rmtree(staging, ignore_errors=True)
    if not staging.exists():
        remove_lock(lock)
