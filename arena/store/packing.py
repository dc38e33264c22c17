"""A series' worth of data in one column: zlib of JSON."""

import zlib
from typing import TypeVar

import msgspec

from arena.errors import ArenaError

T = TypeVar("T")


def pack(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value))


def unpack(first_game: int, data: bytes | None, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(zlib.decompress(data or b""), type=kind)
    except (zlib.error, msgspec.MsgspecError):
        raise ArenaError(
            f"The record of game {first_game} is damaged or missing. Restore a backup."
        ) from None
