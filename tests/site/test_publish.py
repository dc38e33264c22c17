"""Putting a new site in the old one's place."""

import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import text

from arena.errors import ArenaError
from arena.home import Home
from arena.site import draft, publish
from tests.generated import Generator


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    generator = Generator(home, options={"hq": 1})
    generator.tournament(generator.bots(2), games=10)
    publish(home)
    yield home
    home.close()


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def leftovers(home):
    return list(home.folder.glob(".site*"))


def command(home):
    return [sys.executable, "-m", "arena", "publish", "--results", home.folder]


def test_a_damaged_record_leaves_the_old_site_whole(home):
    before = contents(home.site)
    with home.db.writing() as sql:
        sql.execute(text("UPDATE records SET games = x'00'"))
    with pytest.raises(ArenaError, match="damaged"):
        publish(home)
    assert contents(home.site) == before and not leftovers(home)


def test_a_write_that_fails_leaves_the_old_site_whole(home):
    before = contents(home.site)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    with home.db.reading() as sql:  # keeps SQLite's own files open, so that it need not make them
        sql.execute(text("SELECT * FROM bots"))
        ran = subprocess.run(command(home), preexec_fn=little_room, capture_output=True, text=True)
    assert ran.returncode and "stays as it was" in ran.stderr and "Traceback" not in ran.stderr
    assert contents(home.site) == before and not leftovers(home)


def test_publishes_at_once_all_succeed(home):
    before = contents(home.site)
    others = [subprocess.Popen(command(home), stdout=subprocess.DEVNULL) for _ in range(2)]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(publish, [home] * 6))
    assert [other.wait() for other in others] == [0, 0]
    assert contents(home.site).keys() == before.keys()
    assert not home.site.is_symlink() and not leftovers(home)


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


def test_a_system_that_cannot_swap_in_one_step(home, monkeypatch):
    monkeypatch.setattr(draft, "_exchange", lambda *_: False)
    (home.site / "stale.html").touch()
    publish(home)
    assert (home.site / "index.html").exists() and not (home.site / "stale.html").exists()
    assert not leftovers(home)


def test_what_a_killed_publish_left_is_cleared_up(home):
    home.site.rename(home.folder / ".site-old")
    (home.folder / ".site-new").mkdir()
    (home.folder / ".site-new/half.html").touch()
    publish(home)
    assert (home.site / "index.html").exists() and not (home.site / "half.html").exists()
    assert not leftovers(home)


@pytest.mark.parametrize("kind", ["folder", "file", "link"])
def test_a_site_that_the_arena_did_not_write_is_left_alone(tmp_path, kind):
    site, mine = tmp_path / "site", tmp_path / "mine"
    mine.mkdir()
    (mine / "index.html").write_text("mine")
    {"folder": mine.rename, "file": (mine / "index.html").rename, "link": lambda to: to.symlink_to(mine)}[
        kind
    ](site)
    with pytest.raises(ArenaError, match="not a site that the arena wrote"):
        publish(Home(tmp_path, create=False))
    assert (site if kind == "file" else site / "index.html").read_text() == "mine"


def test_slow_pages_are_reused_unless_they_were_touched(home):
    kept, edited = sorted((home.site / "replays").iterdir())[:2]
    inode, content = kept.stat().st_ino, edited.read_text()
    edited.write_text("edited")
    publish(home)
    assert kept.stat().st_ino == inode and edited.read_text() == content


def test_a_replay_is_not_reused_for_another_databases_game(home, tmp_path):
    other = Home(home.folder, f"sqlite:///{tmp_path}/other.db")
    generator = Generator(other, options={"hq": 1})
    generator.tournament([generator.bot("renamed-a"), generator.bot("renamed-b")], games=10)
    publish(other)
    other.close()
    replays = list((home.site / "replays").iterdir())
    assert replays and all("renamed-a" in file.read_text() for file in replays)


def test_a_damaged_cache_does_no_harm(home):
    subprocess.run(command(home), check=True, capture_output=True)
    compiled = list((home.cache / "templates").iterdir())
    for file in [*compiled, home.site / draft.MARK]:
        file.write_bytes(file.read_bytes()[:20])
    assert compiled and subprocess.run(command(home), capture_output=True).returncode == 0
