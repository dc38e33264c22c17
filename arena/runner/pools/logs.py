"""Brings a worker process's log to this process's handlers, through multiprocessing-logging."""

import logging
import sys
from contextlib import suppress
from logging.handlers import QueueHandler
from queue import Empty

from multiprocessing_logging import MultiProcessingHandler

from arena.errors import ArenaError, Hint
from arena.games.crashes import plugin_crash

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as Connection
else:
    from multiprocessing.connection import Connection

__all__ = ["Connection", "LogReceiver", "describe", "hint_for", "send_to"]

log = logging.getLogger(__name__)


class _PipeQueue:
    """A pipe with the methods of `multiprocessing.Queue` that logging needs, for one writer and one reader.

    A real queue uses semaphores, which are left behind when a process is killed.
    """

    def __init__(self, end: Connection) -> None:
        self._end = end

    def put_nowait(self, record: logging.LogRecord) -> None:
        with suppress(ConnectionError):
            self._end.send(record)

    def get(self, timeout: float | None = None) -> logging.LogRecord:
        if not self._end.poll(timeout):
            raise Empty
        record: logging.LogRecord = self._end.recv()  # an EOFError here ends the receiving thread
        return record

    def qsize(self) -> int:
        return int(self._end.poll())

    def close(self) -> None:
        self._end.close()

    def join_thread(self) -> None:
        """Do nothing, as a pipe has no feeder thread to wait for."""


class _ToOwnLoggers(logging.Handler):
    """Passes a worker's log record to the logger of the same name in this process."""

    def emit(self, record: logging.LogRecord) -> None:
        logging.getLogger(record.name).handle(record)


class LogReceiver(MultiProcessingHandler):  # type: ignore[misc]
    """Receives one worker's log records in the parent process. `close` waits for the last of them."""

    def __init__(self, reader: Connection) -> None:
        self._queue = _PipeQueue(reader)
        super().__init__("arena-worker-log", sub_handler=_ToOwnLoggers())

    @property
    def queue(self) -> _PipeQueue:
        return self._queue

    @queue.setter
    def queue(self, unused: object) -> None:
        """Ignore the queue that the base class makes. Its constructor has no way to be given ours."""


def send_to(writer: Connection, level: int) -> None:
    """Send all that this worker process logs to its parent's `LogReceiver`."""
    logging.getLogger().handlers = [QueueHandler(_PipeQueue(writer))]
    logging.getLogger("arena").setLevel(level)


def describe(error: Exception) -> str:
    """Return a worker's error as one message for the user. A bug's traceback goes to the verbose log."""
    if isinstance(error, ArenaError | OSError):
        return str(error)
    log.info("a worker failed", exc_info=error)
    return plugin_crash(error) or f"{error!r}. The verbose log shows where."


def hint_for(error: Exception) -> Hint | None:
    """Return the kind of next step that goes with a worker's error."""
    if isinstance(error, ArenaError):
        return error.hint
    return None if isinstance(error, OSError) else "crash"
