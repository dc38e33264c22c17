"""Checks a class's hand-ins in batches, and stores each bot that passes as its owner's."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from arena.bots import Bundle, Submission
from arena.people import entries
from arena.play.check import check_all
from arena.play.lookup import Bot
from arena.records.check_report import CheckReport
from arena.records.record import Conditions
from arena.runner.pools import Pool
from arena.store import assignments, bots, people, submissions
from arena.store.assignments import StoredHandIn
from arena.store.contest import hosted_contest
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.submissions import HAND_IN, StoredSubmission
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.names import nearest_name
from arena.support.text import excerpt

T = TypeVar("T")
_BATCH, _BATCH_BYTES = 24, 256 << 20  # the most bots that are held at once, and checked side by side


def check_hand_ins(
    workspace: Workspace, pool: Pool, conditions: Conditions, hand_ins: Sequence[StoredHandIn]
) -> Iterator[tuple[StoredHandIn, StoredSubmission]]:
    """Check stored hand-ins, and yield each with its submission. One that works becomes its owner's bot."""

    def loaded(hand_in: StoredHandIn) -> tuple[tuple[StoredHandIn, Competitor], Bot]:
        with workspace.db.reading() as sql:
            owner = people.get_competitor(sql, hand_in.owner_id or 0)
            bundle = bots.bundle(sql, hand_in.digest) if hand_in.digest else Bundle("", b"")
            left_out = assignments.left_out_of(sql, hand_in.id)
        bot = Submission(str(owner.pseudonym), hand_in.language, bundle, left_out)
        return (hand_in, owner), Bot(owner.name, bot)

    contest = hosted_contest(workspace)
    for (hand_in, owner), bot, report in check_in_batches(pool, conditions, map(loaded, hand_ins)):
        with workspace.db.writing() as sql:
            if report and report.ok:
                _adopt(sql, conditions.game, owner, bot)
            queued = submissions.enqueue(sql, owner.id, conditions.game, bot, now(), filename=HAND_IN)
            if report and report.ok:
                entries.accept(sql, queued, bot, report, contest)
            else:
                submissions.settle(sql, queued.id, report or CheckReport.untried(hand_in.problem))
            [submission] = submissions.submissions_of(sql, owner.id, queued.id)
        yield hand_in, submission


def _adopt(sql: Connection, game: str, owner: Competitor, bot: Submission) -> None:
    """Rename an ownerless bot to a student's pseudonym, so that it becomes theirs with its past games.

    This applies only to a bot that was entered under their real name, with the same files as `bot`.
    """
    found = bots.find(sql, game, nearest_name(owner.name))
    if found is None or found.house or not found.digest.startswith(bot.bundle.content_digest):
        return
    if not bots.find(sql, game, bot.name, 1) and found.bot_id not in submissions.owners(sql):
        bots.rename(sql, found.bot_id, bot.name, hashed_name=found.hashed_name or found.name)


def check_in_batches(
    pool: Pool, conditions: Conditions, tagged: Iterator[tuple[T, Bot]]
) -> Iterator[tuple[T, Submission, CheckReport | None]]:
    """Check bots that each come with a tag of the caller's, and yield each tag, bot and report.

    A bot with no files has no report.
    """
    for batch in _batches(tagged):
        reports = iter(check_all(pool, conditions, [bot for _, bot in batch if bot.submission.bundle.digest]))
        for tag, bot in batch:
            yield tag, bot.submission, next(reports) if bot.submission.bundle.digest else None


def _batches(tagged: Iterator[tuple[T, Bot]]) -> Iterator[list[tuple[T, Bot]]]:
    batch: list[tuple[T, Bot]] = []
    for one in tagged:
        batch.append(one)
        if len(batch) == _BATCH or sum(len(bot.submission.bundle.archive) for _, bot in batch) > _BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def why_it_failed(report: CheckReport | None) -> str:
    """Return the gist of a failed check in one line. The student's feedback has the whole report."""
    cause = report and (report.fault.cause if report.fault else report.error_line)
    return excerpt(" ".join(f"{report.summary if report else ''} {cause or ''}".split()), 400)
