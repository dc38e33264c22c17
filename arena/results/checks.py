"""Runs many checks on all cores, and reports the first to fail as if they had run in order."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import ParamSpec, Self

from arena.errors import ArenaError
from arena.runner.sandbox import cores

P = ParamSpec("P")
ALONE_SECONDS = 1.0  # less work than this is not worth starting processes for
_WAITING_A_CORE = 16
_SPAWN = multiprocessing.get_context("spawn")  # a fork is not safe beside a progress bar's thread
_FROM_THE_TERMINAL = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT}


class Checks:
    """A check is a module's function that raises if it fails. All have run when the `with` block ends."""

    def __init__(self) -> None:
        self._cores, self._spent = cores.available(), 0.0
        self._helpers: ProcessPoolExecutor | None = None
        self._waiting: deque[Future[None]] = deque()
        self._theirs, self._lifeline = _SPAWN.Pipe(duplex=False)

    def add(self, check: Callable[P, None], *arguments: P.args, **named: P.kwargs) -> None:
        if not self._helpers and self._cores > 1 and self._spent >= ALONE_SECONDS:
            self._start_helpers()
        if not self._helpers:
            began = time.process_time()
            check(*arguments, **named)
            self._spent += time.process_time() - began
            return
        # A helper may start here. It inherits this mask, and leaves those signals to us.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_THE_TERMINAL)
        try:
            self._waiting.append(self._helpers.submit(check, *arguments, **named))
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._collect(leaving=_WAITING_A_CORE * self._cores)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if error is None or isinstance(error, Exception):  # which an earlier failure outranks
                self._collect(leaving=0)
            if error is not None:
                raise error
        except BrokenExecutor:
            raise ArenaError("A process that was checking games died. Run the command again.") from None
        finally:
            self._lifeline.close()
            if self._helpers:
                self._helpers.shutdown()
            self._theirs.close()

    def _start_helpers(self) -> None:
        try:
            self._helpers = ProcessPoolExecutor(self._cores, _SPAWN, _hold_on_to, (self._theirs,))
        except (OSError, NotImplementedError):  # no semaphores, as without /dev/shm
            self._cores = 1

    def _collect(self, leaving: int) -> None:
        while len(self._waiting) > leaving:
            if failure := self._waiting.popleft().exception():
                self._waiting.clear()
                raise failure


def _hold_on_to(lifeline: Connection) -> None:
    """A helper ends as soon as the command lets go, in mid-check too, and even if that was killed."""

    def watch() -> None:
        with suppress(EOFError):
            lifeline.recv()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
