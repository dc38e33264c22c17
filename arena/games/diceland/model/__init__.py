"""The network that the evaluator and `master` share. That bot gets a copy, so numpy is not used here.

It gives the chance of the player who attacks next, from a board with that player's pips positive:

1. Each hexagon adds up a vector for each of its six *wedges*: itself, and two neighbours side by side.
2. It mixes that with the sum over its neighbours, and so sees two hexagons away.
3. The sum and the maximum over all hexagons, with what is still in hand, pass through a last layer.

While dice are placed, the player who attacks next is the one who would if both kept their lowest two.
"""

import struct
from collections.abc import Sequence
from itertools import combinations_with_replacement
from pathlib import Path

# A cell is a die's signed pips, 0 if it is empty, or one of these. As an index, a cell counts modulo CELLS.
EDGE = 7  # beyond the field
OURS_NEXT, THEIRS_NEXT = 8, 9  # not filled yet, by who places next
CELLS = 16
PAIRS = list(combinations_with_replacement(range(CELLS), 2))  # a wedge's two neighbours, in either order

WIDTH = 32
# The facts are 1, the scale (1 / sqrt(pips)) and the scaled lead in pips. While dice are placed, also:
# - each side's scaled pips still to place, by face;
# - whether that player placed first;
# - a quarter of that player's lead in leftovers, and its sign, if both keep their lowest two dice, if only
#   the other keeps the highest two, and if both do. Placing first, which wins a tie, counts as half a pip.
FACTS = 22
LEAD = 1.8  # the log-odds of a scaled lead of 1, which the network only has to correct
SHAPES = {
    "wedges": (CELLS * len(PAIRS), WIDTH),
    "mixing": (2 * WIDTH, WIDTH),
    "last": (2 * WIDTH + FACTS, WIDTH),
    "output": (1, WIDTH),
    "deal": (1, 8),  # not the network's: the worth of each face, of placing first and of attacking first
}
WEIGHTS = Path(__file__).with_name("weights.bin")  # made by training/diceland.py
UNIT = 2048  # a weight is stored as a 16-bit whole number of these parts

_COMPASS = ((1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1))


def read_weights() -> dict[str, list[tuple[int, ...]]]:
    with WEIGHTS.open("rb") as file:
        return {
            name: list(struct.iter_unpack(f"<{columns}h", file.read(2 * rows * columns)))
            for name, (rows, columns) in SHAPES.items()
        }


def rings(field: Sequence[Sequence[int]]) -> list[list[int]]:
    """The six hexagons about each one, clockwise. A missing one has the number after the last."""
    number = {(q, r): at for at, (q, r) in enumerate(field)}
    return [[number.get((q + dq, r + dr), len(field)) for dq, dr in _COMPASS] for q, r in field]
