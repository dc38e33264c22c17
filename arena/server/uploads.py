"""Takes in uploads, in bounded memory however many arrive at once."""

import tempfile
from collections import Counter
from typing import IO

import anyio
from fastapi import Request
from starlette.requests import ClientDisconnect

from arena.contest import Refusal, submissions
from arena.contest.settings import Contest
from arena.store.contest import Competitor, Receipt
from arena.store.tables import now
from arena.store.workspace import Workspace

UPLOAD_SECONDS = 300
_UNPACKED_AT_ONCE = 2


class Intake:
    """An upload waits on disk for its turn to be unpacked."""

    def __init__(self, workspace: Workspace, contest: Contest) -> None:
        self._workspace, self._contest = workspace, contest
        self._under_way: Counter[int] = Counter()  # by competitor
        self._unpackers = anyio.CapacityLimiter(_UNPACKED_AT_ONCE)
        self._in_order: dict[int, anyio.Lock] = {}

    async def receive(
        self, request: Request, competitor: Competitor, game: str, filename: str, name: str | None
    ) -> Receipt:
        submissions.check_open(self._contest)
        submissions.check_size(self._contest, int(request.headers.get("content-length", 0)))
        await anyio.to_thread.run_sync(submissions.check_room, self._workspace, self._contest, competitor)
        if self._under_way[competitor.id] >= submissions.MOST_WAITING:
            raise Refusal(
                "rate", f"You have {submissions.MOST_WAITING} uploads under way. Let one end first."
            )
        self._under_way[competitor.id] += 1
        try:
            with tempfile.TemporaryFile(dir=self._workspace.cache) as file:
                await self._spool(request, file)
                submissions.check_open(self._contest)  # the last byte is what must beat the deadline
                received_at = now()

                def admit() -> Receipt:
                    file.seek(0)
                    bot = submissions.unpack(self._contest, filename, file.read(), name)
                    return submissions.admit(
                        self._workspace, self._contest, competitor, game, bot, received_at
                    )

                # Or a small upload could overtake its owner's large one, which would then replace it.
                async with self._in_order.setdefault(competitor.id, anyio.Lock()):
                    return await anyio.to_thread.run_sync(admit, limiter=self._unpackers)
        finally:
            self._under_way[competitor.id] -= 1

    async def _spool(self, request: Request, file: IO[bytes]) -> None:
        try:
            with anyio.fail_after(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    submissions.check_size(self._contest, file.tell() + len(chunk))
                    await anyio.to_thread.run_sync(file.write, chunk)
        except (TimeoutError, ClientDisconnect):
            raise Refusal("slow", f"The upload did not end within {UPLOAD_SECONDS} s. Try again.") from None
        if not file.tell():
            raise Refusal("bot", "The file is empty. Save it, and send it again.")
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise Refusal("bot", "Send the file itself as the body (curl --data-binary), not a form.")
