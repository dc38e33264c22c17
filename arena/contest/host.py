"""Keeps a contest going: the checks, the ladder and the site."""

import time
from collections.abc import Callable

from arena import site
from arena.contest.checker import Checker, Queue
from arena.contest.chore import Chore, complain
from arena.contest.ladder import Debuts, Ladder
from arena.contest.settings import Contest
from arena.home import Home
from arena.pools import Pool
from arena.store import contest as stored

_LEAST_PAUSE, _MOST_PAUSE = 2, 15  # seconds between two publications


class Publisher(Chore):
    def __init__(self, home: Home) -> None:
        super().__init__("Publishing")
        self._home, self._db = home, home.db
        self._shown: object = None
        self._due = 0.0

    def step(self) -> bool:
        if (began := time.monotonic()) < self._due:
            return False
        with self._db.reading() as sql:
            state = stored.pulse(sql), stored.last_series(sql)
        if state != self._shown:
            site.publish(self._home)
            ended = time.monotonic()
            # A large site takes seconds, and the games should have most of the time.
            self._shown, self._due = state, ended + min(max(4 * (ended - began), _LEAST_PAUSE), _MOST_PAUSE)
        return False

    def rest(self) -> None:
        """It holds nothing."""


def chores(
    home: Home, contest: Contest, new_pool: Callable[[], Pool], lone_worker: Callable[[], Pool]
) -> list[Chore]:
    """Not yet started. The site is published once, so that the first visitor finds one."""
    queue, publisher = Queue(home, contest), Publisher(home)
    try:
        publisher.step()
    except Exception as error:
        complain(publisher.name, error)
    return [
        publisher,
        *(Checker(queue, lone_worker) for _ in range(contest.checks_at_once)),
        Debuts("Beginning a debut", home, contest, new_pool),
        Ladder("Beginning a ladder tournament", home, contest, new_pool),
    ]
