"""A backup: the arena's tables in an SQLite file, and one more for the contest's settings."""

import shutil
import struct
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Column, Connection, LargeBinary, MetaData, Table, func, inspect, select

from arena.errors import ArenaError
from arena.store.database import Database
from arena.store.tables import metadata
from arena.store.workspace import Workspace
from arena.support.files import replacing

_SETTINGS = Table("contest_json", MetaData(), Column("content", LargeBinary, nullable=False))
_HEADER = struct.Struct(">16sH10xI")
_ROWS_AT_ONCE = 500


def back_up(workspace: Workspace, path: Path) -> None:
    """From one snapshot, so other commands may go on meanwhile."""
    if path.exists():
        raise ArenaError(f"{path} exists. Name a new file, or add --restore to read this one.")
    with workspace.db.reading() as source:
        if _is_empty(source):
            raise ArenaError(f"Nothing is stored in {workspace.folder}. Check --results and --db.")
        with replacing(path, 0o600) as draft, closing(_opened(draft)) as copy, copy.writing() as target:
            _copy(source, target)
            _SETTINGS.create(target)
            if workspace.contest_file.exists():
                target.execute(_SETTINGS.insert().values(content=workspace.contest_file.read_bytes()))


def restore(workspace: Workspace, path: Path) -> None:
    """Into an empty database of either kind. A plain copy of `arena.db` will do too."""
    _check_is_whole(path)
    workspace.folder.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(dir=workspace.folder, prefix=".restoring-") as scratch,
        # A copy, as opening an older release's upgrades it.
        closing(_opened(shutil.copyfile(path, Path(scratch, path.name)))) as copy,
        copy.reading() as source,
    ):
        if _is_empty(source):
            raise ArenaError(f"{path} holds nothing of the arena's. Name a file that `arena backup` wrote.")
        with workspace.db.writing() as target:
            if not _is_empty(target):
                raise ArenaError("This database is not empty. Restore to a new --results folder or --db.")
            _copy(source, target)
            _continue_numbering(target)
        if inspect(source).has_table(_SETTINGS.name) and (content := source.scalar(_SETTINGS.select())):
            with replacing(workspace.contest_file) as draft:
                draft.write_bytes(content)


def _check_is_whole(path: Path) -> None:
    with path.open("rb") as file:
        kind, page_size, pages = _HEADER.unpack(file.read(_HEADER.size).ljust(_HEADER.size))
    if kind != b"SQLite format 3\0":
        raise ArenaError(f"{path} is not a backup. Name a file that `arena backup` wrote.")
    if path.stat().st_size < page_size * pages:
        raise ArenaError(f"{path} was cut short. Copy it again, or use another backup.")


def _opened(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def _is_empty(sql: Connection) -> bool:
    return all(
        sql.execute(select(*table.primary_key).limit(1)).first() is None for table in metadata.sorted_tables
    )


def _copy(source: Connection, target: Connection) -> None:
    for table in metadata.sorted_tables:
        holds_bots = any(column.name in ("archive", "content") for column in table.c)  # each may be huge
        query = table.select().execution_options(yield_per=1 if holds_bots else _ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), list(map(dict, rows)))


def _continue_numbering(sql: Connection) -> None:
    """PostgreSQL does not notice ids that it did not give out."""
    if sql.dialect.name == "postgresql":
        for table in metadata.sorted_tables:
            if (column := table.autoincrement_column) is not None:
                sql.execute(
                    select(
                        func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))
                    )
                )
