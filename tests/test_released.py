"""What each release stored must open, and what it offered must be there. Never change its files."""

import shutil
import subprocess
import sys

import pytest

from arena.contest import settings
from arena.store import contest
from arena.store.workspace import Workspace
from tests.conftest import ROOT

RELEASED = ROOT / "tests/released"


@pytest.mark.parametrize("release", sorted(RELEASED.glob("*/")), ids=lambda path: path.name)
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


def test_every_public_import_flag_key_and_route_of_each_release_is_still_there():
    listed = subprocess.run([sys.executable, ROOT / "tests/surface.py"], capture_output=True, text=True)
    assert listed.returncode == 0, listed.stderr
    promised = {fact for listing in RELEASED.glob("*.txt") for fact in listing.read_text().splitlines()}
    assert len(promised) > 1000 and sorted(promised - set(listed.stdout.splitlines())) == []
