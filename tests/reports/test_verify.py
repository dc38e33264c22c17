"""verify and export: each kind of tampering is caught, in the database and in an archive."""

import csv
import json
import multiprocessing
import os
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing, nullcontext

import msgspec
import pytest

from arena.errors import ArenaError
from arena.games import find_game
from arena.games.table import Table
from arena.records.archive import read_head
from arena.records.encoding import commitment
from arena.records.record import GameRecord, game_digest
from arena.records.saved_game import disagreement
from arena.reports import parallel
from arena.reports.audit import Audit, Mismatch
from arena.reports.verify import verify_archive, verify_database
from arena.runner import launcher
from arena.store import bots, leaderboards
from arena.store.workspace import Workspace
from arena.support.tables import csv_text
from tests.bots import bot
from tests.conftest import ROOT, Arena
from tests.generated import Generator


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


def mismatch(verify, *what):
    with pytest.raises(ArenaError) as caught:
        verify(*what, lambda _: nullcontext(lambda _: None))
    return str(caught.value)


def in_the_database(arena):
    with closing(Workspace(arena.folder / "results")) as workspace:
        return mismatch(verify_database, workspace, None)


def alter_action(games):
    games[2]["actions"][0] ^= 1


def alter_winner(games):
    games[2]["winner"] ^= 1


def call_unplayed(games):
    games[2] |= {"played": False, "reason": "crash"}


def alter_digest(games):
    games[2]["digest"] ^= 1


def set_last_action(index):
    return lambda games: games[2].update(actions=[*games[2]["actions"][:-1], index])


IN_A_GAME = [
    (alter_digest, "Game 8 (tournament 1, greedy against random): its actions and dice do not lead to the"),
    (set_last_action(999), "it has an action that is not legal"),
    (set_last_action(-1), "it has an action that is not legal"),
    (lambda games: games[2].update(reason="crash", winner=None), "it is a forfeit with no winner"),
    (lambda games: games.append(games[0]), "Game 11 (tournament 1, greedy against random): it was never"),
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
    assert "no tournament to verify" in arena("verify", status=1).stderr


@pytest.mark.parametrize(("tamper", "words"), IN_A_GAME)
def test_an_altered_stored_game_is_named(arena, tamper, words):
    with closing(sqlite3.connect(arena.folder / "results/arena.db")) as db, db:
        where = "where series_id = (select id from series where number = 1)"
        games = json.loads(zlib.decompress(db.execute(f"select games from records {where}").fetchone()[0]))
        tamper(games)
        db.execute(f"update records set games = ? {where}", [zlib.compress(json.dumps(games).encode())])
    assert words in in_the_database(arena)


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
        ("update boards set conditions = replace(conditions, 'true', 'false')", "other bots or rules"),
        ("update entrants set mu = null where place = 0", "ratings stored at its end"),
        ("delete from tournaments", "There is no tournament to verify"),
        (
            "create table copy as select * from series limit 1; update copy set id = 99, number = 99;"
            "update copy set first_game = 99; insert into series select * from copy",
            "5 games that no tournament scheduled",
        ),
        *(
            (
                f"update series set {change} where number = 1",
                "Game 6 (tournament 1, greedy against random): the",
            )
            for change in [
                *(f"{column} = {column} + 1" for column in ("round", "pairing", "board_id", "first_game")),
                *("version0 = 3", "key = x'00'", "wins = wins + 1", "played = 4"),
            ]
        ),
    ],
)
def test_an_altered_database_is_caught(arena, statement, words):
    with closing(sqlite3.connect(arena.folder / "results/arena.db")) as db, db:
        db.executescript(statement)
    assert words in in_the_database(arena)


@pytest.fixture
def with_helpers(monkeypatch):
    monkeypatch.setattr(parallel, "ALONE_SECONDS", 0)
    monkeypatch.setattr(launcher, "available_cores", lambda: 2)
    others = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= others


def test_on_all_cores_the_first_mismatch_is_still_the_one_named(arena, with_helpers):
    """The altered winner also spoils its series' totals, which are checked sooner than its replay ends."""
    test_an_altered_stored_game_is_named(arena, alter_winner, "Game 8 (tournament 1, greedy against random)")


def test_a_check_that_was_never_made_is_never_passed(with_helpers):
    with pytest.raises(ArenaError, match="died"), parallel.ParallelCalls() as running:
        running.add(os._exit, 0)


