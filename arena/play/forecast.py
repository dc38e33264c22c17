"""Estimates how long a tournament has left. Bots' speeds differ a thousandfold, so each is timed."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from arena.records.record import GameRecord
from arena.schedule.format import Pairing
from arena.schedule.walk import ScheduledSeries


class Forecast:
    def __init__(self, most_games: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._began = clock, clock()
        self._unscheduled = most_games
        self._started: dict[int, float] = {}  # by series
        # By entrant:
        self._due: Counter[int] = Counter()
        self._played: Counter[int] = Counter()
        self._seconds: dict[int, float] = defaultdict(float)

    def expect(self, pairings: Sequence[Pairing]) -> None:
        """Count a new round's games as due for each entrant, so that the estimate uses each bot's pace."""
        for first, second, games in pairings:
            self._due[first] += games
            self._due[second] += games
            self._unscheduled -= games

    def skip(self, scheduled: ScheduledSeries) -> None:
        """Take a series out of the games still due, as it has ended or was stored by an earlier run."""
        self._due.subtract(dict.fromkeys(scheduled.seats, scheduled.series.games))

    def start(self, scheduled: ScheduledSeries) -> None:
        self._started[scheduled.series.number] = self._clock()

    def end(self, scheduled: ScheduledSeries, games: Sequence[GameRecord]) -> None:
        """Record how long a series took, to learn each bot's pace.

        Each bot is charged its own thinking time, and half of the time in which neither was thinking.
        """
        self.skip(scheduled)
        taken = self._clock() - self._started.pop(scheduled.series.number)
        thinking = [sum(game.time_us[seat] for game in games) / 1e6 for seat in (0, 1)]
        for entrant, own in zip(scheduled.seats, thinking, strict=True):
            self._seconds[entrant] += own + max(taken - sum(thinking), 0) / 2
            self._played[entrant] += len(games)

    def seconds_left(self) -> float | None:
        """Estimate the seconds left in the tournament. Return None until each bot due to play is timed."""
        pace = {entrant: self._seconds[entrant] / games for entrant, games in self._played.items()}
        if not any(pace.values()) or any(entrant not in pace for entrant in +self._due):
            return None
        now = self._clock()
        under_way = sum(now - started for started in self._started.values())
        this_round = sum(pace[entrant] * games for entrant, games in (+self._due).items()) - under_way
        later_rounds = 2 * fmean(pace.values()) * self._unscheduled
        at_once = (sum(self._seconds.values()) + under_way) / (now - self._began)
        return (max(this_round, 0) + later_rounds) / at_once
