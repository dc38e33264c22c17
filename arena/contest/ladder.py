"""A contest's rated games: a placement match for each new version, and a ladder for each game.

A placement match is a version's first few games, against a house bot. The ladder is a run of tournaments
between the bots whose order is in doubt. The two are played side by side, so that a new version never waits
for a long tournament to end.
"""

import logging
import time
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from arena.bots.house import house_bots
from arena.contest.jobs import POLL_SECONDS, JobWithPool, log_failure
from arena.games import find_game
from arena.play import entries, lookup, running
from arena.records.record import Conditions
from arena.runner.pools import Pool
from arena.schedule.ladder import LEAST_GAMES
from arena.schedule.walk import format_of
from arena.store import bots, challenges, contest_queries, leaderboards, tournaments
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace

log = logging.getLogger(__name__)
TURN_SECONDS = 10  # after this long, a tournament gives way to another once it has stored a series
SET_ASIDE_SECONDS = 60  # the wait before a tournament that failed to begin or to play is tried again
LONGEST_WAIT_SECONDS = 30  # The ladder waits at most this long for challenges, between two series.
MOST_TOURNAMENTS = 100  # The ladder rests once every bot has played this many, as it may never settle.


class _TurnOver(Exception):
    """Raised to pause a tournament whose turn is up, so that another can be played."""


class TournamentQueue(JobWithPool):
    """Begins one kind of tournament when it is due, and plays the unfinished ones in turns."""

    lane: str  # the name that is stored with each of this queue's tournaments
    series_games: int
    budget: int | None = None

    def __init__(
        self, name: str, workspace: Workspace, contest: Contest, new_pool: Callable[[], Pool]
    ) -> None:
        super().__init__(name, new_pool)
        self.workspace, self.contest = workspace, contest
        self._idle_at: object = None
        self._last_turn: dict[str, float] = {}
        self._set_aside: dict[str, float] = {}  # when each thing that failed may be tried again

    @abstractmethod
    def due_entrants(self, conditions: Conditions, unfinished: list[Tournament]) -> Iterator[list[Version]]:
        """Yield the entrants of each tournament that should begin now."""

    @abstractmethod
    def turn_key(self, tournament: Tournament) -> str:
        """Return the key by which tournaments take turns: the key that has waited longest plays next."""

    def give_way(self) -> None:
        """Wait between two series while more urgent work needs the machine. By default, none does."""

    def settings(self, conditions: Conditions) -> running.Settings:
        return running.Settings(
            conditions,
            format="ladder",
            games=LEAST_GAMES,
            budget=self.budget,
            series_games=self.series_games,
            lane=self.lane,
        )

    def step(self) -> bool:
        self._set_aside = {key: until for key, until in self._set_aside.items() if until > time.monotonic()}
        with self.workspace.db.reading() as sql:
            state = contest_queries.change_marker(sql), set(self._set_aside)
        if state == self._idle_at:
            return False
        if not (pending := self.pending()):
            self._idle_at = state[0], set(self._set_aside)
            return False
        self._play(min(pending, key=lambda one: self._last_turn.get(self.turn_key(one), 0)))
        return True

    def active_versions(self, conditions: Conditions) -> tuple[list[Version], Counter[int]]:
        """Return the versions in play, and how many tournaments each has finished under these conditions."""
        with self.workspace.db.reading() as sql:
            active = bots.active(sql, conditions.game)
            if board_id := leaderboards.find(sql, conditions):
                return active, contest_queries.tournaments_finished(sql, board_id, [v.id for v in active])
        return active, Counter()

    def is_set_aside(self, tournament: Tournament) -> bool:
        """Say whether a tournament failed in the last `SET_ASIDE_SECONDS`, and must not be retried yet."""
        return f"Tournament {tournament.id}" in self._set_aside

    def pending(self) -> list[Tournament]:
        """Begin the tournaments that are due, and return the unfinished ones that can be played."""
        with self.workspace.db.reading() as sql:
            unfinished = [tournaments.get(sql, number) for number in tournaments.ids(sql, finished=False)]
        own = [one for one in unfinished if one.lane == self.lane]
        for game, conditions in self.contest.games.items():
            if (subject := f"{self.name} for {game}") not in self._set_aside:
                with self._guarded(subject):
                    of_game = [one for one in own if one.plan.conditions == conditions]
                    for field in self.due_entrants(conditions, of_game):
                        own.append(running.begin(self.workspace, self.pool, self.settings(conditions), field))
        return [one for one in own if not self.is_set_aside(one)]

    def _play(self, chosen: Tournament) -> None:
        turn_ends = time.monotonic() + TURN_SECONDS

        def end_turn_if_due(_: int) -> None:
            nonlocal turn_ends
            self.give_way()
            if time.monotonic() > turn_ends:
                if any(one.id != chosen.id for one in self.pending()):
                    raise _TurnOver
                turn_ends = time.monotonic() + TURN_SECONDS

        self._last_turn[self.turn_key(chosen)] = time.monotonic()
        with self._guarded(f"Tournament {chosen.id}"), suppress(_TurnOver):
            running.play_out(self.workspace, self.pool, chosen, end_turn_if_due)

    @contextmanager
    def _guarded(self, subject: str) -> Iterator[None]:
        """Log any error in the block, and leave the work called `subject` untried for a while.

        The contest's other games then go on.
        """
        try:
            yield
        except Exception as error:
            log_failure(subject, error)
            self._set_aside[subject] = time.monotonic() + SET_ASIDE_SECONDS


