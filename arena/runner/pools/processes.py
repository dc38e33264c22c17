"""A pool of worker processes on this machine, for any kind of request.

Unlike a `ProcessPoolExecutor`, it survives the death of one worker, notices a frozen one, stops a request in
the middle, and leaves no worker behind when the command is killed.
"""

import gc
import logging
import multiprocessing
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import wait
from typing import Any, Generic, NamedTuple, NoReturn, TypeVar

from arena.errors import Hint
from arena.runner.pools import interrupts, logs
from arena.runner.pools.logs import Connection

Key = TypeVar("Key")
HEARTBEAT_SECONDS = 1.0
MISSED_HEARTBEATS = 30  # in a row, after which a process counts as frozen
_SLOW_START = 4  # a process gets this many times as long for its first heartbeat
_EXIT_SECONDS = 1.5  # for a worker to exit by itself, before it is killed
_SPAWN = multiprocessing.get_context("spawn")  # a fork is not safe in a process that has threads


class Handler(ABC):
    """The object in a worker process that answers requests, one at a time."""

    @abstractmethod
    def handle(self, request: Any) -> Any:
        """Return the reply to a request. Both are pickled on their way."""

    def abort(self) -> NoReturn:
        """End the process at once, perhaps in the middle of a request. Another thread calls this."""
        os._exit(1)

    def close(self) -> None:  # noqa: B027
        """Clean up after the last request."""


class Failure(NamedTuple):
    """The reply to a request whose worker died, froze or is no longer sound. That worker is replaced."""

    cause: str
    hint: Hint | None = None


class ProcessPool(Generic[Key]):
    """A pool of up to `size` worker processes, which are started as they are needed.

    Each answers requests with the handler that `make_handler` returns.
    """

    def __init__(self, make_handler: Callable[[], Handler], size: int) -> None:
        self._make_handler, self.size = make_handler, size
        self._idle: list[_WorkerProcess] = []
        self._busy: dict[_WorkerProcess, Key] = {}

    @property
    def busy(self) -> int:
        """The number of unanswered requests. Submit another only while this is under `size`."""
        return len(self._busy)

    def start_early(self, count: int) -> None:
        """Start up to `count` workers now, so that they do their imports before they are needed."""
        while len(self._idle) + self.busy < min(count, self.size):
            self._idle.append(_WorkerProcess(self._make_handler))

    def submit(self, key: Key, request: object) -> None:
        """Give a request to a free worker. `key` stays in this process, and comes back with the reply."""
        worker = self._idle.pop() if self._idle else _WorkerProcess(self._make_handler)
        self._busy[worker] = key
        worker.send(request)

    def next_reply(self) -> tuple[Key, Any]:
        """Wait for any busy worker, and return its request's key with its reply or a `Failure`."""
        worker = None
        while worker is None:
            ready = wait([one.pipe for one in self._busy], HEARTBEAT_SECONDS)
            # On Windows, the pipe of a worker that died as it started never ends.
            worker = next((one for one in self._busy if one.pipe in ready or one.has_died), None)
        reply = worker.receive()
        key = self._busy.pop(worker)
        if isinstance(reply, Failure):
            _stop([worker])
        else:
            self._idle.append(worker)
        return key, reply

    def cancel(self) -> None:
        """Stop the workers that are busy, and drop their requests."""
        busy, self._busy = list(self._busy), {}
        _stop(busy, abort=True)

    def close(self) -> None:
        self.cancel()
        idle, self._idle = self._idle, []
        _stop(idle)


