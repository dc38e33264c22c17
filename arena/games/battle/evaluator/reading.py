"""What the decisions so far in a game say of how each seat plays."""

import numpy as np

from arena.games import State
from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.standings import HABITS, repairs_when_behind
from arena.games.battle.evaluator.styles import STYLES
from arena.games.battle.evaluator.tables import Tables

_SLIP = 0.2  # the share of its decisions in which a bot strays from its style
_ALIKE = 0.5  # the chance that two bots were matched because they play alike

_REROLL_SHARES = np.array([style.rerolls for style in STYLES])
_PRIOR = np.array([style.prior for style in STYLES])
_STYLE_PAIRS = _ALIKE * np.diag(_PRIOR) + (1 - _ALIKE) * np.outer(_PRIOR, _PRIOR)


class Reading:
    def __init__(self, army: Army, tables: Tables, hq: int) -> None:
        self._army, self._tables, self._hq = army, tables, hq
        self._is_styled = bool(tables.kills.size)
        # By seat 0's, then seat 1's.
        self._styles = _STYLE_PAIRS.copy() if self._is_styled else np.ones((1, 1))
        self._habits = np.ones((len(HABITS),) * 2 if self._is_styled else (1, 1))

    def weights(self, stakes: Array, general: int) -> Array:
        """Blends stakes, by styles, habits and knot, into the weight of each column of a forecast."""
        self._styles /= self._styles.sum()
        self._habits /= self._habits.sum()
        styles, habits = (self._styles.T, self._habits.T) if general else (self._styles, self._habits)
        weights: Array = (habits.ravel() @ stakes * styles[..., None]).ravel().astype(np.float32)
        return weights

    def reroll(self, state: State, after: State) -> None:
        if not self._is_styled:
            return
        army, tables, seat = self._army, self._tables, state["to_move"]
        mine, theirs = state["lines"][seat], state["lines"][1 - seat]
        line = army.number[tuple(mine)]
        kept = army.without(mine, after["pending"]["units"]) if after["phase"] == "rethrow" else line
        if seat == state["general"]:
            best = tables.first[line]
        else:
            best = (
                tables.answers[army.number[tuple(theirs)], line]
                if state["shown"][1 - seat]
                else tables.blind[line]
            )
        choices = len(army.keeps[line])
        chances = _REROLL_SHARES @ (kept == best, kept == army.distinct[line], 1 / choices)
        _weigh(self._styles, seat, chances, choices)

    def kill(self, state: State, after: State) -> None:
        seat = state["to_move"]
        if not self._is_styled or after["skirmish"] != state["skirmish"]:  # a tie has cleared the lines
            return
        army = self._army
        mover, other = army.number[tuple(state["lines"][seat])], army.number[tuple(state["lines"][1 - seat])]
        if (choices := army.choices(mover, other)) > 1:
            unit = army.fewer[other].tolist().index(army.number[tuple(after["lines"][1 - seat])])
            _weigh(self._styles, seat, self._tables.kills[mover, other, unit], choices)

    def spend(self, state: State, after: State, repair_is_best: bool) -> None:
        if not self._is_styled:
            return
        seat = state["to_move"]
        own, other = state["hq"][seat], state["hq"][1 - seat]
        points = len(state["lines"][seat]) - len(state["lines"][1 - seat])
        repairs = np.array([repair_is_best, repairs_when_behind(own, other, points, self._hq), False])
        _weigh(self._habits, seat, repairs == (after["hq"][seat] > own), 2)


def _weigh(pairs: Array, seat: int, chances: Array, choices: int) -> None:
    """Bayes' rule, given the chance of a seat's decision under each of its hypotheses."""
    likelihood = chances + _SLIP / (1 - _SLIP) / choices
    pairs *= likelihood if seat else likelihood[:, None]
