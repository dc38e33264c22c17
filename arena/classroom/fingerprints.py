"""Reduces a bot's code to fingerprints, for finding copied work.

A fingerprint is a hash of a short run of tokens, which names, layout and comments do not change.
"""

import posixpath
import re
import time
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String

from arena.bots.languages.notebook import code_cells
from arena.errors import ArenaError
from arena.support.text import decode

WINDOW = 12  # the tokens in one fingerprint, which is a line or two
LONGEST_FILE = 200_000  # characters. A longer file is a library, or data
MOST_CODE = 500_000  # characters compared for each student, starting with the top-level files
_MOST_SECONDS = 5  # of CPU time for each student: lexers are very slow on some text that is not code
_LONGEST_NOTEBOOK = 20 << 20
_FEWEST_WORDS = 4  # A run of tokens with fewer names and keywords is taken for a table of data.
# A run needs this many tokens that are neither names nor dots, as all lists of names look alike.
_FEWEST_SYMBOLS = 3

_LEXERS = {
    suffix: lexer
    for lexer, suffixes in {
        "python": ".py .ipynb",
        "javascript": ".js .mjs .cjs",
        "typescript": ".ts",
        "cpp": ".c .cc .cpp .cxx .h .hh .hpp",
        "rust": ".rs",
        "java": ".java",
        "go": ".go",
    }.items()
    for suffix in suffixes.split()
}
_NOT_OWN = re.compile(
    r"(^|/)(node_modules|vendor|third[_-]?party|external|site-packages|\.\w+|build|dist|target)/"
    r"|^arena/|\.min\.js$"
)
_LAYOUT = frozenset("(){};,\\")  # formatters add these and take them away
_KEY = re.compile(r"""['"`](\w{1,30})['"`]""")


class Code(NamedTuple):
    """One student's code as fingerprints, for finding copied work.

    The files are joined end to end, and each array has an item for each token.
    """

    paths: list[str]
    files: NDArray[np.int32]  # the index in `paths` of the token's file
    lines: NDArray[np.int32]
    prints: NDArray[np.uint64]  # the fingerprint of the run that starts at the token, or 0 if there is none


class _Token(NamedTuple):
    """A token of code, with the details that a copier easily changes taken out."""

    offset: int
    kind: str
    name: str = ""
    is_word: bool = False


def source_text(path: str, content: bytes) -> str:
    """Return the text of a file as it is compared for copying. For a notebook, that is its code cells."""
    if not path.lower().endswith(".ipynb"):
        return re.sub(r"\r\n?", "\n", decode(content[: 4 * LONGEST_FILE + 4]))
    try:
        return "\n".join(code_cells(content, path)) if len(content) <= _LONGEST_NOTEBOOK else ""
    except ArenaError:
        return ""


def is_code(path: str) -> bool:
    """Say whether a file is in a language that the search for copied code can read."""
    return _suffix(path) in _LEXERS


def fingerprinted(files: Mapping[str, bytes]) -> Code:
    """Return the fingerprints of the code among a bot's files, leaving out libraries and data."""
    deadline = time.thread_time() + _MOST_SECONDS
    paths: list[str] = []
    places, lines, prints = [np.zeros(0, np.int32)], [np.zeros(0, np.int32)], [np.zeros(0, np.uint64)]
    for path, text in _own_code(files):
        tokens = _tokens(text, _LEXERS[_suffix(path)], deadline)
        breaks = [match.start() for match in re.finditer("\n", text)]
        lines.append(np.searchsorted(breaks, [token.offset for token in tokens]).astype(np.int32) + 1)
        places.append(np.full(len(tokens), len(paths), np.int32))
        prints.append(_prints(tokens))
        paths.append(path)
    return Code(
        paths, files=np.concatenate(places), lines=np.concatenate(lines), prints=np.concatenate(prints)
    )


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def _own_code(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    # pip lists what it installs in a RECORD.
    installed = {
        posixpath.join(posixpath.dirname(posixpath.dirname(path)), line.partition(",")[0])
        for path in files
        if path.endswith(".dist-info/RECORD")
        for line in decode(files[path][: 1 << 20]).splitlines()
    }
    left = MOST_CODE
    for path in sorted(files, key=lambda path: (path.count("/"), path)):
        if is_code(path) and not _NOT_OWN.search(path) and path not in installed:
            text = source_text(path, files[path])
            if len(text) <= min(left, LONGEST_FILE):
                left -= len(text)
                yield path, text


def _tokens(text: str, language: str, deadline: float) -> list[_Token]:
    tokens: list[_Token] = []
    quoted, start = "", 0
    for count, (offset, kind, value) in enumerate(_lexer(language).get_tokens_unprocessed(text + "\n")):
        if count % 32 == 0 and time.thread_time() > deadline:
            break
        if (role := _role(kind)) is String:  # the lexer gives a string in pieces
            quoted, start = quoted[:40] + value, start if quoted else offset
            continue
        if quoted:  # keep a one-word string, such as a dictionary key; longer ones are easily reworded
            key = _KEY.fullmatch(quoted)
            tokens.append(_Token(start, f'"{key[1] if key else ""}'))
            quoted = ""
        if role is Comment or not (value := value.strip()) or _LAYOUT.issuperset(value):
            continue
        if role is Name:
            is_member = bool(tokens) and tokens[-1].kind == "."
            tokens.append(_Token(offset, "name", name="." * is_member + value, is_word=True))
        else:
            tokens.append(_Token(offset, "0" if role is Number else value, is_word=role is Keyword))
    return tokens


@cache
def _lexer(language: str) -> Any:
    return get_lexer_by_name(language)


@cache
def _role(kind: Any) -> Any:
    if kind in String.Doc:
        return Comment
    return next((role for role in (Comment, String, Name, Number, Keyword) if kind in role), None)


def _prints(tokens: list[_Token]) -> NDArray[np.uint64]:
    """Return a fingerprint for each run of `WINDOW` tokens, or 0 for a run that looks like data.

    An identifier counts only by the distance to its previous use, so renaming it changes nothing.
    """
    prints = np.zeros(len(tokens), np.uint64)
    if (count := len(tokens) - WINDOW + 1) <= 0:
        return prints
    back, last = np.zeros(len(tokens), np.uint64), dict[str, int]()
    for place, token in enumerate(tokens):
        if token.name:
            back[place], last[token.name] = place - last.get(token.name, place), place
    kinds = np.array([zlib.crc32(token.kind.encode(errors="replace")) for token in tokens], np.uint64)
    for step in range(WINDOW):
        within = back[step : step + count] * (back[step : step + count] <= step)
        prints[:count] = (prints[:count] + kinds[step : step + count] + within) * np.uint64(
            0x9E3779B97F4A7C15
        )

    def in_window(flags: list[bool]) -> NDArray[np.int64]:
        return np.convolve(np.array(flags, np.int64), np.ones(WINDOW, np.int64), "valid")

    is_data = in_window([token.is_word for token in tokens]) < _FEWEST_WORDS
    is_bare = in_window([token.kind not in ("name", ".") for token in tokens]) < _FEWEST_SYMBOLS
    prints[:count][is_data | is_bare] = 0
    return prints
