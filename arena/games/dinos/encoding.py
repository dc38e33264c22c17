"""Encodes a Dinos position as numbers from 0 to 1, in the layout that docs/games/dinos.md gives."""

from collections.abc import Mapping
from typing import Any

from arena.games import State
from arena.games.dinos.board import HANDS, SQUARES

_BEST_ROUND = 13  # A win that loses no piece scores this many points.


def encode(view: State, seat: int, options: Mapping[str, Any]) -> list[float]:
    """Encode a position with `seat`'s side first.

    The board is not rotated, so squares match those in actions.
    """
    sides = (seat, 1 - seat)
    letters = "qfsbQFSB" if seat else "QFSBqfsb"
    numbers: list[float] = [
        *(found == letter for letter in letters for found in view["board"]),
        *(square == view["piece"] for square in SQUARES),
        *(
            view["hands"][side].count(letter) / HANDS[side].count(letter)
            for side in sides
            for letter in dict.fromkeys(HANDS[side])
        ),
        *(view["points"][side] / (_BEST_ROUND * options["rounds"]) for side in sides),
        *(view["phase"] == phase for phase in ("place", "pick", "move")),
        seat,
        view["to_move"] == seat,
        (view["roll"] or 0) / 12,
        view["round"] / options["rounds"],
        view["turns"] / options["max_turns"],
    ]
    return list(map(float, numbers))
