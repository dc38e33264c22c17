"""`arena publish --to DIR`."""

import shutil

import pytest
from click.testing import CliRunner

from arena.cli.results import publish as publish_command
from arena.errors import ArenaError
from arena.site import publish
from arena.site.staging import LIST, mirror, updating
from arena.store.workspace import Workspace
from tests.published import crawl

THEIRS = {".git/HEAD": "ref", "CNAME": "dice.example", "README.md": "hello", "replays/mine.html": "mine"}
SITE = {"index.html": "home", "replays/1.html": "one", "bots/1.html": "bot"}


def make(folder, files):
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    return folder


def site(folder, files):
    with updating(folder) as draft:
        for path, text in files.items():
            draft.write(path, text)
    return folder


def read(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != LIST)
    return {str(file.relative_to(folder)): file.read_text() for file in files}


def test_the_command_copies_a_whole_site(tmp_path):
    pages = tmp_path / "new folder/pages"
    ran = CliRunner().invoke(publish_command, ["--results", tmp_path / "results", "--to", pages])
    assert ran.exit_code == 0 and ran.output == f"Site: {pages}/index.html\n"
    assert crawl(pages) == crawl(tmp_path / "results/site")


def test_only_the_sites_own_files_come_and_go(tmp_path):
    pages = make(tmp_path / "pages", THEIRS)
    mirror(site(tmp_path / "first", SITE), pages)
    unchanged = (pages / "index.html").stat().st_ino
    later = {"index.html": "home", "replays/2.html": "two"}
    mirror(site(tmp_path / "second", later), pages)
    assert read(pages) == THEIRS | later
    assert (pages / "index.html").stat().st_ino == unchanged and not (pages / "bots").exists()


@pytest.mark.parametrize("obstacle", ["index.html", "bots", "bots/1.html/inner", "link"])
def test_nothing_is_copied_if_another_file_is_in_the_way(tmp_path, obstacle):
    pages, elsewhere = make(tmp_path / "pages", {obstacle: "mine"}), make(tmp_path / "elsewhere", THEIRS)
    if obstacle == "link":
        (pages / "replays").symlink_to(elsewhere)
    with pytest.raises(ArenaError, match="which the arena did not write"):
        mirror(site(tmp_path / "site", SITE), pages)
    assert read(pages) == {obstacle: "mine"} and read(elsewhere) == THEIRS


def test_a_site_that_was_copied_by_hand_is_brought_up_to_date(tmp_path):
    pages = shutil.copytree(site(tmp_path / "old", SITE), tmp_path / "pages")
    mirror(site(tmp_path / "new", SITE | {"index.html": "newer"}), pages)
    assert read(pages)["index.html"] == "newer"


def test_an_edited_list_removes_nothing_hidden_or_outside(tmp_path):
    outside = make(tmp_path / "outside", {"kept": "kept"})
    lines = [".git/HEAD", "../outside/kept", f"{outside}/kept", "link/kept", "", "\0", "stale.html"]
    pages = make(tmp_path / "pages", THEIRS | {"stale.html": "", LIST: "\r\n".join(lines)})
    (pages / "link").symlink_to(outside)
    mirror(site(tmp_path / "site", {"index.html": "home"}), pages)
    assert read(pages) == THEIRS | {"index.html": "home"} and read(outside) == {"kept": "kept"}


@pytest.mark.parametrize(
    ("to", "why"),
    [(".", "holds the database"), ("results", "holds the database"), ("results/site/x", "part of the site")],
)
def test_a_folder_that_would_not_be_safe_is_refused(tmp_path, to, why):
    with pytest.raises(ArenaError, match=why):
        publish(Workspace(tmp_path / "results", create=False), tmp_path / to)
    assert not list(tmp_path.iterdir())


def test_the_users_files_in_the_site_are_not_copied(tmp_path):
    mirror(make(site(tmp_path / "site", SITE), THEIRS), tmp_path / "pages")
    assert read(tmp_path / "pages") == SITE


def test_a_site_that_is_a_link_to_the_databases_folder_is_refused(tmp_path):
    (tmp_path / "site").symlink_to(tmp_path)
    with pytest.raises(ArenaError, match="holds the database"):
        publish(Workspace(tmp_path, create=False))
