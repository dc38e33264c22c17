"""Making other people's text safe to show, and reading files as people save them."""

import codecs
import re
import tomllib
import unicodedata
from typing import Any

from arena.errors import ArenaError

_TOML_WORDS = {
    "Expected": "it takes",
    "got": "but has",
    "int": "a whole number",
    "float": "a fraction",
    "str": "text in quotes",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def printable(text: str) -> str:
    """Spells out whatever could drive a terminal or upset a database. Lines and tabs stay."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else char.encode("unicode_escape").decode()
        for char in text.replace("\r\n", "\n")
    )


def excerpt(text: str, most: int = 200) -> str:
    return printable(text[:most]) + ("…" if len(text) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def decode(data: bytes) -> str:
    """A text file's content, with or without a byte order mark, from any common editor."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def read_toml(data: bytes, source: str) -> dict[str, Any]:
    """A settings file, with its top-level keys in lower case and with `_` for `-`."""
    try:
        table = tomllib.loads(decode(data).replace("\r\n", "\n").replace("\r", "\n"))
    except (ValueError, RecursionError) as error:
        remedy = "Look there for missing or curly quotes, and for odd spaces."
        raise ArenaError(f"{source} is not valid TOML: {error}. {remedy}") from None
    settings = {key.lower().replace("-", "_"): value for key, value in table.items()}
    if len(settings) < len(table):
        raise ArenaError(f"{source} gives one setting twice, spelt two ways. Keep one.")
    return settings


def invalid_setting(source: str, error: Exception, table: Any) -> ArenaError:
    """msgspec's complaint about that struct, in the words of someone who writes TOML."""
    problem, _, place = str(error).partition(" - at `$.")
    if unknown := re.match(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        keys = ", ".join(table.__struct_fields__)
        return ArenaError(f"{source} has no setting {excerpt(unknown[1], 40)!r}. The keys there are {keys}.")
    problem = re.sub(r"\w+", lambda word: _TOML_WORDS.get(word[0], word[0]), problem.replace(" | null", ""))
    problem = problem.replace("`", "").replace(" | ", " or ")
    return ArenaError(f"{source}: for {excerpt(place.rstrip('`'))}, {excerpt(problem)}. Mend that line.")


def checked_name(name: str, remedy: str = "Rename it, or give a name in bot.toml.") -> str:
    """A bot's or a person's name, in any script, that can be mistaken for nothing else."""
    name = " ".join(unicodedata.normalize("NFC", name).split())
    plain = all(unicodedata.category(char)[0] in "LMN" or char in " _-.,+()'’" for char in name)
    if not (plain and 0 < len(name) <= 64 and (name[0].isalnum() or name[0] == "_")):
        raise ArenaError(
            f"{excerpt(name, 70)!r} cannot be a name: use up to 64 letters, digits, spaces and _-.,+()', "
            f"starting with a letter or a digit. {remedy}"
        )
    return name


def name_key(name: str) -> str:
    """Names that differ only in letter case or in Unicode form are the same name."""
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()
