"""Updates a site's folder, or a copy of it, without touching files that the arena did not write.

Changed files are written to a staging folder first, and are moved into place once all are written.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from arena.errors import ArenaError
from arena.store.workspace import Workspace
from arena.support.files import staging_in
from arena.support.text import decode

T = TypeVar("T")

# By a page's path: a digest of its inputs, its modification time and its size.
Reusable = dict[str, tuple[str, int, int]]
Figures = dict[str, list[float]]

LIST = ".arena-files"  # lists the arena's files, one a line
REUSABLE = ".arena-site"  # records what each slow page was made from
FIGURES = ".arena-figures"  # keeps figures that are slow to work out, by a digest of their inputs

# Releases 0.1.0 and 0.2.0 kept no list in results/site/, so their files are known by these names.
_UNLISTED = re.compile(
    r"""index\.html
    | leaderboards/\d+\.(html|json|csv) | bots/\d+-\d+\.html | pairings/t?\d+-\d+-\d+\.html
    | docs/(tutorial|bots|sdk|protocol|ratings|luck|formats)\.html | images/[0-9a-f]{16}\.\w+
    | assets/(icon\.svg | (theme|site|replay)\.css | (site|replay|replay-graph|replay-plain|draw-.+-\d+)\.js)
    """,
    re.VERBOSE,
)
# A user might choose one of these names too, so such a page must also contain the arena's icon link.
_UNLISTED_IF_HEADED = re.compile(r"(tournaments/\d+|replays/\d+|rules/[^/]+)\.html")
_HEADING = b'<link rel="icon" href="../assets/icon.svg">'


class SiteUpdate:
    """A pending update of a site's folder, whose changed files wait in a staging folder."""

    def __init__(self, folder: Path, staging: Path) -> None:
        self._folder, self._staging = folder, staging
        self._wanted: set[str] = set()
        self._changed: dict[str, Path] = {}  # the staged files, by their paths in the site
        self._reusable: Reusable = {}
        self._before = _read(folder / REUSABLE, Reusable)
        self._figures: Figures = {}
        self._figures_before = _read(folder / FIGURES, Figures)

    def write(self, path: str, content: str | bytes) -> None:
        """Stage a file of the site, unless the site already has it with this content."""
        content = content.encode() if isinstance(content, str) else content
        self._wanted.add(path)
        if path in self._changed or not _holds(self._folder / path, content):
            self._changed.setdefault(path, self._staging / str(len(self._changed))).write_bytes(content)

    def reuse_or_write(self, path: str, made_from: object, make: Callable[[], str]) -> None:
        """Keep the file at `path` if its inputs are the same and nobody has changed it.

        Otherwise write `make()`.
        """
        if path in self._wanted:
            return
        digest, file = _digest(made_from), self._folder / path
        if file.is_file() and self._before.get(path) == (digest, *_state(file)):
            self._wanted.add(path)
        else:
            self.write(path, make())
        self._reusable[path] = (digest, *_state(self._changed.get(path, file)))

    def reuse_or_compute(self, made_from: object, compute: Callable[[], list[float]]) -> list[float]:
        """Return the figures that the last update had for the same inputs, or else `compute()`."""
        if (digest := _digest(made_from)) not in self._figures:
            self._figures[digest] = self._figures_before.get(digest) or compute()
        return self._figures[digest]

    def put_in_place(self) -> None:
        """Move the staged files into the site, and delete the arena's files that are no longer wanted.

        A file is on the arena's list before it appears and until it has gone, so a later run can finish an
        interrupted one.
        """
        ours, folder = own_files(self._folder), self._folder
        new = {path for path in self._changed if not (folder / path).exists()}
        if taken := self._changed.keys() - safe_paths(folder, self._changed.keys() & (ours | new)):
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
                (folder / path).parent.rmdir()  # only if it is now empty
        self._list(self._wanted)
        if self._reusable:
            self._replace(REUSABLE, msgspec.json.encode(self._reusable))
        if self._figures:
            self._replace(FIGURES, msgspec.json.encode(self._figures))

    def _list(self, paths: set[str]) -> None:
        self._replace(LIST, "".join(f"{path}\n" for path in sorted(paths)).encode())

    def _replace(self, name: str, content: bytes) -> None:
        if not _holds(self._folder / name, content):
            (self._staging / name).write_bytes(content)
            (self._staging / name).replace(self._folder / name)


