"""Settings that users write: rule options, and the file that describes a tournament."""

import json
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from arena.errors import ArenaError
from arena.protocol import Limits
from arena.text import decode, excerpt, invalid_setting, read_toml

T = TypeVar("T", bound=msgspec.Struct)
_LARGEST_FILE = 1 << 20


class TournamentFile(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    game: str | None = None
    format: str | None = None
    games: int | None = None
    rounds: int | None = None
    budget: int | None = None
    series_games: int | None = None
    seed: int | None = None
    fresh: bool = False
    bots: list[str] = []  # paths are relative to the file
    submissions: str | None = None
    rules: dict[str, Any] = {}
    limits: Limits = Limits()


def parse_rule(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArenaError(f"--rule takes KEY=VALUE, and got {excerpt(text)!r}. `arena games` lists the keys.")
    try:
        return _key(name), json.loads(value)
    except (ValueError, RecursionError):
        return _key(name), value.strip()


def read_rules(path: Path) -> dict[str, Any]:
    """From JSON or TOML, whatever the file is called. The options may stand in a [rules] table."""
    data = read_small(path)
    if (text := decode(data).strip()).startswith("{") or path.suffix.lower() == ".json":
        try:
            options = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ArenaError(f"{path} is not valid JSON: {error}.") from None
    else:
        options = read_toml(data, str(path))
    options = options["rules"] if isinstance(options, dict) and list(options) == ["rules"] else options
    if not (isinstance(options, dict) and data.strip()):
        raise ArenaError(f"{path} must hold a table of rule options. `arena games` lists them.")
    return {_key(name): value for name, value in options.items()}


def read_settings(path: Path, kind: type[T]) -> T:
    """A TOML file as that struct. Keys may have any letter case, and `-` for `_`."""
    try:
        return msgspec.convert(_respelt(read_toml(read_small(path), str(path))), kind)
    except msgspec.ValidationError as error:
        raise invalid_setting(str(path), error, Limits if "`$.limits" in str(error) else kind) from None


def read_small(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ArenaError(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if len(data) > _LARGEST_FILE:
        raise ArenaError(f"{path} is over the limit of {_LARGEST_FILE >> 20} MiB. Is it the right file?")
    return data


def _respelt(table: dict[str, Any]) -> dict[str, Any]:
    return {
        _key(name): _respelt(value) if isinstance(value, dict) else value for name, value in table.items()
    }


def _key(name: str) -> str:
    return name.strip().lower().replace("-", "_")
