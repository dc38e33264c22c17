"""What a tournament format is: a pure rule for who plays next, and for the final order."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from arena.errors import ArenaError
from arena.stats.score import Score, Tally, totals

# Entrants are numbers, counted from 0. A round's results are in the order of its pairings, and
# each is from the side of its pairing's `first`.
Results = Sequence[Sequence[Tally]]


class Pairing(NamedTuple):
    """`games` games, half in each seat. If that is odd, `first` has seat 0 once more."""

    first: int
    second: int
    games: int


class Standing(NamedTuple):
    entrant: int
    place: int  # from 1; entrants that nothing separates share a place
    points: float
    score: Score
    tie_breaks: tuple[float, ...] = ()  # named by the format's `tie_breaks`


class Match(NamedTuple):
    """One box of a Swiss round or of a bracket."""

    first: int
    second: int | None  # None for a bye
    legs: tuple[Tally, ...]  # from `first`'s side: the match, then any tie-breaks
    winner: int | None  # None if it was drawn or is not over


@dataclass(frozen=True)
class Format(ABC):
    """The same settings and results always give the same next round.

    That is what lets a tournament be resumed and verified, so a released format never changes.
    """

    name: ClassVar[str]
    summary: ClassVar[str]  # for readers of the standings: how points and ties work
    tie_breaks: ClassVar[tuple[str, ...]] = ()
    ordered_by_rating: ClassVar[bool] = False  # wants its entrants in order of rating, best first
    uses_history: ClassVar[bool] = False  # wants `history`
    settings: ClassVar[tuple[str, ...]] = ()  # which of `rounds` and `budget` it takes

    entrants: int
    games: int  # for each pairing
    rounds: int | None = None
    budget: int | None = None
    history: Sequence[Tally] = ()  # the entrants' rated games before this tournament

    def __post_init__(self) -> None:
        if self.entrants < 2:
            raise ArenaError(f"A tournament needs at least 2 bots, and has {self.entrants}: enter more.")
        self.check_settings(self.rounds, self.budget)
        for setting, value in (("games", self.games), ("rounds", self.rounds), ("budget", self.budget)):
            if value is not None and value < 1:
                raise ArenaError(f"--{setting} must be at least 1, not {value}.")

    @classmethod
    def check_settings(cls, rounds: int | None, budget: int | None) -> None:
        for setting, value in (("rounds", rounds), ("budget", budget)):
            if value is not None and setting not in cls.settings:
                raise ArenaError(
                    f"The {cls.name} format has no use for --{setting}: leave it out of the command, "
                    "and of any --config file."
                )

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

    def layout(self, results: Results) -> list[list[Match]]:
        """The matches stage by stage, for a format that has stages worth showing."""
        return []

    def _default(self, setting: str, value: int) -> None:
        if getattr(self, setting) is None:
            object.__setattr__(self, setting, value)

    def _table(self, results: Results, merits: Sequence[tuple[float, ...]]) -> list[Standing]:
        """Standings from each entrant's points and tie-breaks, of which more is better."""
        scores = totals(self.entrants, (tally for finished in results for tally in finished))
        table: list[Standing] = []
        for entrant in sorted(range(self.entrants), key=merits.__getitem__, reverse=True):
            level = table and merits[table[-1].entrant] == merits[entrant]
            place = table[-1].place if level else len(table) + 1
            merit = merits[entrant]
            table.append(Standing(entrant, place, merit[0], scores[entrant], tie_breaks=merit[1:]))
        return table


def sides(results: Results) -> Iterator[Tally]:
    """Every result twice: once from each entrant's side."""
    for finished in results:
        for tally in finished:
            yield tally
            yield tally.swapped()


def leader(tally: Tally) -> int | None:
    """The entrant who won more of these games, if either did."""
    if tally.score.wins == tally.score.losses:
        return None
    return tally.first if tally.score.wins > tally.score.losses else tally.second
