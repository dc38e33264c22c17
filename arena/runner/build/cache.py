"""Folders that are made once, and made again if any part of them has been deleted.

Each is made where it will stay, as builds write their own path into what they make. Its inventory is
written last, and is also its lock.
"""

import fcntl
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.runner.build import sharing
from arena.runner.launcher import InfrastructureError, remove_tree

_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# Dice Arena's builds. Safe to delete.\n"
_ATTEMPTS = 3


class _Inventory(msgspec.Struct):
    stamp: str
    files: list[bytes]
    note: bytes


class Cached(NamedTuple):
    folder: Path
    stamp: str  # tells this folder from one that has since been made in its place
    note: bytes  # what its maker wanted remembered

    def intact(self) -> bool:
        return _found(self.folder) == self


class Vanished(Exception):
    """Something in the cache was deleted while a folder was being made."""


def cached(cache: Path, name: str, fill: Callable[[Path], bytes | None], read_only: bool = False) -> Cached:
    """Trouble with the disk is an InfrastructureError, so that it is never taken for a bot's fault.

    Folders that are `read_only` once made share their large files.
    """
    folder = cache / name
    for _ in range(_ATTEMPTS):
        try:
            if whole := _found(folder) or _make(folder, fill, read_only):
                return whole
        except (FileNotFoundError, Vanished):
            continue
        except OSError as error:
            raise _no_room(cache, error.strerror) from None
    raise InfrastructureError(
        f"{cache} keeps being deleted while bots are built in it. Leave it, and try again."
    )


def discard(cache: Path, unwanted: Callable[[str], bool]) -> None:
    """Deletes the folders of such names, but none that is being made."""
    for path in _inventory_of(cache / "any").parent.glob("*"):
        if unwanted(path.name):
            with suppress(FileNotFoundError, BlockingIOError), path.open("r+b") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if (cache / path.name).exists():
                    remove_tree(str(cache / path.name))
                path.unlink()
    sharing.drop_unused(cache)


def _no_room(folder: Path, cause: str | None) -> InfrastructureError:
    return InfrastructureError(
        f"Bots cannot be built in {folder}: {cause}. Make room there or check its permissions, and try again."
    )


def require_room(folder: Path) -> None:
    """Only writing can tell, as a user's quota may be spent on a disk that has room."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(1 << 20))
    except FileNotFoundError:
        raise Vanished from None
    except OSError as error:
        raise _no_room(folder, error.strerror) from None


def plain_files(folder: Path) -> list[Path]:
    """A build may leave links to anywhere, which must never be followed outside the sandbox."""
    return [path for path in _contents(folder) if not os.path.islink(path) and os.path.isfile(path)]


def _contents(folder: Path) -> list[Path]:
    found, pending = [], [folder]
    while pending:  # os.walk recurses, and a build may leave very deep folders
        parent, folders, files = next(os.walk(pending.pop()), ("", [], []))
        found += [Path(parent, name) for name in folders + files]
        pending += [Path(parent, name) for name in folders if not os.path.islink(Path(parent, name))]
    return [path for path in found if os.path.lexists(path)]


def _inventory_of(folder: Path) -> Path:
    return folder.parent / "inventories" / folder.name


def _found(folder: Path) -> Cached | None:
    try:
        inventory = msgspec.msgpack.decode(_inventory_of(folder).read_bytes(), type=_Inventory)
    except (OSError, msgspec.DecodeError):
        return None
    inside = os.fsencode(folder) + b"/"
    whole = all(os.path.lexists(inside + name) for name in inventory.files)
    return Cached(folder, inventory.stamp, inventory.note) if whole else None


def _make(folder: Path, fill: Callable[[Path], bytes | None], read_only: bool) -> Cached | None:
    path = _inventory_of(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    (folder.parent / "CACHEDIR.TAG").write_text(_TAG)
    with path.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if whole := _found(folder):  # another process has just made it
            return whole
        lock.truncate(0)
        try:
            empty(folder)
            note = fill(folder) or b""
            _flush(folder)
            if read_only:
                sharing.share(folder.parent, plain_files(folder))
        except BaseException as error:
            vanished = not (folder.exists() and os.fstat(lock.fileno()).st_nlink)
            if vanished and isinstance(error, Exception):
                raise Vanished from None
            if not vanished:
                remove_tree(str(folder))
            raise
        files = [os.fsencode(file.relative_to(folder)) for file in [folder, *_contents(folder)]]
        lock.write(msgspec.msgpack.encode(_Inventory(os.urandom(8).hex(), files, note)))
    return _found(folder)


def empty(folder: Path) -> None:
    if folder.exists():
        remove_tree(str(folder))
    folder.mkdir(mode=0o700)


def _flush(folder: Path) -> None:
    """After a power cut, an empty file here would look like the bot's fault."""
    for path in plain_files(folder):
        with path.open("rb") as file:
            os.fsync(file.fileno())
