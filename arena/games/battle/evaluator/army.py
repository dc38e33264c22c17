"""Numbers every line that the dice of Battle Dice allow, and solves the fights between them.

A *line* is a side's dice, and a *part* is some or all of a line. Whole lines are numbered first, so a line
has the same number as a part. A *margin* is one side's dice left at the end of a fight, less the
other's. In a fight, the *mover* is the side whose turn it is to kill.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, combinations_with_replacement, compress, pairwise, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Army:
    """Numbered tables of every line (a side's full set of dice) and part (some of a line's dice).

    They depend on the rule options, and say what each part holds, can kill, and may become when rethrown.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.dice: int = options["dice"]
        self.margins = np.arange(-self.dice, self.dice + 1)
        self.killed_by = options["killed_by"]
        self.units = list(dict.fromkeys(options["faces"]))
        by_size = [list(combinations_with_replacement(self.units, n)) for n in range(self.dice, -1, -1)]
        self.lines = len(by_size[0])
        self.parts = [part for parts in by_size for part in parts]
        self.number = {part: number for number, part in enumerate(self.parts)}
        # By number of dice: the range of parts that have so many.
        self.sizes = [slice(*ends) for ends in pairwise(accumulate(map(len, by_size), initial=0))][::-1]

        # By part and unit: how many it has, the part with one fewer, and whether it can kill that unit.
        self.counts = np.array([[part.count(unit) for unit in self.units] for part in self.parts])
        self.fewer = np.array([[self.without(part, [unit]) for unit in self.units] for part in self.parts])
        self.reach = np.stack([self._can_kill(unit) for unit in self.units], axis=1)
        self.prey = [set(compress(self.units, reach)) for reach in self.reach.tolist()]

        # By part and line: the chance of that line, if the part is kept and the rest are thrown.
        self.odds = np.eye(len(self.parts), self.lines)
        for part, place in product(range(len(self.parts)), range(len(self.units))):
            if self.counts[part, place]:
                share = options["faces"].count(self.units[place]) / len(options["faces"])
                self.odds[self.fewer[part, place]] += share * self.odds[part]
        self.fresh = self.odds[-1]

        # By line: the part with no duplicates, and each part that may be kept, the whole line first.
        self.distinct = [self.number[tuple(dict.fromkeys(line))] for line in by_size[0]]
        self.keeps = [np.flatnonzero((self.counts <= line).all(axis=1)) for line in self.counts[: self.lines]]

    def without(self, part: Sequence[str], units: list[str]) -> int:
        """Return the number of the part that is left when one die of each of `units` is taken out of `part`.

        A unit that the part lacks is skipped.
        """
        rest = list(part)
        for unit in units:
            if unit in rest:
                rest.remove(unit)
        return self.number[tuple(rest)]

    def _can_kill(self, target: str) -> Array:
        groups = [group for group in self.killed_by[target] if set(group) <= set(self.units)]
        needs = np.array([[group.count(unit) for unit in self.units] for group in groups])
        holds = self.counts[:, None] >= needs.reshape(-1, len(self.units))
        return np.asarray(np.any(holds.all(axis=2), axis=1))

    def targets(self, movers: slice = slice(None), others: slice = slice(None)) -> Array:
        """Return whether each kill is legal, by the killer's dice, the enemy's dice and the unit killed."""
        return np.asarray(self.reach[movers, None] & (self.counts[others] > 0))

    def bombarded(self) -> tuple[Array, Array]:
        """Return the dice that each general has left once the artillery has shot down planes.

        Both arrays hold part numbers, and are indexed by the first general's line and then the second's.
        """
        lines = self.parts[: self.lines]
        left = np.array([[self.without(line, ["plane"] * n) for n in range(self.dice + 1)] for line in lines])
        first = left[:, [line.count("artillery") for line in lines]]
        return first, first.T

    def before_artillery(self, left: list[str]) -> int:
        """Return the number of the full line that had only `left` once its planes were shot down."""
        return self.number[(*left, *["plane"] * (self.dice - len(left)))]

    def rounds(self) -> Iterator[list[tuple[slice, slice]]]:
        """Yield the fights in an order for solving them: by the total of dice left, from none upwards.

        Each item lists pairs of ranges of part numbers, one range for each side. A kill leads to the item
        before.
        """
        for total in range(2 * self.dice + 1):
            sizes = range(max(0, total - self.dice), min(total, self.dice) + 1)
            yield [(self.sizes[size], self.sizes[total - size]) for size in sizes]

    def solve_fights(self) -> Array:
        """Return the result of every fight under best play, as the dice that the side to kill ends ahead by.

        The array is indexed by the part numbers of that side's dice and of the enemy's.
        """
        sizes = self.counts.sum(axis=1).astype(np.int8)
        fights: Array = sizes[:, None] - sizes
        for blocks in self.rounds():
            for movers, others in blocks:
                legal = self.targets(movers, others)
                after = -fights[self.fewer[others], movers].transpose(2, 0, 1)
                best = after.max(axis=2, where=legal, initial=-self.dice)
                np.copyto(fights[movers, others], best, where=legal.any(axis=2))
            for movers, others in blocks:
                passed_over = ~self.targets(movers, others).any(axis=2)
                np.copyto(fights[movers, others], -fights[others, movers].T, where=passed_over)
        return fights
