"""The Dinos board, a string of 64 letters indexed by `8 * row + column`, and where pieces can move on it.

A set of squares is a whole number with one byte for each square, 1 if it is in the set. Shifts move
all its squares a step at once, and Python turns letters into bytes, and bytes into choices, quickly.
"""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import TypeVar

Squares = int
T = TypeVar("T")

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
    return sum(1 << 8 * square for square in squares)


def _marking(letters: str) -> bytes:
    return bytes(chr(code) in letters for code in range(256))


_ALL = _set_of(SQUARES)
_HAS_LEFT = _set_of(square for square in SQUARES if square % 8 > 0)
_HAS_RIGHT = _set_of(square for square in SQUARES if square % 8 < 7)
_ARMY = (_marking("QFSB"), _marking("qfsb"))
_VACANT = _marking(EMPTY)


def home(seat: int, depth: int) -> Squares:
    """Return a seat's home area, which is the `depth` diagonals nearest its corner."""
    return _set_of(63 - square if seat else square for square in SQUARES if square // 8 + square % 8 < depth)


def vacant(board: str) -> Squares:
    """Return the squares that hold no piece."""
    return int.from_bytes(board.encode().translate(_VACANT), "little")


def army(board: str, seat: int) -> Squares:
    """Return the squares that hold a seat's pieces."""
    return int.from_bytes(board.encode().translate(_ARMY[seat]), "little")


def neighbours(squares: Squares) -> Squares:
    """Return the squares that share an edge with any of these squares."""
    return ((squares & _HAS_LEFT) >> 8 | (squares & _HAS_RIGHT) << 8 | squares >> 64 | squares << 64) & _ALL


def movable(board: str, seat: int) -> Squares:
    """Return the squares of a seat's pieces that its other pieces do not wall in.

    There is always at least one.
    """
    friends = army(board, seat)
    return friends & neighbours(_ALL ^ friends)


def reach(board: str, seat: int, square: int, steps: int) -> Squares:
    """Return the squares on which a piece can end its move. Paths go around friends, and stop on an enemy."""
    passable = vacant(board)
    unseen = allowed = _ALL ^ army(board, seat)
    frontier = 1 << 8 * square
    while steps and frontier:
        entered = neighbours(frontier) & unseen
        unseen ^= entered
        frontier = entered & passable
        steps -= 1
    return allowed ^ unseen


def select(one_per_square: Sequence[T], squares: Squares) -> list[T]:
    """Return the items of a 64-item list that belong to these squares, lowest square first."""
    return list(compress(one_per_square, squares.to_bytes(64, "little")))


def put(board: str, square: int, letter: str) -> str:
    """Return the board with `letter` on one square."""
    return f"{board[:square]}{letter}{board[square + 1 :]}"
