"""The background job that checks a contest's queued submissions."""

import logging
import threading
import time
from collections.abc import Callable

from arena.bots import Submission
from arena.contest import uploads
from arena.contest.jobs import JobWithPool, log_failure
from arena.people import entries
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.runner.pools import Pool
from arena.store import people as stored
from arena.store import submissions
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.submissions import StoredSubmission
from arena.store.workspace import Workspace

log = logging.getLogger(__name__)
_PAUSES = (1, 5, 0)  # seconds to wait after each check that fails through the arena's own fault
_SERVERS_FAULT = (
    "The server could not check this bot, and the fault may well be the server's. "
    "Submit it again, and tell the organiser if it happens twice."
)


def conclude(
    sql: Connection, submission: StoredSubmission, report: CheckReport, contest: Contest | None
) -> None:
    """Record the result of a submission's check. Doing so a second time changes nothing."""
    if (bot := submissions.queued_bot(sql, submission.id)) is None:
        return
    owner, game = stored.get_competitor(sql, submission.competitor_id), submission.game
    if owner.disqualified:
        report = CheckReport.untried("You were disqualified before this bot was checked.")
    elif uploads.is_anothers(sql, owner.id, game, bot.name):  # the name was taken after the upload
        report = CheckReport.untried(f"The name {bot.name} has just been taken. Choose another.")
    if report.ok:
        entries.accept(sql, submission, bot, report, contest)
    else:
        submissions.settle(sql, submission.id, report)


class SubmissionQueue:
    """Hands queued submissions to the checkers, one of each competitor's at a time.

    A competitor's checks thus end in order, and nobody can take up all the checkers.
    """

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self.workspace, self.contest = workspace, contest
        self._lock = threading.Lock()
        self._being_checked: set[int] = set()

    def take(self) -> StoredSubmission | None:
        with self._lock, self.workspace.db.reading() as sql:
            for submission in submissions.queue(sql):
                if submission.competitor_id not in self._being_checked:
                    self._being_checked.add(submission.competitor_id)
                    return submission
        return None

    def done(self, submission: StoredSubmission) -> None:
        with self._lock:
            self._being_checked.remove(submission.competitor_id)


class SubmissionChecker(JobWithPool):
    """Checks queued submissions, one after another."""

    def __init__(self, queue: SubmissionQueue, new_pool: Callable[[], Pool]) -> None:
        super().__init__("Checking", new_pool)
        self._queue, self._db = queue, queue.workspace.db

    def step(self) -> bool:
        if (submission := self._queue.take()) is None:
            return False
        try:
            with self._db.reading() as sql:
                bot = submissions.queued_bot(sql, submission.id)
            if bot:
                report = self._report(submission, bot)
                with self._db.writing() as sql:
                    conclude(sql, submission, report, self._queue.contest)
                log.info("Submission %d (%s): %s", submission.id, submission.game, report.summary)
        finally:
            self._queue.done(submission)
        return True

    def _report(self, submission: StoredSubmission, bot: Submission) -> CheckReport:
        if (conditions := self._queue.contest.games.get(submission.game)) is None:
            return CheckReport.untried(f"{submission.game} is no longer part of this contest.")
        if not bot.bundle.is_intact():
            return CheckReport.untried("This upload was damaged on the server. Submit it again.")
        for pause in _PAUSES:
            pool = self.pool  # if no pool can be started, the submission stays in the queue
            try:
                return check(pool, conditions, Bot(bot.name, bot))
            except Exception as error:
                log_failure(f"The check of submission {submission.id}", error)
                self.release()
                time.sleep(pause)
        return CheckReport.untried(_SERVERS_FAULT)
