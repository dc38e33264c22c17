"""Battle Dice's five units, and the rule options that say what the dice show and which unit kills which."""

from collections.abc import Sequence
from typing import Any

UNITS = ("grunt", "cavalry", "tank", "artillery", "plane")
RANK = {unit: rank for rank, unit in enumerate(UNITS)}

FACES = ["grunt", "grunt", "cavalry", "tank", "artillery", "plane"]
KILLED_BY = {
    "grunt": [["grunt"], ["cavalry"], ["tank"]],
    "cavalry": [["tank"], ["plane"], ["grunt", "grunt"]],
    "tank": [["artillery"], ["plane"], ["grunt", "grunt", "grunt"]],
    "artillery": [["cavalry"], ["plane"], ["grunt", "grunt"]],
    "plane": [["artillery"], ["grunt", "grunt", "grunt"]],
}


def in_line(units: list[str]) -> list[str]:
    """Sort units into the order in which a line of dice is always listed."""
    return sorted(units, key=RANK.__getitem__)


def replaced(line: list[str], old: list[str], new: Sequence[str]) -> list[str]:
    """Return a line with one die removed for each of `old`, and one added for each of `new`."""
    units = [*line, *new]
    for unit in old:
        units.remove(unit)
    return in_line(units)


def check_units(value: Any) -> list[str]:
    """Validate a rule option that lists units, and return the list sorted."""
    if isinstance(value, list) and 1 <= len(value) <= 20:
        units = [str(unit).strip().lower() for unit in value]
        if set(units) <= set(UNITS):
            return in_line(units)
    raise ValueError(f"must be a list of 1 to 20 units, each one of {', '.join(UNITS)}")


def check_kill_table(value: Any) -> dict[str, list[list[str]]]:
    """Validate the `killed_by` rule option, and return it in canonical form."""
    table = {str(unit).lower(): ways for unit, ways in value.items()} if isinstance(value, dict) else {}
    if set(table) != set(UNITS):
        raise ValueError(f"must be a table with one entry for each of {', '.join(UNITS)}")
    checked = {}
    for unit in UNITS:
        try:
            if not isinstance(table[unit], list) or len(table[unit]) > 20:
                raise ValueError
            checked[unit] = [check_units(group) for group in table[unit]]
        except ValueError:
            raise ValueError(
                f'must give {unit} a list of up to 20 groups of units, such as [["tank"], ["grunt", "grunt"]]'
            ) from None
    return checked
