"""Starts a contest and its background jobs: checks, rated games, challenges and publishing."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from arena import site
from arena.contest.challenges import ChallengePlayer
from arena.contest.checker import SubmissionChecker, SubmissionQueue
from arena.contest.jobs import BackgroundJob, log, log_failure
from arena.contest.ladder import LadderQueue, PlacementQueue
from arena.contest.settings import read_contest
from arena.errors import Refusal
from arena.people import entries
from arena.runner.build import discard_builds
from arena.runner.pools import Pool
from arena.store import contest_queries
from arena.store.contest import Contest, hosted_contest, save_contest
from arena.store.workspace import Workspace

_LEAST_PAUSE, _MOST_PAUSE = 2, 15  # seconds between two publications
_CLEANING_SECONDS = 20  # between two cleanings of the cache


class Publisher(BackgroundJob):
    """Republishes the site whenever the results, the bots or the state of the contest have changed."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        super().__init__("Publishing")
        self._workspace, self._db, self._contest = workspace, workspace.db, contest
        self._shown: object = None
        self._skipped: set[str] = set()
        self._due = 0.0

    def step(self) -> bool:
        if (began := time.monotonic()) < self._due:
            return False
        with self._db.reading() as sql:
            state = contest_queries.public_state(sql, self._contest)
        if state != self._shown:
            for sentence in site.publish(self._workspace):
                if sentence not in self._skipped:  # each is logged only once
                    self._skipped.add(sentence)
                    log.warning("Left out of the site: %s", sentence)
            ended = time.monotonic()
            # A large site takes seconds, and the games should have most of the time.
            self._shown, self._due = state, ended + min(max(4 * (ended - began), _LEAST_PAUSE), _MOST_PAUSE)
        return False


class CacheCleaner(BackgroundJob):
    """Deletes the builds that the contest no longer needs, as each submission would leave one behind."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__("Cleaning the cache")
        self._workspace = workspace
        self._due = 0.0

    def step(self) -> bool:
        if time.monotonic() >= self._due:
            with self._workspace.db.reading() as sql:
                spent = contest_queries.unused_digests(sql)
            discard_builds(self._workspace.cache, spent)
            self._due = time.monotonic() + _CLEANING_SECONDS
        return False


def settings_to_serve(workspace: Workspace, file: Path | None) -> Contest:
    """Return the contest's settings from `file`.

    With no file, return the settings last served, so that a restart keeps the deadline, or else the defaults.
    """
    if file is None and (last_served := hosted_contest(workspace)):
        return last_served
    return read_contest(file)


def prepare(
    workspace: Workspace, contest: Contest, new_pool: Callable[[], Pool], one_worker: Callable[[], Pool]
) -> list[BackgroundJob]:
    """Put a contest's settings into force, publish its site, and return its jobs, not yet started."""
    save_contest(workspace, contest)
    with workspace.db.writing() as sql:
        entries.update_all(sql, contest)  # the deadline may have moved
    queue, publisher = SubmissionQueue(workspace, contest), Publisher(workspace, contest)
    try:
        publisher.step()
    except Exception as error:
        log_failure(publisher.name, error)
    return [
        publisher,
        CacheCleaner(workspace),
        *(SubmissionChecker(queue, one_worker) for _ in range(contest.checks_at_once)),
        ChallengePlayer(workspace, contest, one_worker),
        PlacementQueue("Beginning a placement match", workspace, contest, new_pool),
        LadderQueue("Beginning a ladder tournament", workspace, contest, new_pool),
    ]


def check_health(workspace: Workspace, running: Sequence[BackgroundJob]) -> None:
    """Raise an error unless the database answers and every background job is alive."""
    with workspace.db.reading() as sql:
        contest_queries.last_series(sql)
    if not all(job.is_alive() for job in running):
        raise Refusal("busy", "The server's background work has stopped. Restart it.")