class PlacementQueue(TournamentQueue):
    """Plays each new version's first games, against one house bot, so that it soon has a rating."""

    lane = "debuts"  # the name that release 0.2.0 stored
    series_games = 5  # so that even a slow bot soon has a result
    budget = LEAST_GAMES

    def due_entrants(self, conditions: Conditions, unfinished: list[Tournament]) -> Iterator[list[Version]]:
        game = conditions.game
        active, finished = self.active_versions(conditions)
        begun = {version_id for one in unfinished for version_id in one.version_ids}
        opponent = "greedy" if "greedy" in house_bots(find_game(game)) else "random"
        for version in active:
            if not (version.house or finished[version.id] or version.id in begun):
                yield [
                    version,
                    lookup.store(self.workspace, game, lookup.find(self.workspace, game, opponent)),
                ]

    def turn_key(self, tournament: Tournament) -> str:
        return str(tournament.id)


class LadderQueue(TournamentQueue):
    """Plays one ladder tournament after another in each game, until its ranking settles or time is up."""

    lane = "ladder"
    series_games = LEAST_GAMES // 2

    def __init__(
        self, name: str, workspace: Workspace, contest: Contest, new_pool: Callable[[], Pool]
    ) -> None:
        super().__init__(name, workspace, contest, new_pool)
        self._settled_at: dict[str, object] = {}

    def due_entrants(self, conditions: Conditions, unfinished: list[Tournament]) -> Iterator[list[Version]]:
        if not self.contest.is_open():
            return
        game = conditions.game
        state = _, finished = self.active_versions(conditions)
        if state == self._settled_at.get(game) or not all(map(self.is_set_aside, unfinished)):
            return
        everyone = entries.everyone(self.workspace, self.pool, game, log.warning)
        field = [version for version in everyone if version.house or finished[version.id]]
        if any(set(stuck.version_ids) == {version.id for version in field} for stuck in unfinished):
            return  # a second tournament would only fail in the same way
        if self._in_doubt(conditions, field) and min(finished[v.id] for v in field) < MOST_TOURNAMENTS:
            yield field
        else:
            self._settled_at[game] = state
            log.info("The %s ladder is at rest.", game)

    def turn_key(self, tournament: Tournament) -> str:
        return tournament.plan.conditions.game

    def give_way(self) -> None:
        """Wait until no challenge is queued, as a person is waiting for each of those."""
        until = time.monotonic() + LONGEST_WAIT_SECONDS
        while time.monotonic() < until:
            with self.workspace.db.reading() as sql:
                if not challenges.queue(sql):
                    return
            time.sleep(POLL_SECONDS)

    def _in_doubt(self, conditions: Conditions, field: list[Version]) -> bool:
        """Say whether the ladder would find any pair of these versions whose order is in doubt."""
        if len(field) < 2:
            return False
        with self.workspace.db.reading() as sql:
            plan, _ = running.draw_up(sql, self.settings(conditions), field)
        return bool(format_of(plan).next_round([]))
