"""The best rerolls in one skirmish, for given stakes. Every worth here is the first general's."""

from typing import NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array

_NAIVETY = 0.25  # in rounds: the weight of the second general's first guess, that any line may be hidden


class Plan(NamedTuple):
    thrown: Array  # by the first general's keep: its worth, if the rest are thrown and shown
    hidden: Array  # by the first general's line: its worth, if kept whole and hidden
    guessed: Array  # by the second general's keep: its worth against a hidden line
    first: Array  # by line: what the first general keeps
    blind: Array  # by line: what the second general keeps against a hidden line
    value: float


class Planner:
    """`stakes` are the worth of each of `army.margins`."""

    def __init__(self, army: Army, fights: Array) -> None:
        self.army = army
        self.endings = (
            fights[army.bombarded()].astype(np.intp) + army.dice
        )  # by both lines: a place in stakes
        self._odds, self._fresh = army.odds.astype(np.float32), army.fresh.astype(np.float32)
        widest = max(map(len, army.keeps))
        self._keeps = np.array([np.pad(keeps, (0, widest - len(keeps)), "edge") for keeps in army.keeps])

    def plan(self, stakes: Array, rounds: int = 16) -> Plan:
        """Which lines are worth hiding depends on the second general's guess, and the guess on the lines.

        So they take turns, as in fictitious play: the guess is at the lines hidden so far, and lines
        are hidden to suit the recent answers. After three rounds, this is how `expert` plays.
        """
        fresh, worths = self._fresh, self._worths(stakes)
        thrown = self._odds @ (fresh @ self._answered(worths))
        rethrows = _best(thrown, self._keeps[:, 1:])
        guess, met = _NAIVETY * fresh, []
        for played in range(1, rounds + 1):
            met.append(fresh @ worths[_best(-(worths @ guess), self._keeps)])
            recent = met[2 * played // 3 :]
            hidden = sum(recent[1:], recent[0]) / len(recent)
            hides = hidden >= thrown[rethrows]
            guess += fresh * hides
        guessed = worths @ guess / guess.sum()
        return Plan(
            thrown=thrown,
            hidden=hidden,
            guessed=guessed,
            first=np.where(hides, self._keeps[:, 0], rethrows),
            blind=_best(-guessed, self._keeps),
            value=float(fresh @ np.maximum(hidden, thrown[rethrows])),
        )

    def answers(self, stakes: Array) -> Array:
        """By the line shown and the second general's line: the best keep."""
        worths = self._worths(stakes)
        return np.stack([keeps[worths[keeps].argmin(axis=0)] for keeps in self.army.keeps], axis=1)

    def _worths(self, stakes: Array) -> Array:
        """By the second general's keep, and the first general's line."""
        return self._odds @ stakes.astype(np.float32)[self.endings].T

    def _answered(self, worths: Array) -> Array:
        """By the second general's line, and the line shown: the worth once the best keep answers it."""
        least = worths.copy()
        for parts in self.army.sizes[1:]:
            for smaller in self.army.fewer[parts].T:
                np.minimum(least[parts], least[smaller], out=least[parts])
        return least[: self.army.lines]


def _best(worth: Array, keeps: Array) -> Array:
    """From each row of `keeps`, the one that is worth most."""
    best: Array = keeps[np.arange(len(keeps)), worth[keeps].argmax(axis=1)]
    return best
