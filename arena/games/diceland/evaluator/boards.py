"""The rules of the fight again, for thousands of boards at once.

A board holds the pips on each hexagon: positive for the player whose turn it is, negative for the enemy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from arena.games.diceland.field import Map
from arena.games.diceland.model import rings

Array = NDArray[Any]
NOWHERE = -1


class Fields:
    """Some fields of one size."""

    def __init__(self, maps: Sequence[Map]) -> None:
        self.rings = np.array([rings(field) for field in maps])
        self.touching = (self.rings[..., None] == np.arange(len(maps[0]))).any(2).astype(np.float32)


@dataclass(frozen=True)
class Boards:
    fields: Fields
    field: Array  # the number of each board's field
    pips: Array

    def __len__(self) -> int:
        return len(self.field)

    def __getitem__(self, rows: Array | slice) -> "Boards":
        return Boards(self.fields, self.field[rows], self.pips[rows])

    def showing(self, pips: Array) -> "Boards":
        return Boards(self.fields, self.field, pips)

    def turned(self) -> "Boards":
        """As the other player sees them."""
        return self.showing(-self.pips)

    def around(self, edge: int = 0) -> Array:
        """The ring of six about each hexagon, with `edge` where the field has ended."""
        rows, hexes = self.pips.shape
        padded = np.full((rows, hexes + 1), edge, self.pips.dtype)
        padded[:, :hexes] = self.pips
        places: Array = self.fields.rings[self.field] + (hexes + 1) * np.arange(rows)[:, None, None]
        return padded.take(places)

    def beside_enemy(self) -> Array:
        enemies = (self.pips < 0).astype(np.float32)[..., None]
        return np.asarray((self.fields.touching[self.field] @ enemies)[..., 0] > 0)

    def in_contact(self) -> Array:
        return np.asarray((self.beside_enemy() & (self.pips > 0)).any(1))

    def count(self) -> Array:
        """The player's result if the game ends here."""
        dice = np.sign(self.pips).sum(1)
        return np.asarray(0.5 + 0.5 * np.sign(np.where(dice, dice, self.pips.sum(1))))

    def struck(self, at: Array, target: Array, roll: Array) -> tuple["Boards", Array]:
        """Each board after a throw, and where its attacker advanced to."""
        rows, pips = np.arange(len(self)), self.pips.copy()
        attacker, defender = pips[rows, at], -pips[rows, target]
        miss = roll > attacker
        capture = ~miss & (roll >= defender)
        pips[rows, at] = np.where(miss, attacker - 1, np.where(capture, 0, roll))
        pips[rows, target] = np.where(miss, -defender, np.where(capture, roll, roll - defender))
        return self.showing(pips), np.where(capture, target, NOWHERE)

    def moves(self, advanced: Array, *, wander: bool = True) -> tuple[Array, "Boards"]:
        """The boards that a turn's move may lead to, and the row that each came from.

        Unless it may `wander`, a player who cannot reach the enemy only passes.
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
