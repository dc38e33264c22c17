"""The workspace: the results folder and the database in which one arena keeps everything."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from arena.errors import ArenaError
from arena.support.files import clear_staging, write_whole

if TYPE_CHECKING:
    from arena.store.database import Database

# Releases 0.1.0 and 0.2.0 left these temporary folders if they were killed.
_OLDER_STAGING = (".restoring-*", ".site-new", ".site-old")


class Workspace:
    """A results folder and its database, which is opened only when needed, as a practice match needs none.

    If `create` is false, a missing database reads as an empty one and is not made.
    """

    def __init__(self, folder: Path, db_url: str | None = None, create: bool = True) -> None:
        self.folder = Path(os.path.abspath(os.path.expanduser(folder)))
        self.site = self.folder / "site"
        self.cache = self.folder / "cache"
        # Once this exists, the site has its own copy of the libraries that its browser pages load.
        self.offline = self.folder / "offline"
        # This holds the settings of the contest last served.
        self.contest_file = self.folder / "contest.json"
        self.locks = self.folder / ".locks"  # Locks are not in the cache, which may be deleted at any time.
        self._staging_places = self.folder / ".draft-places"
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
            # Only its owner may read it, as it holds everyone's source and the dice's secrets.
            file.touch(0o600)
        return Database(self._db_url or URL.create("sqlite", database=str(file)))

    @property
    def private(self) -> tuple[Path, ...]:
        """The paths that no bot may read: the results folder and the database's file."""
        return (self.folder, file) if (file := self._db_file) else (self.folder,)

    @contextmanager
    def exclusive(self, name: str, refusal: str | None = None) -> Iterator[Path]:
        """Hold the named lock inside the block. The kernel releases it if this process is killed.

        If another command holds it, this waits or, given a `refusal`, refuses at once.
        """
        from filelock import FileLock, Timeout

        self.locks.mkdir(parents=True, exist_ok=True)
        path = self.locks / f"{name}.lock"
        try:
            held = FileLock(path).acquire(timeout=0 if refusal else -1)
        except Timeout:
            raise ArenaError(str(refusal)) from None
        with held:
            yield path

    def unfinished(self, job: str) -> Path:
        """Return the file in which a command of several steps records that it has begun and not yet ended."""
        return self.folder / ".unfinished" / job

    def expect_staging_in(self, folder: Path) -> None:
        """Record that a temporary copy of stored data is about to be written in `folder`.

        If the command is killed, `clear_staging` can then find the copy and delete it.
        """
        place = os.fsencode(folder.resolve())
        with suppress(PermissionError):  # A user who may only read the results can still copy them.
            if self.folder.is_dir():
                write_whole(self._staging_places / hashlib.sha256(place).hexdigest()[:16], place)

    def clear_staging(self) -> None:
        """Delete the temporary copies of stored data that killed commands left, in any folder."""
        places = [Path(os.fsdecode(note.read_bytes())) for note in self._staging_places.glob("[!.]*")]
        for folder in (self.folder, self.site, self.unfinished("any").parent, *places):
            clear_staging(folder)
        for pattern in _OLDER_STAGING:
            for staging in self.folder.glob(pattern):
                shutil.rmtree(staging)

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
