"""The interface of a game's evaluator, which tells luck from skill. Public: see docs/adding-a-game.md.

Every figure here is seat 0's chance of winning, with a draw counted as half.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import islice, pairwise
from random import Random
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from arena.games.interface import Game, State

_GUESSES = 32  # A decision is judged on this many random guesses at what is hidden.


class Swing(NamedTuple):
    """Seat 0's chance of winning before a throw and after it. The throw's luck is `landed - expected`."""

    expected: float
    landed: float


class Evaluator(ABC):
    """Estimates the chance of winning from the positions of one game, under the rules that `setup` returned.

    An inaccurate evaluator removes less luck, but adds no bias so long as each `Swing.expected` is exactly
    the mean of `Swing.landed` over all results of the throw.
    """

    # Raise the evaluator's version, which is not the game's, whenever a figure would change.
    version: ClassVar[int]
    # This sentence tells the readers of a review how far to trust the evaluator.
    strength: ClassVar[str] = ""
    # This is the measured error of a cost from `action_values`. Without rollouts, as on the site, a move is
    # called a mistake only if it costs twice this much. None means that the error has not been measured.
    cost_error: ClassVar[float | None] = None

    def __init__(self, game: "Game") -> None:
        self.game = game

    @abstractmethod
    def estimate(self, states: Sequence["State"]) -> Sequence[float]:
        """Return seat 0's chance of winning in each state. The states hide nothing, and none is over."""

    # Override the methods below only where the default is too slow or too inaccurate.

    def means(self, throws: Sequence["State"]) -> Sequence[float]:
        """Return, for each state that awaits a throw, the mean of `values` over the throw's results."""
        outcomes = [self.game.outcomes(state) for state in throws]
        values = iter(self.values([state for each in outcomes for _, state in each]))
        return [sum(chance * next(values) for chance, _ in each) for each in outcomes]

    def swings(self, path: Sequence["State"]) -> Sequence[Swing]:
        """Return seat 0's chance of winning before and after each throw in a game's sequence of states.

        The figures for a throw must not depend on anything that happened after it landed.
        """
        steps = [(state, after) for state, after in pairwise(path) if self.game.is_throw(state)]
        expected = self.means([state for state, _ in steps])
        return list(map(Swing, expected, self.values([after for _, after in steps])))

    def action_values(self, views: Sequence["State"]) -> Sequence[Sequence[float]]:
        """Return seat 0's win chance after each legal action, for each decision as the mover sees it."""
        game, rng, judged = self.game, Random(0), []
        for view in views:
            first = game.sample(view, rng)
            guesses = [view] if first == view else [game.sample(view, rng) for _ in range(_GUESSES)]
            legal = game.legal(first)
            values = iter(self.values([game.apply(guess, one)[0] for one in legal for guess in guesses]))
            judged.append([sum(islice(values, len(guesses))) / len(guesses) for _ in legal])
        return judged

    def for_rollouts(self) -> "Evaluator":
        """Return the evaluator that judges games in which `action_values` chooses every move.

        Override this only if `estimate` assumes weaker play than `action_values` does.
        """
        return self

    def kind(self, view: "State") -> str:
        """Return the category under which a review lists this decision, as a plural such as "rerolls"."""
        return str(view["phase"])

    # The arena calls this method; a game need not override it.

    def values(self, states: Sequence["State"]) -> list[float]:
        """Return `estimate` for each state that is not over, and seat 0's result for each that is."""
        over = list(map(self.game.is_over, states))
        going = [state for state, ended in zip(states, over, strict=True) if not ended]
        estimates = iter(self.estimate(going) if going else ())
        return [
            result(self.game.winner(state)) if ended else float(next(estimates))
            for state, ended in zip(states, over, strict=True)
        ]


def result(winner: int | None) -> float:
    """Return seat 0's result in a finished game: 1 for a win, 0.5 for a draw and 0 for a loss."""
    return 0.5 if winner is None else 1.0 - winner
