"""Folders that are made once, and are either whole or absent."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from arena.runner.sandbox.warden import remove_tree

_TAG = (
    "Signature: 8a477f597d28d172789f06886806bc55\n# Dice Arena's builds. Safe to delete while it is idle.\n"
)


def cached(cache: Path, name: str, fill: Callable[[Path], None]) -> Path:
    folder = cache / name
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "CACHEDIR.TAG").write_text(_TAG)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=cache))
    try:
        fill(draft)
        _flush(draft)
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():  # otherwise another process has just made the same
                raise
    finally:
        if draft.exists():
            remove_tree(str(draft))
    return folder


def plain_files(folder: Path) -> list[Path]:
    """A build may leave links to anywhere, which must never be followed outside the sandbox."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return [path for path in found if not path.is_symlink() and path.is_file()]


def _flush(folder: Path) -> None:
    """After a power cut, an empty file here would look like the bot's fault."""
    for path in plain_files(folder):
        with path.open("rb") as file:
            os.fsync(file.fileno())
