"""What each release stored must open in this one. Add a folder for a new format; never change an old one."""

import shutil

import pytest

from arena.contest import settings
from arena.store import contest
from arena.store.workspace import Workspace
from tests.conftest import ROOT


@pytest.mark.parametrize("release", sorted((ROOT / "tests/released").iterdir()), ids=lambda path: path.name)
def test_a_releases_files_open_whole(arena, release):
    """The database has every game and format, forfeits and logs, a queue and an unfinished tournament."""
    workspace = Workspace(shutil.copytree(release, arena.folder / "results"))
    assert arena.json("resume")["games"] == 12
    assert "108 games of 6 tournaments" in arena("verify").stdout
    assert "Tournament 2 holds" in arena("verify", "results/tournament.zip").stdout
    story = arena("replay", 2).stdout
    assert "chatty | tired" in story and arena("replay", "results/game.json").stdout == story
    assert settings.kept(workspace).title == "First Cup"
    with workspace.db.reading() as sql:
        [receipt] = contest.queue(sql)
        assert list(contest.queued_bot(sql, receipt.id).bundle.files()) == ["ada.py"]
    workspace.close()
