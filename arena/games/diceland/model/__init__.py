"""What the evaluator and `master` share. That bot gets a copy, so it needs only the standard library."""

from collections.abc import Sequence

_COMPASS = ((1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1))


def rings(field: Sequence[Sequence[int]]) -> list[list[int]]:
    """The six hexagons about each one, clockwise. A missing one has the number after the last."""
    number = {(q, r): at for at, (q, r) in enumerate(field)}
    return [[number.get((q + dq, r + dr), len(field)) for dq, dr in _COMPASS] for q, r in field]
