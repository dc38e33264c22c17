"""Diceland's field of hexagons: its geometry, how a random one is made, and the options that describe one."""

from collections.abc import Callable, Sequence
from typing import Any

Map = list[list[int]]  # axial coordinates [q, r]; a hexagon's number is its place in the list

FEWEST, MOST = 8, 36
FARTHEST = 1000
DIRECTIONS = ((0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1))


def find_neighbours(field: Map) -> list[list[int]]:
    """Return, for each hexagon, the numbers of the hexagons that touch it."""
    number = {(q, r): at for at, (q, r) in enumerate(field)}
    return [
        sorted([number[spot] for dq, dr in DIRECTIONS if (spot := (q + dq, r + dr)) in number])
        for q, r in field
    ]


def draw_field(hexes: int, below: Callable[[int], int]) -> Map:
    """Grow a random field one hexagon at a time, and number its hexagons row by row."""
    laid = {(0, 0)}
    # A spot is listed once for each hexagon that it touches, so hollows fill sooner than arms grow.
    shore: list[tuple[int, int]] = list(DIRECTIONS)
    while len(laid) < hexes:
        q, r = new = shore[below(len(shore))]
        laid.add(new)
        shore = [spot for spot in shore if spot != new]
        shore += [spot for dq, dr in DIRECTIONS if (spot := (q + dq, r + dr)) not in laid]
    left, top = map(min, zip(*laid, strict=True))
    return [[q - left, r - top] for r, q in sorted((r, q) for q, r in laid)]


def check_hexes(value: Any) -> int:
    """Validate the `hexes` rule option, which is the size of the field."""
    if type(value) is not int or value % 2 or not FEWEST <= value <= MOST:
        raise ValueError(f"must be an even number from {FEWEST} to {MOST}")
    return value


def check_map(value: Any) -> Map:
    """Validate the `map` rule option, which must list a connected field of distinct hexagons."""
    if not isinstance(value, list | tuple):
        raise ValueError("must be a list of hexagons, such as [[0, 0], [1, 0], [0, 1], …]")
    if len(value) % 2 or not FEWEST <= len(value) <= MOST:
        raise ValueError(f"must have an even number of hexagons from {FEWEST} to {MOST}, not {len(value)}")
    field: Map = []
    for at, spot in enumerate(value):
        if not _is_spot(spot):
            raise ValueError(f"must give hexagon {at} as [q, r], two whole numbers within ±{FARTHEST}")
        if list(spot) in field:
            raise ValueError(f"must list each hexagon once, but has {list(spot)} twice")
        field.append(list(spot))
    if cut_off := _cut_off(find_neighbours(field)):
        raise ValueError(f"must be connected, but no path leads from {field[0]} to {field[min(cut_off)]}")
    return field


def _is_spot(spot: Any) -> bool:
    if not isinstance(spot, list | tuple) or len(spot) != 2:
        return False
    q, r = spot
    return type(q) is int and type(r) is int and abs(q) <= FARTHEST and abs(r) <= FARTHEST


def _cut_off(neighbours: Sequence[Sequence[int]]) -> set[int]:
    """Return the hexagons that cannot be reached from hexagon 0."""
    unseen, reached = set(range(1, len(neighbours))), [0]
    while reached:
        found = unseen.intersection(neighbours[reached.pop()])
        unseen -= found
        reached += found
    return unseen
