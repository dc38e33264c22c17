"""Remarks: the note, metrics and marks that a bot may add to an answer. Unusable ones are dropped."""

import math
from itertools import islice
from typing import Any

import msgspec

from arena.support.text import excerpt

LONGEST_NOTE, LONGEST_NAME = 200, 40  # characters
MOST_METRICS, MOST_MARKS = 16, 64  # in one answer
_LARGEST_NUMBER = 1e100  # Numbers stay below this so that no sum of them overflows.


class BoardMark(msgspec.Struct, frozen=True):
    """A place on the board that a bot points at, for its author's replay."""

    at: int | str  # the place, named as the game's actions name it
    text: str = ""


class Remark(msgspec.Struct, frozen=True):
    """The note, metrics and board marks that a bot attached to one move, for the replay to show."""

    seat: int
    turn: int
    note: str = ""
    metrics: dict[str, float] = {}
    marks: list[BoardMark] = []


def remark_in(answer: dict[str, Any], seat: int, turn: int) -> Remark | None:
    """Return the note, metrics and board marks in a bot's answer, cut to the limits, or else None."""
    note, metrics, marks = _text(answer.get("note"), LONGEST_NOTE), answer.get("metrics"), answer.get("marks")
    named = islice(metrics.items(), MOST_METRICS) if isinstance(metrics, dict) else ()
    numbers = {_text(name, LONGEST_NAME): float(value) for name, value in named if _is_number(value)}
    places = list(filter(None, map(_mark, marks[:MOST_MARKS] if isinstance(marks, list) else ())))
    numbers.pop("", None)
    return Remark(seat, turn, note, numbers, places) if note or numbers or places else None


def _mark(given: Any) -> BoardMark | None:
    """Parse a place on the board that a bot points at, or return None if it is malformed.

    The bot gives either the place alone, or an object with `at` and perhaps `text`.
    """
    at, text = (given.get("at"), given.get("text")) if isinstance(given, dict) else (given, "")
    if isinstance(at, str) or (type(at) is int and abs(at) < 2**31):
        return BoardMark(_text(at, LONGEST_NAME) if isinstance(at, str) else at, _text(text, LONGEST_NAME))
    return None


def _text(value: Any, most: int) -> str:
    """Return a value as one printable line, cut to `most` characters."""
    text = str(value) if isinstance(value, str) or _is_number(value) else ""
    return excerpt(" ".join(text[: 2 * most].split()), most)[: most + 1]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST_NUMBER and math.isfinite(value)
