"""The network in plain Python. The evaluator runs the same one in numpy.

A layer's weights are a row for each input, and then a row of biases. Here each row is one long whole
number, so that a single addition or multiplication serves all its weights.
"""

import json
import math
import struct
from collections.abc import Iterable, Sequence
from operator import getitem, mul
from pathlib import Path

from .features import CURVES, ONE, Curve, features
from .lanes import LongLanes
from .position import Position

WEIGHTS = Path(__file__).with_name("weights.json")
SCALE = 1024  # weights are stored as whole numbers of these parts


def read_layers() -> list[list[list[int]]]:
    layers: list[list[list[int]]] = json.loads(WEIGHTS.read_text())
    return layers


class Network:
    def __init__(self) -> None:
        first, second, last = read_layers()
        self._first, self._second = _Packing(len(first[0]), "i"), _Packing(len(second[0]), "q")
        rows = map(self._first.pack, first)
        self._by_number = [_table(curves, [next(rows) for _ in curves]) for curves in CURVES]
        self._first_bias = ONE * next(rows)
        *self._second_rows, bias = map(self._second.pack, second)
        self._second_bias = ONE * SCALE * bias
        self._last = [weight / (ONE * SCALE**3) for (weight,) in last[:-1]]
        self._last_bias = last[-1][0] / SCALE

    def chances(self, positions: Sequence[Position], advantage: str) -> list[float]:
        """That the side to move wins the round."""
        lanes = LongLanes(len(positions))
        sets = [lanes.pack(position[index] for position in positions) for index in range(8)]
        found = features(lanes, sets, lanes.repeat(advantage == "highest"))
        return list(map(self._chance, zip(*(lanes.unpack(each.numbers) for each in found), strict=True)))

    def _chance(self, numbers: Sequence[int]) -> float:
        first = self._first.unpack(sum(map(getitem, self._by_number, numbers), self._first_bias))
        terms = [unit * row for unit, row in zip(first, self._second_rows, strict=True) if unit > 0]
        second = self._second.unpack(sum(terms, self._second_bias))
        logit = sum([unit * weight for unit, weight in zip(second, self._last, strict=True) if unit > 0])
        return (1 + math.tanh((logit + self._last_bias) / 2)) / 2


def _table(curves: Sequence[Curve], rows: list[int]) -> list[int]:
    """What a feature adds to the first layer, for each number that it may be."""
    return [sum(map(mul, inputs, rows)) for inputs in zip(*curves, strict=True)]


class _Packing:
    """Signed numbers side by side in one, each as wide as a `code` of `struct`."""

    def __init__(self, count: int, code: str) -> None:
        self._format, self._bits = struct.Struct(f"<{count}{code}"), 8 * struct.calcsize(code)
        self._signs = self.pack([1 << self._bits - 1] * count)

    def pack(self, numbers: Iterable[int]) -> int:
        return sum(number << self._bits * place for place, number in enumerate(numbers))

    def unpack(self, row: int) -> tuple[int, ...]:
        # Lifting each number above 0 undoes what a negative one borrowed from the next.
        return self._format.unpack(((row + self._signs) ^ self._signs).to_bytes(self._format.size, "little"))
