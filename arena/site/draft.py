"""Updates a site's folder, or a copy of it, without touching files that the arena did not write.

Changed files are written to a staging folder first, and are moved into place once all are written.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from arena.errors import ArenaError
from arena.site.ownership import LIST, REUSABLE, own_files, plain
from arena.support.drafts import draft_in

# This maps a page's path to a digest of its inputs, its modification time and its size.
Reusable = dict[str, tuple[str, int, int]]


class Draft:
    """A pending update of a site's folder, whose changed files wait in a staging folder."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch
        self._wanted: set[str] = set()
        # This maps a path in the site to the staged file that will replace it.
        self._changed: dict[str, Path] = {}
        self._reusable: Reusable = {}
        try:
            self._before = msgspec.json.decode((folder / REUSABLE).read_bytes(), type=Reusable)
        except (OSError, msgspec.MsgspecError):
            self._before = {}

    def write(self, path: str, content: str | bytes) -> None:
        """Stage a file of the site, unless the site already has it with this content."""
        content = content.encode() if isinstance(content, str) else content
        self._wanted.add(path)
        if path in self._changed or not _holds(self._folder / path, content):
            self._changed.setdefault(path, self._scratch / str(len(self._changed))).write_bytes(content)

    def reuse_or_write(self, path: str, made_from: object, make: Callable[[], str]) -> None:
        """Keep the file at `path` if its inputs are the same and nobody has changed it.

        Otherwise write `make()`.
        """
        if path in self._wanted:
            return
        digest, file = hashlib.sha256(repr(made_from).encode()).hexdigest()[:24], self._folder / path
        if file.is_file() and self._before.get(path) == (digest, *_state(file)):
            self._wanted.add(path)
        else:
            self.write(path, make())
        self._reusable[path] = (digest, *_state(self._changed.get(path, file)))

    def put_in_place(self) -> None:
        """Move the staged files into the site, and delete the arena's files that are no longer wanted.

        A file is on the arena's list before it appears and until it has gone, so a later run can finish an
        interrupted one.
        """
        ours, folder = own_files(self._folder), self._folder
        new = {path for path in self._changed if not (folder / path).exists()}
        if taken := self._changed.keys() - plain(folder, self._changed.keys() & (ours | new)):
            raise ArenaError(
                f"The site needs the place of {folder / min(taken)}, which the arena did not write, so "
                "nothing there was changed. Move that away, and publish again."
            )
        self._list(ours | self._wanted)
        for parent in {(folder / path).parent for path in new}:
            parent.mkdir(parents=True, exist_ok=True)
        for path in (*new, *self._changed.keys() - new):  # New pages go first, as the others link to them.
            self._changed[path].replace(folder / path)
        for path in ours - self._wanted:
            (folder / path).unlink(missing_ok=True)
            with suppress(OSError):
                (folder / path).parent.rmdir()  # This succeeds only if the folder is now empty.
        self._list(self._wanted)
        if self._reusable:
            self._replace(REUSABLE, msgspec.json.encode(self._reusable))

    def _list(self, paths: set[str]) -> None:
        self._replace(LIST, "".join(f"{path}\n" for path in sorted(paths)).encode())

    def _replace(self, name: str, content: bytes) -> None:
        if not _holds(self._folder / name, content):
            (self._scratch / name).write_bytes(content)
            (self._scratch / name).replace(self._folder / name)


@contextmanager
def updating(folder: Path) -> Iterator[Draft]:
    """Stage an update of a site's folder, and apply it if the block succeeds.

    Any file of the arena's that the block does not write again is deleted.
    """
    outcome = "so it stays as it was"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft_in(folder) as scratch:
            yield (draft := Draft(folder.resolve(), scratch))
            outcome = "so some of its pages may be old"
            draft.put_in_place()
    except OSError as error:
        raise ArenaError(
            f"The site {folder} could not be written ({error.strerror or error}), {outcome}. "
            "Check that it is a folder that you may write in, with disk space, then run `arena publish`."
        ) from error


def _holds(file: Path, content: bytes) -> bool:
    try:
        return file.stat().st_size == len(content) and file.read_bytes() == content
    except OSError:
        return False


def _state(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size
