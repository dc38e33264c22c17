"""Makes and restores backups. A backup is an SQLite file of the tables and the contest's settings.

In format 2, the file ends with a line that has the SHA-256 of everything before it. SQLite's `user_version`
holds the format too, so that a backup which has lost that line is not taken for one of format 1, which had
none.
"""

import hashlib
import os
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import URL, Column, Connection, LargeBinary, MetaData, Table, func, inspect, select
from sqlalchemy.exc import DBAPIError

from arena.errors import ArenaError
from arena.store.damage import signs_of_damage
from arena.store.database import Database, UnknownSchema
from arena.store.tables import metadata
from arena.store.workspace import Workspace
from arena.support.files import replacing, staging_in, write_whole
from arena.support.text import decode, excerpt

_SETTINGS = Table("contest_json", MetaData(), Column("content", LargeBinary, nullable=False))
_ROWS_AT_ONCE = 500

Step = Callable[[Workspace], object]

FORMAT = 2
_LABEL = b"\nDice Arena backup, SHA-256 "
_LINE_BYTES = len(_LABEL) + 64 + 1
# SQLite's signature, page size, number of pages and user_version.
_HEADER = struct.Struct(">16sH10xI28xI")


def back_up(workspace: Workspace, path: Path) -> None:
    """Write a backup to a new file. It reads one snapshot, so other commands may run meanwhile."""
    if path.exists():
        raise ArenaError(f"{path} exists.", "backup_exists")
    with workspace.db.reading() as source:
        if not any(_row_counts(source)):
            raise ArenaError(f"Nothing is stored in {workspace.folder}.", "which_results")
        workspace.expect_staging_in(path.resolve().parent)
        with replacing(path, 0o600) as staged:
            with (
                closing(Database(URL.create("sqlite", database=str(staged)))) as copy,
                copy.writing() as target,
            ):
                _copy(source, target)
                _SETTINGS.create(target)
                if workspace.contest_file.exists():
                    target.execute(_SETTINGS.insert().values(content=workspace.contest_file.read_bytes()))
                target.exec_driver_sql(f"PRAGMA user_version = {FORMAT}")
            append_checksum(staged)


def restore(workspace: Workspace, path: Path, audit: Step | None = None, finish: Step | None = None) -> None:
    """Restore a backup, or a plain copy of `arena.db`, into an empty SQLite or PostgreSQL database.

    `audit` further checks a backup that has no checksum. Until `finish` has ended, the same restore can be
    run again, although the database is no longer empty.
    """
    begun = workspace.unfinished("restore")
    with _checked(workspace, path, audit) as backup, backup.db.reading() as source:
        if not any(counts := _row_counts(source)):
            raise ArenaError(f"{path} holds nothing of the arena's. Name a file that `arena backup` wrote.")
        note = msgspec.json.encode([str(path.resolve()), counts])
        with workspace.db.writing() as target:
            if not any(present := _row_counts(target)):
                _copy(source, target)
                _continue_numbering(target)
                # The settings are written before the commit, so that results never lack their freeze.
                if settings := _settings(source):
                    write_whole(workspace.contest_file, settings)
                write_whole(begun, note)
            elif not (present == counts and begun.exists() and begun.read_bytes() == note):
                raise ArenaError("This database is not empty.", "restore_elsewhere")
    if finish:
        finish(workspace)
    begun.unlink(missing_ok=True)


