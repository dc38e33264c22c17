"""The rules of Diceland's fight in numpy, for thousands of boards at once.

A board holds the pips on each hexagon: positive for the player whose turn it is, negative for the enemy.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from arena.games.diceland.field import Map
from arena.learning.network import Array

NOWHERE = -1  # stands for the hexagon that a die advanced to, if none did
FACES = np.arange(1, 7)
_CLOCKWISE = ((1, 0), (0, 1), (-1, 1), (-1, 0), (0, -1), (1, -1))


class Fields:
    """The geometry of several fields that have the same number of hexagons."""

    def __init__(self, maps: Sequence[Map]) -> None:
        self.rings = np.array([_rings(field) for field in maps])
        # By field and two hexagons: 1 if they are neighbours.
        self.touching = (self.rings[..., None] == np.arange(len(maps[0]))).any(2).astype(np.float32)


def _rings(field: Map) -> list[list[int]]:
    """Return each hexagon's six neighbours, clockwise. One that is off the field gets `len(field)`."""
    number = {(q, r): at for at, (q, r) in enumerate(field)}
    return [[number.get((q + dq, r + dr), len(field)) for dq, dr in _CLOCKWISE] for q, r in field]


@dataclass(frozen=True)
class Boards:
    """A batch of Diceland boards, one in each row of `pips`.

    A row has the pips on each hexagon: positive for the player to move, negative for the enemy.
    """

    fields: Fields
    field: Array  # the index in `fields` of each board's field
    pips: Array

    def __len__(self) -> int:
        return len(self.field)

    def __getitem__(self, rows: Array | slice) -> "Boards":
        return Boards(self.fields, self.field[rows], self.pips[rows])

    def with_pips(self, pips: Array) -> "Boards":
        return Boards(self.fields, self.field, pips)

    def turned(self) -> "Boards":
        """Return the boards as the other player sees them."""
        return self.with_pips(-self.pips)

    def around(self, edge: int = 0) -> Array:
        """Return the pips on each hexagon's six neighbours, with `edge` for those off the field."""
        rows, hexes = self.pips.shape
        padded = np.full((rows, hexes + 1), edge, self.pips.dtype)
        padded[:, :hexes] = self.pips
        places: Array = self.fields.rings[self.field] + (hexes + 1) * np.arange(rows)[:, None, None]
        return padded.take(places)

    def beside_enemy(self) -> Array:
        """Return whether each hexagon touches an enemy die."""
        enemies = (self.pips < 0).astype(np.float32)[..., None]
        return np.asarray((self.fields.touching[self.field] @ enemies)[..., 0] > 0)

    def in_contact(self) -> Array:
        """Return whether any two opposing dice touch, on each board."""
        return np.asarray((self.beside_enemy() & (self.pips > 0)).any(1))

    def result_by_count(self) -> Array:
        """Return the result of the player to move, 1, 0.5 or 0, if each game ended here.

        The side with more dice wins, and then the side with more pips.
        """
        dice = np.sign(self.pips).sum(1)
        return np.asarray(0.5 + 0.5 * np.sign(np.where(dice, dice, self.pips.sum(1))))

    def struck(self, at: Array, target: Array, roll: Array) -> tuple["Boards", Array]:
        """Return each board after the die on hexagon `at` attacks `target` with `roll`.

        Also return the hexagon that the attacker advanced to, or `NOWHERE`.
        """
        rows, pips = np.arange(len(self)), self.pips.copy()
        attacker, defender = pips[rows, at], -pips[rows, target]
        miss = roll > attacker
        capture = ~miss & (roll >= defender)
        pips[rows, at] = np.where(miss, attacker - 1, np.where(capture, 0, roll))
        pips[rows, target] = np.where(miss, -defender, np.where(capture, roll, roll - defender))
        return self.with_pips(pips), np.where(capture, target, NOWHERE)

    def moves(self, advanced: Array, *, wander: bool = True) -> tuple[Array, "Boards"]:
        """Play every legal move or pass on each board. Return each one's source row, and the new boards.

        The die on hexagon `advanced` has just captured, and may not move. Without `wander`, moves that do not
        reach the enemy are left out.
        """
        front = self.beside_enemy()
        free = (self.pips > 0) & ~front & (np.arange(self.pips.shape[1]) != advanced[:, None])
        rows, at = np.nonzero(free & front.any(1, keepdims=True))
        die, to = np.nonzero((self.fields.touching[self.field[rows], at] > 0) & (self.pips[rows] == 0))
        rows, at = rows[die], at[die]
        forced = np.zeros(len(self), bool)
        forced[rows[front[rows, to]]] = True
        allowed = front[rows, to] | (~forced[rows] & wander)
        at, to = at[allowed], to[allowed]
        rows = np.concatenate([rows[allowed], np.flatnonzero(~forced)])  # the passes come last
        after, moving = self[rows], np.arange(len(at))
        after.pips[moving, to] = after.pips[moving, at]
        after.pips[moving, at] = 0
        return rows, after
