"""Declares and validates a game's rule options."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from arena.errors import ArenaError

Check = Callable[[Any], Any]


class Option(NamedTuple):
    """One rule option of a game.

    `check` returns a value in canonical form, or raises ValueError("must be …").
    """

    name: str
    default: Any
    help: str
    check: Check


def whole_number(lowest: int, highest: int) -> Check:
    """Return an option's check that accepts whole numbers from `lowest` to `highest`."""

    def check(value: Any) -> int:
        if type(value) is not int or not lowest <= value <= highest:
            raise ValueError(f"must be a whole number from {lowest} to {highest}")
        return value

    return check


def one_of(*choices: str | int) -> Check:
    """Return an option's check that accepts these choices, in any letter case."""

    def check(value: Any) -> str | int:
        for choice in choices:
            if type(value) is type(choice) and str(value).lower() == str(choice).lower():
                return choice
        raise ValueError(f"must be one of {', '.join(map(str, choices))}")

    return check


def resolve(game: str, declared: Sequence[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the value of every declared option: the given value, validated, or else the default."""
    known = {option.name: option for option in declared}
    values = {option.name: option.default for option in declared}
    seen = set()
    for name, value in given.items():
        option = known.get(name.strip().lower().replace("-", "_"))
        if option is None:
            raise ArenaError(
                f"{game} has no rule option {name!r}. Its options: {', '.join(known) or 'none'}."
            )
        if option.name in seen:
            raise ArenaError(f"The rule option {option.name} is given twice, spelt two ways. Keep one.")
        seen.add(option.name)
        if value is None and option.default is None:
            continue
        try:
            values[option.name] = option.check(value)
        except ValueError as error:
            shown = json.dumps(value, default=str)
            shown = shown if len(shown) <= 60 else shown[:60] + "…"
            raise ArenaError(f"The rule option {option.name} {error}; got {shown}.") from None
    return values
