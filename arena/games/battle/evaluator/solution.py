"""Best play in Battle Dice: what each legal action is worth. Every chance here is the first general's."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from arena.games import Action, State
from arena.games.battle.evaluator import standings
from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.rerolls import Plan, Planner
from arena.games.battle.evaluator.tables import is_solved


class Situation(NamedTuple):
    """All that decides how much a skirmish matters: the skirmishes left, and both headquarters' strength."""

    stage: int
    first_hq: int
    second_hq: int


class Solution:
    """Looks up best play in Battle Dice, under one set of rule options.

    `fights` has the result of every fight, and `best_standings` the chances of winning between skirmishes.
    """

    def __init__(self, army: Army, options: Mapping[str, Any], fights: Array, best_standings: Array) -> None:
        self.army, self._options, self._fights, self._standings = army, options, fights, best_standings
        self._planner = Planner(army, fights)
        self.stakes = lru_cache(4096)(self._stakes)
        self.spent = lru_cache(4096)(self._spent)
        self.plan = lru_cache(1024)(self._plan)

    def action_values(self, view: State, legal: Sequence[Action]) -> Sequence[float]:
        """Return the first general's chance of winning after each legal action, from what the mover sees."""
        army, situation, seat = self.army, self.situation(view), view["to_move"]
        mine, theirs = view["lines"][seat], view["lines"][1 - seat]
        if view["phase"] == "spend":
            return self.spent(situation, self.margin(view))[: len(legal)]
        if view["phase"] == "fight":
            mover, sign = army.number[tuple(mine)], -1 if seat == view["general"] else 1
            left = [army.without(theirs, [action["kill"]]) for action in legal]
            return [self.stakes(situation)[army.dice + sign * self._fights[other, mover]] for other in left]
        keeps = [army.without(mine, action["reroll"]) for action in legal]
        worths: Array
        if seat == view["general"]:
            plan = self.plan(situation)
            worths = np.concatenate([plan.hidden, plan.thrown[army.lines :]])[keeps]
        elif view["shown"][view["general"]]:
            endings = self._planner.endings[army.number[tuple(theirs)]]
            worths = army.odds[keeps] @ self.stakes(situation)[endings]
        else:
            worths = self.plan(situation).guessed[keeps]
        return list(worths)

    def situation(self, state: State) -> Situation:
        left, general = self._options["max_skirmishes"] - state["skirmish"], state["general"]
        return Situation(standings.stage(left), state["hq"][general], state["hq"][1 - general])

    def margin(self, state: State) -> int:
        """Return the first general's lead in dice once the fight under way is finished by best play."""
        number, lines, seat = self.army.number, state["lines"], state["to_move"]
        margin = int(self._fights[number[tuple(lines[seat])], number[tuple(lines[1 - seat])]])
        return margin if seat == state["general"] else -margin

    def _stakes(self, situation: Situation) -> Array:
        """Return the first general's chance in the game, for each lead in dice at this skirmish's end."""
        first, second = np.array(situation.first_hq), np.array(situation.second_hq)
        after = self._standings[situation.stage]
        return standings.stakes(after, standings.BEST, first, second, self.army.dice).ravel()

    def _spent(self, situation: Situation, margin: int) -> tuple[float, float]:
        """Return the first general's chance in the game if the skirmish's winner damages, and if it repairs.

        `margin` is the first general's lead in dice, which is negative if the second general won.
        """
        after = self._standings[situation.stage, 0, 0, 0, 0]
        first, second = np.array(situation.first_hq), np.array(situation.second_hq)
        if margin > 0:
            damage, repair = standings.spent(1 - after.T, first, second, np.array(margin))
            return float(damage), float(repair)
        damage, repair = standings.spent(after, second, first, np.array(-margin))
        return 1 - float(damage), 1 - float(repair)

    def _plan(self, situation: Situation | None) -> Plan:
        """Return both generals' best rerolls in a situation, valued as the first general's chance of winning.

        With no situation, they are valued by the first general's mean lead in dice instead.
        """
        if situation is None:
            return self._planner.plan(self.army.margins)
        if is_solved(self.army, self._options):
            return self._planner.plan(self.stakes(situation))
        plan = self.plan(None)
        thrown, hidden, guessed = (
            np.interp(margins, self.army.margins, self.stakes(situation))
            for margins in (plan.thrown, plan.hidden, plan.guessed)
        )
        return plan._replace(thrown=thrown, hidden=hidden, guessed=guessed)
