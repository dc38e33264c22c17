"""Encodes a Dinos position as numbers from 0 to 1, in the layout that docs/games/dinos.md gives."""

from array import array
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from arena.games import State
from arena.games.dinos.board import ALL, HANDS, NUMBERS, select, vacant

_BEST_ROUND = 13  # A win that loses no piece scores this many points.
# For each seat, this says where each letter's plane of 64 squares starts. The named piece's plane is last.
_PLANES = [{letter: 64 * place for place, letter in enumerate(order)} for order in ("QFSBqfsb", "qfsbQFSB")]
_NAMED = 64 * 8
_BLANK = array("d", [0] * 64 * 9)


def encode(view: State, seat: int, options: Mapping[str, Any]) -> "array[float]":
    """Encode a position with `seat`'s side first.

    The board is not rotated, so squares match those in actions.
    """
    numbers, board, planes = _BLANK[:], view["board"], _PLANES[seat]
    for square in select(NUMBERS, ALL ^ vacant(board)):
        numbers[planes[board[square]] + square] = 1.0
    if view["piece"] is not None:
        numbers[_NAMED + view["piece"]] = 1.0
    for side in (seat, 1 - seat):
        numbers += _hand(side, view["hands"][side])
    for side in (seat, 1 - seat):
        numbers.append(view["points"][side] / (_BEST_ROUND * options["rounds"]))
    numbers += _turn(view["phase"], seat, view["to_move"] == seat, view["roll"] or 0)
    numbers.append(view["round"] / options["rounds"])
    numbers.append(view["turns"] / options["max_turns"])
    return numbers


@lru_cache(maxsize=256)
def _hand(side: int, hand: str) -> "array[float]":
    full = HANDS[side]
    return array("d", [hand.count(letter) / full.count(letter) for letter in dict.fromkeys(full)])


@lru_cache
def _turn(phase: str, seat: int, is_to_move: bool, roll: int) -> "array[float]":
    return array("d", [phase == "place", phase == "pick", phase == "move", seat, is_to_move, roll / 12])
