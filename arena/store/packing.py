"""A series' worth of data in one column: zlib of JSON."""

import zlib
from typing import TypeVar

import msgspec

from arena.errors import ArenaError

T = TypeVar("T")


def pack(value: object) -> bytes:
    """Encode a value for a binary column, as JSON compressed with zlib."""
    return zlib.compress(msgspec.json.encode(value))


def unpack(first_game: int, data: bytes | None, kind: type[T]) -> T:
    """Decode a value that `pack` encoded. `first_game` names the series in the error if it is damaged."""
    try:
        return msgspec.json.decode(zlib.decompress(data or b""), type=kind)
    except (zlib.error, msgspec.MsgspecError):
        raise ArenaError(
            f"The record of game {first_game} is damaged or missing. Restore a backup."
        ) from None
