"""Works out a tournament's series from its plan, the results so far, and the secret that gives its dice."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from arena.games.dice import derive
from arena.records.plan import TournamentPlan
from arena.records.record import SeatedBot, Series, mirrored
from arena.schedule import FORMATS
from arena.schedule.format import Format, Pairing
from arena.stats.score import Score, Tally


def format_of(plan: TournamentPlan) -> Format:
    """Build the tournament format that a plan names, with the plan's settings."""
    return FORMATS[plan.format](len(plan.entrants), plan.games, plan.rounds, plan.budget, plan.history)


class ScheduledSeries(NamedTuple):
    """A series, with its place in a tournament's schedule."""

    series: Series
    round: int
    pairing: int  # the index of its pairing in the round
    seats: tuple[int, int]  # the entrants' numbers, by seat
    first_game: int  # how many of the tournament's games come before it


class TournamentSchedule:
    """Produces a tournament's series round by round. Playing, resuming and verifying all use it."""

    def __init__(self, plan: TournamentPlan, secret: bytes) -> None:
        self.format = format_of(plan)
        self.results: list[list[Tally]] = []
        self.pairings: list[Pairing] = []  # of the current round
        self._plan, self._secret = plan, secret
        self._deals: Counter[frozenset[int]] = Counter()
        self._series = self._games = 0

    def rounds(self) -> Iterator[Iterator[ScheduledSeries]]:
        """Yield each round's series. Pass each series' result to `score` before asking for the next round."""
        while pairings := self.format.next_round(self.results):
            self.pairings = pairings
            self.results.append([Tally(first, second) for first, second, _ in pairings])
            yield (one for place, pairing in enumerate(pairings) for one in self._series_of(place, pairing))

    def score(self, scheduled: ScheduledSeries, score: Score) -> None:
        """Record the result of a series, given from seat 0's side."""
        self.results[scheduled.round][scheduled.pairing] += Tally(
            scheduled.seats[0], scheduled.seats[1], score
        )

    def _series_of(self, place: int, pairing: Pairing) -> Iterator[ScheduledSeries]:
        plan, pair = self._plan, pairing[:2]
        names = sorted(plan.entrants[entrant].hashed_name for entrant in pair)
        earlier_deals = self._deals[frozenset(pair)]
        for deal, swapped, games in mirrored(pairing.games, plan.series_games):
            self._deals[frozenset(pair)] = earlier_deals + deal + 1
            seats = (pair[1], pair[0]) if swapped else pair
            key = derive(self._secret, "deal", *names, earlier_deals + deal)
            series = Series(
                number=self._series,
                conditions=plan.conditions,
                bots=tuple(SeatedBot(plan.entrants[entrant].digest) for entrant in seats),
                key=key,
                games=games,
                fresh=plan.fresh,
            )
            yield ScheduledSeries(
                series, round=len(self.results) - 1, pairing=place, seats=seats, first_game=self._games
            )
            self._series += 1
            self._games += games
