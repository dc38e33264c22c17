"""Diceland's actions. Each is made once, because the referee asks for them at every decision."""

from functools import cache

from arena.games import Action
from arena.games.diceland.field import MOST

PIPS = range(1, 7)
_FIELD = range(MOST)

PLACE = {die: [{"place": die, "at": at} for at in _FIELD] for die in PIPS}
ATTACK = [[{"attack": target, "with": [at]} for at in _FIELD] for target in _FIELD]
USE = {roll: [{"use": roll, "on": at} for at in _FIELD] for roll in PIPS}
MOVE: list[list[Action]] = [[{"move": at, "to": to} for to in _FIELD] for at in _FIELD]
PASS: Action = {"pass": True}


@cache  # There are too many to make in advance.
def joint_attack(target: int, first: int, second: int) -> Action:
    """Return the attack on `target` by two dice, the lower hexagon first."""
    return {"attack": target, "with": [first, second]}
