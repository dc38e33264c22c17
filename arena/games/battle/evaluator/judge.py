"""Battle Dice's positions, throws and decisions, looked up in its solution.

Inside this module a chance is the first general's, until `_for_seat_0` turns it.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from arena.games import Evaluator, Game, State, Swing
from arena.games.battle.evaluator.army import Array
from arena.games.battle.evaluator.forecasts import CERTAIN
from arena.games.battle.evaluator.reading import Reading
from arena.games.battle.evaluator.solution import Situation, solution_for
from arena.games.battle.evaluator.standings import stage
from arena.games.battle.evaluator.tables import VERSION

_KINDS = {"reroll": "rerolls", "fight": "kills", "spend": "repairs"}


class BattleEvaluator(Evaluator):
    version = VERSION
    strength = (
        "It has all but solved the standard game, and judges each move as if both sides then play their best;"
        " with many more dice or a much larger HQ, its verdicts on rerolls and repairs are rough."
    )

    def __init__(self, game: Game, cache: Path | None) -> None:
        super().__init__(game)
        self._solution = solution_for(json.dumps(game.options), cache)
        self._army, self._tables = self._solution.army, self._solution.tables

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def estimate(self, states: Sequence[State]) -> list[float]:
        return [_for_seat_0(state, self._estimate(state)) for state in states]

    def means(self, throws: Sequence[State]) -> list[float]:
        """A forecast is the mean of the next ones. Only a skirmish's last throw leads past the forecasts."""

        def is_last(state: State) -> bool:
            return bool(state["phase"] == "rethrow" and state["pending"]["seat"] != state["general"])

        listed = iter(super().means(list(filter(is_last, throws))))
        return [next(listed) if is_last(state) else self.estimate([state])[0] for state in throws]

    def action_values(self, views: Sequence[State]) -> list[list[float]]:
        return [[_for_seat_0(view, chance) for chance in self._action_values(view)] for view in views]

    def swings(self, path: Sequence[State]) -> list[Swing]:
        """The forecast before a throw is the mean of those that may follow it, and both are weighed by
        the same earlier decisions. So there is no bias, however wrong the weights are.
        """
        solution, reading = self._solution, Reading(self._army, self._tables, self.game.options["hq"])
        roll_off, generals, evidence, stakes, forecasts = [], [], [], [], []
        for state, after in pairwise(path):
            if state["to_move"] is not None:
                reading.note(state, after)
            elif state["phase"] == "roll_off":
                roll_off.append(Swing(*self.estimate([state, after])))
            else:
                generals.append([state["general"]])
                evidence.append(reading.so_far(state["general"]))
                stakes.append(solution.styled_stakes(self._situation(state)))
                tied = after["skirmish"] != state["skirmish"]
                forecasts.append((self._forecast(state), solution.tie if tied else self._forecast(after)))
        if not forecasts:
            return roll_off
        weights = reading.blend(evidence, np.array(stakes)) / CERTAIN
        chances = np.einsum("twc,tc->tw", np.array(forecasts, np.float32), weights).clip(0, 1)
        return roll_off + list(map(Swing._make, np.where(generals, 1 - chances, chances).tolist()))

    def _estimate(self, state: State) -> float:
        """The fights and the spending are the best, and the rerolls seek the best expected margin."""
        if state["phase"] == "roll_off":
            opening = self._estimate(state | {"phase": "throw", "pending": {"seat": 0}})
            roll = state["pending"].get("roll")
            leads = 0.5 if roll is None else (roll - 0.5) / 6
            return leads * opening + (1 - leads) * (1 - opening)
        stakes = self._solution.stakes(self._situation(state))
        if state["phase"] in ("fight", "spend"):
            return float(stakes[self._margin(state) + self._army.dice])
        return float(self._forecast(state)[: len(self._tables.knots)] @ stakes[self._tables.knots]) / CERTAIN

    def _forecast(self, state: State) -> Any:
        """The odds of each margin, for each pair of styles, at any point before the first kill."""
        army, solution, tables = self._army, self._solution, self._tables
        general, phase = state["general"], state["phase"]
        first, second = state["lines"][general], state["lines"][1 - general]
        if phase == "throw":
            if state["pending"]["seat"] == 0:
                return solution.opening
            by_line = tables.second_thrown if general else tables.first_thrown
            return by_line[army.number[tuple(state["lines"][0])]]
        if phase == "rethrow":
            seat = state["pending"]["seat"]
            lines, odds = solution.rethrows[army.without(state["lines"][seat], state["pending"]["units"])]
            if seat == general:
                return odds @ tables.shown[lines, army.number[tuple(second)]]
            return odds @ tables.final[army.number[tuple(first)], lines]
        if phase != "reroll":
            return tables.final[army.before_artillery(first), army.before_artillery(second)]
        if state["to_move"] == general:
            return tables.thrown[army.number[tuple(first)], army.number[tuple(second)]]
        if state["shown"][general]:
            return tables.shown[army.number[tuple(first)], army.number[tuple(second)]]
        lines, odds = solution.rethrows[tables.blind[army.number[tuple(second)]]]
        return odds @ tables.final[army.number[tuple(first)], lines]

    def _action_values(self, view: State) -> Sequence[float]:
        army, solution, situation = self._army, self._solution, self._situation(view)
        legal = self.game.legal(view)
        if view["phase"] == "spend":
            return solution.spent(situation, self._margin(view))[: len(legal)]
        if view["phase"] == "fight":
            seat, stakes = view["to_move"], solution.stakes(situation)
            mover, sign = army.number[tuple(view["lines"][seat])], -1 if seat == view["general"] else 1
            left = [army.without(view["lines"][1 - seat], [action["kill"]]) for action in legal]
            return [stakes[army.dice + sign * self._tables.fights[other, mover]] for other in left]
        mine, theirs = view["lines"][view["to_move"]], view["lines"][1 - view["to_move"]]
        keeps = [army.without(mine, action["reroll"]) for action in legal]
        worths: Array
        if view["to_move"] == view["general"]:
            plan = solution.plan(situation)
            worths = np.concatenate([plan.hidden, plan.thrown[army.lines :]])[keeps]
        elif view["shown"][view["general"]]:
            endings = solution.planner.endings[army.number[tuple(theirs)]]
            worths = army.odds[keeps] @ solution.stakes(situation)[endings]
        else:
            worths = solution.plan(situation).guessed[keeps]
        return list(worths)

    def _situation(self, state: State) -> Situation:
        left, general = self.game.options["max_skirmishes"] - state["skirmish"], state["general"]
        return Situation(stage(left), state["hq"][general], state["hq"][1 - general])

    def _margin(self, state: State) -> int:
        """The first general's, when a fight that is under way or over has been played at its best."""
        number, lines, seat = self._army.number, state["lines"], state["to_move"]
        margin = int(self._tables.fights[number[tuple(lines[seat])], number[tuple(lines[1 - seat])]])
        return margin if seat == state["general"] else -margin


def _for_seat_0(state: State, chance: float) -> float:
    chance = min(max(float(chance), 0.0), 1.0)  # rounding may have left it just outside
    return 1 - chance if state["general"] else chance
