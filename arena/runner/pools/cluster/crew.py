"""Which of a cluster's workers can be given work, as they come, go and turn out unfit."""

import logging
import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import NamedTuple

from arena.runner.build import Choice
from arena.runner.pools import Fetch
from arena.runner.pools.cluster.jobs import Demands, Job, Reply
from arena.runner.pools.cluster.link import Link
from arena.runner.sandbox.client import SandboxError
from arena.support.text import printable

log = logging.getLogger(__name__)
ROLL_CALL_SECONDS = 0.5
FIRST_WORKER_SECONDS = 3
NEXT_WORKER_SECONDS = 60  # after one has died
FAILURES_IN_A_ROW = 3  # and a worker gets no more


@dataclass(eq=False)
class Member:
    address: str
    threads: int
    sandbox: str = ""  # known once it has passed its trial
    jobs: dict[Future[Reply], Job] = field(default_factory=dict)
    built: set[str] = field(default_factory=set)
    unbuilt: dict[str, str] = field(default_factory=dict)  # why, by digest
    failures: int = 0
    excused: list[Job] = field(default_factory=list)  # in hand at the last failure, which may fail them too

    @property
    def load(self) -> float:
        return len(self.jobs) / self.threads

    def can_run(self, bundles: tuple[str, ...]) -> bool:
        return self.unbuilt.keys().isdisjoint(bundles)


class Answer(NamedTuple):
    member: Member
    job: Job
    reply: Reply


class Crew:
    def __init__(self, link: Link, demands: Demands) -> None:
        self.demands, self._link = demands, link
        self.members: dict[str, Member] = {}
        self.choices: dict[str, Choice] = {}  # by digest
        self._dismissed: dict[str, str] = {}  # why, by address
        self._ended: SimpleQueue[tuple[Member, Future[Reply]]] = SimpleQueue()
        self._next_roll_call = 0.0
        self._hope_until = time.monotonic() + FIRST_WORKER_SECONDS

    def sound(self) -> list[Member]:
        return [member for member in self.members.values() if member.sandbox]

    def send(self, member: Member, job: Job, fetch: Fetch) -> None:
        lacking = set(job.bundles) - member.built
        self._submit(
            member, job, {digest: self._link.archive(digest, member.address, fetch) for digest in lacking}
        )

    def answers(self) -> list[Answer]:
        """Waits a moment for news. Every job gets one answer, even if its worker dies."""
        answers = []
        with suppress(Empty):
            member, future = self._ended.get(timeout=max(0, self._next_roll_call - time.monotonic()))
            if job := member.jobs.pop(future, None):
                answers += self._hear(member, job, future.result())
        if time.monotonic() >= self._next_roll_call:
            answers += self._call_roll()
        if not (self.members or answers):
            self._check_hope()
        return [answer for answer in answers if answer.job.bundles]  # trials are our own affair

    def recall(self) -> None:
        """Stops every job but the trials."""
        for member in self.sound():
            while member.jobs:
                member.jobs.popitem()[0].cancel()

    def _submit(self, member: Member, job: Job, archives: dict[str, object]) -> None:
        future = self._link.send(member.address, job, archives)
        member.jobs[future] = job
        future.add_done_callback(lambda _: self._ended.put((member, future)))

    def _hear(self, member: Member, job: Job, reply: Reply) -> list[Answer]:
        for level, text in reply.logs:
            log.log(level, "%s: %s", member.address, printable(text))
        answer = Answer(member, job, reply)
        if reply.status == "done":
            if not member.sandbox:
                log.info("%s joins: %d threads, sandbox %s", member.address, member.threads, reply.sandbox)
            member.sandbox, member.failures = reply.sandbox, 0
            member.built.update(job.bundles)
            self.choices.update(zip(job.bundles, reply.choices, strict=True))
        elif reply.status == "unbuilt":
            member.unbuilt[reply.unbuilt] = reply.problem
        else:
            if all(job is not other for other in member.excused):
                member.failures, member.excused = member.failures + 1, list(member.jobs.values())
            member.built.clear()  # it may have lost its cache
            if reply.status == "unfit" or not member.sandbox or member.failures == FAILURES_IN_A_ROW:
                self._dismissed[member.address] = printable(reply.problem)
                log.warning("Worker %s takes no work: %s", member.address, self._dismissed[member.address])
                return [answer, *self._drop(member, Reply("unfit"))]
        return [answer]

    def _call_roll(self) -> list[Answer]:
        present, answers = self._link.workers(), []
        self._next_roll_call = time.monotonic() + ROLL_CALL_SECONDS
        self._dismissed = {address: why for address, why in self._dismissed.items() if address in present}
        for address in present.keys() - self.members.keys() - self._dismissed.keys():
            self.members[address] = Member(address, present[address])
            self._submit(self.members[address], Job(self.demands), {})
        for address in self.members.keys() - present.keys():
            answers += self._drop(self.members[address], Reply("failed", "its worker died."))
            self._link.forget_archives()
            self._hope_until = time.monotonic() + NEXT_WORKER_SECONDS
            if not self.members:
                log.warning("No worker is left. Waiting %d seconds for one to join.", NEXT_WORKER_SECONDS)
        return answers

    def _drop(self, member: Member, reply: Reply) -> list[Answer]:
        del self.members[member.address]
        jobs, member.jobs = member.jobs, {}
        for future in jobs:
            future.cancel()
        return [Answer(member, job, reply) for job in jobs.values()]

    def _check_hope(self) -> None:
        """Raises SandboxError, as the fault is the platform's and must not be taken for a bot's."""
        if time.monotonic() < self._hope_until:
            return
        cluster = f"The cluster at {self._link.address}"
        if not self._dismissed:
            raise SandboxError(
                f"{cluster} has no workers. Start one with `dask worker {self._link.address}`."
            )
        address, why = self._dismissed.popitem()
        raise SandboxError(f"{cluster} has no worker that can play. {address} says: {why}")
