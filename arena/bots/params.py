"""A bot's parameters: the values under `[params]` in bot.toml, and overrides such as `mybot[depth=2]`."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress

from arena.errors import ArenaError
from arena.support.text import excerpt

Value = bool | int | float | str
Params = dict[str, Value]

_NAME = re.compile(r"\w[\w-]{0,39}")
_MOST, _LONGEST_WORD = 1000, 200
_LARGEST_WHOLE = 2**53  # so that JavaScript reads it exactly


def check_params(params: Mapping[str, object], source: str) -> None:
    if len(params) > _MOST:
        raise ArenaError(f"{source} has over {_MOST:,} parameters. Move data to a file of its own.")
    for name, value in params.items():
        if not _NAME.fullmatch(name):
            raise ArenaError(
                f"{source}: {excerpt(name, 50)!r} cannot name a parameter. "
                "Use up to 40 letters, digits, _ and -."
            )
        if not _is_a_value(value):
            raise ArenaError(
                f"{source}: the parameter {name} must be a finite number (if whole, under 2^53), "
                f"true or false, or one line of up to {_LONGEST_WORD} characters in quotes."
            )


def _is_a_value(value: object) -> bool:
    if isinstance(value, str):
        return len(value) <= _LONGEST_WORD and value.isprintable()
    if isinstance(value, int):
        return abs(value) < _LARGEST_WHOLE
    return isinstance(value, float) and math.isfinite(value)


def declared_value(declared: Params, name: str) -> Value:
    """Return a parameter's default, or raise ArenaError if the bot declares none of that name."""
    if name in declared:
        return declared[name]
    remedy = (
        f"It has {excerpt(', '.join(declared))}."
        if declared
        else "Declare it under [params] in bot.toml, and give the bot's folder."
    )
    raise ArenaError(f"The bot has no parameter {excerpt(name, 50)!r}. {remedy}")


def parse_value(declared: Params, name: str, text: str) -> Value:
    """Parse a parameter's value as a number, a string or a boolean, whichever the bot declared."""
    usual, text = declared_value(declared, name), text.strip()
    value: Value | None
    if isinstance(usual, bool):
        value, kind = {"true": True, "false": False}.get(text.lower()), "true or false"
    elif isinstance(usual, str):
        value, kind = re.sub(r"""^(["'])(.*)\1$""", r"\2", text), f"up to {_LONGEST_WORD} plain characters"
    else:
        value, kind = _number(text, whole=isinstance(usual, int)), "a finite number (if whole, under 2^53)"
    if value is None or not _is_a_value(value):
        raise ArenaError(f"The parameter {name} takes {kind}, and got {excerpt(text, 40)!r}.")
    return value


def _number(text: str, whole: bool) -> int | float | None:
    for kind in (int, float) if whole else (float,):
        with suppress(ValueError):
            return kind(text)
    return None


def parse_setting(declared: Params, text: str) -> Params:
    """Parse the text between the brackets of `mybot[tempo=3,depth=2]`."""
    setting: Params = {}
    for part in filter(str.strip, text.split(",")):
        name, equals, value = (word.strip() for word in part.partition("="))
        if not equals:
            raise ArenaError(
                f"Write parameters as BOT[NAME=VALUE,NAME=VALUE]. {excerpt(part, 40)!r} has no =."
            )
        if name in setting:
            raise ArenaError(f"The parameter {name} is given twice. Keep one.")
        setting[name] = parse_value(declared, name, value)
    return setting


def spelt(value: Value) -> str:
    """Return a parameter's value as a user would type it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def with_setting(bot: str, setting: Params) -> str:
    """Return a bot's name with the parameter values in `setting` added, as in `mybot[depth=2]`."""
    values = ",".join(f"{name}={spelt(value)}" for name, value in setting.items())
    return f"{bot}[{values}]" if setting else bot


def split_setting(wanted: str) -> tuple[str, str]:
    """Split `mybot[depth=2]` into `mybot` and `depth=2`. With no brackets, the second part is empty."""
    bot, bracket, rest = wanted.rstrip().rpartition("[")
    return (bot, rest[:-1]) if bot and bracket and rest.endswith("]") else (wanted, "")


def name_in(label: str) -> str:
    """Return a bot's bare name, such as `mybot`, from a label such as `mybot@2[depth=3]`."""
    return split_setting(label)[0].partition("@")[0]