def test_each_tournaments_ratings_are_refitted_from_its_own_boards_past(arena):
    with closing(Workspace(arena.folder / "results")) as workspace:
        short, long = (Generator(workspace, options={"hq": hq}, seed=hq) for hq in (1, 2))
        field = short.bots(4)
        long.skills, long.crashes = short.skills, short.crashes
        for generator, entered in [(short, field[:3]), (long, field), (short, field[1:]), (short, field[:2])]:
            generator.tournament(entered, games=2)
        for number in (None, 4):
            assert verify_database(workspace, number, lambda _: nullcontext(lambda _: None)).games
    with closing(sqlite3.connect(arena.folder / "results/arena.db")) as db, db:
        db.execute("update tournaments set rated_through = rated_through - 2 where id = 4")
    assert "Tournament 4: the ratings stored at its end" in in_the_database(arena)


def test_the_ratings_and_the_archive_know_the_same_house_bots(arena, played):
    head, _ = verify_archive(played / "t.zip", lambda _: nullcontext(lambda _: None))
    assert [head.plan.entrants[place].name for place in head.house] == ["random", "greedy"]
    with closing(Workspace(arena.folder / "results")) as workspace, workspace.db.reading() as sql:
        names = {version.id: version.name for version in bots.every_version(sql)}
        seats = [zip(tally.pair, tally.house, strict=True) for tally in leaderboards.tallies(sql, 1)]
    assert {names[bot] for seating in seats for bot, is_house in seating if is_house} == {"random", "greedy"}


def rewritten(arena, played, change):
    with zipfile.ZipFile(played / "t.zip") as archive:
        head = json.loads(archive.read("tournament.json"))
        series = list(map(json.loads, archive.read("series.jsonl").splitlines()))
    change(head, series)
    with zipfile.ZipFile(arena.folder / "t.zip", "w") as archive:
        archive.writestr("tournament.json", json.dumps(head))
        archive.writestr("series.jsonl", "\n".join(map(json.dumps, series)))
    return mismatch(verify_archive, arena.folder / "t.zip")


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
        (lambda head, series: head["ratings"].pop(), "ratings do not follow"),
    ],
)
def test_an_altered_archive_is_caught(arena, played, change, words):
    assert words in rewritten(arena, played, change)


@pytest.mark.parametrize("change", [{"played": True}, {"winner": 1}])
def test_a_series_that_was_given_up_stays_lost(arena, change):
    shutil.copy(ROOT / "tests/released/0.2.0/given-up.zip", arena.folder / "t.zip")
    problem = rewritten(arena, arena.folder, lambda head, series: series[1]["games"][4].update(change))
    assert "should be lost unplayed" in problem


def test_a_game_that_stops_early_is_caught_even_with_a_digest_to_fit():
    game = find_game("battle")()
    record = GameRecord(None, digest=game_digest([], Table(game, b"key").state))
    assert disagreement(game, b"key", record) == "it stops before the rules end it"


@pytest.mark.parametrize(("field", "value"), [("format", "lottery"), ("series_games", 0)])
def test_a_plan_that_cannot_be_followed_is_refused_even_with_a_commitment_to_fit(played, field, value):
    plan = msgspec.structs.replace(read_head(played / "t.zip").plan, **{field: value})
    with pytest.raises(Mismatch, match="not one that this version of the arena can follow"):
        Audit(1, plan, b"secret", commitment(plan, b"secret"), first_game=1)


def test_no_round_may_begin_before_the_last_is_whole(arena):
    with closing(Workspace(arena.folder / "results")) as workspace:
        generator = Generator(workspace, options={"hq": 1})
        generator.tournament(generator.bots(4), format="swiss", games=2, most_series=5)
    with closing(sqlite3.connect(arena.folder / "results/arena.db")) as db, db:
        db.execute("delete from series where tournament_id = 2 and number = 0")
    assert "its series 4 was never scheduled" in in_the_database(arena)


def test_exports_hold_the_results_and_nothing_that_a_bot_wrote(played):
    with open(played / "s.csv", encoding="utf-8-sig", newline="") as file:
        assert [(row["name"], row["losses"]) for row in csv.DictReader(file)][-1] == ("Zoë", "20")
    games = list(map(json.loads, (played / "g.jsonl").read_text().splitlines()))
    assert [game["id"] for game in games] == list(range(1, 31))
    assert sum(game["reason"] == "crash" and game["played"] for game in games) == 20
    with zipfile.ZipFile(played / "t.zip") as archive:
        assert b"private" not in archive.read("series.jsonl") + (played / "g.jsonl").read_bytes()


def test_a_formula_stays_text_in_csv():
    assert (
        csv_text([{"a": "=1+1", "b": " @x", "c": -1, "d": 'x,"y"'}])
        == 'a,b,c,d\r\n\'=1+1,\' @x,-1,"x,""y"""\r\n'
    )
