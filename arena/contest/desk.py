"""Takes in a contest's uploads: how many each competitor may send, and what becomes of one."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import IO

from arena.contest import naming, unpacker
from arena.errors import Refusal
from arena.store import people as stored
from arena.store.contest import Contest
from arena.store.database import Connection
from arena.store.people import Competitor, StoredSubmission
from arena.store.tables import now
from arena.store.workspace import Workspace
from arena.support.text import counted

MOST_WAITING = 5  # of one competitor's
_HOUR = timedelta(hours=1)


class Desk:
    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self._db, self._contest = workspace.db, contest
        self._refused: dict[int, list[datetime]] = defaultdict(list)  # by competitor; a restart forgives

    def check_open(self, competitor: Competitor) -> None:
        self._contest.check_open(competitor)

    def check_size(self, size: int) -> None:
        unpacker.check_size(size, self._contest.upload_mb)

    def check_room(self, competitor: Competitor) -> None:
        with self._db.reading() as sql:
            self._check_room(sql, competitor)

    def count(self, competitor: Competitor, refusal: Refusal) -> None:
        """An upload that was read and refused is work for the server too, so it uses up the hour's share."""
        if refusal.cause in ("bot", "name", "size"):
            recent = [moment for moment in self._refused[competitor.id] if moment > now() - _HOUR]
            self._refused[competitor.id] = [*recent, now()]

    def admit(
        self, competitor: Competitor, game: str, file: IO[bytes], upload: unpacker.Upload, at: datetime
    ) -> StoredSubmission:
        self.check_room(competitor)  # again: those ahead of it may have used up the share
        bot = unpacker.unpack(file, upload)
        with self._db.writing() as sql:
            self._check_room(sql, competitor)
            bot = bot._replace(name=naming.name_for(sql, competitor, game, bot.name))
            return stored.enqueue(sql, competitor.id, game, bot, at)

    def _check_room(self, sql: Connection, competitor: Competitor) -> None:
        share, length = self._contest.submissions_per_hour, self._contest.queue_length
        own = stored.submissions_of(sql, competitor.id)
        sent = [*(receipt.received_at for receipt in own), *self._refused[competitor.id]]
        recent = sorted(moment for moment in sent if moment > now() - _HOUR)
        if len(recent) >= share:
            minutes = int((recent[-share] + _HOUR - now()).total_seconds() // 60) + 1
            raise Refusal(
                "rate",
                f"You may submit {counted(share, 'time')} an hour. Try again in "
                f"{counted(minutes, 'minute')}. Refused uploads count too.",
            )
        if sum(receipt.state == "queued" for receipt in own) >= MOST_WAITING:
            raise Refusal(
                "rate", f"You have {MOST_WAITING} submissions in the queue. Wait until one is checked."
            )
        if len(stored.queue(sql)) >= length:
            raise Refusal("busy", f"The queue is full, with {counted(length, 'submission')}. Try again soon.")
