"""Fights and rerolls in plain Python, worked out as they are needed.

A line is a string of initials in alphabetical order, such as "aggpt". A margin is one side's dice
left at the end of a fight, less the other's.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache, lru_cache
from itertools import combinations, combinations_with_replacement
from operator import mul
from typing import Any

from .book import Page


class Army:
    def __init__(self, dice: int, faces: list[str], killed_by: dict[str, list[list[str]]]) -> None:
        self.dice, self.faces = dice, spell(faces)
        self.lines = list(map("".join, combinations_with_replacement(sorted(set(self.faces)), dice)))
        self._killed_by = {unit[0]: list(map(spell, groups)) for unit, groups in killed_by.items()}
        self._prey = cache(self._find_prey)
        self.fight = lru_cache(maxsize=200_000)(self._fight)
        self.margins = cache(self._margins)
        self.page = cache(self._page)

    def skirmish(self, first: str, second: str, fight: Callable[[str, str], int]) -> int:
        """The first general's margin, from lines that have not yet met the artillery."""
        return fight(first.replace("p", "", second.count("a")), second.replace("p", "", first.count("a")))

    def rough_fight(self, mover: str, other: str) -> int:
        """The mover's margin when each side kills the kind of which the enemy has fewest."""
        if targets := [unit for unit in self._prey(mover) if unit in other]:
            return -self.rough_fight(other.replace(min(targets, key=other.count), "", 1), mover)
        if any(unit in mover for unit in self._prey(other)):
            return -self.rough_fight(other, mover)
        return len(mover) - len(other)

    def by_keep(self, worths: Iterable[float]) -> Callable[[str], float]:
        """From the worth of each of `lines`, that of keeping some dice and throwing the rest."""
        known = dict(zip(self.lines, worths, strict=True))

        def worth(kept: str) -> float:
            if kept not in known:
                known[kept] = sum(map(worth, _one_more(kept, self.faces))) / len(self.faces)
            return known[kept]

        return worth

    def _find_prey(self, line: str) -> list[str]:
        def holds(group: str) -> bool:
            return all(line.count(unit) >= group.count(unit) for unit in group)

        return [target for target, groups in self._killed_by.items() if any(map(holds, groups))]

    def _fight(self, mover: str, other: str) -> int:
        """The mover's margin under best play."""
        if targets := [unit for unit in self._prey(mover) if unit in other]:
            return -min([self.fight(other.replace(unit, "", 1), mover) for unit in targets])
        if any(unit in mover for unit in self._prey(other)):
            return -self.fight(other, mover)
        return len(mover) - len(other)

    def _margins(self, first: str) -> list[int]:
        """The first general's, against each of `lines`."""
        return [self.skirmish(first, second, self.fight) for second in self.lines]

    def _page(self) -> Page:
        """For an army that is not in the book: the keeps with the best expected margin.

        The second general guesses that the lines are hidden which would be kept whole even if shown.
        """
        fresh = [self.by_keep(other == line for other in self.lines)("") for line in self.lines]
        against = [self.by_keep(self.margins(first)) for first in self.lines]

        def mean(worths: Iterable[float]) -> float:
            return float(sum(map(mul, fresh, worths)))

        shown = self.by_keep(mean(min(map(worth, keeps(line))) for line in self.lines) for worth in against)
        guess = [1.0 if max(keeps(line), key=shown) == line else 0.2 for line in self.lines]
        guessed = self.by_keep(
            mean(map(mul, guess, margins)) for margins in zip(*map(self.margins, self.lines), strict=True)
        )
        second = {line: min(keeps(line), key=guessed) for line in self.lines}
        first = {}
        for line, worth in zip(self.lines, against, strict=True):
            rethrow = max(keeps(line)[1:], key=shown)
            first[line] = line if mean(map(worth, second.values())) >= shown(rethrow) else rethrow
        return Page(first, second)


def army_for(rules: Mapping[str, Any]) -> Army:
    """The same object for the same army, so that what it works out in one game serves them all."""
    return _army(json.dumps({option: rules[option] for option in ("dice", "faces", "killed_by")}))


@cache
def _army(options: str) -> Army:
    return Army(**json.loads(options))


@cache
def keeps(line: str) -> list[str]:
    """Each distinct part of a line, the whole line first."""
    parts = ("".join(part) for size in range(len(line), -1, -1) for part in combinations(line, size))
    return list(dict.fromkeys(parts))


@cache
def _one_more(kept: str, faces: str) -> list[str]:
    return [spell(kept + face) for face in faces]


def spell(units: Iterable[str]) -> str:
    return "".join(sorted(unit[0] for unit in units))


def without(line: str, units: Iterable[str]) -> str:
    for unit in units:
        line = line.replace(unit[0], "", 1)
    return line
