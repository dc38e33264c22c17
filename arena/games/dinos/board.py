"""The Dinos board, a string of 64 letters indexed by `8 * row + column`, and where pieces can move on it.

A set of squares is a bitboard: a whole number with a bit for each square, the highest for square 0.
A shift moves all its squares a step at once.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

Squares = int
T = TypeVar("T")
ByRow = list[list[tuple[T, ...]]]

SQUARES = range(64)
EMPTY = "."
OPENING = "Q" + EMPTY * 62 + "q"

CLASS = {
    letter: name for name in ("queen", "flier", "skilled", "brawler") for letter in (name[0].upper(), name[0])
}
HANDS = ("FFSSSSSBBBB", "ffsssssbbbb")
MOVEMENT_DICE = {"queen": 2, "flier": 2, "skilled": 1, "brawler": 1}
ADVANTAGE_OVER = {
    "queen": ("flier", "skilled", "brawler"),
    "flier": ("brawler",),
    "skilled": ("flier",),
    "brawler": ("skilled",),
}
NAMES = {
    "queen": ("T-Rex", "Rearing Pony"),
    "flier": ("Pterosaur", "Pegasus"),
    "skilled": ("Non-Armored Dino", "Unicorn"),
    "brawler": ("Armored Dino", "Earth Pony"),
}


def _set_of(squares: Iterable[int]) -> Squares:
    return sum(1 << 63 - square for square in squares)


def _marking(letters: str) -> bytes:
    """Return a table for `bytes.translate` that turns these letters into 1, and all others into 0."""
    return "".join("1" if chr(code) in letters else "0" for code in range(256)).encode()


ALL = _set_of(SQUARES)
_HAS_LEFT = _set_of(square for square in SQUARES if square % 8 > 0)
_HAS_RIGHT = _set_of(square for square in SQUARES if square % 8 < 7)
_ARMY = (_marking("QFSB"), _marking("qfsb"))
_VACANT = _marking(EMPTY)


def home(seat: int, depth: int) -> Squares:
    """Return a seat's home area, which is the `depth` diagonals nearest its corner."""
    return _set_of(63 - square if seat else square for square in SQUARES if square // 8 + square % 8 < depth)


def vacant(board: str) -> Squares:
    """Return the squares that hold no piece."""
    return int(board.encode().translate(_VACANT), 2)


def army(board: str, seat: int) -> Squares:
    """Return the squares that hold a seat's pieces."""
    return int(board.encode().translate(_ARMY[seat]), 2)


def neighbours(squares: Squares) -> Squares:
    """Return the squares that share an edge with any of these squares. Some may lie above the board."""
    return (squares & _HAS_LEFT) << 1 | (squares & _HAS_RIGHT) >> 1 | squares << 8 | squares >> 8


_BESIDE = [neighbours(_set_of([square])) for square in SQUARES]


def movable(board: str, seat: int) -> Squares:
    """Return the squares of a seat's pieces that its other pieces do not wall in.

    There is always at least one.
    """
    friends = army(board, seat)
    return friends & neighbours(ALL ^ friends)


def reach(board: str, seat: int, square: int, steps: int) -> Squares:
    """Return the squares on which a piece can end its move. Paths go around friends, and stop on an enemy."""
    entered, passable = _BESIDE[square], vacant(board)
    for _ in range(steps - 1):
        entered |= neighbours(entered & passable)
    return entered & (ALL ^ army(board, seat))


def by_row(one_per_square: Sequence[T]) -> ByRow[T]:
    """Prepare 64 items for `select`: for each row, list the items that each byte of a bitboard stands for."""
    rows = []
    for first in range(0, 64, 8):
        subsets: list[tuple[T, ...]] = [()]
        for item in reversed(one_per_square[first : first + 8]):
            subsets += [(item, *subset) for subset in subsets]
        rows.append(subsets)
    return rows


NUMBERS = by_row(SQUARES)


def select(rows: ByRow[T], squares: Squares) -> list[T]:
    """Return the items that belong to these squares, lowest square first."""
    byte = squares.to_bytes(8)
    return [  # This is quicker than a loop.
        *rows[0][byte[0]],
        *rows[1][byte[1]],
        *rows[2][byte[2]],
        *rows[3][byte[3]],
        *rows[4][byte[4]],
        *rows[5][byte[5]],
        *rows[6][byte[6]],
        *rows[7][byte[7]],
    ]


def moved(board: str, origin: int, to: int) -> str:
    """Return the board after a piece has moved, in place of whatever was on its new square."""
    letters = bytearray(board.encode())
    letters[to], letters[origin] = letters[origin], ord(EMPTY)
    return letters.decode()


def put(board: str, square: int, letter: str) -> str:
    """Return the board with `letter` on one square."""
    return f"{board[:square]}{letter}{board[square + 1 :]}"
