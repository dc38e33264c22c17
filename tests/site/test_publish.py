"""Putting a new site in the old one's place."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from arena.errors import ArenaError
from arena.site import draft, publish
from arena.store.workspace import Workspace
from tests.generated import Generator
from tests.published import crawl


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    generator = Generator(workspace, options={"hq": 1})
    generator.tournament(generator.bots(2), games=10)
    publish(workspace)
    yield workspace
    workspace.close()


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def leftovers(workspace):
    return list(workspace.folder.glob(".site*"))


def command(workspace):
    return [sys.executable, "-m", "arena", "publish", "--results", workspace.folder]


def test_a_site_is_published_though_every_record_is_damaged(workspace):
    with workspace.db.writing() as sql:
        sql.execute(text("UPDATE records SET games = x'00'"))
    assert sorted(sentence.split()[4] for sentence in publish(workspace)) == ["1", "6"]
    assert "leaderboards/1.html" in crawl(workspace.site)
    assert not (workspace.site / "replays").exists() and not leftovers(workspace)


def test_a_write_that_fails_leaves_the_old_site_whole(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # or Python would keep a .pyc that was cut short
    before = contents(workspace.site)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    with workspace.db.reading() as sql:  # keeps SQLite's own files open, so that it need not make them
        sql.execute(text("SELECT * FROM bots"))
        ran = subprocess.run(command(workspace), preexec_fn=little_room, capture_output=True, text=True)
    assert ran.returncode and "stays as it was" in ran.stderr and "Traceback" not in ran.stderr
    assert contents(workspace.site) == before and not leftovers(workspace)


def test_publishes_at_once_all_succeed(workspace):
    before = contents(workspace.site)
    others = [subprocess.Popen(command(workspace), stdout=subprocess.DEVNULL) for _ in range(2)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(publish, [workspace] * 6))
    assert [other.wait() for other in others] == [0, 0]
    assert contents(workspace.site).keys() == before.keys()
    assert not workspace.site.is_symlink() and not leftovers(workspace)


def test_the_site_is_never_missing(tmp_path):
    site = tmp_path / "site"

    def swap(times):
        for _ in range(times):
            with draft.replacing(site, tmp_path / "lock") as new:
                new.write("index.html", "")

    swap(1)
    with ThreadPoolExecutor(1) as thread:
        swapping = thread.submit(swap, 200)
        while not swapping.done():
            assert site.is_dir()
        swapping.result()


def test_a_system_that_cannot_swap_in_one_step(workspace, monkeypatch):
    monkeypatch.setattr(draft, "_exchange", lambda *_: False)
    (workspace.site / "stale.html").touch()
    publish(workspace)
    assert (workspace.site / "index.html").exists() and not (workspace.site / "stale.html").exists()
    assert not leftovers(workspace)


def test_what_a_killed_publish_left_is_cleared_up(workspace):
    workspace.site.rename(workspace.folder / ".site-old")
    (workspace.folder / ".site-new").mkdir()
    (workspace.folder / ".site-new/half.html").touch()
    publish(workspace)
    assert (workspace.site / "index.html").exists() and not (workspace.site / "half.html").exists()
    assert not leftovers(workspace)


@pytest.mark.parametrize("kind", ["folder", "file", "link"])
def test_a_site_that_the_arena_did_not_write_is_left_alone(tmp_path, kind):
    site, mine = tmp_path / "site", tmp_path / "mine"
    mine.mkdir()
    (mine / "index.html").write_text("mine")
    {"folder": mine.rename, "file": (mine / "index.html").rename, "link": lambda to: to.symlink_to(mine)}[
        kind
    ](site)
    with pytest.raises(ArenaError, match="not a site that the arena wrote"):
        publish(Workspace(tmp_path, create=False))
    assert (site if kind == "file" else site / "index.html").read_text() == "mine"


def test_slow_pages_are_reused_unless_they_were_touched(workspace):
    kept, edited = sorted((workspace.site / "replays").iterdir())[:2]
    inode, content = kept.stat().st_ino, edited.read_text()
    edited.write_text("edited")
    publish(workspace)
    assert kept.stat().st_ino == inode and edited.read_text() == content


def test_a_replay_is_not_reused_for_another_databases_game(workspace, tmp_path):
    other = Workspace(workspace.folder, f"sqlite:///{tmp_path}/other.db")
    generator = Generator(other, options={"hq": 1})
    generator.tournament([generator.bot("renamed-a"), generator.bot("renamed-b")], games=10)
    publish(other)
    other.close()
    replays = list((workspace.site / "replays").iterdir())
    assert replays and all("renamed-a" in file.read_text() for file in replays)


def test_a_damaged_cache_does_no_harm(workspace, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # so that the templates are kept in the workspace
    subprocess.run(command(workspace), check=True, capture_output=True)
    compiled = list((workspace.cache / "templates").iterdir())
    for file in [*compiled, workspace.site / draft.MARK]:
        file.write_bytes(file.read_bytes()[:20])
    assert compiled and subprocess.run(command(workspace), capture_output=True).returncode == 0