class Watchdog(threading.Thread):
    """Kills a child process whose heartbeats stop, so that whoever waits for it sees it die.

    It counts missed heartbeats and not seconds, so suspending the whole command with Ctrl-Z does no harm.
    """

    def __init__(self, heartbeats: Connection, pid: int, kill: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._heartbeats, self._pid, self._kill = heartbeats, pid, kill
        self.cause_of_death = "its worker died."
        self._retired = False
        self.start()

    def retire(self) -> None:
        """Stop this watchdog from killing its process, which has already ended."""
        self._retired = True

    def run(self) -> None:
        with self._heartbeats, suppress(EOFError, OSError):  # raised when the process ends
            patience = MISSED_HEARTBEATS * _SLOW_START
            while any(self._heartbeats.poll(HEARTBEAT_SECONDS) for _ in range(patience)):
                self._heartbeats.recv_bytes()
                patience = MISSED_HEARTBEATS
            self.cause_of_death = f"its worker, process {self._pid}, froze and was killed."
            if not self._retired:
                self._kill()


def send_heartbeats(heartbeats: Connection) -> None:
    """Start a thread that shows the parent's `Watchdog` that this process is still running."""

    def beat() -> None:
        with suppress(OSError):
            while True:
                heartbeats.send_bytes(b"")
                time.sleep(HEARTBEAT_SECONDS)

    threading.Thread(target=beat, daemon=True).start()


class _WorkerProcess:
    """The parent's handle on one worker process, with its pipes, its log and its watchdog."""

    def __init__(self, make_handler: Callable[[], Handler]) -> None:
        self.pipe, child_pipe = _SPAWN.Pipe()
        log_reader, log_writer = _SPAWN.Pipe(duplex=False)
        heartbeat_reader, heartbeat_writer = _SPAWN.Pipe(duplex=False)
        lifeline_reader, self.lifeline = _SPAWN.Pipe(duplex=False)  # the worker aborts when this is closed
        self.log = logs.LogReceiver(log_reader)
        level = logging.getLogger("arena").getEffectiveLevel()
        ends = (child_pipe, heartbeat_writer, lifeline_reader, log_writer)
        self.process = _SPAWN.Process(target=_serve, args=(make_handler, *ends, level), daemon=True)
        try:
            interrupts.start_shielded(self.process)
        finally:
            for end in ends:
                end.close()
        self.watchdog = Watchdog(heartbeat_reader, self.process.pid or 0, self.process.kill)

    @property
    def has_died(self) -> bool:
        return not self.process.is_alive()

    def send(self, request: object) -> None:
        with suppress(ConnectionError):  # `receive` reports a dead worker
            self.pipe.send(request)

    def receive(self) -> Any:
        with suppress(EOFError, OSError):
            if self.pipe.poll():
                return self.pipe.recv()
        return Failure(self.watchdog.cause_of_death)


def _stop(workers: list[_WorkerProcess], abort: bool = False) -> None:
    for worker in workers:
        worker.pipe.close()
        if abort:
            worker.lifeline.close()
    deadline = time.monotonic() + _EXIT_SECONDS
    for worker in workers:
        worker.process.join(max(0, deadline - time.monotonic()))
        worker.process.kill()
        worker.process.join()
        worker.watchdog.retire()
        worker.lifeline.close()
        worker.log.close()


def _serve(
    make_handler: Callable[[], Handler],
    pipe: Connection,
    heartbeats: Connection,
    lifeline: Connection,
    log: Connection,
    level: int,
) -> None:
    """Answer requests until the parent closes the pipe. This is a worker's main function."""
    interrupts.ignore()
    logs.send_to(log, level)
    send_heartbeats(heartbeats)
    handler = make_handler()
    threading.Thread(target=_abort_when_closed, args=(lifeline, handler), daemon=True).start()
    with closing(handler), suppress(EOFError, ConnectionError):
        while True:
            pipe.send(handler.handle(pipe.recv()))
    gc.freeze()  # or the parent would wait while Python, as it ends, searches every import for garbage


def _abort_when_closed(lifeline: Connection, handler: Handler) -> None:
    """Abort this worker once the parent closes the `lifeline` pipe, which also happens if the parent dies."""
    wait([lifeline])
    handler.abort()
