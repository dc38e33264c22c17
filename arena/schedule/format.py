"""What a tournament format is: a pure rule for who plays next, and for the final order."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from arena.errors import ArenaError

if TYPE_CHECKING:
    from arena.stats.rating import Tally

# Entrants are numbers, counted from 0. A round's results are in the order of its pairings, and
# each is from the side of its pairing's `first`.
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


class Match(NamedTuple):
    """One box of a Swiss round or of a bracket."""

    first: int
    second: int | None  # None for a bye
    legs: tuple["Tally", ...]  # from `first`'s side: the match, then any tie-breaks
    winner: int | None  # None if it was drawn or is not over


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
    settings: ClassVar[tuple[str, ...]] = ()  # which of `rounds` and `budget` it takes

    entrants: int
    games: int  # for each pairing
    rounds: int | None = None
    budget: int | None = None
    history: Sequence["Tally"] = ()  # the entrants' rated games before this tournament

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

    def _table(self, results: Results, scores: Sequence[tuple[float, ...]]) -> list[Standing]:
        """Standings from each entrant's points and tie-breaks, of which more is better."""
        records = [(0, 0, 0)] * self.entrants
        for entrant, _, wins, draws, losses in sides(results):
            won, drawn, lost = records[entrant]
            records[entrant] = (won + wins, drawn + draws, lost + losses)
        table: list[Standing] = []
        for entrant in sorted(range(self.entrants), key=scores.__getitem__, reverse=True):
            level = table and scores[table[-1].entrant] == scores[entrant]
            place = table[-1].place if level else len(table) + 1
            table.append(Standing(entrant, place, scores[entrant][0], *records[entrant], scores[entrant][1:]))
        return table


def sides(results: Results) -> Iterator["Tally"]:
    """Every result twice: once from each entrant's side."""
    for finished in results:
        for tally in finished:
            yield tally
            yield tally.swapped()


def game_points(tally: "Tally") -> float:
    return tally.wins + tally.draws / 2


def leader(tally: "Tally") -> int | None:
    """The entrant who won more of these games, if either did."""
    if tally.wins == tally.losses:
        return None
    return tally.first if tally.wins > tally.losses else tally.second
