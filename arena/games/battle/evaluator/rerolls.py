"""Finds the best rerolls in one skirmish of Battle Dice. Every worth here is the first general's.

A *keep* is the part of a line that is not thrown again. The *stakes* are what each margin is worth.
"""

from typing import NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array

_NAIVETY = 0.25  # in rounds: the weight of the second general's first guess, that any line may be hidden


class Plan(NamedTuple):
    """Both generals' best rerolls for some stakes, and what each choice is worth."""

    thrown: Array  # by the first general's keep: its worth, if the rest are thrown and shown
    hidden: Array  # by the first general's line: its worth, if kept whole and hidden
    guessed: Array  # by the second general's keep: its worth against a hidden line
    first: Array  # by line: what the first general keeps
    blind: Array  # by line: what the second general keeps against a hidden line
    value: float  # of the skirmish, before any die is thrown


class Planner:
    """Plans rerolls for one army. Each method's `stakes` give the worth of each of `army.margins`."""

    def __init__(self, army: Army, fights: Array) -> None:
        self.army = army
        # By both final lines: the index in `stakes` of the fight's margin.
        self.endings = fights[army.bombarded()].astype(np.intp) + army.dice
        self._odds, self._fresh = army.odds.astype(np.float32), army.fresh.astype(np.float32)
        widest = max(map(len, army.keeps))
        self._keeps = np.array([np.pad(keeps, (0, widest - len(keeps)), "edge") for keeps in army.keeps])

    def plan(self, stakes: Array, rounds: int = 16) -> Plan:
        """Return the best rerolls for these stakes, by `rounds` rounds of fictitious play.

        Which lines are worth hiding depends on the second general's guess, and the guess on those lines.
        So in each round it guesses from the lines hidden so far, and the first general hides lines to suit
        its recent answers. After three rounds, this is how `expert` plays.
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
        """Return the second general's best keep, by the line shown and its own line."""
        worths = self._worths(stakes)
        return np.stack([keeps[worths[keeps].argmin(axis=0)] for keeps in self.army.keeps], axis=1)

    def _worths(self, stakes: Array) -> Array:
        """Return the skirmish's worth, by the second general's keep and the first general's final line."""
        return self._odds @ stakes.astype(np.float32)[self.endings].T

    def _answered(self, worths: Array) -> Array:
        """Return the worth after the second general's best keep, by its own line and the line shown."""
        least = worths.copy()
        for parts in self.army.sizes[1:]:
            for smaller in self.army.fewer[parts].T:
                np.minimum(least[parts], least[smaller], out=least[parts])
        return least[: self.army.lines]


def _best(worth: Array, keeps: Array) -> Array:
    """Return the keep that is worth most in each row of `keeps`."""
    best: Array = keeps[np.arange(len(keeps)), worth[keeps].argmax(axis=1)]
    return best
