"""Reads settings and rule options as users write them, and explains errors in the words of TOML."""

import json
import re
import tomllib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from arena.errors import ArenaError
from arena.support.bounds import MOST_LEVELS, check_values, too_deep, too_long_a_number
from arena.support.files import read_small
from arena.support.text import decode, excerpt

T = TypeVar("T", bound=msgspec.Struct)
LARGEST_KB = 128
# tomllib takes quadratic time and memory in the parts of a dotted key, so a long key must never reach it.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|'[^'\n]*+'|"(?:[^"\\\n]|\\.)*+")[ \t]*+"""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}\.){{{MOST_LEVELS}}}", re.MULTILINE)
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


def read_settings(path: Path, kind: type[T]) -> T:
    """Read a TOML file into the struct `kind`. Keys may have any letter case, and `-` for `_`."""
    return parse_settings(read_small(path), str(path), kind)


def parse_settings(data: bytes, source: str, kind: type[T]) -> T:
    """Parse TOML into the struct `kind`. `source` names the file in error messages."""
    try:
        return msgspec.convert(_with_all_keys_normalised(parse_toml(data, source), source), kind)
    except msgspec.ValidationError as error:
        raise invalid_setting(source, error, kind) from None


def _with_all_keys_normalised(table: dict[str, Any], source: str) -> dict[str, Any]:
    return {
        key: _with_all_keys_normalised(value, source) if isinstance(value, dict) else value
        for key, value in normalised(table.items(), source).items()
    }


def normalised(settings: Iterable[tuple[str, Any]], source: str) -> dict[str, Any]:
    """Return (name, value) pairs as a table keyed by `setting_key`. Refuse a setting that is given twice."""
    names: dict[str, str] = {}
    table: dict[str, Any] = {}
    for name, value in settings:
        if (key := setting_key(name)) in table:
            raise ArenaError(
                f"{source} gives one setting twice, as {excerpt(names[key], 40)!r} and as "
                f"{excerpt(name, 40)!r}. Keep one."
            )
        names[key], table[key] = name, value
    return table


def setting_key(name: str) -> str:
    """Normalise a setting's name to lower case, with `_` for `-`."""
    return name.strip().lower().replace("-", "_")


def read_toml(data: bytes, source: str) -> dict[str, Any]:
    """Parse one of the arena's own TOML files, and normalise its top-level keys."""
    return normalised(parse_toml(data, source).items(), source)


def parse_toml(data: bytes, source: str) -> dict[str, Any]:
    """Parse TOML within the size limits. Keys stay as they are written, as in another tool's file."""
    if len(data) > LARGEST_KB << 10:
        raise ArenaError(f"{source} is over the limit of {LARGEST_KB} KiB. Is it the right file?")
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if _LONG_KEY.search(text):
        raise too_deep(source)
    try:
        table = tomllib.loads(text)
    except RecursionError:
        raise too_deep(source) from None
    except tomllib.TOMLDecodeError as error:
        remedy = "Look there for missing or curly quotes, and for odd spaces."
        raise ArenaError(f"{source} is not valid TOML: {excerpt(str(error))}. {remedy}") from None
    except ValueError:  # `int` refuses a number with too many digits.
        raise too_long_a_number(source) from None
    check_values(table, source)
    return table


def invalid_setting(source: str, error: Exception, table: Any) -> ArenaError:
    """Reword msgspec's validation error for someone who wrote TOML. `table` is the expected struct."""
    problem, _, place = str(error).partition(" - at `$.")
    if unknown := re.match(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        inner = {field.name: field.type for field in msgspec.structs.fields(table)}.get(place.rstrip("`"))
        keys = ", ".join(getattr(inner, "__struct_fields__", table.__struct_fields__))
        return ArenaError(f"{source} has no setting {excerpt(unknown[1], 40)!r}. The keys there are {keys}.")
    problem = problem.replace("Expected `float", "Expected `a number")
    problem = re.sub(r"\w+", lambda word: _TOML_WORDS.get(word[0], word[0]), problem.replace(" | null", ""))
    problem = problem.replace("`", "").replace(" | ", " or ")
    return ArenaError(f"{source}: for {excerpt(place.rstrip('`'))}, {excerpt(problem)}. Mend that line.")


def parse_rule(text: str) -> tuple[str, Any]:
    """Parse a rule option given as KEY=VALUE, where the value is JSON or a bare word."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ArenaError(
            f"A rule option is KEY=VALUE, and not {excerpt(text)!r}. `arena games` lists the keys."
        )
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        parsed = value.strip()
    check_values(parsed, "A rule option")
    return setting_key(name), parsed


def read_rules(path: Path) -> dict[str, Any]:
    """Read a game's rule options from a JSON or TOML file, which may have any extension.

    The options may be at the top level, or in a [rules] table.
    """
    data = read_small(path)
    if (text := decode(data).strip()).startswith("{") or path.suffix.lower() == ".json":
        try:
            options = json.loads(text, object_pairs_hook=partial(_json_object, str(path)))
        except (ValueError, RecursionError) as error:
            raise ArenaError(f"{path} is not valid JSON: {error}. Mend that place.") from None
        check_values(options, str(path))
    else:
        options = parse_toml(data, str(path))
    if isinstance(options, dict) and list(map(setting_key, options)) == ["rules"]:
        [options] = options.values()
    if not (isinstance(options, dict) and data.strip()):
        raise ArenaError(f"{path} must hold a table of rule options. `arena games` lists them.")
    return normalised(options.items(), str(path))


def _json_object(source: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    normalised(pairs, source)  # JSON itself lets a key be repeated
    return dict(pairs)
