"""Finds, in a compiler's or a runtime's errors, the file, header or module that a bot could not find."""

import posixpath
import re
from collections.abc import Collection
from typing import NamedTuple

from arena.bots.near_matches import NearMatch, near_match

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
