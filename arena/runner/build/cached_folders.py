"""The folders in the build cache. Each is made once, and made again if any part of it has been deleted.

A folder is made in its final place, as builds write their own path into what they make. It counts as made
once its inventory, the list of its files, has been written.
"""

import hashlib
import os
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.runner.launcher import InfrastructureError, remove_tree
from arena.support.files import sync

_TAG = "Signature: 8a477f597d28d172789f06886806bc55\n# Dice Arena's builds. Safe to delete.\n"
_ATTEMPTS = 3
_FLUSHED_AT_ONCE = 8  # files, which then share their waits for the disk
_LARGE = 1 << 20  # bytes, from which a file is worth sharing between builds


class _Inventory(msgspec.Struct):
    stamp: str
    files: list[bytes]
    note: bytes


class Cached(NamedTuple):
    """A finished folder in the build cache."""

    folder: Path
    stamp: str  # tells this folder from one that has since been made in its place
    note: bytes  # what the function that filled it returned

    def intact(self) -> bool:
        """Say whether the folder still has all its files, and has not been made anew."""
        return _found(self.folder) == self


class Vanished(Exception):
    """Raised when part of the build cache is deleted while a folder is being made, to try it again."""


def cached(
    cache: Path,
    name: str,
    fill: Callable[[Path], bytes | None],
    read_only: bool = False,
    needs: Sequence[Path] = (),
) -> Cached:
    """Return the build cache's folder called `name`, calling `fill` to make its content if need be.

    A disk error is raised as an InfrastructureError, so that it is never taken for a bot's fault.
    Folders that are `read_only` once they are made share their large files through hard links. `needs` names
    files that `fill` always makes, so that a folder which is deleted while it is being filled is noticed.
    """
    folder = cache / name
    for _ in range(_ATTEMPTS):
        try:
            if whole := _found(folder) or _make(folder, fill, read_only, needs):
                return whole
        except (FileNotFoundError, Vanished):
            continue
        except OSError as error:
            raise _no_room(cache, error.strerror) from None
    raise InfrastructureError(
        f"{cache} keeps being deleted while bots are built in it. Leave it, and try again."
    )


def discard(cache: Path, unwanted: Callable[[str], bool]) -> None:
    """Delete each folder in the build cache for whose name `unwanted` is true, unless it is being made."""
    for path in _inventory_of(cache / "any").parent.glob("*"):
        if unwanted(path.name):
            with suppress(FileNotFoundError, TimeoutError), _locked(cache / path.name, wait=False):
                if (cache / path.name).exists():
                    remove_tree(str(cache / path.name))
                path.unlink()
    for path in cache.glob("shared/*"):
        with suppress(OSError):
            if path.stat().st_nlink == 1:  # no build links to it any more
                path.unlink()


def _locked(folder: Path, wait: bool = True) -> AbstractContextManager[object]:
    """Return the lock on making or deleting a folder. Without `wait`, a held lock raises TimeoutError."""
    from filelock import FileLock  # slow to import, and not needed for a bot that is already built

    return FileLock(folder.parent / "locks" / f"for-{folder.name}", blocking=wait)


def _no_room(folder: Path, cause: str | None) -> InfrastructureError:
    return InfrastructureError(
        f"Bots cannot be built in {folder}: {cause}. Make room there or check its permissions, and try again."
    )


def require_room(folder: Path) -> None:
    """Raise InfrastructureError if the folder's disk or the user's quota is full, as a trial write shows."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(1 << 20))
    except FileNotFoundError:
        raise Vanished from None
    except OSError as error:
        raise _no_room(folder, error.strerror) from None


def plain_files(folder: Path) -> list[Path]:
    """Return a folder's regular files. A build may leave links to anywhere, so none is followed."""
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
    """Return a folder of the cache if it was finished and still has every file in its inventory."""
    try:
        inventory = msgspec.msgpack.decode(_inventory_of(folder).read_bytes(), type=_Inventory)
    except (OSError, msgspec.DecodeError):
        return None
    inside = os.fsencode(folder) + b"/"
    whole = all(os.path.lexists(inside + name) for name in inventory.files)
    return Cached(folder, inventory.stamp, inventory.note) if whole else None


def _make(
    folder: Path, fill: Callable[[Path], bytes | None], read_only: bool, needs: Sequence[Path]
) -> Cached | None:
    path = _inventory_of(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    (folder.parent / "CACHEDIR.TAG").write_text(_TAG)
    with _locked(folder), path.open("ab") as inventory:
        if whole := _found(folder):  # another process has just made it
            return whole
        inventory.truncate(0)
        try:
            empty(folder)
            note = fill(folder) or b""
            files = {*needs, *(file.relative_to(folder) for file in [folder, *_contents(folder)])}
            _flush(folder)
            if read_only:
                _share_large_files(folder)
        except BaseException as error:
            vanished = not (folder.exists() and os.fstat(inventory.fileno()).st_nlink)
            if vanished and isinstance(error, Exception):
                raise Vanished from None
            if not vanished:
                remove_tree(str(folder))
            raise
        stamp = os.urandom(8).hex()
        inventory.write(msgspec.msgpack.encode(_Inventory(stamp, list(map(os.fsencode, files)), note)))
    return _found(folder)


def empty(folder: Path) -> None:
    """Make a folder, deleting any that is already there."""
    if folder.exists():
        remove_tree(str(folder))
    folder.mkdir(mode=0o700)


def _flush(folder: Path) -> None:
    """Write a folder's files to disk. After a power cut, an empty file would look like the bot's fault."""
    with ThreadPoolExecutor(_FLUSHED_AT_ONCE) as threads:
        list(threads.map(sync, plain_files(folder)))


def _share_large_files(folder: Path) -> None:
    """Save disk space by making each large file of a build a hard link to one shared copy."""
    for path in plain_files(folder):
        with suppress(OSError):
            if path.stat().st_size >= _LARGE:
                _share(path, folder.parent / "shared")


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
