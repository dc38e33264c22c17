"""What a bot says beside an answer. Whatever is unusable is dropped, and never costs it the game."""

import math
from itertools import islice
from typing import Any

import msgspec

from arena.support.text import excerpt

LONGEST_NOTE, LONGEST_NAME = 200, 40  # characters
MOST_METRICS, MOST_MARKS = 16, 64  # beside one answer
_LARGEST_NUMBER = 1e100  # so that no sum of them overflows


class Mark(msgspec.Struct, frozen=True):
    at: int | str  # a place on the board, as the game's actions name it
    text: str = ""


class Remark(msgspec.Struct, frozen=True):
    seat: int
    turn: int
    note: str = ""
    metrics: dict[str, float] = {}
    marks: list[Mark] = []


def remark_in(answer: dict[str, Any], seat: int, turn: int) -> Remark | None:
    note, metrics, marks = _text(answer.get("note"), LONGEST_NOTE), answer.get("metrics"), answer.get("marks")
    named = islice(metrics.items(), MOST_METRICS) if isinstance(metrics, dict) else ()
    numbers = {_text(name, LONGEST_NAME): float(value) for name, value in named if _is_number(value)}
    places = list(filter(None, map(_mark, marks[:MOST_MARKS] if isinstance(marks, list) else ())))
    numbers.pop("", None)
    return Remark(seat, turn, note, numbers, places) if note or numbers or places else None


def _mark(given: Any) -> Mark | None:
    """A place alone, or an object with `at` and perhaps `text`."""
    at, text = (given.get("at"), given.get("text")) if isinstance(given, dict) else (given, "")
    if isinstance(at, str) or (type(at) is int and abs(at) < 2**31):
        return Mark(_text(at, LONGEST_NAME) if isinstance(at, str) else at, _text(text, LONGEST_NAME))
    return None


def _text(value: Any, most: int) -> str:
    """On one line, and safe to print."""
    text = str(value) if isinstance(value, str) or _is_number(value) else ""
    return excerpt(" ".join(text[: 2 * most].split()), most)[: most + 1]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < _LARGEST_NUMBER and math.isfinite(value)
