"""Keeps track of a cluster's workers and their jobs, as workers join, die, freeze or turn out to be unfit."""

import logging
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import NamedTuple
from weakref import WeakSet

from arena.runner.build import BuildChoice, BuildError
from arena.runner.launcher import InfrastructureError
from arena.runner.pools import Fetch
from arena.runner.pools.jobs import Job, Reply, Requirements
from arena.runner.pools.scheduler import Scheduler, WorkerStatus
from arena.support.text import printable

log = logging.getLogger(__name__)
POLL_SECONDS = 0.5  # between two requests for the scheduler's list of workers
POLL_SECONDS_A_WORKER = 0.005  # added for each worker, as Dask's heartbeats slow down in a large cluster
SILENT_POLLS = 30  # a worker with no new heartbeat in this many polls counts as frozen
FIRST_WORKER_SECONDS = 3  # how long to wait at the start, if the cluster has no worker
NEXT_WORKER_SECONDS = 60  # how long to wait for another worker after losing the last
FAILURES_IN_A_ROW = 3  # after which a worker gets no more jobs
_FROZEN = "It has stopped answering, or is paused for lack of memory."


@dataclass(eq=False)
class RemoteWorker:
    """What the pool knows of one Dask worker: its jobs, the bots that it has built, and its failures."""

    address: str
    threads: int
    sandbox: str = ""  # empty until it has passed its self-test
    jobs: dict[Future[Reply], Job] = field(default_factory=dict)  # running or queued there
    needing_files: WeakSet[Future[Reply]] = field(default_factory=WeakSet)  # jobs sent with a bot's files
    built: set[str] = field(default_factory=set)  # the digests of the bots that it has built
    build_errors: dict[str, BuildError] = field(default_factory=dict)  # by digest
    failures: int = 0  # in a row
    # The jobs that it had at its last failure. The same cause may fail them too, so those are not counted.
    jobs_at_failure: list[Job] = field(default_factory=list)

    @property
    def load(self) -> float:
        return len(self.jobs) / self.threads

    def can_run(self, bundles: tuple[str, ...]) -> bool:
        """Return True unless this worker has failed to build one of the bots whose digests are `bundles`."""
        return self.build_errors.keys().isdisjoint(bundles)


class Outcome(NamedTuple):
    """How a job ended, and on which worker."""

    worker: RemoteWorker
    job: Job
    reply: Reply


