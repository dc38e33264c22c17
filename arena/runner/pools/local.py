"""A pool of worker processes on this machine, one to a core."""

import logging
import multiprocessing
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection, wait
from multiprocessing.pool import ThreadPool
from pathlib import Path

from arena.bots import Bundle
from arena.errors import ArenaError
from arena.records.record import Series, SeriesRecord
from arena.runner.build import BuildError, Choice, Program, Workshop
from arena.runner.pools import Fetch, Played, Pool, logs
from arena.runner.referee.worker import Worker
from arena.runner.sandbox import cores
from arena.runner.sandbox.client import SandboxError

log = logging.getLogger(__name__)
ATTEMPTS = 4
_SPAWN = multiprocessing.get_context("spawn")  # a fork is not safe beside our threads
_FROM_THE_TERMINAL = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT}
_PARTING_SECONDS = 1.5


class LocalPool(Pool):
    def __init__(self, workshop: Workshop, workers: int | None = None) -> None:
        self.sandbox = workshop.sandbox
        self._workshop, self._size = workshop, workers or cores.available()
        self._idle: list[_Process] = []

    def prepare(self, bundle: Bundle) -> Choice:
        return self._workshop.prepare(bundle).choice

    def prepare_all(self, bundles: Sequence[Bundle]) -> list[Choice | BuildError]:
        if len(bundles) < 2:
            return super().prepare_all(bundles)
        with ThreadPool(self._size) as threads:  # which, unlike an executor's, Ctrl-C need not wait for
            return threads.map(self._built, bundles, chunksize=1)

    def run(self, series: Iterable[Series], fetch: Fetch) -> Played:
        waiting = iter(series)
        busy: dict[_Process, Series] = {}
        failures: Counter[int] = Counter()

        def start(one: Series) -> None:
            programs = [self._workshop.prepared(d) or self._workshop.prepare(fetch(d)) for d in one.bundles]
            process = self._idle.pop() if self._idle else _Process(self._workshop.cache)
            busy[process] = one
            process.send(one, programs)

        def fill() -> None:
            while len(busy) < self._size and (one := next(waiting, None)):
                start(one)

        try:
            fill()
            while busy:
                ready = wait([process.pipe for process in busy])
                for process in [process for process in busy if process.pipe in ready]:
                    outcome = process.receive()
                    one = busy.pop(process)
                    if isinstance(outcome, SeriesRecord):
                        self._idle.append(process)
                        fill()  # first, so that no core waits while the caller saves
                        yield one, outcome
                        continue
                    _stop([process])
                    failures[one.number] += 1
                    if failures[one.number] == ATTEMPTS:
                        raise SandboxError(
                            f"A series failed {ATTEMPTS} times, through no fault of its bots: {outcome}"
                        )
                    log.warning("Series %d is played again: %s", one.number, outcome)
                    start(one)
        finally:
            _stop(list(busy), at_once=True)

    def close(self) -> None:
        idle, self._idle = self._idle, []
        _stop(idle)


class _Process:
    def __init__(self, cache: Path) -> None:
        self.pipe, theirs = _SPAWN.Pipe()
        log_reader, log_writer = _SPAWN.Pipe(duplex=False)
        self.log = logs.Gatherer(log_reader)
        level = logging.getLogger("arena").getEffectiveLevel()
        self.process = _SPAWN.Process(target=_work, args=(theirs, log_writer, level, cache), daemon=True)
        resource_tracker.ensure_running()  # now, as starting it lifts the mask below
        # These are for us to handle. A worker inherits this mask, so it is deaf from its first instant.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_THE_TERMINAL)
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()
            log_writer.close()

    def send(self, series: Series, programs: list[Program]) -> None:
        with suppress(ConnectionError):  # its death shows in `receive`
            self.pipe.send((series, programs))

    def receive(self) -> SeriesRecord | str:
        """The record, or what went wrong."""
        try:
            outcome: SeriesRecord | str = self.pipe.recv()
        except (EOFError, OSError):
            return "its worker died."
        return outcome


def _stop(workers: list[_Process], at_once: bool = False) -> None:
    for worker in workers:
        worker.pipe.close()
        if at_once:
            worker.process.terminate()
    deadline = time.monotonic() + _PARTING_SECONDS
    for worker in workers:
        worker.process.join(max(0, deadline - time.monotonic()))
        worker.process.kill()
        worker.process.join()
        worker.process.close()
        worker.log.close()


def _work(pipe: Connection, log_writer: Connection, level: int, cache: Path) -> None:
    logs.send_to(log_writer, level)
    # A thread waits for it, as a handler could break in on the very cleaning up that it calls for.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    with Worker(cache) as worker:
        for event in (_until_terminated, _until_orphaned):
            threading.Thread(target=_abort_after, args=(event, worker), daemon=True).start()
        with suppress(EOFError, ConnectionError):
            while True:
                pipe.send(_attempt(worker, *pipe.recv()))


def _attempt(worker: Worker, series: Series, programs: list[Program]) -> SeriesRecord | str:
    try:
        return worker.run(series, programs)
    except ArenaError as error:
        return str(error)
    except Exception as error:
        log.info("series %d failed", series.number, exc_info=True)
        return f"{error!r}. --verbose shows where."


def _abort_after(event: Callable[[], None], worker: Worker) -> None:
    event()
    worker.abort()


def _until_terminated() -> None:
    signal.sigwait({signal.SIGTERM})


def _until_orphaned() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
