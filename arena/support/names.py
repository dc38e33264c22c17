"""The names of bots and of people."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from arena.errors import ArenaError
from arena.support.text import excerpt

LONGEST_NAME, _LONGEST_PERSON = 64, 200
_LONGEST_SPELLING = 900  # no name within those takes as many characters, in any Unicode form
_JOINERS = (0x200C, 0x200D)  # part of the spelling in Persian, and in India's scripts
_UNACCENTED = str.maketrans("łøđ\u0131", "lodi")  # which Unicode does not take apart


def checked_name(name: str, remedy: str = "Rename it, or give a name in bot.toml.") -> str:
    """A bot's name, in any script, that can be mistaken for nothing else."""
    # Cut first: putting a long run of accents in order takes the square of its length.
    name = unicodedata.normalize("NFC", " ".join(name.split())[:_LONGEST_SPELLING])
    if not (
        all(map(_is_plain, name)) and 0 < len(name) <= LONGEST_NAME and (name[0].isalnum() or name[0] == "_")
    ):
        raise ArenaError(
            f"{excerpt(name, 70)!r} cannot be a name: use up to 64 letters, digits, spaces and _-.,+()', "
            f"starting with a letter or a digit. {remedy}"
        )
    return name


def checked_person(name: str, remedy: str) -> str:
    """The name of a person or a team, which is never a path, a command's word or part of a hash."""
    name = unicodedata.normalize("NFC", " ".join(name.split())[:_LONGEST_SPELLING])
    visible = name.translate(dict.fromkeys(_JOINERS)).isprintable() and any(map(str.isalnum, name))
    if not visible or len(name) > _LONGEST_PERSON or name[0] in "=+-@":
        raise ArenaError(
            f"{excerpt(name, 70)!r} cannot be a name: use up to {_LONGEST_PERSON} printable characters, "
            f"that do not start as a formula does. {remedy}"
        )
    return name


def nearest_name(text: str, ending: str = "") -> str:
    """A name for a bot that is as like that text as one can be, with that ending kept whole."""
    plain = "".join(char if _is_plain(char) else "-" for char in unicodedata.normalize("NFC", text))
    start = next((place for place, char in enumerate(plain) if char.isalnum() or char == "_"), None)
    stem = "bot" if start is None else " ".join(plain[start:].split())
    return stem[: LONGEST_NAME - len(ending)].rstrip() + ending


def names_like(text: str) -> Iterator[str]:
    """Ann, Ann (2), Ann (3) and so on, until one is free."""
    yield nearest_name(text)
    yield from (nearest_name(text, f" ({number})") for number in count(2))


def _is_plain(char: str) -> bool:
    return unicodedata.category(char)[0] in "LMN" or char in " _-.,+()'’"


def name_key(name: str) -> str:
    """Names that differ only in letter case or in Unicode form are the same name."""
    return unicodedata.normalize("NFKC", " ".join(name.split())[:_LONGEST_SPELLING]).casefold()


def spellings(name: str) -> set[str]:
    """What is left of a person's name whichever part comes first, and with no accents, spaces or hyphens."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", name_key(name)) if not unicodedata.combining(c)
    )
    words = re.findall(r"[^\W_]+", letters.translate(_UNACCENTED))
    return {"".join(words[start:] + words[:start]) for start in range(len(words))}
