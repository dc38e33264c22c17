"""Brings a worker process's log to this process's handlers, through multiprocessing-logging."""

import logging
import threading
from logging.handlers import QueueHandler
from typing import Any

from multiprocessing_logging import MultiProcessingHandler


class LogLine(logging.Handler):
    """One for each worker: a worker that is killed while it logs spoils only its own queue."""

    def __init__(self) -> None:
        super().__init__()
        self._ended = threading.Event()
        self._gatherer = MultiProcessingHandler("arena-worker-log", sub_handler=self)
        self.queue = self._gatherer.queue

    def emit(self, record: logging.LogRecord | None) -> None:
        if record is None:
            self._ended.set()
            raise EOFError  # ends the gatherer's thread now, rather than at its next poll
        logging.getLogger(record.name).handle(record)

    def end(self) -> None:
        """Waits for the last records, but not for ever."""
        self.queue.cancel_join_thread()
        self.queue.put(None)
        if self._ended.wait(0.3):
            self._gatherer.close()
        else:
            self._gatherer.close = lambda: None  # or `logging` would wait for it at exit


def send_to(queue: Any, level: int) -> None:
    """The worker's end."""
    logging.getLogger().handlers = [QueueHandler(queue)]
    logging.getLogger("arena").setLevel(level)
