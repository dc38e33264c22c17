"""What a game may supply so that the arena can tell luck from skill. Public: see docs/adding-a-game.md.

Every figure here is seat 0's chance of winning, with a draw counted as half.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import islice, pairwise
from random import Random
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from arena.games.interface import Game, State

_GUESSES = 32  # at what is hidden, in judging a decision


class Swing(NamedTuple):
    """What one throw did. Its luck is `landed - expected`."""

    expected: float
    landed: float


class Evaluator(ABC):
    """Judges the positions of one game, as `setup` left it.

    A poor judge only saves fewer games. It brings no bias, so long as each `expected` is exactly
    the mean of every `landed` that the dice allowed.
    """

    version: ClassVar[int]  # apart from the game's: raise it whenever a figure would change
    strength: ClassVar[str] = ""  # a sentence for readers of a review, on how far to trust it

    def __init__(self, game: "Game") -> None:
        self.game = game

    @abstractmethod
    def estimate(self, states: Sequence["State"]) -> Sequence[float]:
        """The chance in each of these whole states, none of them over. They come in bulk, for speed."""

    # Write these only where the general way is too slow, or too rough.

    def means(self, throws: Sequence["State"]) -> Sequence[float]:
        """For each throw, the mean of `values` over all that could land."""
        outcomes = [self.game.outcomes(state) for state in throws]
        values = iter(self.values([state for each in outcomes for _, state in each]))
        return [sum(chance * next(values) for chance, _ in each) for each in outcomes]

    def swings(self, path: Sequence["State"]) -> Sequence[Swing]:
        """A swing for each throw that landed along a game's states. None may depend on a later state."""
        steps = [(state, after) for state, after in pairwise(path) if self.game.is_throw(state)]
        expected = self.means([state for state, _ in steps])
        return list(map(Swing, expected, self.values([after for _, after in steps])))

    def action_values(self, views: Sequence["State"]) -> Sequence[Sequence[float]]:
        """The chance after each legal action, for each decision as its seat sees it."""
        game, rng, judged = self.game, Random(0), []
        for view in views:
            first = game.sample(view, rng)
            guesses = [view] if first == view else [game.sample(view, rng) for _ in range(_GUESSES)]
            legal = game.legal(first)
            values = iter(self.values([game.apply(guess, one)[0] for one in legal for guess in guesses]))
            judged.append([sum(islice(values, len(guesses))) / len(guesses) for _ in legal])
        return judged

    def kind(self, view: "State") -> str:
        """What a review files this decision under: a plural, such as "rerolls"."""
        return str(view["phase"])

    # For the arena.

    def values(self, states: Sequence["State"]) -> list[float]:
        """Like `estimate`, but a state that is over has its result."""
        over = list(map(self.game.is_over, states))
        going = [state for state, ended in zip(states, over, strict=True) if not ended]
        estimates = iter(self.estimate(going) if going else ())
        return [
            result(self.game.winner(state)) if ended else float(next(estimates))
            for state, ended in zip(states, over, strict=True)
        ]


def result(winner: int | None) -> float:
    """Seat 0's share of a finished game."""
    return 0.5 if winner is None else 1.0 - winner
