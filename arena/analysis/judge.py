"""Decides which moves are mistakes. See docs/reviews.md.

A move that the evaluator's quick estimate finds costly is only a *suspect*. A suspect is *settled* by solving
its position or, failing that, by rollouts: playing on many times from the move played and from the better
one.
"""

import time
from dataclasses import dataclass
from math import hypot, inf, sqrt
from random import Random
from statistics import fmean, stdev
from typing import NamedTuple

from msgspec.structs import replace

from arena.analysis.rollouts import Rollouts
from arena.analysis.solver import Solver
from arena.analysis.words import LEAST_MISTAKE
from arena.games import Action, Evaluator, Game, State
from arena.records.record import Decision

# A comparison of two actions doubles its trials as long as it stays within both of these limits.
_FIRST_TRIALS, _MOST_TRIALS, _MOST_STEPS = 16, 1024, 64_000
_LEAST_ERROR = 0.005  # Rollouts are played by the evaluator, so no number of them makes a cost exact.
_ROUNDING = 1e-9


class Effort(NamedTuple):
    """How much work may go into confirming suspected mistakes.

    It is counted in states and steps, not in seconds, so that a review gives the same result every time.
    """

    states: int  # A position is solved if no more than this many states can follow it.
    steps: int  # Rollouts stop after about this many evaluated actions and throws.


QUICK = Effort(states=1000, steps=0)  # for the site, and for pages that are made by the hundred
THOROUGH = Effort(states=12_000, steps=400_000)


@dataclass
class EffortBudget:
    """The work that one review may do to confirm mistakes, and how much of it has been used."""

    effort: Effort
    deadline: float = inf  # by `time.monotonic`
    used: int = 0

    @property
    def is_spent(self) -> bool:
        return self.used >= self.effort.steps or time.monotonic() > self.deadline


def is_mistake(decision: Decision) -> bool:
    """Say whether a decision's cost is large enough, and certain enough, to call it a mistake."""
    return decision.error is not None and _is_shown(decision.cost, decision.error)


def is_suspect(decision: Decision) -> bool:
    """Say whether a decision's cost would make it a mistake, if it were confirmed."""
    return decision.cost >= LEAST_MISTAKE


def for_mover(view: State, chances: list[float]) -> list[float]:
    """Turn seat 0's chances into those of the seat that is to move."""
    return [1 - chance for chance in chances] if view["to_move"] else chances


def compared(decision: Decision, legal: list[Action], chances: list[float]) -> Decision:
    """Give a decision its best action and its cost, from the mover's chance after each legal action."""
    cost = max(chances) - chances[legal.index(decision.played)]
    if cost < _ROUNDING:
        return replace(decision, better=decision.played, cost=0.0)
    return replace(decision, better=legal[chances.index(max(chances))], cost=cost)


def solved(game: Game, solver: Solver, state: State, decision: Decision) -> Decision | None:
    """Return a decision with its exact cost, or None if its position cannot be solved."""
    if (chances := solver.action_values(state)) is None:
        return None
    exact = replace(decision, error=0.0, method="exact")
    return compared(exact, game.legal(state), for_mover(state, chances))


def rolled_out(evaluator: Evaluator, state: State, decision: Decision, budget: EffortBudget) -> Decision:
    """Return a suspect decision with the cost that rollouts give it.

    If the effort allows no rollouts at all, the quick estimate stands with the evaluator's measured error.
    If the budget has run out, the cost is left unconfirmed.
    """
    if not budget.effort.steps:
        return decision
    if budget.is_spent:
        return replace(decision, error=None)
    view = evaluator.game.view(state, decision.seat)
    ceiling = _ceiling(evaluator.game, view, decision.cost)
    cost, error = _measure(Rollouts(evaluator, view), decision.better, decision.played, ceiling, budget)
    return replace(decision, cost=max(cost, 0.0), error=error, method="rollouts")


def settled(evaluator: Evaluator, state: State, decision: Decision, budget: EffortBudget) -> Decision:
    """Settle one suspect decision, exactly if its position is small and otherwise by rollouts."""
    solver = Solver(evaluator.game, budget.effort.states)
    exact = solved(evaluator.game, solver, state, decision)
    budget.used += solver.steps
    return exact or rolled_out(evaluator, state, decision, budget)


class Ranking(NamedTuple):
    """A decision's legal actions with the mover's chance after each, the best first."""

    moves: list[tuple[Action, float]]
    is_exact: bool


def ranked(evaluator: Evaluator, view: State) -> Ranking:
    """Rank the actions of a decision as its mover sees it: exactly if it is small, or else by estimate."""
    game = evaluator.game
    state = game.sample(view, Random(0))
    exact = Solver(game, THOROUGH.states).action_values(state)
    chances = for_mover(view, exact or list(map(float, evaluator.action_values([view])[0])))
    moves = sorted(zip(game.legal(state), chances, strict=True), key=lambda move: -move[1])
    return Ranking(moves, is_exact=exact is not None)


def acceptable(evaluator: Evaluator, view: State, ranking: Ranking, played: Action | None) -> list[Action]:
    """Return every action that is not shown to be a mistake, the best first.

    The action that was played is examined first, and then the others from the worst, until the budget ends.
    """
    best, most = ranking.moves[0]
    suspects = [move for move in reversed(ranking.moves) if most - move[1] >= LEAST_MISTAKE]
    suspects.sort(key=lambda move: move[0] != played)
    rollouts, budget = Rollouts(evaluator, view), EffortBudget(THOROUGH._replace(steps=THOROUGH.steps // 2))

    def is_confirmed(action: Action, chance: float) -> bool:
        ceiling = _ceiling(evaluator.game, view, most - chance)
        return not budget.is_spent and _is_shown(*_measure(rollouts, best, action, ceiling, budget))

    refused = [action for action, chance in suspects if ranking.is_exact or is_confirmed(action, chance)]
    return [action for action, _ in ranking.moves if action not in refused]


def _ceiling(game: Game, view: State, estimate: float) -> float:
    """Return the most that rollouts may say a move cost: `estimate` if anything is hidden, or else no limit.

    Rollouts guess what is hidden without reading the opponent's earlier moves, which an evaluator may do.
    """
    return inf if game.sample(view, Random(0)) == view else estimate


def _is_shown(cost: float, error: float) -> bool:
    return cost >= max(LEAST_MISTAKE, 2 * error)


def _measure(
    rollouts: Rollouts, better: Action, played: Action, ceiling: float, budget: EffortBudget
) -> tuple[float, float]:
    """Return how much more `better` wins than `played` in rollouts, and the error of that (about 95%).

    Trials are added until the difference is shown to be a mistake, or has little hope of that.
    """
    began, trials = rollouts.steps, _FIRST_TRIALS
    while True:
        gains = [one - other for one, other in zip(*rollouts.results([better, played], trials), strict=True)]
        steps = rollouts.steps - began
        affordable = min(_MOST_TRIALS, trials * _MOST_STEPS // max(steps, 1))
        cost, error = min(fmean(gains), ceiling), _error(gains, trials)
        has_hope = affordable >= 2 * trials and _is_shown(
            min(cost + error / 2, ceiling), _error(gains, affordable)
        )
        if _is_shown(cost, error) or not has_hope or time.monotonic() > budget.deadline:
            budget.used += steps
            return cost, error
        trials *= 2


def _error(gains: list[float], trials: int) -> float:
    """Return the error that the mean of this many trials would have, if they were spread like `gains`."""
    return hypot(2 * stdev(gains) / sqrt(trials), _LEAST_ERROR)
