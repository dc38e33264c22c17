"""Checks one tournament's games against its commitment, its schedule, the rules and the dice.

The commitment is the hash of the plan and the dice's secret, made before play. The audit needs no database,
so the same checks run on an archive.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from arena.errors import ArenaError
from arena.records import encoding
from arena.records.archive import ArchivedSeries
from arena.records.plan import TournamentPlan
from arena.records.record import GameRecord, Series, game_key, score_of
from arena.records.saved_game import disagreement
from arena.reports.parallel import ParallelCalls
from arena.schedule import FORMATS
from arena.schedule.walk import ScheduledSeries, TournamentSchedule
from arena.stats import ranking
from arena.stats.score import Tally

_FEWEST_FORFEITS = 3  # No release has left a series unplayed after fewer forfeits in a row.


class Mismatch(ArenaError):
    """Raised when a record differs from what the rules, the dice or the schedule give."""


class _Location(NamedTuple):
    """The first game id and the pairing of a series, with which an error names one of its games."""

    first_game: int
    pairing: str

    def mismatch(self, place: int, problem: str) -> Mismatch:
        return Mismatch(f"Game {self.first_game + place} ({self.pairing}): {problem}.")


class Audit:
    """The verification of one tournament.

    Creating it checks the plan and secret against the commitment. `check` then checks the games.
    """

    def __init__(
        self, number: int, plan: TournamentPlan, secret: bytes, commitment: str, first_game: int
    ) -> None:
        if encoding.commitment(plan, secret) != commitment:
            raise Mismatch(f"Tournament {number}: its secret and plan do not match its commitment.")
        if plan.format not in FORMATS or plan.series_games < 1:
            raise Mismatch(
                f"Tournament {number}: its plan is not one that this version of the arena can follow."
            )
        self.schedule = TournamentSchedule(plan, secret)
        self._number, self._plan, self._first_game = number, plan, first_game
        self._labels = plan.labels()

    def check(
        self, recorded: Iterable[ArchivedSeries], finished: bool, checks: ParallelCalls
    ) -> Iterator[tuple[ScheduledSeries, list[GameRecord]]]:
        """Match recorded series to the schedule, yield each with its games, and queue its replay on `checks`.

        `recorded` must be in the schedule's order. Only an unfinished tournament may lack some series.
        """
        self._plan.conditions.load_game()  # The game must be installed, even if nothing was played.
        recorded = iter(recorded)
        upcoming = next(recorded, None)
        for round_series in self.schedule.rounds():
            complete = True
            for scheduled in round_series:
                if upcoming and upcoming.number == scheduled.series.number:
                    checks.add(_check_series, scheduled.series, upcoming.games, self._location(scheduled))
                    self.schedule.score(scheduled, score_of(upcoming.games))
                    yield scheduled, upcoming.games
                    upcoming = next(recorded, None)
                elif finished:
                    raise self.mismatch(scheduled, 0, "it was scheduled, and is missing")
                else:
                    complete = False
            if not complete:
                break
        if upcoming:
            raise Mismatch(f"Tournament {self._number}: its series {upcoming.number} was never scheduled.")

    def mismatch(self, scheduled: ScheduledSeries, place: int, problem: str) -> Mismatch:
        """Return the error that reports a problem with one game of a series."""
        return self._location(scheduled).mismatch(place, problem)

    def _location(self, scheduled: ScheduledSeries) -> _Location:
        first, second = (self._labels[entrant] for entrant in scheduled.seats)
        pairing = f"tournament {self._number}, {first} against {second}"
        return _Location(self._first_game + scheduled.first_game, pairing)


def _check_series(series: Series, records: list[GameRecord], where: _Location) -> None:
    """Replay a series' games, and check that any unplayed ones follow a run of one bot's forfeits."""
    game = series.conditions.load_game()
    given_up = next((place for place, record in enumerate(records) if not record.played), len(records))
    last_played = records[max(given_up - _FEWEST_FORFEITS, 0) : given_up]
    forfeiters = {record.forfeiter for record in last_played}
    has_cause = len(last_played) == _FEWEST_FORFEITS and forfeiters in ({0}, {1})
    for place, record in enumerate(records):
        if place >= series.games:
            problem: str | None = "it was never scheduled"
        elif place < given_up:
            problem = disagreement(game, game_key(series.key, place), record)
        elif not has_cause:
            problem = "it is marked as not played, with no cause"
        elif record.played or record.forfeiter not in forfeiters:
            problem = "it should be lost unplayed, as the series was given up"
        else:
            problem = None
        if problem:
            raise where.mismatch(place, problem)
    if len(records) < series.games:
        raise where.mismatch(len(records), "it was scheduled, and is missing")


def own_ratings(plan: TournamentPlan, tallies: Iterable[Tally]) -> list[tuple[float, float]]:
    """Work out each entrant's mu and sigma from one tournament's games alone."""
    placings = ranking.rank(len(plan.entrants), tallies, range(len(plan.entrants)))
    return [(placing.mu, placing.sigma) for placing in sorted(placings, key=lambda placing: placing.bot)]


def same_ratings(these: Sequence[tuple[float, float]], those: Sequence[tuple[float, float]]) -> bool:
    """Say whether two lists of ratings agree to a thousandth, as machines differ in the last digits."""
    pairs = zip(chain(*these), chain(*those), strict=False)
    return len(these) == len(those) and all(math.isclose(this, that, abs_tol=1e-3) for this, that in pairs)
