"""Diceland's evaluator. See "The evaluator" in docs/games/diceland.md."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np

from arena.games import Game, State
from arena.games.diceland.evaluator.boards import NOWHERE, Array, Boards, Fields
from arena.games.diceland.evaluator.deal import Deal
from arena.games.diceland.evaluator.network import Network
from arena.games.diceland.evaluator.search import Search, mean_over_throws
from arena.games.diceland.model import UNIT, read_weights
from arena.games.evaluator import Evaluator

_KINDS = {"place": "placements", "attack": "attacks", "choose": "choices of throw", "move": "moves"}


class DicelandEvaluator(Evaluator):
    version = 1
    strength = (
        "The judge is a small network trained by self-play, which looks to the end of the turn: "
        "it beats the expert house bot, but a cost of a few points may be its own error."
    )

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self._network = _network()
        self._search = Search(self._network.fighting)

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
                deal = _deal(self.game.options["hexes"] // 2 + 2)
                chances[numbers] = [deal.chance(*state["hands"]) for state in group]
            else:
                own = self._movers_chances(group, phase, quiet)
                chances[numbers] = np.where(list(map(_mover, group)), 1 - own, own)
        return list(map(float, chances.clip(0, 1)))  # a mean of ones may round to more

    def means(self, throws: Sequence[State]) -> Sequence[float]:
        return self.estimate(throws)  # which is the exact mean, for the deal and for an attack

    def action_values(self, views: Sequence[State]) -> Sequence[Sequence[float]]:
        game = self.game
        afters = [[game.apply(view, action)[0] for action in game.legal(view)] for view in views]
        values = iter(self.values([state for each in afters for state in each]))
        return [list(islice(values, len(each))) for each in afters]

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def _movers_chances(self, states: list[State], phase: str, quiet: int) -> Array:
        if phase in ("throw", "choose"):
            return self._under_attack(states, thrown=phase == "choose")
        boards = self._boards(states)
        if phase == "place":
            hands = [[state["hands"][state["to_move"] ^ other] for other in (0, 1)] for state in states]
            faces = [hand.count(face) for both in hands for hand in both for face in range(1, 7)]
            return self._network.placing(boards, np.reshape(faces, (-1, 2, 6)))
        if phase == "attack":
            return self._network.fighting(boards)
        # A die of the mover's on the target's hexagon has advanced.
        targets = [state["attack"]["target"] if state["attack"] else NOWHERE for state in states]
        return self._search.move(boards, np.array(targets), quiet)

    def _under_attack(self, states: list[State], *, thrown: bool) -> Array:
        # Attacks on one board share their work, if they share its row.
        row_of: dict[object, int] = {}
        rows = np.array(
            [row_of.setdefault((_mover(s), *s["owner"], *s["pips"]), n) for n, s in enumerate(states)]
        )
        attacks = [state["attack" if thrown else "pending"] for state in states]
        pairs = np.array([(attack["with"][0], attack["with"][-1]) for attack in attacks])
        targets = np.array([attack["target"] for attack in attacks])
        values = self._search.attacks(self._boards(states), rows, pairs, targets)
        if not thrown:
            return mean_over_throws(values, pairs)
        rolls = np.array([attack["rolls"] for attack in attacks])
        return np.asarray(np.take_along_axis(values.max(1), rolls - 1, 1).max(1))

    def _boards(self, states: list[State]) -> Boards:
        pips = np.array([state["pips"] for state in states], np.int8)
        own = np.array([state["owner"] for state in states], float) == [[_mover(state)] for state in states]
        return Boards(self._fields, np.zeros(len(states), int), np.where(own, pips, -pips))


def _stage(state: State) -> tuple[str, int]:
    """States that can be judged together: their phase, and `quiet` if the turn ends out of contact."""
    if state["phase"] == "place" and not any(state["pips"]):
        return "deal", 0
    return state["phase"], state["quiet"] + 1 if state["phase"] == "move" and not state["attack"] else 0


def _mover(state: State) -> int:
    return int(state["pending"]["seat"] if state["to_move"] is None else state["to_move"])


@cache
def _network() -> Network:
    return Network({name: np.array(rows, np.float32) / UNIT for name, rows in read_weights().items()})


@cache
def _deal(dice: int) -> Deal:
    # Most bots err more often than the network does, so a good hand is worth a little less to them.
    return Deal(dice, 0.9 * _network().weights["deal"][0].astype(float))
