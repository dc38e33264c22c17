"""Infers each seat's style of play, and its habit of spending, from its decisions so far in a game."""

from collections.abc import Iterable, Sequence

import numpy as np

from arena.games import State
from arena.games.battle.evaluator.army import Army, Array
from arena.games.battle.evaluator.standings import HABITS, repairs_when_behind
from arena.games.battle.evaluator.styles import KILL_RULES, STYLES
from arena.games.battle.evaluator.tables import Tables

_SLIP = 0.2  # the odds that a bot strays from its style, and decides at random
_TELLING = 4  # styles are inferred from only so many skirmishes: more would take time and add little
_ALIKE = 0.5  # the chance that two bots were matched because they play alike

_PRIOR = np.array([style.prior for style in STYLES])
_PAIRS = _ALIKE * np.diag(_PRIOR) + (1 - _ALIKE) * np.outer(_PRIOR, _PRIOR)
_KILL_RULES = [KILL_RULES.index(style.kills) for style in STYLES]


class Reading:
    """Infers how each seat plays from its decisions in a game, so that luck is judged for those players.

    It keeps the likelihood of each of `STYLES` (of rerolling and killing) and `HABITS` (of repairing). They
    are in lists, as numpy is slow on so few numbers.
    """

    def __init__(self, army: Army, tables: Tables, hq: int) -> None:
        self._army, self._tables, self._hq = army, tables, hq
        self._count = len(STYLES) if tables.kills.size else 1
        self._styles = [[1.0] * self._count] * 2
        self._habits = [[1.0] * len(HABITS)] * 2

    def note(self, state: State, after: State) -> None:
        """Update the likelihoods of a seat's styles and habits by its decision from `state` to `after`."""
        if state["phase"] == "spend":
            self._note_spend(state, after)
        elif self._count > 1 and state["skirmish"] <= _TELLING:
            (self._note_kill if state["phase"] == "fight" else self._note_reroll)(state, after)

    def so_far(self, general: int) -> list[float]:
        """Return the likelihoods of both generals' styles and then their habits, as one row for `blend`."""
        styles, habits = self._styles, self._habits
        return styles[general] + styles[1 - general] + habits[general] + habits[1 - general]

    def blend(self, evidence: Sequence[list[float]], stakes: Array) -> Array:
        """Return the weights that turn a skirmish's forecast into the first general's chance in the game.

        There is a row of weights for each row of `evidence`, and a column for each of the forecast's. A
        weight is the probability of that column's styles, times the chance of winning after its result.
        `stakes` holds those chances, indexed by row, pair of habits and column.
        """
        rows, count = np.array(evidence), self._count
        styles = _paired(rows[:, : 2 * count], _PAIRS[:count, :count].ravel())
        habits = _paired(rows[:, 2 * count :], 1.0)
        return np.asarray(
            (habits[:, None].astype(np.float32) @ stakes)[:, 0]
            * styles.repeat(len(self._tables.knots), axis=1)
        )

    def _note_reroll(self, state: State, after: State) -> None:
        army, tables, seat = self._army, self._tables, state["to_move"]
        mine, theirs = state["lines"][seat], state["lines"][1 - seat]
        line = army.number[tuple(mine)]
        kept = army.without(mine, after["pending"]["units"]) if after["phase"] == "rethrow" else line
        chances = tables.keeps[line, kept].tolist()
        if seat != state["general"]:  # the best style, at index 0, rerolls differently as second general
            best = tables.answers[army.number[tuple(theirs)]] if state["shown"][1 - seat] else tables.blind
            chances[0] = float(kept == best.item(line))
        self._styles[seat] = _weighed(self._styles[seat], chances, len(army.keeps[line]))

    def _note_kill(self, state: State, after: State) -> None:
        army, seat, lines = self._army, state["to_move"], state["lines"]
        mover = army.number[tuple(lines[seat])]
        targets = army.prey[mover].intersection(lines[1 - seat])
        if len(targets) > 1 and (left := after["lines"][1 - seat]):  # a tie clears the lines
            other = army.number[tuple(lines[1 - seat])]
            unit = army.fewer[other].tolist().index(army.number[tuple(left)])
            by_rule = self._tables.kills[mover, other, unit].tolist()
            self._styles[seat] = _weighed(
                self._styles[seat], [by_rule[rule] for rule in _KILL_RULES], len(targets)
            )

    def _note_spend(self, state: State, after: State) -> None:
        seat = state["to_move"]
        own, other = state["hq"][seat], state["hq"][1 - seat]
        points = len(state["lines"][seat]) - len(state["lines"][1 - seat])
        repaired = after["hq"][seat] > own
        chances = [float(repairs_when_behind(own, other, points, self._hq) == repaired), float(not repaired)]
        self._habits[seat] = _weighed(self._habits[seat], chances, 2)


def _paired(likelihoods: Array, prior: Array | float) -> Array:
    """Return the chance of each pair of styles or habits, from the two generals' likelihoods side by side."""
    both = likelihoods.reshape(len(likelihoods), 2, -1)
    pairs = (both[:, 0, :, None] * both[:, 1, None]).reshape(len(both), -1) * prior
    return np.asarray(pairs / pairs.sum(axis=1, keepdims=True))


def _weighed(likelihoods: list[float], chances: Iterable[float], choices: int) -> list[float]:
    """Return a seat's likelihoods of each style or habit, updated by one decision among `choices` actions.

    `chances` is how likely each was to make that decision. The result is rescaled so that it never vanishes.
    """
    slip, scale = _SLIP / choices, max(likelihoods)
    return [old / scale * (chance + slip) for old, chance in zip(likelihoods, chances, strict=True)]
