"""Tells a bot's source files, build files and reports apart, and reads its code in order to search it."""

import re
from collections.abc import Iterable
from itertools import accumulate

from arena.bots.languages import BUILD_FILES, SOURCE_SUFFIXES
from arena.bots.languages.base import ENTRY_STEMS, LONGEST_TEXT, searchable, stem
from arena.bots.manifest import MANIFEST, Manifest, check_manifest_size, read_manifest
from arena.bots.packages import Listing, is_package

MOST_SEARCHED = 200  # the most files that are searched, starting from the top folder
_MOST_TEXT = 4 << 20  # the most bytes that are searched in all
_DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf")
_PROTOCOL_WORD = re.compile(r"\b(legal|ready|sdk)\b")
_WHOLE_BOT = re.compile(
    r"""\bready\\?["']?\s*[:,]"""  # answers `start` itself
    r"|\A(?>.*?arena\b)(?>.*?\bsdk\b).*\brun\(",  # uses the SDK. The atomic groups keep the search linear
    re.S,
)
_README = re.compile(r"(readme|licen[cs]e)[^/]*|[^/]*\.md", re.IGNORECASE)


def is_source(path: str) -> bool:
    """Say whether a path is code that the author could have written, and not a dependency or build output."""
    is_code = path.lower().endswith(SOURCE_SUFFIXES)
    return is_code and "node_modules/" not in path and not path.startswith(("build/", "target/"))


def could_hold_code(path: str) -> bool:
    return is_source(path) or is_package(path)


def is_entry_file(path: str) -> bool:
    """Say whether a path is named as the file that starts a bot, such as main.py or Bot.java."""
    return stem(path).lower() in ENTRY_STEMS and is_source(path)


def is_top_entry_file(path: str) -> bool:
    """Say whether a path is an entry file at the top or in src/, where it starts the bot by default."""
    return is_entry_file(path) and path.rpartition("/")[0] in ("", "src")


def is_build_file(path: str) -> bool:
    return path.lower() == MANIFEST or path in BUILD_FILES


def is_document(path: str) -> bool:
    """Say whether a path is a PDF or a word processor's file, which is never part of a bot."""
    return path.lower().endswith(_DOCUMENTS)


def is_report(path: str) -> bool:
    """Say whether a path is written for people: a document, a README, a licence or Markdown."""
    return is_document(path) or (bool(_README.fullmatch(path, path.rfind("/") + 1)) and not is_source(path))


def manifest_of(files: Listing) -> Manifest:
    """Return the settings in the files' bot.toml, or the defaults if there is none."""
    if MANIFEST not in files:
        return Manifest()
    check_manifest_size(files[MANIFEST].size)
    return read_manifest(files[MANIFEST].read())


def is_whole_bot(code: str) -> bool:
    """Say whether one file's code plays by itself: it answers the protocol's `start`, or runs the SDK."""
    return bool(_WHOLE_BOT.search(code))


def mentioning_the_protocol(files: Listing, paths: Iterable[str]) -> list[str]:
    """Return the `paths` that mention `sdk`, `legal` or `ready`, and so may be a bot's main code."""
    return [path for path, text in read_texts(files, paths).items() if _PROTOCOL_WORD.search(text)]


def words_in_code(files: Listing) -> set[str]:
    """Return the words and the file names that occur in the source and build files."""
    code = "\n".join(read_code(files).values())
    return {*re.findall(r"\w+", code), *re.findall(r"[\w.-]+", code)}


def read_code(files: Listing) -> dict[str, str]:
    """Return the text of the source and build files, to search for the names of other files."""
    return read_texts(files, [path for path in files if is_source(path) or is_build_file(path)])


def read_texts(files: Listing, paths: Iterable[str], longest: int = LONGEST_TEXT) -> dict[str, str]:
    """Map `paths` to their text. Skip files over `longest` bytes and, of very many, the deepest."""
    short = sorted((p for p in paths if files[p].size <= longest), key=lambda p: (p.count("/"), p))
    fitting = sum(total <= _MOST_TEXT for total in accumulate(files[p].size for p in short[:MOST_SEARCHED]))
    in_order = sorted(short[:fitting], key=lambda path: files[path].offset)
    return {path: searchable(files[path].read()) for path in in_order}
