"""Each test runs on SQLite and on PostgreSQL."""

import json
from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import inspect, text

from arena.bots import Bundle, Submission, read_upload
from arena.errors import ArenaError
from arena.games import find_game
from arena.play.running import Settings, draw_up
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, LogEntry
from arena.reports import leaderboard
from arena.schedule.walk import TournamentSchedule
from arena.stats.score import Score, Tally
from arena.store import bots, files, games, leaderboards, tournaments
from arena.store.database import Database, upgrade
from arena.store.tables import metadata
from tests.bots import bot
from tests.postgres import empty_database

USUAL = Conditions.of(find_game("battle")(), Limits(), sandboxed=True)


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path}/other place.db"
    else:
        with empty_database() as made:
            yield made


@pytest.fixture
def db(url):
    opened = Database(url)
    yield opened
    opened.close()


def submit(sql, name, content="", game="battle"):
    return bots.submit(sql, game, read_upload(f"{name}.py", content.encode()))


def begin(sql, secret=b"secret", conditions=USUAL, games=6):
    plan, entered = draw_up(sql, Settings(conditions, games=games), [submit(sql, "a"), submit(sql, "b")])
    tournament = tournaments.create(sql, plan, [version.id for version in entered], secret, "landlock")
    return tournament, list(next(TournamentSchedule(plan, secret).rounds()))


def rated(sql, tournament):
    return [tally.score for tally in leaderboards.tallies(sql, tournament.board_id)]


def test_the_migrations_build_the_tables_that_the_code_expects(db):
    def schema(sql):
        """All but the order of columns. Names count, as a later migration may drop a constraint by one."""
        found = inspect(sql)
        kinds = found.get_columns, found.get_foreign_keys, found.get_indexes, found.get_unique_constraints
        return {
            table: [found.get_pk_constraint(table), *(sorted(map(repr, kind(table))) for kind in kinds)]
            for table in found.get_table_names()
        }

    with db.writing() as sql:
        new, stamp = schema(sql), sql.scalar(text("SELECT version_num FROM alembic_version"))
        metadata.drop_all(sql)
        sql.execute(text("DROP TABLE alembic_version"))
        upgrade(sql)
        assert compare_metadata(MigrationContext.configure(sql), metadata) == []
        assert (schema(sql), MigrationContext.configure(sql).get_current_revision()) == (new, stamp)


def test_a_database_from_a_later_release_is_refused(db, url):
    with db.writing() as sql:
        sql.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(ArenaError, match="newer Dice Arena"):
        Database(url)


def test_versions_are_stored_by_content(db):
    with db.writing() as sql:
        first, second, again = submit(sql, "Zoë", "1"), submit(sql, "zoë", "2"), submit(sql, "ZOË", "1")
        assert [version.label for version in (first, second, again)] == ["Zoë@1", "Zoë@2", "Zoë@1"]
        assert bots.find(sql, "battle", "zoë") == again
        assert bots.bundle(sql, second.digest).files() == {"zoë.py": b"2"}
        assert submit(sql, "twin", "1").bot_id != first.bot_id != submit(sql, "Zoë", "1", game="dinos").bot_id


WEIGHTS, BOOK = Random(1).randbytes(300_000), Random(2).randbytes(100_000)


def heavy(code, **files):
    return Bundle.of({"a.bin": WEIGHTS, "bot.py": code, "é/twin.bin": WEIGHTS, **files})


def stored_bytes(sql):
    sizes = "SELECT length(archive) FROM bundles UNION ALL SELECT length(content) FROM parts"
    return sum(sql.scalars(text(sizes)))


def test_versions_share_a_large_file_until_the_last_is_erased(db):
    given = [heavy(b"%d" % number) for number in range(9)] + [heavy(b"private", book=BOOK)]
    with db.writing() as sql:
        for bundle in given:
            bots.submit(sql, "battle", Submission("net", "python", bundle))
        assert 400_000 < stored_bytes(sql) < 410_000
        assert [bots.bundle(sql, bundle.digest) for bundle in given] == given

        files.erase(sql, [bundle.digest for bundle in given[1:]])
        assert 300_000 < stored_bytes(sql) < 301_000 and bots.bundle(sql, given[0].digest) == given[0]
        with pytest.raises(ArenaError, match="erased"):
            bots.bundle(sql, given[9].digest)
        files.erase(sql, [given[0].digest])
        assert (stored_bytes(sql), len(bots.every_version(sql))) == (0, 10)

        assert bots.submit(sql, "battle", Submission("net", "python", given[9])).number == 10
        assert bots.bundle(sql, given[9].digest) == given[9]


def test_an_older_database_comes_to_share_its_large_files(db, monkeypatch):
    given = [heavy(b"1"), heavy(b"2", book=BOOK), Bundle.of({"bot.py": b"small"}), Bundle("damaged", BOOK)]
    with db.writing() as sql:
        metadata.drop_all(sql)
        sql.execute(text("DROP TABLE alembic_version"))
        with monkeypatch.context() as patch:
            patch.setattr(command, "upgrade", lambda config, _, real=command.upgrade: real(config, "0002"))
            upgrade(sql)
        sql.execute(metadata.tables["bundles"].insert(), [bundle._asdict() for bundle in given])
        upgrade(sql)
        assert [Bundle(one.digest, files.archive_of(sql, one.digest)) for one in given] == given
        bots.submit(sql, "battle", Submission("net", "python", heavy(b"3")))
        assert 500_000 < stored_bytes(sql) < 505_000


