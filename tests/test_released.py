"""What each release stored must open, and what its docs showed must be there. Never change its samples."""

import os
import shutil
import subprocess
import sys
from contextlib import closing
from random import Random

import pytest

from arena.classroom import marks
from arena.classroom.gradebook import fill_in
from arena.classroom.scheme import parse_scheme
from arena.classroom.tables import term_rows
from arena.contest import challenges
from arena.people import entries
from arena.records.saved_game import read_game
from arena.store import backup, bots, games, people, submissions
from arena.store.contest import hosted_contest
from arena.store.workspace import Workspace
from tests.conftest import ROOT
from tests.warm import WarmCommand

RELEASED = ROOT / "tests/released"


def test_the_first_releases_files_open_whole(arena):
    """The database has every game and format, forfeits and logs, a queue and an unfinished tournament."""
    workspace = Workspace(shutil.copytree(RELEASED / "0.1.0", arena.folder / "results"))
    assert arena.json("resume")["games"] == 12
    assert "108 games of 6 tournaments" in arena("verify").stdout
    assert "Tournament 2 holds" in arena("verify", "results/tournament.zip").stdout
    story = arena("replay", 2).stdout
    assert "chatty | tired" in story and arena("replay", "results/game.json").stdout == story
    assert hosted_contest(workspace).title == "First Cup"
    with workspace.db.reading() as sql:
        [receipt] = submissions.queue(sql)
        assert list(submissions.queued_bot(sql, receipt.id).bundle.files()) == ["ada.py"]
    workspace.close()


@pytest.mark.parametrize("source", ["arena.db", "backup.db"])
def test_the_second_releases_class_and_contest_open_whole(arena, source):
    """A team, a pseudonym, a forgotten person, luck, remarks, a project, a large file and a challenge."""
    if source == "arena.db":
        shutil.copytree(RELEASED / "0.2.0", arena.folder / "results")
    else:
        arena("backup", "--restore", RELEASED / "0.2.0" / source)
    verified = arena("verify").stdout
    assert "26 games of 2 tournaments" in verified and "Tournament 2 was NOT checked" in verified
    with closing(Workspace(arena.folder / "results")) as workspace:
        served = hosted_contest(workspace)
        assert (served.title, served.freeze.year, served.challenges_per_hour) == ("Second Cup", 2020, 4)
        rows = marks.work_out(workspace, marks.select(workspace, "1", None, []), None).rows
        assert [(row.student.name, row.student.state, row.student.account) for row in rows] == [
            ("Ann Lee", "entered", "9001"),
            ("Bo Ek", "entered", "9002"),
            ("Di Fox", "entered", "9004"),
            ("Cy Ode", "disqualified", "9003"),
        ]
        own, team = rows[0].student, rows[1].student.team
        assert (own.version.label, own.time.flagged_late, own.time.extension.year) == ("Owl@1", True, 2100)
        assert team.name == "Reds" and rows[1].student.version.name == team.pseudonym != "Reds"
        assert rows[0].without_luck and " works: 10 games against random" in str(own.submissions[0].report)
        with workspace.db.reading() as sql:
            assert {version.name for version in bots.every_version(sql) if version.forgotten} == {"Forgotten"}
        ann = rows[0].student.person
        assert len(challenges.load(workspace, ann, 1)[1]) == 10
        with workspace.db.reading() as sql:
            assert entries.entry(sql, ann.id, "battle", served).number == 1  # which she went back to
            project = bots.bundle(sql, rows[1].student.version.digest)
            assert project.build_file_first and project.files()["weights.bin"] == Random(0).randbytes(66000)
            [newest, *_] = games.find_series(sql, version_ids=[rows[0].student.version.id], tournament_id=1)
            assert games.load(sql, newest.first_game).record.remarks[0].note == "a hunch"


def test_series_that_the_second_release_gave_up_now_count_whole_and_still_verify(arena):
    """`half` forfeits in seat 1. A seed's first 12 games were dealt again in a tournament of 20."""
    (arena.folder / "results").mkdir()
    shutil.copy(RELEASED / "0.2.0/given-up.db", arena.folder / "results/arena.db")
    board = arena("leaderboard", "--game", "battle").stdout
    assert "4–0–16" in board and "not worked out" not in board
    half = arena.json("leaderboard", "--game", "battle")["bots"][1]
    assert (half["name"], half["games"], half["forfeits"]) == ("half", 20, 10)  # each game in seat 1, once
    assert "32 games of 2 tournaments" in arena("verify").stdout
    for archive in ("0.2.0/given-up.zip", "0.3.0/tournament.zip"):
        assert "Tournament 2 holds" in arena("verify", RELEASED / archive).stdout


