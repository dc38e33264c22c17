"""The values that each tuned parameter may take, as a user gives them and as the search sees them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from arena.bots.params import Params, Value, declared_value, parse_value
from arena.errors import ArenaError
from arena.support.text import excerpt

MOST_TUNED, MOST_CHOICES = 20, 12
_FORMS = "Write NAME=LOW..HIGH, NAME=LOW..HIGH:log or NAME=ONE,OTHER"


class Range(NamedTuple):
    """The numbers from `low` to `high` that a parameter may take."""

    name: str
    low: float
    high: float
    whole: bool = False
    log: bool = False

    def at(self, share: float) -> Value:
        """Return the value that lies `share` of the way along the range, rounded to a few digits."""
        start, end = self._ends()
        exact = start + share * (end - start)
        value, span = (math.exp(exact), math.exp(exact) * (end - start)) if self.log else (exact, end - start)
        rounded = round(value) if self.whole else round(value, 2 - math.floor(math.log10(span))) + 0.0
        return min(max(rounded, self.low), self.high)

    def share_of(self, value: Value) -> float:
        start, end = self._ends()
        return ((math.log(float(value)) if self.log else float(value)) - start) / (end - start)

    def features(self, value: Value) -> list[float]:
        return [self.share_of(value)]

    def holds(self, value: Value) -> bool:
        return self.low <= float(value) <= self.high

    def _ends(self) -> tuple[float, float]:
        """Return the ends of the range as the search sees them, in logarithms if the scale is logarithmic.

        A range of whole numbers is widened by a half each way, to try its ends as often as the rest.
        """
        start, end = self.low - self.whole / 2, self.high + self.whole / 2
        return (math.log(start), math.log(end)) if self.log else (start, end)


class Choices(NamedTuple):
    """The listed values that a parameter may take."""

    name: str
    values: tuple[Value, ...]

    def at(self, share: float) -> Value:
        return self.values[min(int(share * len(self.values)), len(self.values) - 1)]

    def share_of(self, value: Value) -> float:
        return (self.values.index(value) + 0.5) / len(self.values)

    def features(self, value: Value) -> list[float]:
        """Encode a value as numbers for the score model, so that any two choices are equally far apart."""
        flags = [0.5 * (value == one) for one in self.values]
        return flags[:1] if len(flags) == 2 else flags

    def holds(self, value: Value) -> bool:
        return value in self.values


Dimension = Range | Choices


def parse_space(declared: Params, given: Sequence[str]) -> list[Dimension]:
    """Parse ranges such as `depth=1..6`, against the parameters that the bot declares."""
    if len(given) > MOST_TUNED:
        raise ArenaError(f"At most {MOST_TUNED} parameters can be tuned at once. Tune them in groups.")
    space = [_parse(declared, text) for text in given]
    names = [one.name for one in space]
    if twice := [name for name in names if names.count(name) > 1]:
        raise ArenaError(f"The parameter {twice[0]} is given twice. Keep one.")
    return space


def _parse(declared: Params, text: str) -> Dimension:
    name, _, values = (part.strip() for part in text.partition("="))
    usual = declared_value(declared, name)

    def refusal(problem: str) -> ArenaError:
        return ArenaError(f"Cannot tune {excerpt(text, 60)}: {problem}.")

    if isinstance(usual, bool) and not values:
        return Choices(name, (False, True))
    if ".." not in values or "," in values:
        choices = tuple(dict.fromkeys(parse_value(declared, name, one) for one in values.split(",") if one))
        if not 2 <= len(choices) <= MOST_CHOICES:
            raise refusal(f"it needs a range, or from 2 to {MOST_CHOICES} choices. {_FORMS}")
        return Choices(name, choices)
    if isinstance(usual, bool | str):
        raise refusal(f"{name} is not a number, so list its choices with commas")
    ends, _, scale = values.partition(":")
    log = scale.strip().lower() == "log"
    if (scale and not log) or ends.count("..") > 1 or "..." in ends:
        raise refusal(f"that is not a range. {_FORMS}")
    low, high = (parse_value(declared, name, end) for end in ends.split(".."))
    assert not isinstance(low, str) and not isinstance(high, str)
    if not low < high:
        raise refusal("LOW must be less than HIGH")
    if log and low <= 0:
        raise refusal("on a log scale, LOW must be above 0")
    if not (1e-100 < high - low < 1e100 and high - low > 1e-9 * abs(high)) or (log and low < 1e-100):
        raise refusal("that range is too wide or too narrow to search. Scale the parameter")
    if isinstance(low, int) and isinstance(high, int):
        return Range(name, low, high, whole=True, log=log)
    return Range(name, float(low), float(high), log=log)
