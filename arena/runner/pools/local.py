"""A pool of worker processes on this machine, one to a core."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from arena.bundle import Bundle
from arena.errors import ArenaError
from arena.records.record import Series, SeriesRecord
from arena.runner.build import Program, Workshop
from arena.runner.pools import Fetch, Played, Pool, logs
from arena.runner.referee.worker import Worker
from arena.runner.sandbox import cores

log = logging.getLogger(__name__)
ATTEMPTS = 4


class LocalPool(Pool):
    def __init__(self, workshop: Workshop, workers: int | None = None) -> None:
        # multiprocessing-logging makes its queue in the default context, and a fork is not safe
        # beside its threads.
        multiprocessing.set_start_method("spawn", force=True)
        self.sandbox = workshop.sandbox
        self._workshop, self._size = workshop, workers or cores.available()
        self._idle: list[_Process] = []

    def prepare(self, bundle: Bundle) -> None:
        self._workshop.prepare(bundle)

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
                    outcome, one = process.receive(), busy.pop(process)
                    if isinstance(outcome, SeriesRecord):
                        self._idle.append(process)
                        fill()  # first, so that no core waits while the caller saves
                        yield one, outcome
                        continue
                    _stop([process])
                    failures[one.number] += 1
                    if failures[one.number] == ATTEMPTS:
                        raise ArenaError(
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
        self.log = logs.LogLine()
        self.pipe, theirs = multiprocessing.Pipe()
        level = logging.getLogger("arena").getEffectiveLevel()
        self.process = multiprocessing.Process(
            target=_work, args=(theirs, self.log.queue, level, cache), daemon=True
        )
        # Ctrl-C is for us to handle. A worker inherits this mask, so it is deaf from its first instant.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self.process.start()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            theirs.close()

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
    for worker in workers:
        worker.process.join(1)
        worker.process.kill()
        worker.process.join()
        worker.process.close()
        worker.log.end()


def _work(pipe: Connection, log_queue: Any, level: int, cache: Path) -> None:
    logs.send_to(log_queue, level)
    with Worker(cache) as worker:
        signal.signal(signal.SIGTERM, lambda *_: worker.abort())
        threading.Thread(target=_end_with_parent, daemon=True).start()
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


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
