import shutil
from contextlib import closing, nullcontext

import pytest

from arena.errors import ArenaError
from arena.store import contest
from arena.store.backup import back_up, restore
from arena.store.tables import metadata
from arena.store.workspace import Workspace
from tests.conftest import ROOT
from tests.postgres import empty_database

RELEASED = ROOT / "tests/released/0.1.0"


def contents(workspace):
    with workspace.db.reading() as sql:
        rows = {
            table.name: sorted(map(repr, sql.execute(table.select()))) for table in metadata.sorted_tables
        }
    return rows, workspace.contest_file.read_bytes()


@pytest.mark.parametrize("database", [nullcontext, empty_database], ids=["sqlite", "postgres"])
def test_everything_comes_back_and_play_can_go_on(tmp_path, database):
    with database() as url, closing(Workspace(shutil.copytree(RELEASED, tmp_path / "old"))) as old:
        back_up(old, tmp_path / "first")
        with closing(Workspace(tmp_path / "moved", url)) as moved:
            restore(moved, tmp_path / "first")
            moved.db.compact()
            back_up(moved, tmp_path / "second")
            with moved.db.writing() as sql:
                assert contest.add_competitor(sql, "Newcomer").id == len(contest.every_competitor(sql)) > 1
        with closing(Workspace(tmp_path / "new")) as new:
            restore(new, tmp_path / "second")
            assert contents(new) == contents(old)
    assert (tmp_path / "second").stat().st_mode & 0o077 == 0
    assert {path.name for path in tmp_path.iterdir()} == {"old", "first", "moved", "second", "new"}


def test_nothing_is_written_over(tmp_path):
    with closing(Workspace(shutil.copytree(RELEASED, tmp_path / "old"))) as old:
        back_up(old, tmp_path / "copy")
        (tmp_path / "part").write_bytes((tmp_path / "copy").read_bytes()[:-1])
        for act, path, cause in (
            (restore, tmp_path / "part", "cut short"),
            (back_up, tmp_path / "copy", "exists"),
            (restore, tmp_path / "copy", "not empty"),
            (restore, RELEASED / "game.json", "not a backup"),
        ):
            with pytest.raises(ArenaError, match=cause):
                act(old, path)


def test_one_command_restores_an_older_releases_database_and_its_site(arena):
    before = (RELEASED / "arena.db").read_bytes()
    assert "Nothing is stored" in arena("backup", "empty", status=1).stderr
    arena("backup", "--restore", RELEASED / "arena.db")
    assert (arena.folder / "results/site/index.html").exists() and (
        RELEASED / "arena.db"
    ).read_bytes() == before
    assert arena.json("standings", 2)["games"] > 0
