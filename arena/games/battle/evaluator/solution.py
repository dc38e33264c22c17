"""The tables for one set of rule options, and what is looked up in them often."""

import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arena.games.battle.evaluator import standings
from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.forecasts import CERTAIN
from arena.games.battle.evaluator.rerolls import Plan, Planner
from arena.games.battle.evaluator.tables import is_solved, tables_for


class Situation(NamedTuple):
    """All that a skirmish's stakes depend on."""

    stage: int
    first_hq: int
    second_hq: int


class Solution:
    """Every chance here is the first general's."""

    def __init__(self, rules: str, cache: Path | None) -> None:
        options = json.loads(rules)
        self.army = Army(options)
        self.tables = tables_for(self.army, options, cache)
        self.planner = Planner(self.army, self.tables.fights)
        self.is_solved = is_solved(self.army, options)
        self.stakes = lru_cache(4096)(self._stakes)
        self.styled_stakes = lru_cache(1024)(self._styled_stakes)
        self.spent = lru_cache(4096)(self._spent)
        self.plan = lru_cache(1024)(self._plan)

        # By part: the lines that keeping it can lead to, and their chances.
        self.rethrows = [(np.flatnonzero(odds), odds[odds > 0]) for odds in self.army.odds]
        # Forecasts for a skirmish before its first throw, and for one that has ended level.
        self.opening = self.army.fresh @ self.tables.first_thrown
        self.tie = CERTAIN * np.resize(self.tables.knots == self.army.dice, len(self.opening))

    def _stakes(self, situation: Situation) -> Array:
        """The chance after each margin, under best play."""
        return self._at_stake(self.tables.standings, standings.BEST, situation).ravel()

    def _styled_stakes(self, situation: Situation) -> Array:
        """The same by the pair of habits, and column of a forecast."""
        stakes = self._at_stake(self.tables.styled_standings, standings.HABITS, situation)
        by_habits = stakes[..., self.tables.knots].transpose(2, 3, 0, 1, 4)
        return by_habits.reshape(-1, len(self.opening)).astype(np.float32)

    def _at_stake(self, table: Array, habits: Sequence[str], situation: Situation) -> Array:
        first, second = np.array(situation.first_hq), np.array(situation.second_hq)
        return standings.stakes(table[situation.stage], habits, first, second, self.army.dice)

    def _spent(self, situation: Situation, margin: int) -> tuple[float, float]:
        """The chances if the winner by this margin deals damage, and if it repairs."""
        after = self.tables.standings[situation.stage, 0, 0, 0, 0]
        first, second = np.array(situation.first_hq), np.array(situation.second_hq)
        if margin > 0:
            damage, repair = standings.spent(1 - after.T, first, second, np.array(margin))
            return float(damage), float(repair)
        damage, repair = standings.spent(after, second, first, np.array(-margin))
        return 1 - float(damage), 1 - float(repair)

    def _plan(self, situation: Situation | None) -> Plan:
        """With no situation, the plan for the best expected margin, whose worths are margins."""
        if situation is None:
            return self.planner.plan(self.army.margins)
        if self.is_solved:
            return self.planner.plan(self.stakes(situation))
        plan = self.plan(None)
        thrown, hidden, guessed = (
            np.interp(margins, self.army.margins, self.stakes(situation))
            for margins in (plan.thrown, plan.hidden, plan.guessed)
        )
        return plan._replace(thrown=thrown, hidden=hidden, guessed=guessed)


solution_for = lru_cache(maxsize=2)(Solution)  # a process judges many games by the same rules
