"""What an upload may cost the server, and what it leaves behind."""

import io
import tempfile
import zipfile
from contextlib import closing

import pytest

from arena.bots import read_upload
from arena.contest import own_games
from arena.contest.host import CacheCleaner
from arena.contest.unpacker import Caps, Upload, unpack
from arena.errors import Refusal
from arena.people import tokens
from arena.records.check_report import CheckReport
from arena.runner.build import BuildCache
from arena.store import bots, submissions
from arena.store.tables import now
from arena.store.workspace import Workspace
from tests.downloads import zipped
from tests.generated import Generator


def unpacked(data, caps=None):
    with tempfile.TemporaryFile() as file:
        file.write(data)
        return unpack(file, Upload(filename="Zoë.zip", name=None, limit_mb=100), caps)


def test_an_upload_is_read_within_its_caps_or_refused():
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("bot.py", "")
        archive.writestr("table", bytes(40 << 20))
    data = packed.getvalue()
    assert unpacked(data) == read_upload("Zoë.zip", data)
    for caps, words in [
        (Caps(memory_mb=40, cpu_seconds=60), "more than 40 MB of memory"),
        (Caps(memory_mb=500, cpu_seconds=0.01), "more than 0.01 s"),
    ]:
        with pytest.raises(Refusal, match=words):
            unpacked(data, caps)


def test_only_the_builds_that_a_contest_is_done_with_are_swept(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        build_cache, generator = BuildCache(workspace.cache, "none"), Generator(workspace)
        owner = tokens.holder(workspace, tokens.issue_token(workspace, "Ann"))
        kinds = ("failed", "queued", "replaced", "entered", "current", "not submitted")
        sent = {kind: read_upload("ann.py", f"# {kind}".encode()) for kind in kinds}
        programs = {kind: build_cache.prepare(bot.bundle) for kind, bot in sent.items()}
        with workspace.db.writing() as sql:
            versions = {kind: bots.submit(sql, "battle", sent[kind]) for kind in kinds[2:5]}
            for kind in kinds[:5]:
                submission = submissions.enqueue(sql, owner.id, "battle", sent[kind], now())
                if kind != "queued":
                    submissions.settle(sql, submission.id, CheckReport(True, ""), versions.get(kind))
        generator.tournament([versions["entered"], generator.bot("rival")], most_series=0)
        CacheCleaner(workspace).step()
    assert [kind for kind, program in programs.items() if not program.intact()] == ["failed", "replaced"]
    assert len(list(workspace.cache.glob("**/bot-*"))) == 2 * 4  # a folder and an inventory for each


def test_the_queue_keeps_the_list_of_what_was_left_out(stage):
    bot = unpacked(zipped({"bot.py": "pass", "bot.pyc": "compiled"}))
    with stage.workspace.db.writing() as sql:
        queued = submissions.enqueue(sql, stage.ann.id, "battle", bot, now())
        assert submissions.queued_bot(sql, queued.id).left_out == {"bot.pyc": "build output"}


def test_the_list_of_games_does_not_show_the_servers_folders(stage, monkeypatch):
    monkeypatch.setattr("tests.generated.DETAIL", f'File "{stage.workspace.cache}/bot-12-ab/apple.py"')
    generator = Generator(stage.workspace, options={"hq": 1})
    pair = [stage.passes(stage.ann, "apple"), generator.bot("other")]
    generator.skills[pair[0].id], generator.crashes[pair[0].id] = 0, 1
    generator.tournament(pair, games=2)
    rows = own_games.listed(stage.workspace, stage.ann, own_games.GameFilter("battle", 2))
    assert {row["detail"] for row in rows} == {'File "apple.py"'}
