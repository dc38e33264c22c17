"""Keeps a contest going: the checks, the ladder, the challenges and the site."""

import time
from collections.abc import Callable, Sequence

from arena import site
from arena.contest import Refusal, submissions
from arena.contest.challenger import Challenger
from arena.contest.checker import Checker, Queue
from arena.contest.chore import Chore, complain, log
from arena.contest.ladder import DebutLane, LadderLane
from arena.contest.settings import Contest
from arena.contest.sweeper import Sweeper
from arena.runner.pools import Pool
from arena.store import contest as stored
from arena.store.workspace import Workspace

_LEAST_PAUSE, _MOST_PAUSE = 2, 15  # seconds between two publications


class Registrar(Chore):
    """A moved deadline, an extension, a disqualification or a new team may change what is an entry."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        super().__init__("Putting the entries in play")
        self._db, self._contest = workspace.db, contest
        self._seen: set[stored.Competitor] = set()

    def step(self) -> bool:
        with self._db.reading() as sql:
            everyone = set(stored.every_competitor(sql))
        if changed := {one.id for one in everyone - self._seen}:
            with self._db.writing() as sql:
                for one in stored.every_competitor(sql):  # again, as some may be gone by now
                    for game in self._contest.games if one.id in changed else ():
                        submissions.realign(sql, one.id, game, self._contest)
        self._seen = everyone
        return False


class Publisher(Chore):
    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        super().__init__("Publishing")
        self._workspace, self._db, self._masthead = workspace, workspace.db, contest.masthead
        self._shown: object = None
        self._skipped: set[str] = set()
        self._due = 0.0

    def step(self) -> bool:
        if (began := time.monotonic()) < self._due:
            return False
        with self._db.reading() as sql:
            state = (
                stored.pulse(sql),
                stored.last_series(sql),
                self._masthead.is_open(),
                self._masthead.frozen_at,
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
    queue, first = Queue(workspace, contest), (Registrar(workspace, contest), Publisher(workspace, contest))
    for chore in first:
        try:
            chore.step()
        except Exception as error:
            complain(chore.name, error)
    return [
        *first,
        Sweeper(workspace),
        *(Checker(queue, lone_worker) for _ in range(contest.checks_at_once)),
        Challenger(workspace, contest, lone_worker),
        DebutLane("Beginning a debut", workspace, contest, new_pool),
        LadderLane("Beginning a ladder tournament", workspace, contest, new_pool),
    ]


def check_health(workspace: Workspace, running: Sequence[Chore]) -> None:
    with workspace.db.reading() as sql:
        stored.last_series(sql)
    if not all(chore.is_alive() for chore in running):
        raise Refusal("busy", "The server's background work has stopped. Restart it.")
