"""Putting a new site in the old one's place."""

import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from sqlalchemy import text

from arena.analysis.evaluators import model_name
from arena.errors import ArenaError
from arena.games import find_game
from arena.site import publish, staging
from arena.site.staging import LIST, REUSABLE
from arena.store import site_details
from arena.store.workspace import Workspace
from arena.support.files import write_whole
from arena.support.resources import LEARNED
from tests.generated import Generator
from tests.killing import kills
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
    return list(workspace.folder.rglob(".arena-draft-*"))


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
    generator = Generator(workspace, options={"hq": 1})
    generator.tournament([generator.bot("later-a"), generator.bot("later-b")], games=2)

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


def test_a_page_is_never_missing_or_cut_short(tmp_path):
    def update(times):
        for number in range(times):
            with staging.updating(tmp_path) as new:
                new.write("index.html", f"{number:1000}")

    update(1)
    with ThreadPoolExecutor(1) as thread:
        updating = thread.submit(update, 30)
        while not updating.done():
            assert len((tmp_path / "index.html").read_text()) == 1000
        updating.result()


THEIRS = [
    ".git/HEAD",
    "CNAME",
    "about.html",
    "assets/mine.css",
    "images/logo.png",
    "docs/mine.html",
    "rules/house.html",
    "replays/412.html",
    "tournaments/2030.html",
]


@pytest.mark.parametrize("listed", [True, False], ids=["this release's", "an older release's"])
def test_the_users_files_stay_and_stale_pages_go(workspace, listed):
    for path in THEIRS:
        (workspace.site / path).parent.mkdir(exist_ok=True)
        (workspace.site / path).write_text("mine")
    if not listed:
        (workspace.site / LIST).unlink()
        for path in ("docs/reviews.html", "leaderboards/battle-leaderboard-1.csv"):
            (workspace.site / path).unlink()  # Older releases had no such file.
    assert (workspace.site / "tournaments/1.html").exists() and (workspace.site / "bots/1-1.html").exists()
    with closing(Workspace(workspace.folder, "sqlite://")) as empty:
        publish(empty)
    left = contents(workspace.site)
    assert [left.pop(Path(path)) for path in THEIRS] == [b"mine"] * len(THEIRS)
    assert {path.parent.name for path in left} <= {"", "assets", "docs", "images", "play", "rules"}


def test_a_publish_that_is_killed_at_any_step_is_finished_by_the_next(tmp_path):
    def update(site, pages):
        with staging.updating(site) as new:
            for path, page in pages.items():
                new.write(path, page)

    for step, kill in kills():
        update(site := tmp_path / str(step), {"index.html": "old", "bots/1.html": "stale"})
        if not kill(update, site, {"index.html": "new", "bots/2.html": "passing"}):
            break
        assert (site / "index.html").read_text() in ("old", "new")
        update(site, {"index.html": "newest"})
        assert contents(site) == {Path("index.html"): b"newest", Path(LIST): b"index.html\n"}
    assert step > 5


@pytest.mark.parametrize("kind", ["folder", "file", "link"])
def test_a_site_that_the_arena_did_not_write_is_left_alone(tmp_path, kind):
    site, mine = tmp_path / "site", tmp_path / "mine"
    mine.mkdir()
    (mine / "index.html").write_text("mine")
    {"folder": mine.rename, "file": (mine / "index.html").rename, "link": lambda to: to.symlink_to(mine)}[
        kind
    ](site)
    with pytest.raises(ArenaError, match="could not be written" if kind == "file" else "did not write"):
        publish(Workspace(tmp_path, create=False))
    assert (site if kind == "file" else site / "index.html").read_text() == "mine"


def test_slow_pages_are_reused_unless_they_were_touched(workspace):
    kept, edited = sorted((workspace.site / "replays").iterdir())[:2]
    inode, content = kept.stat().st_ino, edited.read_text()
    edited.write_text("edited")
    publish(workspace)
    assert kept.stat().st_ino == inode and edited.read_text() == content


def test_a_replay_is_made_again_when_the_learned_evaluator_changes(workspace):
    model = workspace.folder / LEARNED / model_name(find_game("battle")({"hq": 1}))
    write_whole(model, b"damaged")
    publish(workspace)
    assert "evaluator failed" in next((workspace.site / "replays").iterdir()).read_text()
    model.unlink()
    publish(workspace)
    assert "evaluator failed" not in next((workspace.site / "replays").iterdir()).read_text()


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
    for file in [*compiled, workspace.site / REUSABLE]:
        file.write_bytes(file.read_bytes()[:20])
    assert compiled and subprocess.run(command(workspace), capture_output=True).returncode == 0


def test_a_new_title_reaches_every_page_with_a_header(workspace):
    site_details.change(workspace, {"title": "<i>League"})
    publish(workspace)
    texts = crawl(workspace.site)
    headed = [path for path in texts if 'class="brand"' in (workspace.site / path).read_text()]
    assert any(path.startswith("replays/") for path in headed)
    assert [path for path in headed if "<i>League" not in texts[path]] == []


def test_a_tournaments_pages_allow_for_form_as_the_leaderboards_do(tmp_path, monkeypatch):
    with closing(Workspace(tmp_path)) as workspace:
        generator, played = Generator(workspace, options={"hq": 1}), count()
        moody, steady, record = generator.bot("moody"), generator.bot("steady"), generator._record

        def by_mood(key, seated):  # It wins five series of 20 games, and loses three.
            generator.skills[moody.id] = 100 if next(played) < 100 else -100
            return record(key, seated)

        monkeypatch.setattr(generator, "_record", by_mood)
        generator.tournament([moody, steady], games=160, series_games=20)
        publish(workspace)
    pages = crawl(workspace.site)
    overall, in_tournament = (
        re.search(r"interval for moody: (\d+)% to (\d+)%", pages[f"pairings/{name}.html"]).groups()
        for name in ("1-1-2", "t1-0-1")
    )
    assert in_tournament == overall and int(overall[0]) < 45