def test_a_series_saved_twice_counts_once_and_the_first_record_stands(db):
    with db.writing() as sql:
        tournament, [scheduled, _] = begin(sql)
        assert games.save(
            sql, tournament, scheduled, [GameRecord(0), GameRecord(None), GameRecord(0)]
        ) == Score(2, 1, 0)
        assert games.save(sql, tournament, scheduled, [GameRecord(1)] * 3) == Score(2, 1, 0)
        assert rated(sql, tournament) == [Score(2, 1, 0)]


def test_the_same_dice_count_once_however_long_the_series(db):
    with db.writing() as sql:
        for length, secret, total in [(3, b"same", 3), (2, b"same", 3), (5, b"same", 5), (2, b"other", 7)]:
            tournament, [scheduled, _] = begin(sql, secret, games=2 * length)
            games.save(sql, tournament, scheduled, [GameRecord(0, reason="crash")] * length)
            assert rated(sql, tournament) == [Score(wins=total)]
            assert list(leaderboards.forfeit_counts(sql, tournament.board_id).values()) == [{"crash": total}]


def test_unplayed_games_count_in_the_standings_the_ratings_and_the_forfeits(db):
    with db.writing() as sql:
        tournament, [scheduled, _] = begin(sql, games=10)
        games.save(
            sql, tournament, scheduled, [GameRecord(1, reason="crash", played=n < 3) for n in range(5)]
        )
        assert tournaments.results(sql, tournament) == [[Tally(0, 1, Score(losses=5))]]
        assert rated(sql, tournament) == [Score(losses=5)]
        assert leaderboards.forfeit_counts(sql, tournament.board_id) == {
            tournament.version_ids[0]: {"crash": 5}
        }


def test_a_game_comes_back_whole_whatever_its_bot_wrote(db):
    record = GameRecord(
        1, [3, 0], reason="crash", detail="\0'; DROP TABLE games", logs=[LogEntry(0, 2, "\0é")]
    )
    with db.writing() as sql:
        tournament, [_, scheduled] = begin(sql)
        games.save(sql, tournament, scheduled, [GameRecord(0), record, GameRecord(0)])
        loaded = games.load(sql, 5)
        assert (loaded.record, loaded.names, loaded.conditions) == (record, ("b", "a"), USUAL)
        for missing in (1, 7, 0, 10**30):
            with pytest.raises(ArenaError, match="There is no game"):
                games.load(sql, missing)


def test_other_options_limits_or_no_sandbox_have_a_board_of_their_own(db):
    others = [
        Conditions.of(find_game("battle")({"hq": 3}), Limits(), True),
        Conditions.of(find_game("battle")(), Limits(move_ms=5), True),
        Conditions.of(find_game("battle")(), Limits(), False),
    ]
    with db.writing() as sql:
        for conditions in [USUAL, *others, Conditions.of(find_game("battle")({"HQ": 6}), Limits(), True)]:
            begin(sql, conditions=conditions)
        board = leaderboard.load(sql, "battle")
    assert board.board.conditions == USUAL
    assert [other.conditions.label for other in board.others] == ["no sandbox", "move_ms=5", "hq=3"]


def test_a_failed_write_leaves_nothing(db):
    with pytest.raises(KeyboardInterrupt), db.writing() as sql:
        submit(sql, "a")
        raise KeyboardInterrupt
    with db.reading() as sql:
        assert bots.every_version(sql) == []


def test_writers_take_turns(db):
    def write(number):
        with db.writing() as sql:
            return submit(sql, "a", str(number)).number

    with ThreadPoolExecutor(4) as threads:
        assert sorted(threads.map(write, range(12))) == list(range(1, 13))


def test_two_whole_tournaments_at_once_on_a_new_database(arena, url):
    arena.write("noisy.py", bot('print("\\0"); sys.exit("\\0") if games == 4 else None'))
    words = ["tournament", "--game", "battle", "--games", 20, "--series-games", 5, "--db", url, "--json"]
    words += ["--rule", "hq=2"]
    both = [arena.start(*words, "random", other) for other in ("greedy", "noisy.py")]
    assert [json.loads(process.communicate()[0])["games"] for process in both] == [20, 20]
    arena.env["ARENA_DB"] = url
    rows = arena.json("leaderboard", "--game", "battle")["bots"]
    assert {row["name"]: row["games"] for row in rows} == {"random": 40, "greedy": 20, "noisy": 20}
    assert "40 games" in arena("verify").stdout
    assert not (arena.folder / "results/arena.db").exists()


@pytest.mark.parametrize(
    ("wrong", "words"), [("nonsense", "is named by a URL"), ("sqlite:///notes.txt", "not a database")]
)
def test_a_wrong_database_is_a_clear_error(arena, wrong, words):
    arena.write("notes.txt", "These are somebody's notes, and must stay as they are.\n" * 20)
    assert words in arena("leaderboard", "--game", "battle", "--db", wrong, status=1).stderr
    assert (arena.folder / "notes.txt").read_text().count("notes") == 20
