"""Brings a worker process's log to this process's handlers, through multiprocessing-logging."""

import logging
from contextlib import suppress
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection
from queue import Empty

from multiprocessing_logging import MultiProcessingHandler


class _PipeQueue:
    """As much of a `multiprocessing.Queue` as logging needs, for one writer and one reader.

    The real one has semaphores, which outlive a process that is killed.
    """

    def __init__(self, end: Connection) -> None:
        self._end = end

    def put_nowait(self, record: logging.LogRecord) -> None:
        with suppress(ConnectionError):
            self._end.send(record)

    def get(self, timeout: float | None = None) -> logging.LogRecord:
        if not self._end.poll(timeout):
            raise Empty
        record: logging.LogRecord = self._end.recv()  # its EOFError ends the gatherer's thread
        return record

    def qsize(self) -> int:
        return int(self._end.poll())

    def close(self) -> None:
        self._end.close()

    def join_thread(self) -> None:
        """There is none."""


class _ToOwnLoggers(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logging.getLogger(record.name).handle(record)


class Gatherer(MultiProcessingHandler):  # type: ignore[misc]
    """One for each worker. `close` waits for the last records."""

    def __init__(self, reader: Connection) -> None:
        self._queue = _PipeQueue(reader)
        super().__init__("arena-worker-log", sub_handler=_ToOwnLoggers())

    @property
    def queue(self) -> _PipeQueue:
        return self._queue

    @queue.setter
    def queue(self, its_own: object) -> None:
        """The library takes no queue as an argument, so the one that it makes is dropped here."""


def send_to(writer: Connection, level: int) -> None:
    """The worker's end."""
    logging.getLogger().handlers = [QueueHandler(_PipeQueue(writer))]
    logging.getLogger("arena").setLevel(level)
