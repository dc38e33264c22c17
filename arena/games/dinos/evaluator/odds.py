"""The classes of piece in Dinosaurs vs. Ponies, as numbers, and the exact odds of their moves and fights."""

from functools import cache
from itertools import product

QUEEN, FLIER, SKILLED, BRAWLER = CLASSES = range(4)
PREY = {FLIER: BRAWLER, SKILLED: FLIER, BRAWLER: SKILLED}  # the class that each has the advantage over
MOVEMENT_DICE = (2, 2, 1, 1)
LONGEST = 12  # the most steps in a move


@cache
def in_reach(dice: int) -> list[float]:
    """Return the chance that `dice` dice total at least 1, at least 2, and so on up to `LONGEST`."""
    totals = list(map(sum, _throws(dice)))
    return [sum(total >= steps for total in totals) / len(totals) for steps in range(1, LONGEST + 1)]


def attack_odds(kind: int, enemy: int, advantage: str) -> float:
    """Return the chance that a piece of class `kind` beats one of class `enemy`."""
    return fight_odds(_fight_dice(kind, enemy), _fight_dice(enemy, kind), advantage)


@cache
def fight_odds(dice: int, enemy_dice: int, advantage: str, thrown: tuple[int, ...] = ()) -> float:
    """Return a side's chance of winning a fight, perhaps with its own dice already `thrown`."""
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
