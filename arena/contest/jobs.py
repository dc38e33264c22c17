"""The threads on which a running contest does its background work."""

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


class BackgroundJob(threading.Thread, ABC):
    """A thread that repeats `step` for as long as the server runs.

    It finds its work in the database, so it sees what other commands do, and may be killed at any moment.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name=name, daemon=True)

    @abstractmethod
    def step(self) -> bool:
        """Do one piece of work and return True, or return False if there is nothing more to do for now."""

    def release(self) -> None:
        """Free whatever the job needs only while it is working."""

    def run(self) -> None:
        while True:
            try:
                try:
                    while self.step():
                        pass
                finally:
                    self.release()
            except Exception as error:
                log_failure(self.name, error)
                time.sleep(RETRY_SECONDS)
            time.sleep(POLL_SECONDS)


class JobWithPool(BackgroundJob):
    """A background job that has its own pool of workers while it is busy."""

    def __init__(self, name: str, new_pool: Callable[[], Pool]) -> None:
        super().__init__(name)
        self._new_pool = new_pool
        self._pool: Pool | None = None

    @property
    def pool(self) -> Pool:
        self._pool = self._pool or self._new_pool()
        return self._pool

    def release(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.close()


def log_failure(subject: str, error: Exception) -> None:
    """Log an error, with its traceback if it is an unexpected one."""
    log.warning("%s failed: %s", subject, error, exc_info=not isinstance(error, ArenaError | OSError))
