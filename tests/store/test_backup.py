import os
import shutil
import sqlite3
from contextlib import closing, nullcontext
from random import Random

import pytest

from arena.bots import Bundle, Submission
from arena.errors import ArenaError
from arena.store import bots, people
from arena.store.backup import back_up, restore
from arena.store.tables import metadata
from arena.store.workspace import Workspace
from tests.conftest import ROOT
from tests.generated import Generator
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
                assert people.add_competitor(sql, "Newcomer").id == len(people.every_competitor(sql)) > 1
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


def flipped(data, *bits):
    data = bytearray(data)
    for bit in bits:
        data[bit // 8] ^= 1 << bit % 8
    return data


def test_a_new_backup_is_refused_for_any_flipped_bit_or_lost_end(tmp_path):
    with closing(Workspace(shutil.copytree(RELEASED, tmp_path / "old"))) as old:
        back_up(old, path := tmp_path / "backup")
    whole, format_ = path.read_bytes(), 63 * 8 + 1
    bits = [
        0,
        format_,
        *range(8 * len(whole) - 800, 8 * len(whole), 37),
        *Random(0).sample(range(8 * len(whole)), 50),
    ]
    cuts = [whole[:-length] for length in (1, len(whole) % 4096, 5000)]
    for damaged in (*(flipped(whole, bit) for bit in bits), flipped(whole, format_, 80_000), *cuts):
        path.write_bytes(damaged)
        with pytest.raises(ArenaError, match=f"^{path} (is damaged|was cut short)"):
            restore(Workspace(tmp_path / "new"), path)
        assert os.listdir(tmp_path / "new") == []


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE luck_sums SET luck = luck + 0.01",
        "UPDATE luck_sums SET games = games + 1",
        "UPDATE series SET time_us0 = time_us0 + 1",
        "UPDATE bundles SET archive = substr(archive, 2) WHERE length(archive)",
        "UPDATE parts SET content = zeroblob(length(content))",
        "UPDATE records SET remarks = x'00' WHERE remarks IS NOT NULL",
        "UPDATE challenges SET games = x'00'",
        "UPDATE competitors SET name = 'Bnn Lee' WHERE id = 1",
        "UPDATE competitors SET ident = x'41'",
        "UPDATE bots SET current = 9",
        "UPDATE versions SET submitted_at = '20z0'",
        "UPDATE submissions SET state = 'parsed'",
        "UPDATE choices SET version_id = 99",
        "UPDATE boards SET game = 'cattle'",
        "UPDATE contest_json SET content = x'7b'",
        "UPDATE alembic_version SET version_num = '0004'",
        "DROP TABLE forfeits",
    ],
)
def test_an_old_backup_is_refused_if_it_disagrees_with_itself(tmp_path, damage):
    path = shutil.copy(ROOT / "tests/released/0.2.0/backup.db", tmp_path)
    with closing(sqlite3.connect(path)) as sql:
        sql.executescript(damage)
    with pytest.raises(ArenaError, match=f"^{path} is damaged") as refusal:
        restore(Workspace(tmp_path / "new"), tmp_path / "backup.db")
    assert "disk" not in str(refusal.value).replace(path, "") and os.listdir(tmp_path / "new") == []


def test_the_command_replays_an_old_backups_games(arena):
    with closing(sqlite3.connect(shutil.copy(RELEASED / "arena.db", arena.folder))) as sql:
        sql.executescript("UPDATE series SET wins = wins + 1 WHERE id = 1")
    assert "Error: arena.db is damaged" in arena("backup", "--restore", "arena.db", status=1).stderr


def test_a_sound_database_with_forfeits_repeats_and_luck_is_not_taken_for_damaged(tmp_path):
    with closing(Workspace(tmp_path / "old")) as old:
        generator = Generator(old, options={"hq": 1}, luck=True)
        entered = [generator.bot("steady"), generator.bot("shaky", crashes=0.6)]
        for games in (8, 24):
            generator.rng.seed(1)  # the same dice
            generator.tournament(entered, games=games)
        with pytest.raises(ArenaError, match=r"latest changes are in arena\.db-wal"):
            restore(Workspace(tmp_path / "new"), old.folder / "arena.db")
    with closing(Workspace(tmp_path / "new")) as new:
        restore(new, old.folder / "arena.db")
        with new.db.reading() as sql:
            assert len(bots.every_version(sql)) == 2


def test_an_older_releases_series_that_were_given_up_are_not_taken_for_damaged(arena):
    assert "Restored" in arena("backup", "--restore", ROOT / "tests/released/0.2.0/given-up.db").stdout


@pytest.mark.parametrize("column", ["bundles.archive", "parts.content"])
def test_damaged_source_is_named_and_submitting_it_again_mends_it(tmp_path, column):
    bot = Submission("big", "python", Bundle.of({"bot.py": b"pass", "weights": Random(0).randbytes(70_000)}))
    table, name = column.split(".")
    with closing(Workspace(tmp_path)) as workspace, workspace.db.writing() as sql:
        digest = bots.submit(sql, "battle", bot).digest
        whole = sql.exec_driver_sql(f"SELECT {name} FROM {table}").scalar()
        sql.exec_driver_sql(f"UPDATE {table} SET {name} = ?", (bytes(flipped(whole, 300)),))
        with pytest.raises(ArenaError, match="source of big@1 is damaged"):
            bots.bundle(sql, digest)
        bots.submit(sql, "battle", bot)
        assert bots.bundle(sql, digest) == bot.bundle
