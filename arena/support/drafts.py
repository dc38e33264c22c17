"""Drafts: hidden folders in which output is written before it is moved into place.

A draft is locked while its command runs. One that a killed command left is deleted by the next command
that writes in the same folder.
"""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".arena-draft-"
# This folder inside a staging folder holds complete entries, which are to be moved out.
FINISHED = "finished"


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield an empty, private staging folder inside `folder`, and delete it when the block ends."""
    from filelock import FileLock  # It is slow to import, and many commands write no file.

    clear_drafts(folder)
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


def clear_drafts(folder: Path) -> None:
    """Delete the staging folders that killed commands left in `folder`."""
    from filelock import FileLock

    for lock in list(folder.glob(f"{_PREFIX}*.lock")):
        with suppress(OSError), FileLock(lock, timeout=0):  # The lock may be in use, or another user's.
            _close(lock)


def _close(lock: Path) -> None:
    draft = lock.with_suffix("")
    finished = draft / FINISHED
    if finished.is_dir() and not (draft.is_symlink() or finished.is_symlink()):
        for entry in list(finished.iterdir()):
            if not os.path.lexists(target := draft.with_name(entry.name)):
                entry.rename(target)
    shutil.rmtree(draft, ignore_errors=True)
    if not draft.exists():
        lock.unlink(missing_ok=True)
