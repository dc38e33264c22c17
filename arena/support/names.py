"""The names of bots and of people."""

import unicodedata

from arena.errors import ArenaError
from arena.support.text import excerpt

_LONGEST_SPELLING = 300  # no name of 64 characters takes as many, in any Unicode form


def checked_name(name: str, remedy: str = "Rename it, or give a name in bot.toml.") -> str:
    """A bot's or a person's name, in any script, that can be mistaken for nothing else."""
    # Cut first: putting a long run of accents in order takes the square of its length.
    name = unicodedata.normalize("NFC", " ".join(name.split())[:_LONGEST_SPELLING])
    plain = all(unicodedata.category(char)[0] in "LMN" or char in " _-.,+()'’" for char in name)
    if not (plain and 0 < len(name) <= 64 and (name[0].isalnum() or name[0] == "_")):
        raise ArenaError(
            f"{excerpt(name, 70)!r} cannot be a name: use up to 64 letters, digits, spaces and _-.,+()', "
            f"starting with a letter or a digit. {remedy}"
        )
    return name


def name_key(name: str) -> str:
    """Names that differ only in letter case or in Unicode form are the same name."""
    return unicodedata.normalize("NFKC", " ".join(name.split())[:_LONGEST_SPELLING]).casefold()
