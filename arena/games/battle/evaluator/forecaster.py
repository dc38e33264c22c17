"""Looks up, for a state of Battle Dice, the odds of each margin that its skirmish may end with."""

import json
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from arena.games import State
from arena.games.battle.evaluator import standings
from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.forecasts import CERTAIN
from arena.games.battle.evaluator.solution import Situation, Solution
from arena.games.battle.evaluator.tables import tables_for


class Forecaster:
    """Predicts how a Battle Dice skirmish will end, from tables worked out for one set of rule options.

    `rules` gives those options as JSON.
    """

    def __init__(self, rules: str, cache: Path | None) -> None:
        options = json.loads(rules)
        self.army = army = Army(options)
        self.tables = tables = tables_for(army, options, cache)
        self.solution = Solution(army, options, tables.fights, tables.standings)
        self.styled_stakes = lru_cache(1024)(self._styled_stakes)

        # By part: the lines that keeping it can lead to, and their chances.
        self._rethrows = [(np.flatnonzero(odds), odds[odds > 0]) for odds in army.odds]
        # The forecasts for a skirmish before its first throw, and for one that has ended level.
        self._opening = army.fresh @ tables.first_thrown
        self.tie = CERTAIN * np.resize(tables.knots == army.dice, len(self._opening))

    def forecast(self, state: State) -> Any:
        """Return the odds of each result of a skirmish, from any state before its first kill.

        A result is a margin: the first general's dice left, less the second's. The flat array has the odds of
        each margin for each pair of the two generals' ways of playing (`STYLES`), in units of 1 / `CERTAIN`.
        """
        army, tables = self.army, self.tables
        general, phase = state["general"], state["phase"]
        first, second = state["lines"][general], state["lines"][1 - general]
        if phase == "throw":
            if state["pending"]["seat"] == 0:
                return self._opening
            by_line = tables.second_thrown if general else tables.first_thrown
            return by_line[army.number[tuple(state["lines"][0])]]
        if phase == "rethrow":
            seat = state["pending"]["seat"]
            lines, odds = self._rethrows[army.without(state["lines"][seat], state["pending"]["units"])]
            if seat == general:
                return odds @ tables.shown[lines, army.number[tuple(second)]]
            return odds @ tables.final[army.number[tuple(first)], lines]
        if phase != "reroll":
            return tables.final[army.before_artillery(first), army.before_artillery(second)]
        if state["to_move"] == general:
            return tables.thrown[army.number[tuple(first)], army.number[tuple(second)]]
        if state["shown"][general]:
            return tables.shown[army.number[tuple(first)], army.number[tuple(second)]]
        lines, odds = self._rethrows[tables.blind[army.number[tuple(second)]]]
        return odds @ tables.final[army.number[tuple(first)], lines]

    def _styled_stakes(self, situation: Situation) -> Array:
        """Return the first general's chance of winning the game after each result of this skirmish.

        There is a row for each pair of the generals' `HABITS` of repairing, and the columns are those of
        `forecast`.
        """
        first, second = np.array(situation.first_hq), np.array(situation.second_hq)
        after = self.tables.styled_standings[situation.stage]
        stakes = standings.stakes(after, standings.HABITS, first, second, self.army.dice)
        by_habits = stakes[..., self.tables.knots].transpose(2, 3, 0, 1, 4)
        return by_habits.reshape(-1, len(self._opening)).astype(np.float32)


forecaster_for = lru_cache(maxsize=2)(Forecaster)  # a process judges many games by the same rules
