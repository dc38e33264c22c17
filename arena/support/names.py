"""Validates, normalises and compares the names of bots and of people."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count
from typing import Literal

from arena.errors import ArenaError
from arena.support.text import excerpt

LONGEST_NAME, _LONGEST_PERSON = 64, 200
_LONGEST_SPELLING = 900  # No valid name takes this many characters in any Unicode form.
_JOINERS = (0x200C, 0x200D)  # Joiners are part of the spelling in Persian and in India's scripts.
_UNACCENTED = str.maketrans("łøđ\u0131", "lodi")  # Unicode does not decompose these letters.


def checked_name(name: str, remedy: str = "Rename it, or give a name in bot.toml.") -> str:
    """Return a bot's name normalised, or raise an error that ends with `remedy` if it is not a valid name."""
    name = _normalised(name, "NFC")
    if not (re.match(r"\w", name) and len(name) <= LONGEST_NAME and all(map(_is_plain, name))):
        raise ArenaError(
            f"{excerpt(name, 70)!r} cannot be a name: use up to 64 letters, digits, spaces and _-.,+()', "
            f"starting with a letter or a digit. {remedy}"
        )
    return name


def checked_person(name: str, remedy: str) -> str:
    """Return a person's or team's name normalised, or raise an error that ends with `remedy`.

    The rules are looser than for a bot's name, because this one is never used in a path or a hash.
    """
    name = _normalised(name, "NFC")
    visible = name.translate(dict.fromkeys(_JOINERS)).isprintable() and any(map(str.isalnum, name))
    if not visible or len(name) > _LONGEST_PERSON or name[0] in "=+-@":
        raise ArenaError(
            f"{excerpt(name, 70)!r} cannot be a name: use up to {_LONGEST_PERSON} printable characters, "
            f"not starting with =, +, - or @. {remedy}"
        )
    return name


def nearest_name(text: str, ending: str = "") -> str:
    """Turn any text into a valid bot name that ends with `ending`, replacing and cutting as needed."""
    plain = "".join(char if _is_plain(char) else "-" for char in unicodedata.normalize("NFC", text))
    start = next((place for place, char in enumerate(plain) if char.isalnum() or char == "_"), None)
    stem = "bot" if start is None else " ".join(plain[start:].split())
    return stem[: LONGEST_NAME - len(ending)].rstrip() + ending


def names_like(text: str) -> Iterator[str]:
    """Yield valid bot names to try until one is free, such as Ann, Ann (2) and Ann (3)."""
    yield nearest_name(text)
    yield from (nearest_name(text, f" ({number})") for number in count(2))


def _normalised(name: str, form: Literal["NFC", "NFKC"]) -> str:
    # The name is cut first, because normalising a long run of accents takes quadratic time.
    return unicodedata.normalize(form, " ".join(name.split())[:_LONGEST_SPELLING])


def _is_plain(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN" or char in " _-.,+()'’"


def name_key(name: str) -> str:
    """Return the key by which names are compared, which ignores letter case and Unicode form."""
    return _normalised(name, "NFKC").casefold()


def spellings(name: str) -> set[str]:
    """Return the forms by which to match a person's name, such as "annlee" and "leeann" for Ann Lee.

    There is one for each rotation of the words, in lower case and without accents, spaces or hyphens.
    """
    words = _plain_words(name)
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}


def folded(name: str) -> str:
    """Return a name's letters and digits in lower case and without accents, for matching with file names."""
    return "".join(_plain_words(name))


def _plain_words(name: str) -> list[str]:
    decomposed = unicodedata.normalize("NFKD", name_key(name))
    letters = "".join(char for char in decomposed if not unicodedata.combining(char))
    return re.findall(r"[^\W_]+", letters.translate(_UNACCENTED))
