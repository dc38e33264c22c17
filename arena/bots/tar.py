"""Lists a tarball.

`tarfile` would read a stranger's extended headers at any length, and search them in quadratic time.
"""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache, partial

from arena.bots.listing import MOST_LISTED, Entry, damaged, sifted, too_many_files
from arena.errors import ArenaError

MOST_UNPACKED = 256 << 20  # clutter included, which must be unpacked to be passed over
_BLOCK = 512
_LONGEST_HEADER = 64 << 10
_EXTENDED = re.compile(rb"(?m)^\d{1,5} (path|linkpath|GNU\.sparse\.\w{1,20})=(.*)$")
BAD_TAR = (OSError, EOFError, zlib.error, ValueError)


def list_tar(data: bytes) -> dict[str, Entry]:
    """A browser may unpack a .tar.gz and keep its name, so the content decides."""
    stream = gzip.GzipFile(fileobj=io.BytesIO(data)) if data.startswith(b"\x1f\x8b") else io.BytesIO(data)
    try:
        return sifted(tar_members(stream))
    except BAD_TAR as error:
        raise damaged(error) from None


def tar_members(
    stream: io.BufferedIOBase, most_bytes: int = MOST_UNPACKED, most_listed: int = MOST_LISTED
) -> Iterator[tuple[str, Entry | None]]:
    @lru_cache(maxsize=1)  # hard links share their content
    def read(place: int, size: int) -> bytes:
        stream.seek(place)
        return stream.read(size)

    files: dict[str, Entry] = {}
    extended: dict[bytes, bytes] = {}
    place = extended_bytes = listed = 0
    all_headers = most_bytes // 8
    while (header := read(place, _BLOCK)) != bytes(_BLOCK):
        if len(header) < _BLOCK or _number(header[148:156]) != sum(header[:148] + b" " * 8 + header[156:]):
            raise damaged("it is cut short, or is not a tar")
        kind, size, start = header[156:157], _number(header[124:136]), place + _BLOCK
        place = start + -(-size // _BLOCK) * _BLOCK
        if place > most_bytes:
            raise ArenaError(
                f"The tarball unpacks to over {most_bytes >> 20} MiB. Leave out what is not needed "
                "to play, such as .git and build output."
            )
        if kind in b"xgLK":
            if size > _LONGEST_HEADER or (extended_bytes := extended_bytes + _BLOCK + size) > all_headers:
                raise damaged("its headers are too long")
            text = read(start, size)
            long_name = {b"L": {b"path": text}, b"K": {b"linkpath": text}}.get(kind)
            extended |= long_name or dict(_EXTENDED.findall(text))
            continue
        if (listed := listed + 1) > most_listed:
            raise too_many_files()
        folder = _text(header[345:500]) if header[257:263] == b"ustar\0" else ""
        name = _text(extended.pop(b"path", b"")) or f"{folder}/" * bool(folder) + _text(header[:100])
        target = _text(extended.pop(b"linkpath", header[157:257]))
        if kind in b"07\0" and not extended and not name.endswith("/"):
            files[name] = Entry(size, partial(read, start, size), start)
            yield name, files[name]
        elif kind != b"5" and not name.endswith("/"):
            yield name, files.get(target) if kind == b"1" else None
        extended = {}
    stream.read(_LONGEST_HEADER)  # gzip's checksum is at the end


def _number(field: bytes) -> int:
    if field[0] & 0x80:  # base 256, for what octal cannot hold
        return int.from_bytes(field[1:])
    if not re.fullmatch(rb"[0-7]*", digits := field.strip(b" \0")):
        raise damaged("it is not a tar")
    return int(digits or b"0", 8)


def _text(field: bytes) -> str:
    return field.partition(b"\0")[0].decode(errors="surrogateescape").replace("\\", "/")
