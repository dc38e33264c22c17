"""Works through the queue of submissions."""

import logging
import threading
import time
from collections.abc import Callable

from arena.bots import Submission
from arena.contest import submissions
from arena.contest.chore import PoolChore, complain
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.runner.pools import Pool
from arena.store import people as stored
from arena.store.contest import Contest
from arena.store.people import StoredSubmission
from arena.store.workspace import Workspace

log = logging.getLogger(__name__)
_PAUSES = (1, 5, 0)  # after each attempt that the arena itself fails
_SORRY = (
    "The server could not check this bot, and the fault may well be the server's. "
    "Submit it again, and tell the organiser if it happens twice."
)


class Queue:
    """Hands out one submission of each competitor at a time: so theirs end in order, and none can hog it."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self.workspace, self.contest = workspace, contest
        self._lock = threading.Lock()
        self._being_served: set[int] = set()

    def take(self) -> StoredSubmission | None:
        with self._lock, self.workspace.db.reading() as sql:
            for receipt in stored.queue(sql):
                if receipt.competitor_id not in self._being_served:
                    self._being_served.add(receipt.competitor_id)
                    return receipt
        return None

    def done(self, receipt: StoredSubmission) -> None:
        with self._lock:
            self._being_served.remove(receipt.competitor_id)


class Checker(PoolChore):
    def __init__(self, queue: Queue, new_pool: Callable[[], Pool]) -> None:
        super().__init__("Checking", new_pool)
        self._queue, self._db = queue, queue.workspace.db

    def step(self) -> bool:
        if (receipt := self._queue.take()) is None:
            return False
        try:
            with self._db.reading() as sql:
                bot = stored.queued_bot(sql, receipt.id)
            if bot:
                report = self._report(receipt, bot)
                with self._db.writing() as sql:
                    submissions.conclude(sql, receipt, report, self._queue.contest)
                log.info("Submission %d (%s): %s", receipt.id, receipt.game, report.summary)
        finally:
            self._queue.done(receipt)
        return True

    def _report(self, receipt: StoredSubmission, bot: Submission) -> CheckReport:
        if (conditions := self._queue.contest.games.get(receipt.game)) is None:
            return CheckReport(False, f"{receipt.game} is no longer part of this contest.")
        if not bot.bundle.is_intact():
            return CheckReport(False, "This upload was damaged on the server. Submit it again.")
        for pause in _PAUSES:
            pool = self.pool  # if there is none to be had, the submission stays in the queue
            try:
                return check(pool, conditions, Bot(bot.name, bot))
            except Exception as error:
                complain(f"The check of submission {receipt.id}", error)
                self.rest()
                time.sleep(pause)
        return CheckReport(False, _SORRY)
