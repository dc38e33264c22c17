"""The pool that plays series on the workers of a Dask cluster. See docs/cluster.md.

The pool chooses the worker for each job itself, because Dask does not know which workers are fit to play, or
which have built which bots.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from arena.bots import Bundle
from arena.records.record import Series
from arena.runner.build import SANDBOXES, BuildChoice
from arena.runner.launcher import InfrastructureError
from arena.runner.pools import ATTEMPTS, Fetch, Models, Played, Pool
from arena.runner.pools.jobs import VERSION, Job, Requirements, libraries_on_offer
from arena.runner.pools.registry import Outcome, RemoteWorker, WorkerRegistry
from arena.runner.pools.scheduler import Scheduler
from arena.support.text import excerpt, printable

log = logging.getLogger(__name__)
SELF_TEST_SECONDS = 10  # how long to wait at the start for slow workers, if another is ready


class ClusterPool(Pool):
    """Builds bots and plays series on the workers of the Dask scheduler at `address`."""

    def __init__(self, address: str, sandbox: str = "auto", results: Path | None = None) -> None:
        self.results = results
        level = logging.getLogger("arena").getEffectiveLevel()
        requirements = Requirements(VERSION, libraries_on_offer(), sandbox, SANDBOXES[-1], level)
        self._scheduler = Scheduler(address)
        self._registry = WorkerRegistry(self._scheduler, requirements)
        try:
            found = {worker.sandbox for worker in self._wait_for_workers()}
        except BaseException:
            self.close()
            raise
        # The user is told the weakest sandbox found now, so a worker that joins later may not have a weaker.
        self.sandbox = sandbox if sandbox == "none" else max(found, key=SANDBOXES.index)
        if sandbox != "none":
            self._registry.requirements = requirements._replace(weakest_sandbox=self.sandbox)

    def prepare(self, bundle: Bundle) -> BuildChoice:
        """Build a bot on one worker. If that fails, try all the others, as it may only lack a compiler."""
        registry, digest, failed_on = self._registry, bundle.digest, set[str]()
        try:
            while not any(digest in worker.built for worker in registry.ready()):
                ready = registry.ready()
                able = self._able_to_run(ready, (digest,))
                for worker in able if len(able) < len(ready) else able[:1]:
                    if not worker.jobs:
                        registry.send(worker, Job(registry.requirements, (digest,)), lambda _: bundle)
                for outcome in registry.wait():
                    _count_failure(outcome, failed_on, "A build")
            return registry.choices[digest]
        finally:
            registry.cancel_jobs()

    def run(self, series: Iterable[Series], fetch: Fetch) -> Played:
        registry, source = self._registry, iter(series)
        waiting: deque[Series] = deque()
        failed_on: defaultdict[int, set[str]] = defaultdict(set)  # workers' addresses, by series number
        unfinished = 0
        models = Models(self.results)

        def fill() -> None:
            """Send series to the workers until each thread has one to play and one queued.

            A few more are kept waiting here, ready for the next thread that is free.
            """
            nonlocal unfinished
            ready = registry.ready()
            reserve = sum(worker.threads for worker in ready) + 1
            while True:
                drawn = list(islice(source, max(0, reserve - len(waiting))))
                waiting.extend(drawn)
                unfinished += len(drawn)
                # The last series of a run are not queued, so that each goes to the first thread that is free.
                depth = 2 if len(waiting) >= reserve else 1
                free = sorted((worker for worker in ready if worker.load < depth), key=lambda w: w.load)
                matches = ((one, worker) for worker in free for one in waiting if worker.can_run(one.digests))
                if not (match := next(matches, None)):
                    break
                one, worker = match
                waiting.remove(one)
                job = Job(registry.requirements, one.digests, one, models.for_series(one))
                registry.send(worker, job, fetch)
            if waiting:
                self._able_to_run(ready, waiting[0].digests)

        try:
            fill()
            while unfinished:
                played = []
                for outcome in registry.wait():
                    one = outcome.job.series
                    assert one is not None
                    if outcome.reply.record:
                        played.append((one, outcome.reply.record))
                        failed_on.pop(one.number, None)
                    else:
                        waiting.appendleft(one)
                        _count_failure(outcome, failed_on[one.number], f"Series {one.number}")
                        _report_build_error(outcome)
                unfinished -= len(played)
                fill()  # before yielding, so that no core is idle while the caller saves the records
                yield from played
        finally:
            registry.cancel_jobs()

    def close(self) -> None:
        self._scheduler.close()

    def _wait_for_workers(self) -> list[RemoteWorker]:
        """Wait for the workers to check their version, libraries and sandbox, and return those that are fit.

        At least one is returned: if there is none, an error is raised.
        """
        registry, deadline = self._registry, time.monotonic() + SELF_TEST_SECONDS
        while not (ready := registry.ready()) or (
            len(ready) < len(registry.workers) and time.monotonic() < deadline
        ):
            registry.wait()
        return ready

    def _able_to_run(self, ready: list[RemoteWorker], bundles: tuple[str, ...]) -> list[RemoteWorker]:
        """Return the `ready` workers that have not failed to build any of the bots with these digests.

        Raise BuildError if every worker in the cluster has failed to.
        """
        able = [worker for worker in ready if worker.can_run(bundles)]
        if ready and not able and len(ready) == len(self._registry.workers):
            errors = [one.build_errors[d] for one in ready for d in bundles if d in one.build_errors]
            # A compiler's own error is more use than "this worker has no compiler".
            raise min(errors, key=lambda error: error.hint == "missing_tool")
        return able


def _count_failure(outcome: Outcome, failed_on: set[str], what: str) -> None:
    """If a job failed, log it and add its worker to `failed_on`. Raise once that has `ATTEMPTS` workers."""
    if outcome.reply.status != "failed":
        return
    address, problem = outcome.worker.address, printable(outcome.reply.problem)
    failed_on.add(address)
    if len(failed_on) == ATTEMPTS:
        raise InfrastructureError(
            f"{what} failed on {ATTEMPTS} workers, through no fault of a bot: {problem}", outcome.reply.hint
        )
    log.warning("%s failed on %s and starts again: %s", what, address, problem)


def _report_build_error(outcome: Outcome) -> None:
    if outcome.reply.status == "unbuilt":
        log.warning(
            "Worker %s cannot build a bot, and leaves its games to others: %s",
            outcome.worker.address,
            excerpt(outcome.reply.problem),
        )
