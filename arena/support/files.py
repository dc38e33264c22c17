"""Reading files as people save them, and writing one whole or not at all."""

import codecs
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import ArenaError

_LARGEST_FILE = 1 << 20


def read_small(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ArenaError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > _LARGEST_FILE:
        raise ArenaError(f"{path} is over the limit of {_LARGEST_FILE >> 20} MiB. Is it the right file?")
    return data


def decode(data: bytes, code_page: Callable[[bytes], str] = lambda _: "cp1252") -> str:
    """A text file's content, with or without a byte order mark, from any common editor."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode(code_page(data), "replace")


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[Path]:
    """A file to write, which has that mode from the start, and takes the place of `path` once it is whole."""
    if not path.parent.is_dir():
        raise ArenaError(f"There is no folder {path.parent} to write {path.name} in. Make it first.")
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.unlink(missing_ok=True)
        draft.touch(mode, exist_ok=False)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
