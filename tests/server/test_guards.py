"""The refusals that a running contest is too quick, or too healthy, to show. No background work runs here."""

import socket
import threading
from contextlib import closing
from datetime import UTC, datetime

import anyio
import httpx
import pytest

from arena.bots import read_upload
from arena.contest import unpacker
from arena.contest.checker import SubmissionQueue
from arena.contest.host import CacheCleaner
from arena.errors import ArenaError
from arena.people import tokens
from arena.server import app, uploads
from arena.store.workspace import Workspace
from tests.staged import StagedContest

pytestmark = pytest.mark.anyio
PAST = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Stage(StagedContest):
    def __init__(self, workspace):
        super().__init__(workspace)
        self.jobs = []
        self.http = httpx.AsyncClient(
            transport=httpx.ASGITransport(app.application(workspace, self.contest, self.jobs)),
            base_url="http://contest",
            headers={"Authorization": f"Bearer {self.tokens[0]}"},
        )

    async def upload(self, content, name="ann", **headers):
        query = {"game": "battle", "filename": f"{name}.py"}
        return await self.http.post("/api/v1/submissions", params=query, content=content, headers=headers)


@pytest.fixture
def stage(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        yield Stage(workspace)


async def unread():
    raise AssertionError("The body was read.")
    yield


async def endless():
    for _ in range(2):
        yield bytes(1 << 20)
    await anyio.sleep_forever()


async def test_what_can_be_refused_unread_is(stage):
    assert (await stage.upload(unread(), **{"content-length": str(21 << 20)})).status_code == 413
    for _ in range(5):
        stage.enqueue(stage.ann, "ann")
    assert "5 submissions in the queue" in (await stage.upload(unread())).text
    stage.contest.deadline = PAST
    assert (await stage.upload(unread())).status_code == 403


async def test_an_upload_is_cut_off_when_it_is_too_long_or_too_slow(stage, monkeypatch):
    stage.contest.upload_mb = 1
    with anyio.fail_after(20):
        assert (await stage.upload(endless())).status_code == 413
        stage.contest.upload_mb = 20
        monkeypatch.setattr(uploads, "UPLOAD_SECONDS", 0.05)
        assert (await stage.upload(endless())).status_code == 408


async def test_the_last_byte_must_beat_the_deadline_and_a_form_is_no_bot(stage):
    async def late():
        yield b"pass"
        stage.contest.deadline = PAST

    assert "not a form" in (await stage.upload(b"pass", **{"content-type": "multipart/form-data"})).text
    assert (await stage.upload(late())).status_code == 403


async def test_an_extension_lets_one_upload_and_a_disqualification_does_not(stage):
    stage.contest.deadline = PAST
    stage.change(stage.ann, deadline=datetime(2999, 1, 1))
    assert (await stage.upload(b"pass")).status_code == 202
    stage.change(stage.ann, disqualified=True)
    refusal = await stage.upload(unread())
    assert refusal.status_code == 403 and "disqualified" in refusal.text


async def test_nobody_has_more_than_five_uploads_under_way(stage):
    async def stalled(task_status):
        task_status.started()
        await anyio.sleep_forever()
        yield

    async def begin(task_status):
        await stage.upload(stalled(task_status))

    async with anyio.create_task_group() as tasks:
        for _ in range(5):
            await tasks.start(begin)
        assert "5 uploads under way" in (await stage.upload(unread())).text
        tasks.cancel_scope.cancel()


async def test_a_quick_upload_does_not_overtake_its_owners_slow_one(stage, monkeypatch):
    reading, overtaken = threading.Event(), threading.Event()

    def unpack(file, upload):
        if upload.filename == "slow.py":
            reading.set()
            overtaken.wait(1)
        return read_upload(upload.filename, b"pass")

    monkeypatch.setattr(unpacker, "unpack", unpack)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(stage.upload, b"pass", "slow")
        await anyio.to_thread.run_sync(reading.wait)
        quick = await stage.upload(b"pass", "quick")
        overtaken.set()
    assert quick.json()["id"] == 2


async def test_the_servers_own_trouble_is_not_shown_and_its_headers_are(stage, monkeypatch):
    def fail(*_):
        raise ArenaError("/srv/private/arena.db is full")

    anonymous = await stage.http.get("/api/v1/submissions", headers={"Authorization": ""})
    assert anonymous.headers["www-authenticate"] == "Bearer"
    assert "default-src 'self'" in anonymous.headers["content-security-policy"]
    stage.jobs.append(CacheCleaner(stage.workspace))  # which is not running
    assert (await stage.http.get("/healthz")).status_code == 503
    monkeypatch.setattr(tokens, "holder", fail)
    answer = await stage.http.get("/api/v1/submissions")
    assert answer.status_code == 503 and "private" not in answer.text


def test_each_competitor_is_checked_one_at_a_time(stage):
    first, second, other = (stage.enqueue(one, one.name) for one in (stage.ann, stage.ann, stage.bo))
    queue = SubmissionQueue(stage.workspace, stage.contest)
    assert [queue.take() for _ in range(3)] == [first, other, None]
    stage.conclude(first)
    queue.done(first)
    assert queue.take() == second


def test_an_answer_is_sent_without_waiting_for_an_acknowledgement():
    with app.listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
