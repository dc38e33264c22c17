"""Stores bots' zip files. A large file that many versions share, such as a network's weights, is kept once.

Such a file's compressed bytes are cut out of the zip, and put back on reading: nothing is unpacked or packed
again.
"""

import hashlib
import io
import struct
import zipfile
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, delete, func, insert, select, update

from arena.bots import Bundle, Submission
from arena.errors import ArenaError
from arena.store.tables import bundle_parts, bundles, pack, parts, unpack
from arena.support.text import printable

LARGE = 1 << 16  # A file is stored separately if it takes this many bytes when compressed.
# A file's header in a zip ends with the sizes of two fields that follow it.
_HEADER = struct.Struct("<26xHH")


def keep(sql: Connection, digest: str, archive: bytes) -> None:
    """Store a bot's zip file under its digest, unless an undamaged copy is already there."""
    size = sql.scalar(select(func.length(bundles.c.archive)).where(bundles.c.digest == digest))
    if size and Bundle(digest, archive_of(sql, digest)).is_intact():
        return
    sql.execute(delete(bundle_parts).where(bundle_parts.c.bundle == digest))
    if size is None:
        sql.execute(insert(bundles).values(digest=digest, archive=b""))
    whole, rest, after = memoryview(archive), bytearray(), 0
    for start, end in _large_files(archive):
        rest += whole[after:start]
        part, after = hashlib.sha256(whole[start:end]).hexdigest(), end
        if sql.scalar(select(parts.c.digest).where(parts.c.digest == part)) is None:
            sql.execute(insert(parts), {"digest": part, "content": archive[start:end]})
        elif size:  # The stored copy is damaged, perhaps in this part.
            sql.execute(update(parts).where(parts.c.digest == part), {"content": archive[start:end]})
        sql.execute(insert(bundle_parts), {"bundle": digest, "place": len(rest), "part": part})
    sql.execute(update(bundles).where(bundles.c.digest == digest), {"archive": bytes(rest) + whole[after:]})


def archive_of(sql: Connection, digest: str) -> bytes:
    """Return a stored zip file, with its large files put back."""
    rest = sql.execute(select(bundles.c.archive).where(bundles.c.digest == digest)).scalar_one()
    if not rest:
        raise ArenaError("That version's source was erased, so it cannot play. Submit it again.")
    cut_out = select(bundle_parts.c.place, parts.c.content).join_from(bundle_parts, parts)
    pieces, after = [], 0
    # The parts are sorted here, because the database would copy each one to sort it.
    for place, content in sorted(sql.execute(cut_out.where(bundle_parts.c.bundle == digest))):
        pieces += [rest[after:place], content]
        after = place
    return b"".join([*pieces, rest[after:]])


def erase(sql: Connection, digests: Iterable[str]) -> None:
    """Empty these stored zip files, and delete the large files that no other zip uses."""
    for digest in digests:
        sql.execute(delete(bundle_parts).where(bundle_parts.c.bundle == digest))
        sql.execute(update(bundles).where(bundles.c.digest == digest).values(archive=b""))
    sql.execute(delete(parts).where(parts.c.digest.not_in(select(bundle_parts.c.part))))


def pack_left_out(bot: Submission) -> bytes:
    """Encode the paths that were sent with a bot but left out of it, with their reasons, for a column."""
    return pack({printable(path): reason for path, reason in bot.left_out.items()})


def unpack_left_out(packed: bytes | None) -> dict[str, str]:
    return unpack("a bot's left-out files", packed, dict[str, str]) if packed else {}


def _large_files(archive: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets in a zip of each file that is large enough to be stored separately."""
    with zipfile.ZipFile(io.BytesIO(archive)) as packed:
        for file in packed.infolist():
            if file.compress_size >= LARGE:
                start = (
                    file.header_offset + _HEADER.size + sum(_HEADER.unpack_from(archive, file.header_offset))
                )
                yield start, start + file.compress_size
