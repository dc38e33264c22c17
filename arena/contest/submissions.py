"""A contest's submissions once they are queued: checking them, listing them, and going back to one."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC
from typing import NamedTuple

from arena.bots import Submission
from arena.contest import uploads
from arena.contest.jobs import JobWithPool, log_failure
from arena.errors import Refusal
from arena.people import entries
from arena.play.check import check
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.runner.pools import Pool
from arena.site import paths
from arena.store import bots, late_uploads, leaderboards
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.late_uploads import LateUpload
from arena.store.people import Competitor, StoredSubmission
from arena.store.workspace import Workspace

log = logging.getLogger(__name__)
_PAUSES = (1, 5, 0)  # seconds to wait after each check that fails through the arena's own fault
_SERVERS_FAULT = (
    "The server could not check this bot, and the fault may well be the server's. "
    "Submit it again, and tell the organiser if it happens twice."
)


class MySubmissions(NamedTuple):
    """All that one competitor has sent for one game, and which version is their entry."""

    game: str
    entry: Version | None
    versions: list[Version]  # newest first
    submissions: list[StoredSubmission]  # newest first
    late: set[int]  # the ids of the submissions that came after the competitor's deadline
    pages: dict[int, str]  # the path of each bot's public page, by bot id, if it has one
    members: dict[int, str]  # the names of the members who have sent submissions, by id
    answer: StoredSubmission | LateUpload | None  # the last upload by whoever is signed in, not a teammate's
    before_team: list[Version]  # what the member who is signed in had submitted for themselves

    def sent_as(self, version: Version) -> StoredSubmission | None:
        """Return the newest submission that gave a version, or None if the organiser stored that version."""
        same = version.bot_id, version.number
        return next((one for one in self.submissions if (one.bot_id, one.version) == same), None)

    def is_entry(self, submission: StoredSubmission) -> bool:
        return self.entry is not None and (submission.bot_id, submission.version) == (
            self.entry.bot_id,
            self.entry.number,
        )


def of_game(
    workspace: Workspace, contest: Contest, competitor: Competitor, game: str | None
) -> MySubmissions:
    """Return a competitor's submissions for a game, by default the one that they last submitted for."""
    deadline = contest.deadline_for(competitor)
    with workspace.db.reading() as sql:
        sent = [one for one in stored.submissions_of(sql, competitor.id)[::-1] if one.game in contest.games]
        game = contest.conditions(game or (sent[0].game if sent else next(iter(contest.games)))).game
        versions = sorted(entries.own_versions(sql, competitor.id, game), reverse=True)
        board_id = leaderboards.find(sql, contest.games[game]) or 0
        pages = {version.bot_id: paths.bot(board_id, version.bot_id) for version in versions}
        sent = [one for one in sent if one.game == game]
        return MySubmissions(
            game=game,
            entry=entries.entry(sql, competitor.id, game, contest),
            versions=versions,
            submissions=sent,
            late={one.id for one in sent if deadline and one.received_at.replace(tzinfo=UTC) > deadline},
            pages={bot_id: page for bot_id, page in pages.items() if (workspace.site / page).is_file()},
            members={
                number: stored.get_competitor(sql, number).name
                for number in {one.member_id for one in sent if one.member_id}
            },
            answer=_last_upload(sql, competitor, game, sent),
            before_team=entries.own_versions(sql, competitor.member_id, game) if competitor.member_id else [],
        )


def _last_upload(
    sql: Connection, competitor: Competitor, game: str, sent: list[StoredSubmission]
) -> StoredSubmission | LateUpload | None:
    taken = next((one for one in sent if one.member_id == competitor.member_id), None)
    late = late_uploads.last_of(sql, competitor.person_id, game)
    return late if late and not (taken and taken.received_at > late.arrived_at) else taken


def listed(
    workspace: Workspace, competitor: Competitor, number: int | None = None
) -> list[tuple[StoredSubmission, bool]]:
    """Return a competitor's submissions, oldest first, each with whether its version is in play.

    With a `number`, only that submission is returned.
    """
    with workspace.db.reading() as sql:
        own = stored.submissions_of(sql, competitor.id, number)
        games = {submission.game for submission in own if submission.version}
        playing = {(version.bot_id, version.number) for game in games for version in bots.active(sql, game)}
    return [(submission, (submission.bot_id, submission.version) in playing) for submission in own]


def conclude(
    sql: Connection, submission: StoredSubmission, report: CheckReport, contest: Contest | None
) -> None:
    """Record the result of a submission's check. Doing so a second time changes nothing."""
    if (bot := stored.queued_bot(sql, submission.id)) is None:
        return
    owner, game = stored.get_competitor(sql, submission.competitor_id), submission.game
    if owner.disqualified:
        report = CheckReport(False, "You were disqualified before this bot was checked.")
    elif uploads.is_anothers(sql, owner.id, game, bot.name):  # the organiser has used it since the upload
        report = CheckReport(False, f"The name {bot.name} has just been taken. Choose another.")
    if report.ok:
        entries.accept(sql, submission, bot, report, contest)
    else:
        stored.settle(sql, submission.id, report)


def choose(workspace: Workspace, contest: Contest, competitor: Competitor, version_id: int) -> Version:
    """Make one of a competitor's earlier versions their entry again, if the contest is open to them."""
    with workspace.db.writing() as sql:
        contest.check_open(competitor)
        version = own_version(sql, competitor, version_id)
        contest.conditions(version.game)
        uploads.check_pseudonym(competitor, version)
        entries.choose(sql, competitor.id, version, contest)
    return version


def own_version(sql: Connection, competitor: Competitor, version_id: int) -> Version:
    """Return the version with this id, or raise Refusal if it is not this competitor's."""
    for version in entries.own_versions(sql, competitor.id):
        if version.id == version_id:
            return version
    raise Refusal("not_found", "That is not one of your versions.")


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
            for submission in stored.queue(sql):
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
                bot = stored.queued_bot(sql, submission.id)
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
            return CheckReport(False, f"{submission.game} is no longer part of this contest.")
        if not bot.bundle.is_intact():
            return CheckReport(False, "This upload was damaged on the server. Submit it again.")
        for pause in _PAUSES:
            pool = self.pool  # if no pool can be started, the submission stays in the queue
            try:
                return check(pool, conditions, Bot(bot.name, bot))
            except Exception as error:
                log_failure(f"The check of submission {submission.id}", error)
                self.release()
                time.sleep(pause)
        return CheckReport(False, _SERVERS_FAULT)
