"""Finds the file, header or module that a bot failed to open, and the one that it probably meant."""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from arena.support.text import excerpt

_NAME = r"([^\n'\"`]{1,300}?)"
_SPACELESS_NAME = r"([^\s'\"`]{1,300})"
# Each pattern finds a name, and has the suffixes that the tool would add to it. A plain file has none.
_ERRORS: list[tuple[str, tuple[str, ...]]] = [
    (r"No module named '([\w.]{1,200})'", (".py",)),
    (rf"Cannot find module '{_NAME}'", (".js", ".mjs", ".cjs", ".ts", ".json")),
    (rf"file not found for module `{_NAME}`", (".rs",)),
    (r"symbol: +(?:class|variable) ((?-i:[A-Z])\w{0,100})", (".java",)),
    (rf"No such file or directory(?::|, \w+) '{_NAME}'", ()),  # Python and Node
    (rf"FileNotFoundError: {_NAME} not found", ()),  # numpy
    (rf"Load model from {_NAME} failed.*File doesn't exist", ()),  # onnxruntime
    (rf"FileNotFoundException: {_NAME} \(", ()),
    (rf"NoSuchFileException: {_NAME}$", ()),
    (rf"fatal error: '{_NAME}' file not found", ()),  # Clang
    (rf"(?<!\S)`?{_SPACELESS_NAME}`?: No such file or directory", ()),  # GCC, Rust, Go, shells and perror
]


class NearMatch(NamedTuple):
    """A path that nearly matches the one that was asked for, and how the two differ."""

    path: str
    difference: str  # a clause that begins with "which" or "whose"

    def __str__(self) -> str:
        return f"{excerpt(self.path, 100)}, {self.difference}"


class MissingFile(NamedTuple):
    """A file, header or module that a bot's build or run asked for and did not find."""

    name: str
    suffixes: tuple[str, ...]  # that the file of a module of this name may have

    @property
    def file_name(self) -> str:
        """The missing file's name. A module gets its language's usual suffix, as in `util.py`."""
        return self.name if self.name.endswith(self.suffixes) else self.name + "".join(self.suffixes[:1])

    def nearest(self, paths: Collection[str]) -> NearMatch | None:
        """Return the file or folder among `paths` that the bot probably meant, or None."""
        paths = [path for path in paths if not self.suffixes or path.lower().endswith(self.suffixes)]
        name = self.name.replace(".", "/") if ".py" in self.suffixes else self.name
        spellings = [name, *(name + suffix for suffix in self.suffixes)]
        return near_match(spellings, paths) or near_match([name], set(map(posixpath.dirname, paths)) - {""})


def missing_file(errors: str) -> MissingFile | None:
    """Return the file or module that a compiler's or runtime's error output says is missing, or None."""
    for pattern, suffixes in _ERRORS:
        if found := re.search(pattern, errors, re.MULTILINE | re.IGNORECASE):
            return MissingFile(found[1], suffixes)
    return None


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
