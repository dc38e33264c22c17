"""Finishes a Dinos set-up in a sound formation, so that the network can judge one that is under way."""

from collections.abc import Sequence

# Seat 0's smallest home, the most wanted squares first, and the class that is wanted on each.
FORMATION = {1: "S", 8: "S", 9: "S", 2: "F", 16: "F", 10: "B", 17: "B", 3: "S", 24: "S", 4: "B", 32: "B"}


def finished(board: str, hands: Sequence[str]) -> str:
    """Return the board with both hands placed. A square whose class has run out takes a leftover piece."""
    squares = list(board)
    for seat, hand in enumerate(hands):
        left, gaps = list(hand), []
        for square, letter in FORMATION.items():
            at, wanted = (63 - square, letter.lower()) if seat else (square, letter)
            if squares[at] != ".":
                continue
            if wanted in left:
                left.remove(wanted)
                squares[at] = wanted
            else:
                gaps.append(at)
        for at, letter in zip(gaps, left, strict=False):
            squares[at] = letter
    return "".join(squares)
