"""The refusals that a running contest is too quick, or too healthy, to show. No background work runs here."""

import threading
from contextlib import closing
from datetime import UTC, datetime

import anyio
import httpx
import pytest

from arena.authoring.check import Report
from arena.bundle import read_upload
from arena.contest import Refusal, competitors, submissions, unpacker
from arena.contest.checker import Queue
from arena.contest.settings import read_contest
from arena.contest.sweeper import Sweeper
from arena.errors import ArenaError
from arena.server import app, uploads
from arena.store import bots
from arena.store import contest as stored
from arena.store.tables import now
from arena.store.workspace import Workspace

pytestmark = pytest.mark.anyio
PAST = datetime(2020, 1, 1, tzinfo=UTC)


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Stage:
    def __init__(self, workspace):
        self.workspace, self.contest, self.chores = workspace, read_contest(None), []
        tokens = [competitors.issue_token(workspace, name) for name in ("Ann", "Bo")]
        self.ann, self.bo = (competitors.holder(workspace, token) for token in tokens)
        self.http = httpx.AsyncClient(
            transport=httpx.ASGITransport(app.application(workspace, self.contest, self.chores)),
            base_url="http://contest",
            headers={"Authorization": f"Bearer {tokens[0]}"},
        )

    async def upload(self, content, name="ann", **headers):
        query = {"game": "battle", "filename": f"{name}.py"}
        return await self.http.post("/api/v1/submissions", params=query, content=content, headers=headers)

    def enqueue(self, competitor, name):
        with self.workspace.db.writing() as sql:
            submissions.check_name(sql, competitor, "battle", name)
            return stored.enqueue(sql, competitor.id, "battle", read_upload(f"{name}.py", b"pass"), now())

    def conclude(self, receipt):
        with self.workspace.db.writing() as sql:
            submissions.conclude(sql, receipt, Report(True, "It works.", True))
            return stored.receipts_of(sql, receipt.competitor_id, receipt.id)[0]

    def organisers_bot(self, name):
        with self.workspace.db.writing() as sql:
            bots.submit(sql, "battle", read_upload(f"{name}.py", b"# the organiser's"))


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
    stage.chores.append(Sweeper(stage.workspace))  # which is not running
    assert (await stage.http.get("/healthz")).status_code == 503
    monkeypatch.setattr(competitors, "holder", fail)
    answer = await stage.http.get("/api/v1/submissions")
    assert answer.status_code == 503 and "private" not in answer.text


def test_names_that_are_not_free(stage):
    stage.enqueue(stage.bo, "queued")
    stage.organisers_bot("stored")
    for name, words in [("QUEUED", "someone else"), ("stored", "someone else"), ("master", "a house bot")]:
        with pytest.raises(Refusal, match=words):
            stage.enqueue(stage.ann, name)
    for name in [*"abcde", "ann", "a"]:
        stage.enqueue(stage.ann, name)
    with pytest.raises(Refusal, match="You may take 5 names"):
        stage.enqueue(stage.ann, "f")


def test_a_name_that_is_taken_during_the_check_fails_it(stage):
    receipt = stage.enqueue(stage.ann, "apple")
    stage.organisers_bot("apple")
    assert "has just been taken" in stage.conclude(receipt).report


def test_a_new_name_does_not_undo_retiring(stage):
    first = stage.conclude(stage.enqueue(stage.ann, "apple"))
    with stage.workspace.db.writing() as sql:
        bots.set_retired(sql, first.bot_id, True)
    assert stage.conclude(stage.enqueue(stage.ann, "avocado")).state == "passed"
    with stage.workspace.db.reading() as sql:
        assert bots.active(sql, "battle") == []


def test_each_competitor_is_checked_one_at_a_time(stage):
    first, second, other = (stage.enqueue(one, one.name) for one in (stage.ann, stage.ann, stage.bo))
    queue = Queue(stage.workspace, stage.contest)
    assert [queue.take() for _ in range(3)] == [first, other, None]
    stage.conclude(first)
    queue.done(first)
    assert queue.take() == second
