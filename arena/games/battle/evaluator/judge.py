"""Battle Dice's evaluator, which looks up positions, throws and decisions in the game's solution.

Inside this module a chance is the first general's, until `_for_seat_0` converts it.
"""

import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from arena.games import Evaluator, Game, State, Swing
from arena.games.battle.evaluator.forecaster import forecaster_for
from arena.games.battle.evaluator.forecasts import CERTAIN
from arena.games.battle.evaluator.reading import Reading
from arena.games.battle.evaluator.tables import VERSION

_KINDS = {"reroll": "rerolls", "fight": "kills", "spend": "repairs"}


class BattleEvaluator(Evaluator):
    version = VERSION
    strength = (
        "It has all but solved the standard game, and judges each move as if both sides then play their best;"
        " with many more dice or a much larger HQ, its verdicts on rerolls and repairs are rough."
    )
    cost_error = 0.0075  # measured by benchmarks/reviews.py

    def __init__(self, game: Game, cache: Path | None) -> None:
        super().__init__(game)
        self._forecaster = forecaster = forecaster_for(json.dumps(game.options), cache)
        self._army, self._tables, self._solution = forecaster.army, forecaster.tables, forecaster.solution

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def estimate(self, states: Sequence[State]) -> list[float]:
        return [_for_seat_0(state, self._estimate(state)) for state in states]

    def means(self, throws: Sequence[State]) -> list[float]:
        """Return seat 0's mean chance of winning over the results of each throw.

        The forecast tables have it, except for the second general's rethrow, whose results are averaged one
        by one.
        """

        def is_last(state: State) -> bool:
            return bool(state["phase"] == "rethrow" and state["pending"]["seat"] != state["general"])

        listed = iter(super().means(list(filter(is_last, throws))))
        return [next(listed) if is_last(state) else self.estimate([state])[0] for state in throws]

    def action_values(self, views: Sequence[State]) -> list[list[float]]:
        return [
            [
                _for_seat_0(view, chance)
                for chance in self._solution.action_values(view, self.game.legal(view))
            ]
            for view in views
        ]

    def swings(self, path: Sequence[State]) -> list[Swing]:
        """Return seat 0's chance before and after each throw, for the playing styles shown so far.

        The forecast before a throw is the mean of those that may follow it, and both weight the styles alike.
        So there is no bias, however wrong the weights are.
        """
        forecaster, reading = self._forecaster, Reading(self._army, self._tables, self.game.options["hq"])
        roll_off, generals, evidence, stakes, forecasts = [], [], [], [], []
        for state, after in pairwise(path):
            if state["to_move"] is not None:
                reading.note(state, after)
            elif state["phase"] == "roll_off":
                roll_off.append(Swing(*self.estimate([state, after])))
            else:
                generals.append([state["general"]])
                evidence.append(reading.so_far(state["general"]))
                stakes.append(forecaster.styled_stakes(self._solution.situation(state)))
                tied = after["skirmish"] != state["skirmish"]
                forecasts.append(
                    (forecaster.forecast(state), forecaster.tie if tied else forecaster.forecast(after))
                )
        if not forecasts:
            return roll_off
        weights = reading.blend(evidence, np.array(stakes)) / CERTAIN
        chances = np.einsum("twc,tc->tw", np.array(forecasts, np.float32), weights).clip(0, 1)
        return roll_off + list(map(Swing._make, np.where(generals, 1 - chances, chances).tolist()))

    def _estimate(self, state: State) -> float:
        """Return the first general's chance of winning the game.

        Both sides are taken to kill and spend as is best, and to reroll for the largest mean lead in dice.
        """
        if state["phase"] == "roll_off":
            opening = self._estimate(state | {"phase": "throw", "pending": {"seat": 0}})
            roll = state["pending"].get("roll")
            leads = 0.5 if roll is None else (roll - 0.5) / 6
            return leads * opening + (1 - leads) * (1 - opening)
        stakes = self._solution.stakes(self._solution.situation(state))
        if state["phase"] in ("fight", "spend"):
            return float(stakes[self._solution.margin(state) + self._army.dice])
        return (
            float(self._forecaster.forecast(state)[: len(self._tables.knots)] @ stakes[self._tables.knots])
            / CERTAIN
        )


def _for_seat_0(state: State, chance: float) -> float:
    chance = min(max(float(chance), 0.0), 1.0)  # rounding may have left it just outside
    return 1 - chance if state["general"] else chance
