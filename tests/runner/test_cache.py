"""What is deleted from the cache is built again, and the disk's trouble is never a bot's."""

import shutil
from pathlib import Path

import pytest

from arena.bundle import Bundle
from arena.runner.build import Workshop
from arena.runner.build.program import run_once
from arena.runner.sandbox.order import Quota

BOT = Bundle.of({"bot.py": b"import arena.sdk, helper", "helper.py": b"print('here')"})


@pytest.fixture(scope="module")
def workshop(tmp_path_factory):
    return Workshop(tmp_path_factory.mktemp("results") / "cache")


@pytest.mark.parametrize("pattern", [".", "python-*", "bot-*", "bot-*/helper.py", "python-*/**/sdk.py"])
def test_what_is_deleted_is_noticed_and_built_again(workshop, pattern):
    before = workshop.prepare(BOT)
    assert before.intact()
    [path] = [workshop.cache] if pattern == "." else {p.resolve() for p in workshop.cache.glob(pattern)}
    shutil.rmtree(path) if path.is_dir() else Path.unlink(path)
    assert not before.intact() and workshop.prepared(BOT.digest) is None
    after = workshop.prepare(BOT)
    assert run_once(after.order(Quota(256)), 60).output == "here\n"
    assert after.intact() and not before.intact()  # a bot that was running lost its files all the same
