"""Where one arena keeps its things: the results folder, and the database."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import ArenaError

if TYPE_CHECKING:
    from arena.store.database import Database


class Workspace:
    """Nothing is opened, or imported, until it is needed: a practice match has no database.

    With `create` false, a missing database reads as an empty one, and is not made.
    """

    def __init__(self, folder: Path, db_url: str | None = None, create: bool = True) -> None:
        self.folder = Path(os.path.abspath(folder.expanduser()))
        self.site = self.folder / "site"
        self.cache = self.folder / "cache"
        self.contest_file = self.folder / "contest.json"  # the settings last served
        self.locks = self.folder / ".locks"  # not in the cache, which may be deleted at any time
        self._db_url, self.create = db_url, create

    @cached_property
    def db(self) -> "Database":
        from sqlalchemy import URL

        from arena.store.database import Database

        if (file := self._db_file) is None:
            return Database(str(self._db_url))
        if not file.exists():
            if not self.create:
                return Database("sqlite://")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(0o600)  # it holds everyone's source, and live secrets
        return Database(self._db_url or URL.create("sqlite", database=str(file)))

    @property
    def private(self) -> tuple[Path, ...]:
        """What no bot may read."""
        return (self.folder, file) if (file := self._db_file) else (self.folder,)

    @contextmanager
    def exclusive(self, name: str, refusal: str) -> Iterator[Path]:
        """Holds that lock file, or refuses at once. The kernel frees it if we are killed."""
        self.locks.mkdir(parents=True, exist_ok=True)
        path = self.locks / f"{name}.lock"
        with path.open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise ArenaError(refusal) from None
            yield path

    def close(self) -> None:
        if "db" in vars(self):
            self.db.close()

    @property
    def _db_file(self) -> Path | None:
        if not self._db_url:
            return self.folder / "arena.db"
        from arena.store.database import parse_url

        url = parse_url(self._db_url)
        on_disk = url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:")
        return Path(str(url.database)) if on_disk and "uri" not in url.query else None