@contextmanager
def updating(folder: Path) -> Iterator[SiteUpdate]:
    """Stage an update of a site's folder, and apply it if the block succeeds.

    Any file of the arena's that the block does not write again is deleted.
    """
    outcome = "so it stays as it was"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with staging_in(folder) as staging:
            yield (update := SiteUpdate(folder.resolve(), staging))
            outcome = "so some of its pages may be old"
            update.put_in_place()
    except OSError as error:
        raise ArenaError(
            f"The site {folder} could not be written ({error.strerror or error}), {outcome}. "
            "Check that it is a folder that you may write in, with disk space, then run `arena publish`."
        ) from error


def _digest(made_from: object) -> str:
    return hashlib.sha256(repr(made_from).encode()).hexdigest()[:24]


def _read(file: Path, kind: type[T]) -> T:
    """Read what the last update noted in a file. If the file is missing or damaged, nothing is reused."""
    try:
        return msgspec.json.decode(file.read_bytes(), type=kind)
    except (OSError, msgspec.MsgspecError):
        return kind()


def _holds(file: Path, content: bytes) -> bool:
    try:
        return file.stat().st_size == len(content) and file.read_bytes() == content
    except OSError:
        return False


def _state(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_mtime_ns, status.st_size


def own_files(folder: Path) -> set[str]:
    """Return the relative paths of the files that the arena wrote in `folder`, which must be resolved.

    The list may have come from a shared repository, so it is trusted only for paths that a site could hold.
    """
    if (folder / LIST).is_file():
        return safe_paths(folder, decode((folder / LIST).read_bytes()).splitlines())
    if not (folder / REUSABLE).is_file():
        return set()
    files = (file for pattern in ("*", "*/*") for file in folder.glob(pattern) if file.is_file())
    paths = safe_paths(folder, (file.relative_to(folder).as_posix() for file in files))
    return {path for path in paths if _is_from_older_release(folder, path)}


def safe_paths(folder: Path, paths: Iterable[str]) -> set[str]:
    """Return the paths that are safe to write: inside `folder`, not hidden, and through no link."""
    visible = {
        path: os.path.dirname(path)
        for path in paths
        if path.isprintable()
        and not os.path.splitdrive(path)[0]
        and all(part[:1] not in ("", ".", "\\") for part in path.split("/"))
    }
    parents = {
        parent
        for parent in set(visible.values())
        if (folder / parent).resolve() == folder / parent and not (folder / parent).is_file()
    }
    places = {path: os.path.join(folder, path) for path, parent in visible.items() if parent in parents}
    return {path for path, place in places.items() if not (os.path.islink(place) or os.path.isdir(place))}


def _is_from_older_release(folder: Path, path: str) -> bool:
    if _UNLISTED_IF_HEADED.fullmatch(path):
        return _HEADING in (folder / path).read_bytes()
    return bool(_UNLISTED.fullmatch(path))


def check_places(workspace: Workspace, copy: Path | None) -> None:
    """Refuse a site or a copy of it that would contain the database, and a copy inside the site itself."""
    site = workspace.site.resolve()
    if copy and copy.resolve().is_relative_to(site):
        raise ArenaError(f"{copy} is part of the site that is to be copied. Copy it to another folder.")
    for folder in (site, copy.resolve()) if copy else (site,):
        if any(private.resolve().is_relative_to(folder) for private in workspace.private):
            raise ArenaError(
                f"{folder} holds the database, with every bot's source, so it must never be made public. "
                "Give the site a folder of its own."
            )


def mirror(site: Path, folder: Path) -> None:
    """Copy the arena's files from `site` to `folder`, leaving out any that the user keeps there."""
    with updating(folder) as update:
        for path in own_files(site.resolve()):
            update.write(path, (site / path).read_bytes())
