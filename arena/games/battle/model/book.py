"""The evaluator's solution of the standard game, as training/battle.py wrote it down."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

BOOK = json.loads(Path(__file__).with_name("book.json").read_bytes())
_HQ = BOOK["rules"]["hq"]


class Page(NamedTuple):
    """What to keep of each line, when the enemy's is hidden."""

    first: dict[str, str]  # as first general
    second: dict[str, str]


@cache
def book_page(first_hq: int, second_hq: int) -> Page:
    """For the standard army. An HQ larger than the book knows counts as its largest."""
    page = BOOK["pages"][min(first_hq, _HQ) - 1][min(second_hq, _HQ) - 1]
    return Page._make(dict(zip(BOOK["lines"], page[general], strict=True)) for general in Page._fields)


def chance_of_first(rules: Mapping[str, Any], first_hq: int, second_hq: int) -> float:
    """The first general's chance of winning the game, as a skirmish opens."""
    if rules == BOOK["rules"]:
        return float(BOOK["pages"][first_hq - 1][second_hq - 1]["chance"])
    first, second = (first_hq + 2) ** 2, (second_hq + 2) ** 2  # a curve that lies close to the book
    return first / (first + second)
