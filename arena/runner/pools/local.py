"""The pool that plays series on this machine, with a worker process for each core."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NoReturn

from arena.bots import Bundle
from arena.records.record import Series, SeriesRecord
from arena.runner import launcher
from arena.runner.build import BuildCache, BuildChoice, BuildError, Program
from arena.runner.launcher import InfrastructureError
from arena.runner.pools import ATTEMPTS, Fetch, Models, Played, Pool, logs
from arena.runner.pools.processes import Failure, Handler, ProcessPool
from arena.runner.referee.worker import Worker

log = logging.getLogger(__name__)


class SeriesWorkers(ProcessPool[Series]):
    """The processes that play a `LocalPool`'s series: `size` of them, or else one for each core."""

    def __init__(self, cache: Path, size: int | None) -> None:
        super().__init__(partial(_SeriesHandler, cache.resolve()), size or launcher.available_cores())


class LocalPool(Pool):
    """Builds bots in this process, and plays each series in a worker process."""

    def __init__(
        self, build_cache: BuildCache, workers: SeriesWorkers | int | None = None, results: Path | None = None
    ) -> None:
        """Make a pool with a number of workers, or with ones that were started ahead of the build cache."""
        self.results = results
        self.sandbox, self._build_cache = build_cache.sandbox, build_cache
        self._processes = (
            workers if isinstance(workers, SeriesWorkers) else SeriesWorkers(build_cache.folder, workers)
        )

    def prepare(self, bundle: Bundle) -> BuildChoice:
        return self._build_cache.prepare(bundle).choice

    def prepare_all(self, bundles: Sequence[Bundle]) -> list[BuildChoice | BuildError]:
        if len(bundles) < 2:
            return super().prepare_all(bundles)
        # A ThreadPoolExecutor would make Ctrl-C wait for the builds.
        with ThreadPool(self._processes.size) as threads:
            return threads.map(self._try_to_prepare, bundles, chunksize=1)

    def run(self, series: Iterable[Series], fetch: Fetch) -> Played:
        processes, waiting, models = self._processes, iter(series), Models(self.results)
        failures: Counter[int] = Counter()

        def start(one: Series) -> None:
            programs = [
                self._build_cache.prepared(d) or self._build_cache.prepare(fetch(d)) for d in one.digests
            ]
            processes.submit(one, (one, programs, models.for_series(one)))

        def fill() -> None:
            while processes.busy < processes.size and (one := next(waiting, None)):
                start(one)

        try:
            fill()
            while processes.busy:
                one, reply = processes.next_reply()
                if not isinstance(reply, Failure):
                    fill()  # before yielding, so that no core is idle while the caller saves the record
                    yield one, reply
                    continue
                failures[one.number] += 1
                if failures[one.number] == ATTEMPTS:
                    raise InfrastructureError(
                        f"A series failed {ATTEMPTS} times, through no fault of its bots: {reply.cause}",
                        reply.hint,
                    )
                log.warning("Series %d is played again: %s", one.number, reply.cause)
                start(one)
        finally:
            processes.cancel()

    def rest(self) -> None:
        self._processes.close()

    def close(self) -> None:
        self._processes.close()


class _SeriesHandler(Handler):
    """Plays series in a worker process."""

    def __init__(self, cache: Path) -> None:
        self._worker = Worker(cache)

    def handle(self, request: tuple[Series, list[Program], bytes | None]) -> SeriesRecord | Failure:
        try:
            return self._worker.run(*request)
        except Exception as error:
            return Failure(logs.describe(error), logs.hint_for(error))

    def abort(self) -> NoReturn:
        self._worker.abort()

    def close(self) -> None:
        self._worker.close()
