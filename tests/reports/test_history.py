from contextlib import closing
from itertools import islice

import pytest

from arena.reports import history
from arena.store import games
from arena.store.workspace import Workspace
from tests.generated import Generator


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    """Two versions of one bot, and their 40 games in series of 5."""
    with closing(Workspace(tmp_path_factory.mktemp("history"))) as workspace:
        generator = Generator(workspace, options={"hq": 1})
        versions = [generator.bot("ann"), generator.bot("ann")]
        generator.tournament(versions, games=40, series_games=5)
        yield workspace, versions


def read(workspace, versions, limit, only=None, **search):
    with workspace.db.reading() as sql:
        return list(islice(history.rows(history.rated(sql, versions, **search), only), limit))


def test_games_between_two_versions_of_one_bot_are_listed_once(played):
    workspace, (old, new) = played

    def told(**search):
        return read(workspace, [old, new], limit=99, **search)

    assert [(row["id"], row["version"]) for row in told()] == [(n, 2) for n in range(40, 0, -1)]
    assert [row["opponent"] for row in told(against=[new])] == ["ann@2"] * 40
    assert [row["result"] for row in told(only="losses")] == ["loss"] * 40


def test_a_page_reads_only_its_own_series(played, monkeypatch):
    workspace, versions = played
    loaded, games_in = [], games.games_in
    monkeypatch.setattr(games, "games_in", lambda sql, one, logs: loaded.append(one) or games_in(sql, one))
    rows = read(workspace, versions, before=8, limit=4)
    assert [row["id"] for row in rows] == [7, 6, 5, 4]
    assert [one.first_game for one in loaded] == [6, 1]
