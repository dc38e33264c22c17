"""What a tournament format is: a pure rule for who plays next, and for the final order."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

if TYPE_CHECKING:
    from arena.rating import Tally

# Entrants are numbers, counted from 0. A round's results are in the order of its pairings.
Results = Sequence[Sequence["Tally"]]


class Pairing(NamedTuple):
    """`games` games, half in each seat. If that is odd, `first` has seat 0 once more."""

    first: int
    second: int
    games: int


class Standing(NamedTuple):
    entrant: int
    place: int  # from 1; entrants that nothing separates share a place
    points: float
    wins: int
    draws: int
    losses: int
    tie_breaks: tuple[float, ...] = ()  # named by the format's `tie_breaks`


@dataclass(frozen=True)
class Format(ABC):
    """The same settings and results always give the same next round.

    That is what lets a tournament be resumed and verified, so a released format never changes.
    """

    name: ClassVar[str]
    summary: ClassVar[str]  # for readers of the standings: how points and ties work
    tie_breaks: ClassVar[tuple[str, ...]] = ()
    seeded: ClassVar[bool] = False  # wants its entrants in order of rating, best first
    uses_history: ClassVar[bool] = False  # wants `history`

    entrants: int
    games: int  # for each pairing
    rounds: int | None = None
    budget: int | None = None
    history: Sequence["Tally"] = ()  # the entrants' rated games before this tournament

    @property
    @abstractmethod
    def most_games(self) -> int:
        """A bound that the whole tournament never passes."""

    @abstractmethod
    def next_round(self, results: Results) -> list[Pairing]:
        """The pairings that follow these finished rounds; none when the tournament is over."""

    @abstractmethod
    def standings(self, results: Results) -> list[Standing]:
        """Every entrant, best first, after these finished rounds."""
