"""Decides whether a bot is the user's own, as only those may run on a system with no sandbox.

The user is asked when in doubt. The answers are kept in the user's settings folder, as a results folder may
have come from somebody else.
"""

import hashlib
import os
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from arena.bots import Bundle, read_bot
from arena.bots.house import house_bots, is_master, master_files
from arena.bots.languages import language_of
from arena.bots.manifest import MANIFEST
from arena.errors import ArenaError
from arena.games import find_game, game_names
from arena.store.workspace import Workspace
from arena.support.settings import read_toml
from arena.support.text import excerpt

ON_LINUX = (
    "Use the arena on Linux: on Windows, `wsl --install` sets up WSL2, and a Mac needs a virtual machine."
)

_read_from: dict[str, Path] = {}  # by a bundle's digest, the path from which this command read it


def note_origin(bundle: Bundle, path: Path) -> None:
    """Record the path from which a bot was read, so that the user can be asked about it."""
    _read_from[bundle.digest] = path


class OwnBots:
    """The folders, files and versions that the user has made with `arena new`, or has said are theirs."""

    def __init__(self, folder: Path, workspace: Workspace, ask: Callable[[str], bool] | None = None) -> None:
        """Keep the list in `folder`. `ask` puts a question to the user, and is None in a script."""
        self._folder, self._workspace, self._ask = folder, workspace, ask

    def add(self, path: Path) -> None:
        """Record that the folder or source file at a path is the user's own, whatever later edits it gets."""
        if place := _place(path):
            self._remember(place)

    def require(self, bundle: Bundle) -> None:
        """Raise ArenaError unless a bot is a house bot or the user's own, asking the user if need be."""
        version, path = _fingerprint(bundle.files()), _read_from.get(bundle.digest)
        if self._knows(version) or version in _house_fingerprints() or is_master(bundle.files()):
            return
        if not (path and self._is_own(path)):
            self._confirm(excerpt(str(path)) if path else self._stored_label(bundle))
            if path:
                self.add(path)
        self._remember(version)  # so that it still runs once it is stored

    def _is_own(self, path: Path) -> bool:
        places = [_place(path), _place(path.resolve().parent) if _is_source(path) else None]
        return any(place and self._knows(place) for place in places)

    def _confirm(self, bot: str) -> None:
        danger = "This system has no sandbox, so a bot can do anything that you can."
        if not (self._ask and self._ask(f"{danger}\nIs {bot} your own bot?")):
            raise ArenaError(f"{danger} Is {bot} somebody else's bot? {ON_LINUX}", "own_bot")

    def _stored_label(self, bundle: Bundle) -> str:
        from arena.store import bots

        with self._workspace.db.reading() as sql:
            labels = [version.label for version in bots.every_version(sql) if version.digest == bundle.digest]
        return excerpt(labels[0]) if labels else "this"

    def _knows(self, key: str) -> bool:
        return (self._folder / key).exists()

    def _remember(self, key: str) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        (self._folder / key).touch()


def _is_source(path: Path) -> bool:
    return path.is_file() and language_of(path.name) is not None


def _place(path: Path) -> str | None:
    """Return the key under which a folder or a source file is remembered as the user's own.

    An archive has none, as the next download may replace it with somebody else's.
    """
    if not (path.is_dir() or _is_source(path)):
        return None
    # Another folder under the same name is another bot. A file may get a new inode each time it is saved.
    inode = path.stat().st_ino if path.is_dir() else 0
    return f"place-{_hashed([os.path.normcase(path.resolve()), inode])}"


def _fingerprint(files: Mapping[str, bytes]) -> str:
    """Return the key under which a bot's files are remembered as trusted. It ignores parameter values."""
    manifest = read_toml(files.get(MANIFEST, b""), MANIFEST) | {"params": None}
    contents = {path: hashlib.sha256(data).hexdigest() for path, data in files.items() if path != MANIFEST}
    return f"version-{_hashed([sorted(manifest.items()), sorted(contents.items())])}"


@cache
def _house_fingerprints() -> set[str]:
    bots = []
    for game in map(find_game, game_names()):
        bots += [read_bot(path, name).bundle.files() for name, path in house_bots(game).items()]
        bots.append({name: path.read_bytes() for name, path in master_files(game).items()})
    return set(map(_fingerprint, bots))


def _hashed(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
