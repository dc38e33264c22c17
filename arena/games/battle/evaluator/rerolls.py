"""Finds the best rerolls in one skirmish of Battle Dice. Every worth here is the first general's.

A *keep* is the part of a line that is not thrown again. The *stakes* are what each margin is worth.
"""

from typing import NamedTuple

import numpy as np

from arena.games.battle.evaluator.army import Army, Array

_NAIVETY = 0.25  # in rounds: the weight of the second general's first guess, that any line may be hidden


class Plan(NamedTuple):
    """Both generals' best rerolls in one skirmish, and the value of each choice to the first general.

    A keep is the dice that are not rethrown. Values are in the unit of the stakes given to `Planner.plan`.
    """

    thrown: Array  # by the first general's keep: its worth, if the rest are thrown and shown
    hidden: Array  # by the first general's line: its worth, if kept whole and hidden
    guessed: Array  # by the second general's keep: its worth against a hidden line
    first: Array  # by line: what the first general keeps
    blind: Array  # by line: what the second general keeps against a hidden line
    value: float  # of the skirmish, before any die is thrown


class Planner:
    """Finds the best rerolls in a skirmish.

    Each method's `stakes` are the value to the first general of ending the skirmish with each lead in dice
    (`army.margins`). That is either a chance of winning the game, or the lead itself.
    """

    def __init__(self, army: Army, fights: Array) -> None:
        self.army = army
        # By both final lines: the index in `stakes` of the fight's margin.
        self.endings = fights[army.bombarded()].astype(np.intp) + army.dice
        self._odds, self._fresh = army.odds.astype(np.float32), army.fresh.astype(np.float32)
        widest = max(map(len, army.keeps))
        self._keeps = np.array([np.pad(keeps, (0, widest - len(keeps)), "edge") for keeps in army.keeps])

    def plan(self, stakes: Array, rounds: int = 16) -> Plan:
        """Return both generals' best rerolls for these stakes, by `rounds` rounds of fictitious play.

        A first general who rerolls nothing keeps its dice hidden. Which dice are worth hiding depends on the
        second general's guess at them, and the guess on what is hidden. So in each round the second general
        guesses from the lines hidden so far, and the first hides lines to suit the recent replies. After
        three rounds, this is how `expert` plays.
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
        """Return the dice that the second general should keep when it can see the first general's.

        The array holds part numbers, and is indexed by the first general's line and then the second's.
        """
        worths = self._worths(stakes)
        return np.stack([keeps[worths[keeps].argmin(axis=0)] for keeps in self.army.keeps], axis=1)

    def _worths(self, stakes: Array) -> Array:
        """Return the skirmish's mean value to the first general, in the unit of `stakes`.

        Rows are the dice that the second general keeps while rethrowing the rest. Columns are the first
        general's final dice.
        """
        return self._odds @ stakes.astype(np.float32)[self.endings].T

    def _answered(self, worths: Array) -> Array:
        """Return the skirmish's value to the first general if the second sees its dice and rerolls best.

        Rows are the second general's dice before rerolling, and columns the first general's. `worths` is from
        `_worths`.
        """
        least = worths.copy()
        for parts in self.army.sizes[1:]:
            for smaller in self.army.fewer[parts].T:
                np.minimum(least[parts], least[smaller], out=least[parts])
        return least[: self.army.lines]


def _best(worth: Array, keeps: Array) -> Array:
    """Return, from each row of `keeps` (choices of dice to keep), the one with the highest `worth`."""
    best: Array = keeps[np.arange(len(keeps)), worth[keeps].argmax(axis=1)]
    return best
