"""Spreads calls over all cores, and gives their results and errors as if they had been made in order."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, ParamSpec, Self

from arena.errors import ArenaError
from arena.runner import launcher
from arena.runner.pools.processes import Failure, Handler, ProcessPool

P = ParamSpec("P")
Call = Callable[[], Any]
ALONE_SECONDS = 1.0  # calls are made in this process for this long, as less work is not worth a worker
_BATCH_SECONDS = 0.05  # a worker gets about this much work at a time
_MOST_WAITING = 4  # finished batches for each worker that may wait for an earlier one


class _Reply(NamedTuple):
    """The results of a batch of calls, up to the first that raised `error`."""

    results: list[Any]
    error: Exception | None = None


class ParallelCalls:
    """Calls module-level functions, and passes their results to `use` in order, until one raises.

    All the calls have been made when the `with` block ends.
    """

    def __init__(self, use: Callable[[Any], object] = lambda _: None) -> None:
        self._use = use
        self._workers = ProcessPool[int](_CallHandler, launcher.available_cores())
        self._seconds_alone, self._calls_alone = 0.0, 0
        self._batch: list[Call] = []
        self._batches_sent = self._batches_used = 0
        self._waiting: dict[int, _Reply] = {}  # by the number of the batch

    def add(self, function: Callable[P, Any], *arguments: P.args, **named: P.kwargs) -> None:
        """Make a call now or later. This may raise the error of an earlier call."""
        if self._workers.size == 1 or self._seconds_alone < ALONE_SECONDS:
            began = time.process_time()
            result = function(*arguments, **named)
            self._seconds_alone += time.process_time() - began
            self._calls_alone += 1
            self._use(result)
            return
        self._batch.append(partial(function, *arguments, **named))
        if len(self._batch) * self._seconds_alone >= _BATCH_SECONDS * self._calls_alone:
            self._send_batch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        try:
            if error is None or isinstance(error, Exception):  # a call added before that error comes first
                self._finish()
        finally:
            self._workers.close()

    def _send_batch(self) -> None:
        workers = self._workers
        if workers.busy == workers.size:
            self._collect_one()
        workers.submit(self._batches_sent, self._batch)
        self._batch, self._batches_sent = [], self._batches_sent + 1
        self._use_those_due()  # only now, so that no worker is idle meanwhile
        while workers.busy and len(self._waiting) > _MOST_WAITING * workers.size:
            self._collect_one()
            self._use_those_due()

    def _collect_one(self) -> None:
        number, reply = self._workers.next_reply()
        if isinstance(reply, Failure):
            reply = _Reply(
                [], ArenaError(f"Some work was not finished: {reply.cause} Run the command again.")
            )
        self._waiting[number] = reply

    def _use_those_due(self) -> None:
        """Use the batches that are next in order. A failed one is never counted, so none follows it."""
        while reply := self._waiting.pop(self._batches_used, None):
            for result in reply.results:
                self._use(result)
            if reply.error:
                raise reply.error
            self._batches_used += 1

    def _finish(self) -> None:
        if self._batch:
            self._send_batch()
        while self._workers.busy:
            self._collect_one()
            self._use_those_due()


class _CallHandler(Handler):
    """Makes a batch of calls in a worker process."""

    def handle(self, request: list[Call]) -> _Reply:
        results = []
        try:
            for call in request:
                results.append(call())
        except Exception as error:
            return _Reply(results, error)
        return _Reply(results)
