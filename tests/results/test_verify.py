"""verify and export: each kind of tampering is caught, in the database and in an archive."""

import csv
import json
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing

import pytest

from arena.support.tables import csv_text
from tests.bots import bot
from tests.conftest import Arena


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("played"))
    arena.write("Zoë.py", bot('sys.exit("a private thought")'))
    arena("tournament", "--game", "battle", "random", "greedy", "Zoë.py", "--games", 10, "--seed", 1)
    arena("export", "--archive", "t.zip", "--standings", "s.csv", "--games", "g.jsonl")
    return arena.folder


@pytest.fixture
def arena(arena, played):
    (arena.folder / "results").mkdir()
    shutil.copy(played / "results/arena.db", arena.folder / "results")
    return arena


def alter_action(games):
    games[2]["actions"][0] ^= 1


def alter_winner(games):
    games[2]["winner"] ^= 1


def call_unplayed(games):
    games[2] |= {"played": False, "reason": "crash"}


IN_A_GAME = [
    (alter_action, r"Game 8 (tournament 1, greedy against random): it"),
    (alter_winner, "Game 8 (tournament 1, greedy against random): the rules give another winner"),
    (call_unplayed, "Game 8 (tournament 1, greedy against random): it is marked as not played"),
    (list.pop, "Game 10 (tournament 1, greedy against random): it was scheduled, and is missing"),
]


def test_untouched_games_hold(arena, played):
    assert "30 games" in arena("verify").stdout
    shutil.rmtree(arena.folder / "results")
    assert "30 games replayed" in arena("verify", played / "t.zip").stdout
    assert list(arena.folder.iterdir()) == []


@pytest.mark.parametrize(("tamper", "words"), IN_A_GAME)
def test_an_altered_stored_game_is_named(arena, tamper, words):
    with closing(sqlite3.connect(arena.folder / "results/arena.db")) as db, db:
        where = "where series_id = (select id from series where number = 1)"
        games = json.loads(zlib.decompress(db.execute(f"select games from records {where}").fetchone()[0]))
        tamper(games)
        db.execute(f"update records set games = ? {where}", [zlib.compress(json.dumps(games).encode())])
    assert words in arena("verify", status=1).stderr


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("update tournaments set secret = x'00'", "do not match its commitment"),
        (
            "update tournaments set plan = replace(plan, '\"games\":10', '\"games\":8')",
            "do not match its commitment",
        ),
        (
            "delete from series where number = 5",
            "Game 26 (tournament 1, random against Zoë): it was scheduled, and is missing",
        ),
        ("update series set rated_wins = rated_wins + 1 where number = 1", "Game 6"),
        ("update series set version0 = version1, version1 = version0 where number = 0", "Game 1 "),
        ("update entrants set mu = mu + 1 where place = 0", "ratings stored at its end"),
        ("update records set games = x'00'", "is damaged"),
        ("update versions set number = 2", "other bots or rules"),
    ],
)
def test_an_altered_database_is_caught(arena, statement, words):
    with closing(sqlite3.connect(arena.folder / "results/arena.db")) as db, db:
        db.execute(statement)
    assert words in arena("verify", status=1).stderr


def rewritten(arena, played, change):
    with zipfile.ZipFile(played / "t.zip") as archive:
        head = json.loads(archive.read("tournament.json"))
        series = list(map(json.loads, archive.read("series.jsonl").splitlines()))
    change(head, series)
    with zipfile.ZipFile(arena.folder / "t.zip", "w") as archive:
        archive.writestr("tournament.json", json.dumps(head))
        archive.writestr("series.jsonl", "\n".join(map(json.dumps, series)))
    return arena("verify", "t.zip", status=1).stderr


@pytest.mark.parametrize(("tamper", "words"), IN_A_GAME)
def test_an_altered_archived_game_is_named(arena, played, tamper, words):
    assert words in rewritten(arena, played, lambda head, series: tamper(series[1]["games"]))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda head, series: head.update(secret="00"), "do not match its commitment"),
        (lambda head, series: head.update(secret="xyz"), "is damaged"),
        (lambda head, series: series.pop(0), "Game 1 "),
        (lambda head, series: series.append(series[0]), "never scheduled"),
        (lambda head, series: head["standings"].reverse(), "standings do not follow"),
        (lambda head, series: head["standings"][0].update(wins="many"), "standings do not follow"),
        (lambda head, series: head["ratings"].reverse(), "ratings do not follow"),
    ],
)
def test_an_altered_archive_is_caught(arena, played, change, words):
    assert words in rewritten(arena, played, change)


def test_exports_hold_the_results_and_nothing_that_a_bot_wrote(played):
    with open(played / "s.csv", encoding="utf-8-sig", newline="") as file:
        assert [(row["name"], row["losses"]) for row in csv.DictReader(file)][-1] == ("Zoë", "20")
    games = list(map(json.loads, (played / "g.jsonl").read_text().splitlines()))
    assert [game["id"] for game in games] == list(range(1, 31))
    assert sum(not game["played"] for game in games) == 8
    with zipfile.ZipFile(played / "t.zip") as archive:
        assert b"private" not in archive.read("series.jsonl") + (played / "g.jsonl").read_bytes()


def test_a_formula_stays_text_in_csv():
    assert (
        csv_text([{"a": "=1+1", "b": " @x", "c": -1, "d": 'x,"y"'}])
        == 'a,b,c,d\r\n\'=1+1,\' @x,-1,"x,""y"""\r\n'
    )
