"""A backup's checksum. Format 2 is an SQLite file, then a line with the SHA-256 of all before it.

SQLite's `user_version` holds the format too, so that a backup which has lost its last line is not taken for
one of format 1, which had none.
"""

import hashlib
import os
import struct
from pathlib import Path

FORMAT = 2
_LABEL = b"\nDice Arena backup, SHA-256 "
_LINE_BYTES = len(_LABEL) + 64 + 1
# This reads SQLite's signature, page size, number of pages and user_version.
_HEADER = struct.Struct(">16sH10xI28xI")


class Unusable(Exception):
    """Raised for a bad backup. Its message completes a sentence that begins with the file's name."""


def append_checksum(path: Path) -> None:
    line = _line(path)
    with path.open("ab") as file:
        file.write(line)


def strip_checksum(path: Path) -> bool:
    """Verify a backup's checksum and cut it off, leaving an SQLite file.

    Return false if its format has none.
    """
    with path.open("rb") as file:
        signature, page_size, pages, format_ = _HEADER.unpack(
            file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
        )
        size = file.seek(0, os.SEEK_END)
        last_line = file.seek(max(size - _LINE_BYTES, 0))
        line = file.read()
    if line.startswith(_LABEL):
        os.truncate(path, last_line)
        if line != _line(path):
            raise Unusable("is damaged: it does not match its checksum")
        return True
    if signature != b"SQLite format 3\0":
        raise Unusable("is not a backup, or its start is damaged")
    if size < page_size * pages + (_LINE_BYTES if format_ == FORMAT else 0):
        raise Unusable("was cut short")
    if format_:
        raise Unusable("is damaged: its checksum cannot be read")
    return False


def _line(path: Path) -> bytes:
    with path.open("rb") as file:
        return _LABEL + hashlib.file_digest(file, "sha256").hexdigest().encode() + b"\n"
