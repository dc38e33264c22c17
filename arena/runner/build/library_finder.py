"""Lets a bot import the libraries on offer from where they are installed, with no symbolic links.

Making a link on Windows needs an administrator, so there this file is copied into the bots' Python.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder


class _Finder:
    def __init__(self, folders: dict[str, str]) -> None:
        self._folders = folders

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [self._folders[name]]) if name in self._folders else None


def install(folders: dict[str, str]) -> None:
    """Make top-level modules importable, given a map from each module's name to the folder that holds it."""
    sys.meta_path.append(_Finder(folders))
