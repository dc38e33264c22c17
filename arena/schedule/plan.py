"""A tournament's plan, and the series that follow from it, its secret and the results so far."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from arena.games.dice import derive
from arena.records.record import SERIES_GAMES, Conditions, Series, canonical, mirrored
from arena.schedule import FORMATS
from arena.schedule.format import Format, Pairing
from arena.stats.rating import Tally


class Entrant(msgspec.Struct, frozen=True):
    name: str
    version: int
    digest: str


class Plan(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """All that is fixed before the first game. Its JSON is hashed, so its fields never change."""

    conditions: Conditions
    entrants: list[Entrant]
    format: str
    games: int  # for each pairing
    rounds: int | None = None
    budget: int | None = None
    history: list[Tally] = []  # by place in `entrants`, for a format that starts from past games
    series_games: int = SERIES_GAMES
    fresh: bool = False
    seeded: bool = False  # the secret came from --seed, so it could have been known beforehand

    def schedule(self) -> Format:
        return FORMATS[self.format](len(self.entrants), self.games, self.rounds, self.budget, self.history)

    def commitment(self, secret: bytes) -> str:
        return hashlib.sha256(secret + canonical(self)).hexdigest()

    def labels(self) -> list[str]:
        """Each entrant's name, with its version where two versions of one bot play."""
        uses = Counter(entrant.name for entrant in self.entrants)
        return [e.name if uses[e.name] == 1 else f"{e.name}@{e.version}" for e in self.entrants]


class Fixture(NamedTuple):
    """A series, and its place in the tournament."""

    series: Series
    round: int
    pairing: int  # its place in the round
    seats: tuple[int, int]  # entrants
    first_game: int  # how many of the tournament's games come before it


class Course:
    """Walks through a tournament. Playing, resuming and verifying all take this same walk."""

    def __init__(self, plan: Plan, secret: bytes) -> None:
        self.schedule = plan.schedule()
        self.results: list[list[Tally]] = []
        self._plan, self._secret = plan, secret
        self._deals: Counter[frozenset[int]] = Counter()
        self._series = self._games = 0

    def rounds(self) -> Iterator[Iterator[Fixture]]:
        """Every fixture of a round must be scored before the next round is asked for."""
        while pairings := self.schedule.next_round(self.results):
            self.results.append([Tally(first, second, 0, 0, 0) for first, second, _ in pairings])
            yield (f for place, pairing in enumerate(pairings) for f in self._fixtures(place, pairing))

    def score(self, fixture: Fixture, outcomes: tuple[int, int, int]) -> None:
        tallies = self.results[fixture.round]
        tallies[fixture.pairing] = added(tallies[fixture.pairing], Tally(*fixture.seats, *outcomes))

    def _fixtures(self, place: int, pairing: Pairing) -> Iterator[Fixture]:
        plan, pair = self._plan, pairing[:2]
        names = sorted(plan.entrants[entrant].name for entrant in pair)
        earlier_deals = self._deals[frozenset(pair)]
        for deal, swapped, games in mirrored(pairing.games, plan.series_games):
            self._deals[frozenset(pair)] = earlier_deals + deal + 1
            seats = (pair[1], pair[0]) if swapped else pair
            bundles = plan.entrants[seats[0]].digest, plan.entrants[seats[1]].digest
            key = derive(self._secret, "deal", *names, earlier_deals + deal)
            series = Series(self._series, plan.conditions, bundles, key, games, plan.fresh)
            yield Fixture(series, len(self.results) - 1, place, seats, self._games)
            self._series += 1
            self._games += games


def added(total: Tally, more: Tally) -> Tally:
    """Two tallies of one pair together, from the side of the first tally."""
    more = more if more.first == total.first else more.swapped()
    return Tally(*total[:2], total.wins + more.wins, total.draws + more.draws, total.losses + more.losses)
