"""A position as the model sees it, and the odds of its dice.

A set of squares is a whole number with a bit for each. A position is eight such sets: the queen,
fliers, skilled pieces and brawlers of the side to move, then those of the other side.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

Position = Sequence[int]

QUEEN, FLIER, SKILLED, BRAWLER = CLASSES = range(4)
PREY = {FLIER: BRAWLER, SKILLED: FLIER, BRAWLER: SKILLED}
MOVEMENT_DICE = (2, 2, 1, 1)
LONGEST = 12  # the most steps in a move

_LETTERS = ("QFSBqfsb", "qfsbQFSB")


def position_of(board: str, mover: int) -> Position:
    sets = dict.fromkeys(_LETTERS[mover], 0)
    for square, letter in enumerate(board):
        if letter != ".":
            sets[letter] |= 1 << square
    return tuple(sets.values())


@cache
def in_reach(dice: int) -> list[float]:
    """The chance of throwing at least 1, 2… `LONGEST`."""
    totals = list(map(sum, _throws(dice)))
    return [sum(total >= steps for total in totals) / len(totals) for steps in range(1, LONGEST + 1)]


def attack_odds(kind: int, enemy: int, advantage: str) -> float:
    """The chance that a piece of one class beats one of another."""
    return fight_odds(_fight_dice(kind, enemy), _fight_dice(enemy, kind), advantage)


@cache
def fight_odds(dice: int, enemy_dice: int, advantage: str, thrown: tuple[int, ...] = ()) -> float:
    """The chance of winning a fight, perhaps with our own dice already `thrown`."""
    count = sum if advantage == "sum" else max
    ours = [thrown] if thrown else _throws(dice)
    leads = [count(own) - count(other) for own in ours for other in _throws(enemy_dice)]
    wins, ties = sum(lead > 0 for lead in leads), leads.count(0)
    if thrown:  # after a tie, both throw again
        return (wins + ties * fight_odds(dice, enemy_dice, advantage)) / len(leads)
    return wins / (len(leads) - ties)


def _fight_dice(kind: int, enemy: int) -> int:
    return 1 + (kind != enemy and (kind == QUEEN or PREY[kind] == enemy))


def _throws(dice: int) -> list[tuple[int, ...]]:
    return list(product(range(1, 7), repeat=dice))