class WorkerRegistry:
    """The workers of a cluster. Each job that is sent through it gets exactly one outcome from `wait`."""

    def __init__(self, scheduler: Scheduler, requirements: Requirements) -> None:
        self.requirements, self._scheduler = requirements, scheduler
        self.workers: dict[str, RemoteWorker] = {}  # by address
        self.choices: dict[str, BuildChoice] = {}  # how each built bot is run, by digest
        self._excluded: dict[str, str] = {}  # why a worker gets no jobs, by address
        self._heartbeats: dict[str, tuple[float, int]] = {}  # each worker's last, and the polls since then
        self._ended: SimpleQueue[tuple[RemoteWorker, Future[Reply]]] = SimpleQueue()
        self._next_poll = 0.0
        self._give_up_at = time.monotonic() + FIRST_WORKER_SECONDS  # if there is no worker by then

    def ready(self) -> list[RemoteWorker]:
        """Return the workers that have been found to have the right version, libraries and sandbox."""
        return [worker for worker in self.workers.values() if worker.sandbox]

    def send(self, worker: RemoteWorker, job: Job, fetch: Fetch) -> None:
        """Give a job to a worker, with the files of each bot that it has not built."""
        lacking = set(job.bundles) - worker.built
        archives = {digest: self._scheduler.archive(digest, worker.address, fetch) for digest in lacking}
        self._submit(worker, job, archives)

    def wait(self) -> list[Outcome]:
        """Wait until a job ends or it is time to poll the scheduler, and return any new outcomes."""
        outcomes = []
        with suppress(Empty):
            worker, future = self._ended.get(timeout=max(0, self._next_poll - time.monotonic()))
            if job := worker.jobs.pop(future, None):
                reply = Reply("recalled") if future.cancelled() else future.result()
                outcomes += self._record(worker, job, reply)
        if time.monotonic() >= self._next_poll:
            outcomes += self._poll()
        if not (self.workers or outcomes) and time.monotonic() >= self._give_up_at:
            raise self._no_workers()
        return [outcome for outcome in outcomes if outcome.job.bundles]  # leaves out the self-tests

    def cancel_jobs(self) -> None:
        """Cancel every build and series that has been sent. `wait` will report no outcome for them."""
        for worker in self.ready():
            while worker.jobs:
                worker.jobs.popitem()[0].cancel()

    def _submit(self, worker: RemoteWorker, job: Job, archives: dict[str, object]) -> None:
        future = self._scheduler.send(worker.address, job, archives)
        worker.jobs[future] = job
        if archives:
            worker.needing_files.add(future)
        future.add_done_callback(lambda _: self._ended.put((worker, future)))

    def _record(self, worker: RemoteWorker, job: Job, reply: Reply) -> list[Outcome]:
        """Update what is known of a worker from its reply to a job, and return the job's outcome in a list.

        If the worker is dropped as unfit, the outcomes of the jobs that this interrupts follow.
        """
        for level, text in reply.logs:
            log.log(level, "%s: %s", worker.address, printable(text))
        outcome = Outcome(worker, job, reply)
        if reply.status == "done":
            if not worker.sandbox:
                log.info("%s joins: %d threads, sandbox %s", worker.address, worker.threads, reply.sandbox)
            worker.sandbox, worker.failures = reply.sandbox, 0
            worker.built.update(job.bundles)
            self.choices.update(zip(job.bundles, reply.choices, strict=True))
        elif reply.status == "unbuilt":
            worker.build_errors[reply.unbuilt] = BuildError(reply.problem, reply.hint)
        elif reply.status != "recalled" or not worker.sandbox:
            if all(job is not other for other in worker.jobs_at_failure):
                worker.failures, worker.jobs_at_failure = worker.failures + 1, list(worker.jobs.values())
            worker.built.clear()  # the cause may be that it lost its cache
            if reply.status == "unfit" or not worker.sandbox or worker.failures == FAILURES_IN_A_ROW:
                self._exclude(worker.address, printable(reply.problem))
                return [outcome, *self._drop(worker, Reply("unfit"))]
        return [outcome]

    def _poll(self) -> list[Outcome]:
        """Add the scheduler's new workers, drop its dead and frozen ones, and return their jobs' outcomes."""
        present = self._scheduler.workers()
        self._next_poll = time.monotonic() + POLL_SECONDS + POLL_SECONDS_A_WORKER * len(present)
        frozen = self._find_frozen(present)
        self._excluded = {
            address: why
            for address, why in self._excluded.items()
            if address in present and (why != _FROZEN or address in frozen)
        }
        for address in present.keys() - self.workers.keys() - self._excluded.keys():
            self.workers[address] = RemoteWorker(address, present[address].threads)
            self._submit(self.workers[address], Job(self.requirements), {})
        outcomes = []
        for address in (self.workers.keys() - present.keys()) | (self.workers.keys() & frozen):
            if address in frozen:
                self._exclude(address, _FROZEN)
            cause = "its worker froze." if address in frozen else "its worker died."
            outcomes += self._drop(self.workers[address], Reply("failed", cause))
            self._give_up_at = time.monotonic() + NEXT_WORKER_SECONDS
            if not self.workers:
                log.warning("No worker is left. Waiting %d seconds for one to join.", NEXT_WORKER_SECONDS)
        return outcomes

    def _find_frozen(self, present: dict[str, WorkerStatus]) -> set[str]:
        """Return the addresses of the workers that have long been silent or paused.

        It counts polls and not seconds, so that no worker is blamed when the command or scheduler stalls.
        """
        before, self._heartbeats = self._heartbeats, {}
        for address, status in present.items():
            last, polls = before.get(address, (None, 0))
            silent_polls = polls + 1 if status.paused or status.last_heartbeat == last else 0
            self._heartbeats[address] = status.last_heartbeat, silent_polls
        return {address for address, (_, polls) in self._heartbeats.items() if polls >= SILENT_POLLS}

    def _exclude(self, address: str, why: str) -> None:
        self._excluded[address] = why
        log.warning("Worker %s takes no work: %s", address, why)

    def _drop(self, worker: RemoteWorker, reply: Reply) -> list[Outcome]:
        """Remove a worker from the pool, end each of its jobs with `reply`, and return the outcomes.

        Other workers' jobs that may be waiting to copy files from it are recalled too.
        """
        del self.workers[worker.address]
        outcomes = [_take_back(worker, future, reply) for future in list(worker.jobs)]
        if worker.sandbox:
            # Other workers may be waiting to copy a bot's files from this one, and could wait for ever.
            self._scheduler.forget_archives()
            for other in self.workers.values():
                waiting = [future for future in other.jobs if future in other.needing_files]
                outcomes += [_take_back(other, future, Reply("recalled")) for future in waiting]
        return outcomes

    def _no_workers(self) -> InfrastructureError:
        """Return the error for a cluster with no worker that can play. It is never counted against a bot."""
        address = self._scheduler.address
        if not self._excluded:
            return InfrastructureError(
                f"The cluster at {address} has no workers. Start one with `dask worker {address}`."
            )
        worker, why = self._excluded.popitem()
        return InfrastructureError(
            f"The cluster at {address} has no worker that can play. Worker {worker}: {why}"
        )


def _take_back(worker: RemoteWorker, future: Future[Reply], reply: Reply) -> Outcome:
    future.cancel()
    return Outcome(worker, worker.jobs.pop(future), reply)
