"""Keeps a contest going: the checks, the ladder, the challenges and the site."""

import time
from collections.abc import Callable, Sequence

from arena import site
from arena.contest.challenger import Challenger
from arena.contest.checker import Checker, Queue
from arena.contest.chore import Chore, complain, log
from arena.contest.ladder import DebutLane, LadderLane
from arena.contest.sweeper import Sweeper
from arena.errors import Refusal
from arena.people import entries
from arena.runner.pools import Pool
from arena.store import contest as contest_queries
from arena.store.contest import Contest
from arena.store.workspace import Workspace

_LEAST_PAUSE, _MOST_PAUSE = 2, 15  # seconds between two publications


class Publisher(Chore):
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
            state = (
                contest_queries.pulse(sql),
                contest_queries.last_series(sql),
                self._contest.is_open(),
                self._contest.frozen_at,
            )
        if state != self._shown:
            for sentence in site.publish(self._workspace):
                if sentence not in self._skipped:  # once is enough
                    self._skipped.add(sentence)
                    log.warning("Left out of the site: %s", sentence)
            ended = time.monotonic()
            # A large site takes seconds, and the games should have most of the time.
            self._shown, self._due = state, ended + min(max(4 * (ended - began), _LEAST_PAUSE), _MOST_PAUSE)
        return False


def chores(
    workspace: Workspace, contest: Contest, new_pool: Callable[[], Pool], lone_worker: Callable[[], Pool]
) -> list[Chore]:
    """Not yet started. The site is published once, so that the first visitor finds one."""
    with workspace.db.writing() as sql:
        entries.update_all(sql, contest)  # the deadline may have moved
    queue, publisher = Queue(workspace, contest), Publisher(workspace, contest)
    try:
        publisher.step()
    except Exception as error:
        complain(publisher.name, error)
    return [
        publisher,
        Sweeper(workspace),
        *(Checker(queue, lone_worker) for _ in range(contest.checks_at_once)),
        Challenger(workspace, contest, lone_worker),
        DebutLane("Beginning a debut", workspace, contest, new_pool),
        LadderLane("Beginning a ladder tournament", workspace, contest, new_pool),
    ]


def check_health(workspace: Workspace, running: Sequence[Chore]) -> None:
    with workspace.db.reading() as sql:
        contest_queries.last_series(sql)
    if not all(chore.is_alive() for chore in running):
        raise Refusal("busy", "The server's background work has stopped. Restart it.")
