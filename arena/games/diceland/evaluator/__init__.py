"""Diceland's evaluator. See "The evaluator" in docs/games/diceland.md."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path

import numpy as np

from arena.games import Game, State, Swing
from arena.games.diceland.evaluator.boards import NOWHERE, Boards, Fields
from arena.games.diceland.evaluator.deal import HandChances
from arena.games.diceland.evaluator.features import encode, fighting_inputs, placing_inputs
from arena.games.diceland.evaluator.search import Attacks, AttackSearch
from arena.learning.evaluator import SearchingEvaluator
from arena.learning.network import Array, Network
from arena.learning.search import for_seat

WEIGHTS = Path(__file__).with_name("weights.npz")  # written by training/diceland.py
_KINDS = {"place": "placements", "attack": "attacks", "choose": "choices of throw", "move": "moves"}
_ROUT = 3  # a lead in pips, over the root of all pips, beyond which the network gives over 99.8%
_ROUT_SLOPE = 3  # log-odds for each unit of that lead


class DicelandEvaluator(SearchingEvaluator):
    """Estimates win chances in Diceland, by searching to the end of the turn and then asking a network.

    With `replies`, it also searches that many of the next turn's attacks, which is many times slower.
    """

    version = 3
    strength = (
        "It is a small network trained by self-play, which looks to the end of the turn: "
        "it beats the expert house bot, but a cost of a few points may be its own error."
    )
    cost_error = 0.05  # measured by benchmarks/reviews.py

    def __init__(self, game: Game, replies: int = 0) -> None:
        super().__init__(game)
        self._network, self._replies = trained_network(), replies
        self._search = AttackSearch(self._by_replies if replies else self._by_network)

    @cached_property
    def _fields(self) -> Fields:
        """The geometry of the game's field, built on first use because there is none until it is set up."""
        return Fields([self.game.options["map"]])

    def estimate(self, states: Sequence[State]) -> list[float]:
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
                movers = np.array([_mover(state) for state in group])
                chances[numbers] = for_seat(movers, self._movers_chances(group, phase, quiet))
        return list(map(float, chances.clip(0, 1)))  # a mean of ones may round to more than 1

    def swings(self, path: Sequence[State]) -> list[Swing]:
        # A lone attacker's roll is played at once. It is quicker to judge it before that, with its throw.
        return super().swings([*path[:1], *(_roll_unplayed(state, after) for state, after in pairwise(path))])

    def kind(self, view: State) -> str:
        return _KINDS[view["phase"]]

    def _by_network(self, boards: Boards) -> Array:
        """Return the next attacker's chance on each board. A formula judges a rout, which is quicker."""
        lead = boards.pips.sum(1) / np.sqrt(abs(boards.pips).sum(1))
        chances: Array = 1 / (1 + np.exp(-_ROUT_SLOPE * lead))
        if (contested := abs(lead) <= _ROUT).any():
            chances[contested] = self._network.chances(fighting_inputs(boards[contested]))
        return chances

    def _by_replies(self, boards: Boards) -> Array:
        return AttackSearch(self._by_network).before_attack(boards, self._replies)

    def _movers_chances(self, states: list[State], phase: str, quiet: int) -> Array:
        if phase == "throw":
            return self._during_attack(states)
        boards = self._boards(states)
        if phase == "place":
            hands = [[state["hands"][state["to_move"] ^ other] for other in (0, 1)] for state in states]
            faces = [hand.count(face) for both in hands for hand in both for face in range(1, 7)]
            inputs, opens = placing_inputs(boards, np.reshape(faces, (-1, 2, 6)))
            return for_seat(~opens, self._network.chances(inputs))
        if phase == "attack":
            return self._search.judge(boards)
        # A die of the mover's on the target's hexagon has just advanced, and so cannot move.
        targets = [state["attack"]["target"] if state["attack"] else NOWHERE for state in states]
        return self._search.before_move(boards, np.array(targets), quiet)

    def _during_attack(self, states: list[State]) -> Array:
        """Return the attacker's chance of winning the game, in states where an attack is declared.

        Each state awaits either the throw, or the choice between two thrown dice.
        """
        row_of: dict[object, int] = {}  # attacks on equal boards get the same row, and so share their search
        rows = [row_of.setdefault((_mover(s), *s["owner"], *s["pips"]), n) for n, s in enumerate(states)]
        declared = [state["attack"] or state["pending"] for state in states]
        pairs = [(attack["with"][0], attack["with"][-1]) for attack in declared]
        attacks = Attacks(
            np.array(rows), np.array(pairs), np.array([attack["target"] for attack in declared])
        )
        values = self._search.after_throws(self._boards(states), attacks)
        chances, by_roll = attacks.means(values), values.max(1).tolist()
        for number, attack in enumerate(declared):
            if "rolls" in attack:
                chances[number] = max(by_roll[number][roll - 1] for roll in attack["rolls"])
        return chances

    def _boards(self, states: list[State]) -> Boards:
        pips = np.array([state["pips"] for state in states], np.int8)
        own = np.array([state["owner"] for state in states], float) == [[_mover(state)] for state in states]
        return Boards(self._fields, np.zeros(len(states), int), np.where(own, pips, -pips))


def _stage(state: State) -> tuple[str, int]:
    """Return a key by which states are grouped to be judged in one batch.

    It is a phase, and the number of quiet turns (with no attack or contact) once this turn ends.
    """
    if state["phase"] == "place" and not any(state["pips"]):
        return "deal", 0
    if state["phase"] == "choose":
        return "throw", 0
    return state["phase"], state["quiet"] + 1 if state["phase"] == "move" and not state["attack"] else 0


def _roll_unplayed(state: State, after: State) -> State:
    """Return the state `after`, rewound to before the roll is applied if a lone attacker's throw led to it.

    The rewound state has the same chance of winning, and is quicker to judge.
    """
    if state["phase"] != "throw" or after["phase"] == "choose":
        return after
    attack = state["pending"]
    target = attack["target"]
    if after["owner"][target] == attack["seat"]:  # a capture
        roll = after["pips"][target]
    else:  # a hit, or else a miss, and then a 6 misses too
        roll = state["pips"][target] - after["pips"][target] or 6
    return state | {"phase": "choose", "to_move": attack["seat"], "attack": attack | {"rolls": [roll]}}


def _mover(state: State) -> int:
    return int(state["pending"]["seat"] if state["to_move"] is None else state["to_move"])


@cache
def trained_network() -> Network:
    return Network.load(WEIGHTS, encode)


@cache
def _deal(dice: int) -> HandChances:
    # Most bots err more often than the network does, so a good hand is worth a little less to them.
    return HandChances(dice, 0.9 * trained_network().weights["deal"].astype(float))
