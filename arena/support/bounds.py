"""Refuses TOML and JSON that is small, yet would take much time or memory to handle."""

from arena.errors import ArenaError

MOST_LEVELS = 32
_LARGEST_NUMBER = 10**100
_MOST_SETTINGS, _MOST_JSON_VALUES = 100_000, 4_000_000


def check_values(value: object, source: str) -> None:
    """Refuse parsed data that is too deep, has too many values or has a huge number.

    `source` says where the data came from, for the error message.
    """
    level, seen = [value], 0
    for _ in range(MOST_LEVELS):
        if (seen := seen + len(level)) > _MOST_SETTINGS:
            raise ArenaError(f"{source} has over {_MOST_SETTINGS:,} values. Is it the right file?")
        if any(isinstance(one, int) and abs(one) >= _LARGEST_NUMBER for one in level):
            raise too_long_a_number(source)
        containers = [one for one in level if isinstance(one, dict | list)]
        level = [inner for one in containers for inner in (one.values() if isinstance(one, dict) else one)]
    if level:
        raise too_deep(source)


def too_deep(source: str) -> ArenaError:
    """Return the error for a file whose values are nested too deeply."""
    return ArenaError(f"{source} nests keys, tables or lists over {MOST_LEVELS} deep. Flatten them.")


def too_long_a_number(source: str) -> ArenaError:
    return ArenaError(f"{source} has a number of over 100 digits. Shorten it.")


def check_json(data: bytes, most_mb: int, most_brackets: int) -> None:
    """Raise ValueError if JSON is too long, or has so many values that decoding it would exhaust memory."""
    if len(data) > most_mb << 20:
        raise ValueError(f"it is over the limit of {most_mb} MiB")
    if data.count(b"{") + data.count(b"[") > most_brackets:
        raise ValueError(f"it is over the limit of {most_brackets:,} lists and objects")
    if data.count(b",") > _MOST_JSON_VALUES:
        raise ValueError(f"it is over the limit of {_MOST_JSON_VALUES:,} values")
