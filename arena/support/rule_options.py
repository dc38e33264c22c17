"""Rule options as users give them: in a flag, or in a file."""

import json
from pathlib import Path
from typing import Any

from arena.errors import ArenaError
from arena.support.bounds import check_values
from arena.support.decoding import decode
from arena.support.files import read_small
from arena.support.settings import read_toml, setting_key
from arena.support.text import excerpt


def parse_rule(text: str) -> tuple[str, Any]:
    """Parse a rule option given as KEY=VALUE, where the value is JSON or a bare word."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ArenaError(f"--rule takes KEY=VALUE, and got {excerpt(text)!r}. `arena games` lists the keys.")
    try:
        parsed = json.loads(value)
    except (ValueError, RecursionError):
        parsed = value.strip()
    check_values(parsed, "--rule")
    return setting_key(name), parsed


def read_rules(path: Path) -> dict[str, Any]:
    """Read rule options from a JSON or TOML file, whatever it is called.

    They may stand in a [rules] table.
    """
    data = read_small(path)
    if (text := decode(data).strip()).startswith("{") or path.suffix.lower() == ".json":
        try:
            options = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ArenaError(f"{path} is not valid JSON: {error}.") from None
        check_values(options, str(path))
    else:
        options = read_toml(data, str(path))
    options = options["rules"] if isinstance(options, dict) and list(options) == ["rules"] else options
    if not (isinstance(options, dict) and data.strip()):
        raise ArenaError(f"{path} must hold a table of rule options. `arena games` lists them.")
    return {setting_key(name): value for name, value in options.items()}