def test_the_second_releases_loose_files_open_whole(arena):
    folder = RELEASED / "0.2.0"
    assert "Ann Lee" in arena("verify", folder / "tournament.zip").stdout
    assert "a hunch" in arena("replay", folder / "game.json").stdout
    assert read_game(folder / "game.json").opening
    assert "kill grunt" in arena("replay", folder / "position.toml").stdout


def test_the_third_releases_backup_opens_whole(arena):
    assert "no checksum" not in arena("backup", "--restore", RELEASED / "0.3.0/backup.db").stderr
    assert "26 games of 2 tournaments" in arena("verify").stdout
    assert "Second Cup" in (arena.folder / "results/site/index.html").read_text()


def test_the_third_releases_term_opens_whole(tmp_path):
    """Two assignments from Moodle, one of them in groups, with a deadline and four kinds of decision."""
    with closing(Workspace(tmp_path)) as workspace:
        backup.restore(workspace, RELEASED / "0.3.0/term.db")
        second = marks.select(workspace, "2", None, [])
        scheme = parse_scheme(second.assignment.scheme, "scheme", marks.possible_rivals(second.conditions))
        book = marks.work_out(workspace, second, scheme)
        assert b'"Red Owls",80,100.00' in fill_in(workspace, book, None).data
        assert [(row["mark_1"], row["mark_2"]) for row in term_rows(workspace, book, pytest.fail)] == [
            *(("80", "80"), ("55", "80"), ("15", "80")),
            *(("60", "20"), ("60", "20"), (None, None)),
        ]
        # These must not outrank later hand-ins, as uploads to a contest would.
        assert {one.filename for row in book.rows for one in row.student.submissions} == {submissions.HAND_IN}


def test_the_third_releases_senders_late_uploads_and_site_details_open_whole(arena):
    arena("backup", "--restore", RELEASED / "0.3.0/senders.db")
    home = (arena.folder / "results/site/index.html").read_text()
    assert "Third Cup" in home and "<strong>Welcome</strong>" in home
    with closing(Workspace(arena.folder / "results")) as workspace, workspace.db.reading() as sql:
        [sent] = submissions.queue(sql)
        assert (people.get_competitor(sql, sent.member_id).name, sent.filename) == ("Member", "apple.py")
        assert submissions.last_late(sql, sent.member_id, "battle").filename == "late.zip"


def test_the_third_releases_list_of_left_out_files_opens_whole(tmp_path):
    with closing(Workspace(tmp_path)) as workspace:
        backup.restore(workspace, RELEASED / "0.3.0/left-out.db")
        with workspace.db.reading() as sql:
            assert submissions.queued_bot(sql, 1).left_out == {"bot.pyc": "build output"}


@pytest.mark.parametrize(
    ("sample", "revoked", "never_had_one"),
    [("revoked.db", 1, 1), ("term.db", 0, 6), ("senders.db", 2, 0)],
)
def test_the_third_releases_revoked_tokens_open_whole(tmp_path, sample, revoked, never_had_one):
    with closing(Workspace(tmp_path)) as workspace:
        backup.restore(workspace, RELEASED / "0.3.0" / sample)
        with workspace.db.reading() as sql:
            lacking = [one for one in people.every_competitor(sql) if not (one.has_token or one.is_team)]
    assert sorted(one.token_revoked for one in lacking) == [False] * never_had_one + [True] * revoked


def test_every_documented_import_flag_key_and_route_of_each_release_is_still_there():
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-m", "tests.surface"]
    with WarmCommand(command, cwd=ROOT, env=dict(os.environ), text=True, **streams) as lister:
        listed, errors = lister.communicate()
    assert lister.returncode == 0, errors
    promised = {fact for listing in RELEASED.glob("*.txt") for fact in listing.read_text().splitlines()}
    assert len(promised) > 1000 and sorted(promised - set(listed.splitlines())) == []
