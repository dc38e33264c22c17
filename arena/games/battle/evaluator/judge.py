"""Battle Dice's positions, throws and decisions, looked up in its solution.

Inside this module a chance is the first general's, until `_for_seat_0` turns it.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from arena.games import Evaluator, Game, State, Swing
from arena.games.battle.evaluator.army import Array
from arena.games.battle.evaluator.reading import Reading
from arena.games.battle.evaluator.solution import Situation, solution_for
from arena.games.battle.evaluator.standings import stage
from arena.games.battle.evaluator.tables import VERSION

_KINDS = {"reroll": "rerolls", "fight": "kills", "spend": "repairs"}


class BattleEvaluator(Evaluator):
    version = VERSION
    strength = (
        "It has all but solved the standard game, and judges each move as if both sides then play their best;"
        " with more than six dice or a large HQ, only its verdicts on kills are exact."
    )

    def __init__(self, game: Game, cache: Path | None) -> None:
        super().__init__(game)
        self._solution = solution_for(json.dumps(game.options), cache)
        self._army, self._tables = self._solution.army, self._solution.tables

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def estimate(self, states: Sequence[State]) -> list[float]:
        return [_for_seat_0(state, self._estimate(state)) for state in states]

    def action_values(self, views: Sequence[State]) -> list[list[float]]:
        return [[_for_seat_0(view, chance) for chance in self._action_values(view)] for view in views]

    def swings(self, path: Sequence[State]) -> list[Swing]:
        reading, swings = Reading(self._army, self._tables, self.game.options["hq"]), []
        for state, after in pairwise(path):
            match state["phase"]:
                case "fight":
                    reading.kill(state, after)
                case "reroll":
                    reading.reroll(state, after)
                case "spend":
                    margin = self._margin(state)
                    damage, repair = self._solution.spent(self._situation(state), margin)
                    reading.spend(state, after, repair_is_best=(repair - damage) * margin > 0)
                case "roll_off":
                    swings.append(Swing(*self.estimate([state, after])))
                case _:
                    swings.append(self._swing(state, after, reading))
        return swings

    def _swing(self, state: State, after: State, reading: Reading) -> Swing:
        """Both figures are read from one list of chances, by the line that lands, so there is no bias."""
        army, solution, general, seat = self._army, self._solution, state["general"], state["pending"]["seat"]
        weights = reading.weights(solution.styled_stakes(self._situation(state)), general)
        enemy = army.number[tuple(state["lines"][1 - seat])]
        if state["phase"] == "rethrow":
            odds = army.odds[army.without(state["lines"][seat], state["pending"]["units"])]
            rows = solution.shown[:, enemy] if seat == general else solution.final[enemy]
        elif seat == 1:
            odds, rows = army.fresh, solution.thrown[:, enemy] if seat == general else solution.thrown[enemy]
        else:
            odds, rows = army.fresh, solution.first_thrown if seat == general else solution.second_thrown
        chances = rows @ weights
        if after["skirmish"] == state["skirmish"]:
            line = after["lines"][seat]
            shot_down = ["plane"] * (army.dice - len(line))
            landed = chances[army.number[(*line, *shot_down)]]
        else:  # a tie with no kills, which has cleared the lines. Its margin of 0 is the middle knot
            knots = len(self._tables.knots)
            landed = weights[knots // 2 :: knots].sum()
        return Swing(_for_seat_0(state, odds @ chances), _for_seat_0(state, landed))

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
        return float(self._forecast(state)[: len(self._tables.knots)] @ stakes[self._tables.knots])

    def _forecast(self, state: State) -> Array:
        army, solution, general = self._army, self._solution, state["general"]
        first, second = self._parts(state)
        match state:
            case {"phase": "throw", "pending": {"seat": 0}}:
                forecast = army.fresh @ solution.first_thrown
            case {"phase": "throw"}:
                forecast = solution.second_thrown[second] if general else solution.first_thrown[first]
            case {"phase": "rethrow", "pending": {"seat": seat, "units": units}}:
                rows = solution.shown[:, second] if seat == general else solution.final[first]
                forecast = army.odds[army.without(state["lines"][seat], units)] @ rows
            case {"to_move": seat} if seat == general:
                forecast = solution.thrown[first, second]
            case {"shown": shown} if shown[general]:
                forecast = solution.shown[first, second]
            case _:
                forecast = army.odds[self._tables.blind[second]] @ solution.final[first]
        return np.asarray(forecast)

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

    def _parts(self, state: State) -> tuple[int, int]:
        """The first general's dice, and the second's."""
        lines, general = state["lines"], state["general"]
        return self._army.number[tuple(lines[general])], self._army.number[tuple(lines[1 - general])]

    def _margin(self, state: State) -> int:
        """The first general's, when a fight that is under way or over has been played at its best."""
        first, second = self._parts(state)
        if state["to_move"] == state["general"]:
            return int(self._tables.fights[first, second])
        return -int(self._tables.fights[second, first])


def _for_seat_0(state: State, chance: float) -> float:
    chance = min(max(float(chance), 0.0), 1.0)  # rounding may have left it just outside
    return 1 - chance if state["general"] else chance
