"""The interface of a tournament format: given the results so far, who plays next, and how all rank."""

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
    """Two entrants who are to play `games` games, half in each seat.

    If the number is odd, `first` has seat 0 in the extra game.
    """

    first: int
    second: int
    games: int


class Standing(NamedTuple):
    """One entrant's line in a tournament's standings."""

    entrant: int
    place: int  # from 1. Entrants that nothing separates share a place
    points: float
    score: Score
    tie_breaks: tuple[float, ...] = ()  # named by the format's `tie_breaks`


class StageMatch(NamedTuple):
    """A match between two entrants, or a bye, in a Swiss round or a knockout bracket."""

    first: int
    second: int | None  # None for a bye
    tallies: tuple[Tally, ...]  # of the match and then of any tie-breaks, all from `first`'s side
    winner: int | None  # None if the match was drawn or is not over


@dataclass(frozen=True)
class Format(ABC):
    """A tournament format. The same settings and results always give the same next round.

    That is what lets a tournament be resumed and verified, so a released format never changes.
    """

    name: ClassVar[str]
    summary: ClassVar[str]  # tells readers of the standings how points and ties work
    tie_breaks: ClassVar[tuple[str, ...]] = ()
    ordered_by_rating: ClassVar[bool] = False  # whether entrants must be given best first
    uses_history: ClassVar[bool] = False  # whether `history` must be given
    settings: ClassVar[tuple[str, ...]] = ()  # which of `rounds` and `budget` the format takes

    entrants: int
    games: int  # in each pairing
    rounds: int | None = None
    budget: int | None = None
    history: Sequence[Tally] = ()  # the entrants' rated games before this tournament

    def __post_init__(self) -> None:
        if self.entrants < 2:
            raise ArenaError(f"A tournament needs at least 2 bots, and has {self.entrants}: enter more.")
        self.check_settings(self.rounds, self.budget)
        for setting, value in (("games", self.games), ("rounds", self.rounds), ("budget", self.budget)):
            if value is not None and value < 1:
                raise ArenaError(f"The setting `{setting}` must be at least 1, not {value}.")

    @classmethod
    def check_settings(cls, rounds: int | None, budget: int | None) -> None:
        """Refuse a number of rounds or a budget if this format has no use for it."""
        for setting, value in (("rounds", rounds), ("budget", budget)):
            if value is not None and setting not in cls.settings:
                raise ArenaError(
                    f"The {cls.name} format has no use for `{setting}`: leave it out of the command, "
                    "and of any settings file."
                )

    @property
    @abstractmethod
    def most_games(self) -> int:
        """An upper bound on the number of games in the whole tournament."""

    @abstractmethod
    def next_round(self, results: Results) -> list[Pairing]:
        """Return the pairings that follow these finished rounds, or none if the tournament is over."""

    @abstractmethod
    def standings(self, results: Results) -> list[Standing]:
        """Return every entrant's standing after these finished rounds, best first."""

    def layout(self, results: Results) -> list[list[StageMatch]]:
        """Return the matches stage by stage, if the format has stages that are worth showing."""
        return []

    def _default(self, setting: str, value: int) -> None:
        if getattr(self, setting) is None:
            object.__setattr__(self, setting, value)

    def _table(self, results: Results, merits: Sequence[tuple[float, ...]]) -> list[Standing]:
        """Rank the entrants by their `merits`, highest first. A merit is points, and then tie-breaks."""
        scores = totals(self.entrants, (tally for finished in results for tally in finished))
        table: list[Standing] = []
        for entrant in sorted(range(self.entrants), key=merits.__getitem__, reverse=True):
            level = table and merits[table[-1].entrant] == merits[entrant]
            place = table[-1].place if level else len(table) + 1
            merit = merits[entrant]
            table.append(Standing(entrant, place, merit[0], scores[entrant], tie_breaks=merit[1:]))
        return table


def sides(results: Results) -> Iterator[Tally]:
    """Yield every result twice, once from each entrant's side."""
    for finished in results:
        for tally in finished:
            yield tally
            yield tally.swapped()


def leader(tally: Tally) -> int | None:
    """Return the entrant who won more of these games, or None if they are level."""
    if tally.score.wins == tally.score.losses:
        return None
    return tally.first if tally.score.wins > tally.score.losses else tally.second
