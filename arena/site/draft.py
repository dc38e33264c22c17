"""A new site, written beside the old one and then put in its place, whole."""

import ctypes
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from arena.errors import ArenaError

MARK = ".arena-site"  # says that the arena wrote this folder, and lists the files that may be reused
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2

Reusable = dict[str, tuple[str, int, int]]  # by path: a digest of what it was made from, its time and size


class Draft:
    def __init__(self, folder: Path, old: Path) -> None:
        self._folder, self._old = folder, old
        self._folders: set[Path] = set()
        self.reusable: Reusable = {}
        try:
            self._before = msgspec.json.decode((old / MARK).read_bytes(), type=Reusable)
        except (OSError, msgspec.MsgspecError):
            self._before = {}

    def write(self, path: str, content: str | bytes) -> None:
        self._place(path).write_bytes(content.encode() if isinstance(content, str) else content)

    def reuse_or_write(self, path: str, made_from: object, make: Callable[[], str]) -> None:
        """Takes the old site's file, if it was made from the same things and is untouched since."""
        digest, target = hashlib.sha256(repr(made_from).encode()).hexdigest()[:24], self._place(path)
        with suppress(OSError):
            if self._before.get(path) == (digest, *_state(self._old / path)):
                os.link(self._old / path, target)
        if not target.exists():
            self.write(path, make())
        self.reusable[path] = (digest, *_state(target))

    def _place(self, path: str) -> Path:
        target = self._folder / path
        if target.parent not in self._folders:
            target.parent.mkdir(parents=True, exist_ok=True)
            self._folders.add(target.parent)
        return target


@contextmanager
def taking_turns(lock: Path) -> Iterator[None]:
    lock.parent.mkdir(parents=True, exist_ok=True)
    with lock.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        yield


@contextmanager
def replacing(site: Path, lock: Path) -> Iterator[Draft]:
    """Publishers take turns. The draft becomes the site only if the block ends well."""
    new, aside = site.with_name(".site-new"), site.with_name(".site-old")
    try:
        with taking_turns(lock):
            _check_ours(site)
            try:
                _clear_up(site, new, aside)  # after a publish that was killed
                draft = Draft(new, site)
                yield draft
                draft.write(MARK, msgspec.json.encode(draft.reusable))
                if site.exists() and not _exchange(new, site):
                    site.rename(aside)
                if not site.exists():
                    new.rename(site)
            finally:
                _clear_up(site, new, aside)
    except OSError as error:
        raise ArenaError(
            f"The site {site} could not be written ({error.strerror or error}), so it stays as it was. "
            "Check that there is disk space and that you may write there, then run `arena publish`."
        ) from error


def _state(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size


def _check_ours(site: Path) -> None:
    ours = site.is_dir() and ((site / MARK).is_file() or not any(site.iterdir()))
    if site.is_symlink() or (site.exists() and not ours):
        raise ArenaError(
            f"{site} is not a site that the arena wrote, and publishing would replace it. "
            "Move it away and run `arena publish`, or use another --results folder."
        )


def _clear_up(site: Path, new: Path, aside: Path) -> None:
    if aside.exists() and not site.exists():
        aside.rename(site)
    for leftover in (new, aside):
        shutil.rmtree(leftover, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step, so that a server never finds none. False if this system cannot."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    paths = _AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other)
    return rename is not None and rename(*paths, _RENAME_EXCHANGE) == 0
