"""Runs a verification's checks on all cores, and reports the first to fail as if they had run in order."""

import time
from collections.abc import Callable
from functools import partial
from typing import ParamSpec, Self

from arena.errors import ArenaError
from arena.runner import launcher
from arena.runner.pools.processes import Failure, Handler, ProcessPool

P = ParamSpec("P")
Check = Callable[[], None]
ALONE_SECONDS = 1.0  # checks run in this process for this long, as less work is not worth starting workers
_BATCH_SECONDS = 0.05  # a worker gets about this much work at a time


class ParallelChecks:
    """Runs module-level functions that raise if they fail. All have run when the `with` block ends."""

    def __init__(self) -> None:
        self._workers = ProcessPool[int](_CheckHandler, launcher.available_cores())
        self._seconds_alone, self._checks_alone = 0.0, 0
        self._batch: list[Check] = []
        self._batches_sent = 0
        self._errors: dict[int, Exception] = {}  # by the number of the batch that failed

    def add(self, check: Callable[P, None], *arguments: P.args, **named: P.kwargs) -> None:
        """Run a check now or later. This may raise the error of an earlier check."""
        if self._workers.size == 1 or self._seconds_alone < ALONE_SECONDS:
            began = time.process_time()
            check(*arguments, **named)
            self._seconds_alone += time.process_time() - began
            self._checks_alone += 1
            return
        self._batch.append(partial(check, *arguments, **named))
        if len(self._batch) * self._seconds_alone >= _BATCH_SECONDS * self._checks_alone:
            self._send_batch()
        if self._errors:
            self._finish()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if error is None or isinstance(error, Exception):  # a check added before that error comes first
                self._finish()
        finally:
            self._workers.close()

    def _send_batch(self) -> None:
        if self._workers.busy == self._workers.size:
            self._collect_one()
        self._workers.submit(self._batches_sent, self._batch)
        self._batch, self._batches_sent = [], self._batches_sent + 1

    def _collect_one(self) -> None:
        number, reply = self._workers.next_reply()
        if isinstance(reply, Failure):
            reply = ArenaError(f"A check was not finished: {reply.cause} Run the command again.")
        if reply is not None:
            self._errors[number] = reply

    def _finish(self) -> None:
        """Wait for every check that was added, and raise the error of the first that failed."""
        if self._batch:
            self._send_batch()
        while self._workers.busy:
            self._collect_one()
        if self._errors:
            raise self._errors[min(self._errors)]


class _CheckHandler(Handler):
    """Runs a batch of checks in a worker process, and replies with the first error or None."""

    def handle(self, request: list[Check]) -> Exception | None:
        try:
            for check in request:
                check()
        except Exception as error:
            return error
        return None
