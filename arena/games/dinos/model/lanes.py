"""Sets of squares for many positions at once, each position in a lane of its own."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

Sets = Any  # a set in each lane: one long whole number, or an array. Both have &, |, ^, +, - and shifts
Numbers = Any  # a small number in each lane
Flood = Any  # the `Sets` within 1, 2, 3… steps of somewhere

BOARD = 2**64 - 1


class Lanes(ABC):
    def __init__(self) -> None:
        self.board = self.repeat(BOARD)
        self._has_left, self._has_right = self._each_row(0b11111110), self._each_row(0b01111111)
        self._halves = [self._each_row(row) for row in (0b01010101, 0b00110011, 0b00001111)]
        self._low_byte = self.repeat(255)

    @abstractmethod
    def repeat(self, squares: int) -> Sets:
        """The same set in every lane."""

    @abstractmethod
    def closeness(self, flood: Flood, targets: Sets) -> Numbers:
        """How many of the flood's steps hold a target: 0 if none does, 1 if only the last."""

    @abstractmethod
    def nearest(self, flood: Flood, targets: Sets) -> Sets:
        """The targets that the flood comes to first."""

    def neighbours(self, squares: Sets) -> Sets:
        sideways = (squares & self._has_left) >> 1 | (squares & self._has_right) << 1
        return sideways | (squares >> 8 | squares << 8) & self.board

    def flood(self, pieces: Sets, empty: Sets, steps: int) -> Flood:
        """A path ends on the first piece that it meets, of either side."""
        within = [self.neighbours(pieces)]
        for _ in range(steps - 1):
            within.append(within[-1] | self.neighbours(within[-1] & empty))
        return within

    def count(self, squares: Sets) -> Numbers:
        """Adds up bits in pairs, fours and rows, and then the rows."""
        pairs, fours, rows = self._halves
        total = squares - (squares >> 1 & pairs)
        total = (total & fours) + (total >> 2 & fours)
        total = (total + (total >> 4)) & rows
        for shift in (8, 16, 32):
            total += total >> shift
        return total & self._low_byte

    def _each_row(self, row: int) -> Sets:
        return self.repeat(row * (BOARD // 255))


class LongLanes(Lanes):
    """Lanes in one long whole number, which Python works through far faster than a list.

    Each is nine bytes. The spare byte catches whatever is shifted or carried out of a set.
    """

    def __init__(self, size: int) -> None:
        self._size, self._ones = size, self.pack([1] * size)
        self._carries = self._ones << 64
        super().__init__()

    def pack(self, sets: Iterable[int]) -> int:
        return int.from_bytes(b"".join(squares.to_bytes(9, "little") for squares in sets), "little")

    def unpack(self, numbers: int) -> bytes:
        return numbers.to_bytes(9 * self._size, "little")[::9]

    def repeat(self, squares: int) -> int:
        return squares * self._ones

    def closeness(self, flood: Flood, targets: int) -> int:
        return sum(self._carry_if_any(within & targets) for within in flood) >> 64

    def nearest(self, flood: Flood, targets: int) -> int:
        found = 0
        for within in flood:
            done = self._carry_if_any(found)
            found |= within & targets & (self.board - done + (done >> 64))
        return found

    def _carry_if_any(self, squares: int) -> int:
        carries: int = (squares + self.board) & self._carries
        return carries
