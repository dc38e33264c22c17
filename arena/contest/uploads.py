"""Decides whether a contest takes an upload, and under which name its bot is stored."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import IO

from arena.bots.languages import ENTRY_STEMS
from arena.contest import unpacker
from arena.errors import Refusal
from arena.people import entries
from arena.people.pseudonyms import default_bot_name
from arena.play import lookup
from arena.store import bots, submissions
from arena.store import people as stored
from arena.store.bots import Version
from arena.store.contest import Contest, check_qualified
from arena.store.database import Connection
from arena.store.people import Competitor
from arena.store.submissions import LateUpload, StoredSubmission
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.names import name_key, nearest_name
from arena.support.text import counted

MOST_WAITING = 5  # submissions of one competitor's in the queue
_HOUR = timedelta(hours=1)
MOST_NAMES = 5  # for one competitor's bots in a game, besides the competitor's own name
# The names that files and folders have by default, and the endings that a second copy gets.
_GENERIC = (*ENTRY_STEMS, "src", "archive", "untitled", "submission", "solution", ".*-starter")
_COPY = r"( ?\(\d+\)| \d|( -)? copy)*"
_ANOTHER = "Give your bot another."


class UploadLimiter:
    """Holds uploads to the contest's deadline, size limit and quotas, and queues those that are allowed."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self._db, self._contest = workspace.db, contest
        self._refused: dict[int, list[datetime]] = defaultdict(list)  # by competitor, until a restart

    def check_in_time(self, competitor: Competitor, game: str, upload: unpacker.Upload, at: datetime) -> None:
        """Raise Refusal unless the competitor could submit at the time `at`. A late upload is recorded."""
        check_qualified(competitor)
        deadline = self._contest.deadline_for(competitor)
        if deadline and at > (deadline := deadline.replace(tzinfo=None)):
            with self._db.writing() as sql:
                submissions.record_late(
                    sql, LateUpload(competitor.person_id, game, upload.source, at, deadline)
                )
                entry = entries.entry(sql, competitor.id, game, self._contest)
            raise Refusal(
                "closed",
                f"The upload came too late: the contest took submissions until {deadline:%F %T} UTC."
                + (f" {entry.label} is still your entry." if entry else ""),
            )

    def check_size(self, size: int) -> None:
        unpacker.check_size(size, self._contest.upload_mb)

    def check_room(self, competitor: Competitor) -> None:
        """Raise Refusal if the competitor has used up their quota, or the queue is full."""
        with self._db.reading() as sql:
            self._check_room(sql, competitor)

    def count_refusal(self, competitor: Competitor, refusal: Refusal) -> None:
        """Count an upload toward the hour's quota if it was read before it was refused."""
        if refusal.cause in ("bot", "name", "size"):
            self._refused[competitor.id] = [*filter(is_in_last_hour, self._refused[competitor.id]), now()]

    def admit(
        self, competitor: Competitor, game: str, file: IO[bytes], upload: unpacker.Upload, at: datetime
    ) -> StoredSubmission:
        """Read an uploaded file, name its bot, and queue it as received at the time `at`."""
        self.check_room(competitor)  # again, as uploads ahead of this one may have used up the quota
        bot = unpacker.unpack(file, upload)
        with self._db.writing() as sql:
            self._check_room(sql, competitor)
            bot = bot._replace(name=name_for(sql, competitor, game, bot.name))
            filename = upload.source or None  # an empty one would stand for a class's hand-in
            return submissions.enqueue(sql, competitor.id, game, bot, at, competitor.member_id, filename)

    def _check_room(self, sql: Connection, competitor: Competitor) -> None:
        quota, length = self._contest.submissions_per_hour, self._contest.queue_length
        own = submissions.submissions_of(sql, competitor.id)
        sent = [*(submission.received_at for submission in own), *self._refused[competitor.id]]
        if minutes := minutes_to_wait(sent, quota):
            raise Refusal(
                "rate",
                f"You may submit {counted(quota, 'time')} an hour. Try again in "
                f"{counted(minutes, 'minute')}. Refused uploads count too.",
            )
        if sum(submission.state == "queued" for submission in own) >= MOST_WAITING:
            raise Refusal(
                "rate", f"You have {MOST_WAITING} submissions in the queue. Wait until one is checked."
            )
        if len(submissions.queue(sql)) >= length:
            raise Refusal("busy", f"The queue is full, with {counted(length, 'submission')}. Try again soon.")


def is_in_last_hour(moment: datetime) -> bool:
    return moment > now() - _HOUR


def minutes_to_wait(requests: Iterable[datetime], quota: int) -> int:
    """Return the minutes until an hourly quota allows another request, or 0 if it allows one now."""
    recent = sorted(filter(is_in_last_hour, requests))
    return (recent[-quota] + _HOUR - now()) // timedelta(minutes=1) + 1 if len(recent) >= quota else 0


def name_for(sql: Connection, competitor: Competitor, game: str, wanted: str) -> str:
    """Return the name under which a competitor's upload is stored, or raise Refusal if it is not free.

    A generic name, such as `bot`, is replaced by the name that they last used, or else by a default.
    """
    if competitor.pseudonym:
        return competitor.pseudonym
    own = submissions.submissions_of(sql, competitor.id)
    so_far = [one.name for one in own if one.game == game and one.state != "failed"]
    used = {name_key(name): name for name in so_far}
    if (key := name_key(wanted)) in used and not lookup.is_reserved(game, wanted):
        return wanted  # a competitor may always use one of their own names again
    taken = submissions.is_claimed(sql, game, wanted) or is_anothers(sql, competitor.id, game, wanted)
    if _is_generic(key) or (taken and re.fullmatch(r"my[ _-]?bot", key)):  # the tutorial's name
        return so_far[-1] if so_far else default_bot_name(sql, competitor, game)
    if lookup.is_reserved(game, wanted):
        raise Refusal("name", f"The name {wanted} belongs to a house bot. {_ANOTHER}")
    own_key = name_key(nearest_name(competitor.name))
    is_own = key == own_key
    if taken or (not is_own and key in _kept_names(sql)):
        raise Refusal("name", f"The name {wanted} belongs to someone else. {_ANOTHER}")
    others = [name for used_key, name in used.items() if used_key != own_key]
    if not is_own and len(others) >= MOST_NAMES:
        raise Refusal(
            "name",
            f"You may take {MOST_NAMES} names besides your own, and you have: {', '.join(others)}. "
            "Use one of those.",
        )
    return wanted


def check_pseudonym(competitor: Competitor, version: Version) -> None:
    """Raise Refusal if a competitor has a pseudonym, and this version has another name."""
    if competitor.pseudonym and name_key(version.name) != name_key(competitor.pseudonym):
        raise Refusal(
            "name",
            f"Your bot plays as {competitor.pseudonym}, and {version.label} does not. Upload it again.",
        )


def is_anothers(sql: Connection, competitor_id: int, game: str, name: str) -> bool:
    """Say whether a stored bot has this name, and this competitor did not submit it."""
    found = bots.find(sql, game, name, 1)
    own = submissions.submissions_of(sql, competitor_id)
    return found is not None and all(one.bot_id != found.bot_id for one in own)


def _is_generic(key: str) -> bool:
    return bool(re.fullmatch(f"({'|'.join(_GENERIC)}){_COPY}", key))


def _kept_names(sql: Connection) -> set[str]:
    """Return the keys of all competitors' names and pseudonyms, each of which is kept for its owner."""
    return {
        name_key(name) for one in stored.every_competitor(sql) for name in (one.name, one.pseudonym) if name
    }
