"""Receives uploads over HTTP, in bounded memory however many arrive at once."""

import tempfile
from collections import Counter
from functools import partial
from typing import IO

import anyio
from fastapi import Request
from starlette.requests import ClientDisconnect

from arena.contest.unpacker import Upload
from arena.contest.uploads import MOST_WAITING, UploadLimiter
from arena.errors import Refusal
from arena.store.contest import Contest
from arena.store.people import Competitor
from arena.store.submissions import StoredSubmission
from arena.store.tables import now
from arena.store.workspace import Workspace

UPLOAD_SECONDS = 300
_UNPACKED_AT_ONCE = 2


class UploadReceiver:
    """Writes each upload to an unnamed file on disk, where it waits for its turn to be unpacked."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self._folder, self._limiter = workspace.folder, UploadLimiter(workspace, contest)
        self._under_way: Counter[int] = Counter()  # by competitor
        self._unpackers = anyio.CapacityLimiter(_UNPACKED_AT_ONCE)
        self._in_order: dict[int, anyio.Lock] = {}

    async def receive(
        self, request: Request, competitor: Competitor, game: str, upload: Upload
    ) -> StoredSubmission:
        """Read a request's body and queue the bot in it, or raise Refusal."""
        check_in_time = partial(self._limiter.check_in_time, competitor, game, upload)
        await anyio.to_thread.run_sync(check_in_time, now())
        self._limiter.check_size(int(request.headers.get("content-length", 0)))
        await anyio.to_thread.run_sync(self._limiter.check_room, competitor)
        if self._under_way[competitor.id] >= MOST_WAITING:
            raise Refusal("rate", f"You have {MOST_WAITING} uploads under way. Let one end first.")
        self._under_way[competitor.id] += 1
        try:
            with tempfile.TemporaryFile(dir=self._folder) as file:
                await self._spool(request, file)
                arrived_at = now()  # the last byte must arrive before the deadline

                def admit() -> StoredSubmission:
                    check_in_time(arrived_at)
                    return self._limiter.admit(competitor, game, file, upload, arrived_at)

                # Without the lock, a small upload could overtake an earlier large one, and be replaced by it.
                async with self._in_order.setdefault(competitor.id, anyio.Lock()):
                    return await anyio.to_thread.run_sync(admit, limiter=self._unpackers)
        except Refusal as refusal:
            self._limiter.count_refusal(competitor, refusal)
            raise
        finally:
            self._under_way[competitor.id] -= 1

    async def _spool(self, request: Request, file: IO[bytes]) -> None:
        try:
            with anyio.fail_after(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    self._limiter.check_size(file.tell() + len(chunk))
                    await anyio.to_thread.run_sync(file.write, chunk)
        except (TimeoutError, ClientDisconnect):
            raise Refusal("slow", f"The upload did not end within {UPLOAD_SECONDS} s. Try again.") from None
        if not file.tell():
            raise Refusal("bot", "The file is empty. Save it, and send it again.")
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise Refusal("bot", "Send the file itself as the body (curl --data-binary), not a form.")
