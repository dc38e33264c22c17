"""Store one copy of each large file that bots share, and add an index that finds a series by its dice."""

import hashlib
import io
import struct
import zipfile

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_LARGE = 1 << 16


def upgrade() -> None:
    parts = op.create_table(
        "parts",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("digest"),
    )
    places = op.create_table(
        "bundle_parts",
        sa.Column("bundle", sa.Text(), nullable=False),
        sa.Column("place", sa.Integer(), nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["bundle"], ["bundles.digest"]),
        sa.ForeignKeyConstraint(["part"], ["parts.digest"]),
        sa.PrimaryKeyConstraint("bundle", "place"),
    )
    _share(op.get_bind(), parts, places)
    op.drop_index("ix_series_version0_version1", "series")
    op.create_index("ix_series_version0_version1_key", "series", ["version0", "version1", "key"])


def _share(sql: sa.Connection, parts: sa.Table, places: sa.Table) -> None:
    """Move the large files out of each stored zip, into parts that zips can share."""
    bundles, kept = sa.table("bundles", sa.column("digest"), sa.column("archive", sa.LargeBinary)), set()
    for digest in sql.scalars(
        sa.select(bundles.c.digest).where(sa.func.length(bundles.c.archive) > _LARGE)
    ).all():
        archive = sql.execute(sa.select(bundles.c.archive).where(bundles.c.digest == digest)).scalar_one()
        try:
            files = zipfile.ZipFile(io.BytesIO(archive)).infolist()
        except zipfile.BadZipFile:  # a damaged bot must not keep the whole database shut
            continue
        rest, after = bytearray(), 0
        for file in (file for file in files if file.compress_size >= _LARGE):
            start = file.header_offset + 30 + sum(struct.unpack_from("<26xHH", archive, file.header_offset))
            rest += archive[after:start]
            content = archive[start : (after := start + file.compress_size)]
            if (part := hashlib.sha256(content).hexdigest()) not in kept:
                kept.add(part)
                sql.execute(parts.insert(), {"digest": part, "content": content})
            sql.execute(places.insert(), {"bundle": digest, "place": len(rest), "part": part})
        sql.execute(
            bundles.update().where(bundles.c.digest == digest), {"archive": bytes(rest) + archive[after:]}
        )
