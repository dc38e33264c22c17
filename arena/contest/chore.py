"""What a running contest does in the background."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable

from arena.errors import ArenaError
from arena.runner.pools import Pool

log = logging.getLogger(__name__)
POLL_SECONDS = 0.5
RETRY_SECONDS = 10


class Chore(threading.Thread, ABC):
    """Finds its work in the database, so it also sees what other commands do, and may be killed at will."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, daemon=True)

    @abstractmethod
    def step(self) -> bool:
        """Does one piece of work, or returns False."""

    def rest(self) -> None:
        """Lets go of whatever only work needs."""

    def run(self) -> None:
        while True:
            try:
                try:
                    while self.step():
                        pass
                finally:
                    self.rest()
            except Exception as error:
                complain(self.name, error)
                time.sleep(RETRY_SECONDS)
            time.sleep(POLL_SECONDS)


class PoolChore(Chore):
    """Has a pool to itself, for as long as it is busy."""

    def __init__(self, name: str, new_pool: Callable[[], Pool]) -> None:
        super().__init__(name)
        self._new_pool = new_pool
        self._pool: Pool | None = None

    @property
    def pool(self) -> Pool:
        self._pool = self._pool or self._new_pool()
        return self._pool

    def rest(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()


def complain(subject: str, error: Exception) -> None:
    log.warning("%s failed: %s", subject, error, exc_info=not isinstance(error, ArenaError | OSError))
