"""Finds the file that a bot meant, when it asks for a name that works only on its author's computer."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import NamedTuple

from arena.support.text import excerpt


class NearMatch(NamedTuple):
    """A path that nearly matches the one that was asked for, and how the two differ."""

    path: str
    difference: str  # a clause that begins with "which" or "whose"

    def __str__(self) -> str:
        return f"{excerpt(self.path, 100)}, {self.difference}"


def near_match(spellings: Iterable[str], paths: Iterable[str]) -> NearMatch | None:
    """Return the path that is nearest to any of the spellings of a missing name, if one is near enough."""
    forms = {path: path for path in sorted(paths, key=lambda path: (path.count("/"), path))}
    wanted = [spelling.removeprefix("./") for spelling in spellings]
    for loosen, difference in _DIFFERENCES:
        wanted = [loosen(spelling) for spelling in wanted]
        forms = {path: loosen(form) for path, form in forms.items()}
        if found := next((path for path, form in forms.items() if form in wanted), None):
            return NearMatch(found, difference)
    return None


def _with_slashes(path: str) -> str:
    return posixpath.normpath(re.sub(r"\\+", "/", path))


def _composed(path: str) -> str:
    return unicodedata.normalize("NFC", path)


def _without_added_txt(name: str) -> str:
    return re.sub(r"(\.\w+)\.txt$", r"\1", name)


def _ascii_outline(name: str) -> str:
    """Replace each run of non-ASCII characters with a NUL, so that garbled names still match."""
    return re.sub(r"[^\x00-\x7f]+", "\0", name)


# Each step ignores one more kind of difference, so the first that finds a match says what is wrong.
_DIFFERENCES: list[tuple[Callable[[str], str], str]] = [
    (str, "which is not where the bot looked for it"),
    (_with_slashes, "whose path needs / and not a backslash here"),
    (_composed, "whose accents are each stored as one character (Unicode's NFC)"),
    (str.casefold, "whose name differs in letter case"),
    (posixpath.basename, "which is in another folder (a bot runs in its top folder)"),
    (_without_added_txt, "whose name differs by a .txt that Windows may hide"),
    (_ascii_outline, "whose name may have been garbled by a zip's code page, so prefer ASCII names"),
]
