"""Opens a database, migrates its tables, and provides transactions for reading and for writing."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Column,
    Connection,
    MetaData,
    PrimaryKeyConstraint,
    String,
    Table,
    create_engine,
    event,
    inspect,
    make_url,
)
from sqlalchemy.exc import ArgumentError, DBAPIError

from arena.errors import ArenaError
from arena.store.tables import metadata
from arena.support.mounts import network_file_system
from arena.support.text import excerpt

__all__ = ["MIGRATIONS", "Connection", "Database", "UnknownSchema", "parse_url", "upgrade"]

MIGRATIONS = Path(__file__).parent / "migrations"
_PATIENCE_SECONDS = 60
_WRITER_LOCK = 0xD1CEA
# These are PostgreSQL's codes for no privilege, and for no schema to create in.
_NOT_ALLOWED = ("42501", "3F000")
_STAMP = Table(  # This is the table in which Alembic records the schema's version.
    "alembic_version",
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


class UnknownSchema(ArenaError):
    """Raised when the database has had a migration that this release lacks."""


class Database:
    """An SQLite or PostgreSQL database of the arena's. Opening it creates or migrates its tables."""

    def __init__(self, url: str | URL) -> None:
        self.url = parse_url(url)
        self._sqlite = self.url.get_backend_name() == "sqlite"
        how: dict[str, Any] = {"timeout": _PATIENCE_SECONDS} if self._sqlite else {"client_encoding": "utf8"}
        try:
            self._engine = create_engine(self.url, connect_args=how, pool_pre_ping=not self._sqlite)
        except (ImportError, ArgumentError) as error:
            raise ArenaError(
                f"The database driver is missing ({error}). For PostgreSQL, install Dice Arena with "
                "its `postgres` extra."
            ) from None
        if self._sqlite:
            # A write-ahead log needs shared memory, so it is unsafe on a network file system.
            journal = "DELETE" if network_file_system(Path(self.url.database or "")) else "WAL"
            event.listen(self._engine, "connect", lambda connection, _: _set_up_sqlite(connection, journal))
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open a transaction that reads one snapshot.

        It does not wait for writers, or see half of their work.
        """
        with self._transaction("BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ") as sql:
            yield sql

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Open a transaction for writing.

        Writers in all processes take turns, so each may read and then write.
        """
        with self._transaction("BEGIN IMMEDIATE", f"SELECT pg_advisory_xact_lock({_WRITER_LOCK})") as sql:
            yield sql

    def compact(self) -> None:
        """Rewrite the database, so that what was deleted can no longer be read from the disk."""
        try:
            with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as sql:
                sql.exec_driver_sql("VACUUM" if self._sqlite else "VACUUM FULL")
                busy = self._sqlite and sql.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
                sql.invalidate()  # Discard the connection, whose transaction settings have been changed.
        except DBAPIError as error:
            raise self._explained(error) from error
        if busy:
            raise ArenaError(
                f"Another command is reading {self.url.database}, so what was deleted is still on the disk. "
                "Wait for it to end, and try again."
            )

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, on_sqlite: str, on_postgres: str) -> Iterator[Connection]:
        try:
            with self._engine.begin() as sql:
                sql.exec_driver_sql(on_sqlite if self._sqlite else on_postgres)
                yield sql
        except DBAPIError as error:
            raise self._explained(error) from error

    def _explained(self, error: DBAPIError) -> ArenaError:
        cause = excerpt(str(error.orig).strip().partition("\n")[0])
        where = self.url.database if self._sqlite else _without_secrets(self.url)
        if _is_busy(error.orig):
            return ArenaError(f"Another command is busy with {where}. Wait for it to end, and try again.")
        if getattr(error.orig, "sqlstate", None) in _NOT_ALLOWED:
            return ArenaError(
                f"The database {where} does not let this user make or use the arena's tables: {cause}. Have "
                "its owner run `GRANT USAGE, CREATE ON SCHEMA public TO name`, with the user's name, and "
                "grant the use of any tables that another user made. Or use a database that this user owns."
            )
        remedy = "there is disk space, that you may write there," if self._sqlite else "the server is up"
        return ArenaError(
            f"The database {where} cannot be used: {cause}. Check that {remedy} and that it is the arena's. "
            "What was stored before is unchanged."
        )

    def _migrate(self) -> None:
        known = sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))
        with self.reading() as sql:
            stamped = inspect(sql).has_table(_STAMP.name)
            found = sql.scalar(_STAMP.select()) if stamped else None
        if found == known[-1]:
            return
        if found is not None and found not in known:
            raise UnknownSchema(
                "This database was written by a newer Dice Arena, or by another program. Upgrade."
            )
        with self.writing() as sql:
            # Ask again, as another command may have just made the tables.
            if inspect(sql).has_table(_STAMP.name):
                upgrade(sql)
            else:
                metadata.create_all(sql, checkfirst=False)
                _STAMP.create(sql)
                sql.execute(_STAMP.insert().values(version_num=known[-1]))


def upgrade(sql: Connection) -> None:
    """Run the migrations on an existing database.

    A new one is made without Alembic, which is slow to import.
    """
    from alembic import command
    from alembic.config import Config

    from arena.store import ratings

    config = Config(attributes={"connection": sql})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
    ratings.refit(sql)  # An older release may have rated the same games differently.


def parse_url(url: str | URL) -> URL:
    """Validate a database's URL, and choose its driver."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    # Errors would show part of the password as the host.
    if parsed is not None and "@" in (parsed.host or ""):
        raise ArenaError("The database's URL has two @ signs. In a password, write @ as %40.")
    if parsed is not None and parsed.drivername in ("postgres", "postgresql"):
        return parsed.set(drivername="postgresql+psycopg")
    if parsed is None or parsed.get_backend_name() not in ("sqlite", "postgresql"):
        raise ArenaError(
            "A database is named by a URL: sqlite:///FILE, or postgresql://USER:PASSWORD@HOST/DATABASE."
        )
    return parsed


def _without_secrets(url: URL) -> str:
    secret = [key for key in url.query if re.search("pass|pwd|secret|_key", key, re.IGNORECASE)]
    return url.difference_update_query(secret).set(drivername="postgresql").render_as_string()


def _is_busy(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED)


def _set_up_sqlite(connection: Any, journal: str) -> None:
    connection.isolation_level = None  # The arena says BEGIN itself, so that migrations are atomic too.
    connection.execute("PRAGMA foreign_keys = ON")
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            connection.execute(f"PRAGMA journal_mode = {journal}")
            connection.execute("PRAGMA synchronous = FULL")
            return
        except sqlite3.OperationalError as error:  # Setting the journal mode ignores the busy timeout.
            if not _is_busy(error) or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
