"""Diceland's evaluator. See "The evaluator" in docs/games/diceland.md."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from arena.games import Game, State
from arena.games.diceland.evaluator.boards import NOWHERE, Array, Boards, Fields
from arena.games.diceland.evaluator.deal import Deal
from arena.games.diceland.evaluator.search import Search, mean_over_throws
from arena.games.evaluator import Evaluator

_KINDS = {"place": "placements", "attack": "attacks", "choose": "choices of throw", "move": "moves"}


class DicelandEvaluator(Evaluator):
    version = 1
    strength = "The judge counts pips, and looks to the end of the turn."

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._search = Search(
            lambda b: 0.5 + 0.5 * np.tanh((b.pips.sum(1) + 1) / np.sqrt(abs(b.pips).sum(1)))
        )
        self._deal = _deal(game.options["hexes"] // 2 + 2)

    @cached_property
    def _fields(self) -> Fields:
        """Made late, so that a game with no field yet can still be asked for its evaluator's version."""
        return Fields([self.game.options["map"]])

    def estimate(self, states: Sequence[State]) -> Sequence[float]:
        alike = defaultdict(list)
        for number, state in enumerate(states):
            alike[_stage(state)].append(number)
        chances = np.empty(len(states))
        for (phase, quiet), numbers in alike.items():
            group = [states[number] for number in numbers]
            if phase == "deal":
                chances[numbers] = [self._deal.chance(*state["hands"]) for state in group]
            else:
                own = self._movers_chances(group, phase, quiet)
                chances[numbers] = np.where(list(map(_mover, group)), 1 - own, own)
        return list(map(float, chances.clip(0, 1)))  # a mean of ones may round to more

    def means(self, throws: Sequence[State]) -> Sequence[float]:
        return self.estimate(throws)  # which is the exact mean, for the deal and for an attack

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def _movers_chances(self, states: list[State], phase: str, quiet: int) -> Array:
        pips = np.array([state["pips"] for state in states], np.int8)
        own = np.array([state["owner"] for state in states], float) == [[_mover(state)] for state in states]
        boards = Boards(self._fields, np.zeros(len(states), int), np.where(own, pips, -pips))
        if phase == "place":
            leads = [
                sum(s["hands"][s["to_move"]][:-2]) - sum(s["hands"][1 - s["to_move"]][:-2]) for s in states
            ]
            return np.asarray(0.5 + 0.5 * np.tanh(0.11 * (boards.pips.sum(1) + leads)))
        if phase == "attack":
            return self._search.judge(boards)
        if phase == "move":
            # A die of the mover's on the target's hexagon has advanced.
            targets = [state["attack"]["target"] if state["attack"] else NOWHERE for state in states]
            return self._search.move(boards, np.array(targets), quiet)
        attacks = [state["attack"] or state["pending"] for state in states]
        pairs = np.array([(attack["with"][0], attack["with"][-1]) for attack in attacks])
        rows = np.arange(len(states))
        values = self._search.attacks(boards, rows, pairs, np.array([attack["target"] for attack in attacks]))
        if phase == "throw":
            return mean_over_throws(values, pairs)
        rolls = np.array([attack["rolls"] for attack in attacks])
        return np.asarray(values.max(1)[rows[:, None], rolls - 1].max(1))


def _stage(state: State) -> tuple[str, int]:
    """States that can be judged together: their phase, and `quiet` if the turn ends out of contact."""
    if state["phase"] == "place" and not any(state["pips"]):
        return "deal", 0
    return state["phase"], state["quiet"] + 1 if state["phase"] == "move" and not state["attack"] else 0


def _mover(state: State) -> int:
    return int(state["pending"]["seat"] if state["to_move"] is None else state["to_move"])


@cache
def _deal(dice: int) -> Deal:
    return Deal(dice, np.array([*(0.66 * np.arange(6)), 0, 0.5]))
