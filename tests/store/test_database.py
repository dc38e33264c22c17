"""Databases as other people's machines have them."""

import sqlite3
import uuid
from contextlib import closing

import pytest
from sqlalchemy import create_engine, make_url

from arena.errors import ArenaError
from arena.store.database import Database, parse_url
from arena.store.workspace import Workspace
from arena.support import mounts
from tests.conftest import ROOT
from tests.generated import Generator
from tests.postgres import empty_database


def test_nothing_asks_for_returning_which_sqlite_3_34_lacks():
    assert [file.name for file in ROOT.glob("arena/**/*.py") if ".returning(" in file.read_text()] == []


def test_on_a_network_file_system_there_is_no_write_ahead_log(tmp_path, monkeypatch):
    def journal(folder):
        with closing(Workspace(tmp_path / folder)) as workspace:
            generator = Generator(workspace, options={"hq": 1})
            generator.tournament(generator.bots(2), games=2)
        with closing(sqlite3.connect(tmp_path / folder / "arena.db")) as db:
            return db.execute("pragma journal_mode").fetchone()[0]

    assert journal("my home/results") == "wal"
    home = f"{tmp_path}/my\\040home"
    table = f"a / ext4 rw\nb {home} autofs rw\nc:/h {home} nfs4 rw\nd {home}/disk xfs rw\n"
    (tmp_path / "mounts").write_text(table)
    monkeypatch.setattr(mounts, "MOUNTS", tmp_path / "mounts")
    assert [journal(one) for one in ("my home/results", "my home/disk", "my home 2")] == [
        "delete",
        "wal",
        "wal",
    ]


@pytest.mark.parametrize(
    ("user", "query"),
    [(":hunter2", ""), ("", "?password=hunter2"), ("", "?sslpassword=hunter2"), (":a@hunter2", "")],
)
def test_no_error_shows_a_password(user, query):
    with empty_database() as made, pytest.raises(ArenaError) as error:
        Database(made.replace("@", f"{user}@") + f"_missing{query}")
    assert "hunter2" not in str(error.value)


def test_a_user_who_may_not_make_tables_is_told_what_to_ask_for():
    with empty_database() as made:
        owner, name = create_engine(parse_url(made), isolation_level="AUTOCOMMIT"), f"u{uuid.uuid4().hex}"
        url = make_url(made).set(username=name, password="x")
        with owner.connect() as sql:
            sql.exec_driver_sql(f"CREATE ROLE {name} LOGIN PASSWORD 'x'")
            try:
                for right in ("CREATE", "USAGE"):
                    sql.exec_driver_sql(f"REVOKE {right} ON SCHEMA public FROM PUBLIC")
                    with pytest.raises(ArenaError, match="`GRANT ") as error:
                        Database(url)
                sql.exec_driver_sql(str(error.value).split("`")[1].replace("TO name", f"TO {name}"))
                Database(url).close()
            finally:
                sql.exec_driver_sql(f"DROP OWNED BY {name}; DROP ROLE {name}")
        owner.dispose()