@contextmanager
def _checked(workspace: Workspace, path: Path, audit: Step | None) -> Iterator[Workspace]:
    """Check a backup for damage, and yield a workspace that holds a temporary copy of it.

    A copy is used because opening an older backup migrates it.
    """
    if any((log := Path(f"{path}-{kind}")).exists() and log.stat().st_size for kind in ("wal", "journal")):
        raise ArenaError(
            f"{path} is a database whose latest changes are in {log.name}. "
            "Make a backup of it, and restore that.",
            "backup_database",
        )
    workspace.folder.mkdir(parents=True, exist_ok=True)
    with staging_in(workspace.folder) as staged, closing(Workspace(staged)) as backup:
        copy = shutil.copyfile(path, staged / "arena.db")
        try:
            if strip_checksum(copy):
                backup.db  # noqa: B018 - opening it checks its schema
            else:
                _search_for_damage(backup, audit)
        except UnknownSchema:
            raise ArenaError(
                f"{path} is from a newer Dice Arena, or is damaged. Upgrade, and try again."
            ) from None
        except BadBackup as fault:
            raise ArenaError(
                f"{path} {fault}. Nothing was restored. Copy it again, or use another file that "
                "`arena backup` wrote."
            ) from None
        yield backup


def _search_for_damage(backup: Workspace, audit: Step | None) -> None:
    try:
        with backup.db.reading() as sql:
            sign = next(signs_of_damage(sql), None)
            if settings := _settings(sql):
                msgspec.json.decode(decode(settings))
        if audit and not sign:
            audit(backup)
    except (UnknownSchema, OSError, MemoryError):
        raise
    except Exception as error:  # Damaged data can make its reader fail in any way.
        if isinstance(cause := error.__cause__, DBAPIError):
            if getattr(cause.orig, "sqlite_errorcode", 0) & 0xFF in (
                sqlite3.SQLITE_FULL,
                sqlite3.SQLITE_IOERR,
            ):
                raise
            sign = str(cause.orig)
        else:
            # Keep the cause, and drop the remedy.
            sign = str(error).partition(". ")[0] or type(error).__name__
    if sign:
        raise BadBackup(f"is damaged ({excerpt(sign.rstrip('.'), 200)})")


def _settings(sql: Connection) -> bytes | None:
    return sql.scalar(_SETTINGS.select()) if inspect(sql).has_table(_SETTINGS.name) else None


def _row_counts(sql: Connection) -> list[int]:
    return [
        sql.execute(select(func.count()).select_from(table)).scalar_one() for table in metadata.sorted_tables
    ]


def _copy(source: Connection, target: Connection) -> None:
    for table in metadata.sorted_tables:
        # A row that holds a bot's files may be huge, so those are copied one at a time.
        holds_bots = any(column.name in ("archive", "content") for column in table.c)
        query = table.select().execution_options(yield_per=1 if holds_bots else _ROWS_AT_ONCE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), list(map(dict, rows)))


def _continue_numbering(sql: Connection) -> None:
    """Advance PostgreSQL's id sequences past the rows that were copied in, which it does not do by itself."""
    if sql.dialect.name == "postgresql":
        for table in metadata.sorted_tables:
            if (column := table.autoincrement_column) is not None:
                sql.execute(
                    select(
                        func.setval(func.pg_get_serial_sequence(table.name, column.name), func.max(column))
                    )
                )


class BadBackup(Exception):
    """Raised for a bad backup. Its message completes a sentence that begins with the file's name."""


def append_checksum(path: Path) -> None:
    line = _checksum_line(path)
    with path.open("ab") as file:
        file.write(line)


def strip_checksum(path: Path) -> bool:
    """Verify the checksum at the end of a backup and cut it off, leaving a plain SQLite file.

    Return False if the backup is of an older format that has no checksum. Raise BadBackup if it is damaged.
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
        if line != _checksum_line(path):
            raise BadBackup("is damaged: it does not match its checksum")
        return True
    if signature != b"SQLite format 3\0":
        raise BadBackup("is not a backup, or its start is damaged")
    if size < page_size * pages + (_LINE_BYTES if format_ == FORMAT else 0):
        raise BadBackup("was cut short")
    if format_:
        raise BadBackup("is damaged: its checksum cannot be read")
    return False


def _checksum_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return _LABEL + hashlib.file_digest(file, "sha256").hexdigest().encode() + b"\n"
