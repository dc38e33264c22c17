"""A pool on the workers of a Dask cluster. See docs/cluster.md.

Each job goes to a worker of our choosing, as only we know which are fit, and which has what built.
"""

import logging
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import islice

from arena.bots import Bundle
from arena.records.record import Series
from arena.runner.build import SANDBOXES, BuildError, Choice
from arena.runner.pools import Fetch, Played, Pool
from arena.runner.pools.cluster.crew import Answer, Crew, Member
from arena.runner.pools.cluster.jobs import VERSION, Demands, Job
from arena.runner.pools.cluster.link import Link
from arena.runner.sandbox.client import SandboxError
from arena.support.text import excerpt, printable

log = logging.getLogger(__name__)
ATTEMPTS = 4  # on different workers
MUSTER_SECONDS = 10  # for slow trials, when another worker is ready


class ClusterPool(Pool):
    def __init__(self, address: str, sandbox: str = "auto") -> None:
        self._link = Link(address)
        level = logging.getLogger("arena").getEffectiveLevel()
        self._crew = Crew(self._link, Demands(VERSION, sandbox, SANDBOXES[-1], level))
        try:
            found = {member.sandbox for member in self._muster()}
        except BaseException:
            self.close()
            raise
        # The record names one sandbox, so no worker that comes later may have a weaker.
        self.sandbox = sandbox if sandbox == "none" else max(found, key=SANDBOXES.index)
        if sandbox != "none":
            self._crew.demands = self._crew.demands._replace(weakest=self.sandbox)

    def prepare(self, bundle: Bundle) -> Choice:
        """Asks one worker. If that fails it asks all, as the one may only lack a compiler."""
        crew, digest, failed_on = self._crew, bundle.digest, set[str]()
        try:
            while not any(digest in member.built for member in crew.sound()):
                sound = crew.sound()
                able = self._able(sound, (digest,))
                for member in able if len(able) < len(sound) else able[:1]:
                    if not member.jobs:
                        crew.send(member, Job(crew.demands, (digest,)), lambda _: bundle)
                for answer in crew.answers():
                    _count_failure(answer, failed_on, "A build")
            return crew.choices[digest]
        finally:
            crew.recall()

    def run(self, series: Iterable[Series], fetch: Fetch) -> Played:
        crew, source = self._crew, iter(series)
        waiting: deque[Series] = deque()
        failed_on: defaultdict[int, set[str]] = defaultdict(set)
        unfinished = 0

        def fill() -> None:
            """Each thread has a series in play, one queued on its worker, and one waiting here."""
            nonlocal unfinished
            sound = crew.sound()
            reserve = sum(member.threads for member in sound) + 1
            while True:
                drawn = list(islice(source, max(0, reserve - len(waiting))))
                waiting.extend(drawn)
                unfinished += len(drawn)
                # The last ones go to whichever thread is free first, and not into a queue.
                depth = 2 if len(waiting) >= reserve else 1
                free = sorted((member for member in sound if member.load < depth), key=lambda m: m.load)
                matches = ((one, member) for member in free for one in waiting if member.can_run(one.bundles))
                if not (match := next(matches, None)):
                    break
                one, member = match
                waiting.remove(one)
                crew.send(member, Job(crew.demands, one.bundles, one), fetch)
            if waiting:
                self._able(sound, waiting[0].bundles)

        try:
            fill()
            while unfinished:
                played = []
                for answer in crew.answers():
                    one = answer.job.series
                    assert one is not None
                    if answer.reply.record:
                        played.append((one, answer.reply.record))
                        failed_on.pop(one.number, None)
                    else:
                        waiting.appendleft(one)
                        _count_failure(answer, failed_on[one.number], f"Series {one.number}")
                        _mention_build(answer)
                unfinished -= len(played)
                fill()  # first, so that no core waits while the caller saves
                yield from played
        finally:
            crew.recall()

    def close(self) -> None:
        self._link.close()

    def _muster(self) -> list[Member]:
        crew, deadline = self._crew, time.monotonic() + MUSTER_SECONDS
        while not (sound := crew.sound()) or (len(sound) < len(crew.members) and time.monotonic() < deadline):
            crew.answers()
        return sound

    def _able(self, sound: list[Member], bundles: tuple[str, ...]) -> list[Member]:
        """Raises BuildError once every worker has failed to build one of them."""
        able = [member for member in sound if member.can_run(bundles)]
        if sound and not able and len(sound) == len(self._crew.members):
            problems = [member.unbuilt[d] for member in sound for d in bundles if d in member.unbuilt]
            # A compiler's words, on lines of their own, say more than another worker's lack of one.
            raise BuildError(max(problems, key=lambda problem: problem.count("\n")))
        return able


def _count_failure(answer: Answer, failed_on: set[str], what: str) -> None:
    if answer.reply.status != "failed":
        return
    address, problem = answer.member.address, printable(answer.reply.problem)
    failed_on.add(address)
    if len(failed_on) == ATTEMPTS:
        raise SandboxError(f"{what} failed on {ATTEMPTS} workers, through no fault of a bot: {problem}")
    log.warning("%s failed on %s and starts again: %s", what, address, problem)


def _mention_build(answer: Answer) -> None:
    if answer.reply.status == "unbuilt":
        log.warning(
            "Worker %s cannot build a bot, and leaves its games to others: %s",
            answer.member.address,
            excerpt(answer.reply.problem),
        )
