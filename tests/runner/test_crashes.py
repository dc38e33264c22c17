"""The arena itself is stopped, killed, crowded or out of room."""

import json
import os
import random
import resource
import signal
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from tests.bots import bot, descendants, eventually, running_in, workers_of
from tests.stored import stored_games, stored_ratings

SMALL_GAME = ["--game", "battle", "--rule", "hq=2", "--rule", "dice=3"]
RUN = ["tournament", *SMALL_GAME, "--seed", 7, "--series-games", 5, "--json"]


@pytest.fixture
def arena(arena):
    for choices, name in enumerate("abc", 1):
        arena.write(
            f"{name}.py",
            bot(start="time.sleep(0.02)", turn=f"action = random.choice(message['legal'][:{choices}])"),
        )
    (arena.folder / "tmp").mkdir()
    arena.env["TMPDIR"] = str(arena.folder / "tmp")
    return arena


def stored_series(arena):
    if not (file := arena.folder / "results/arena.db").exists():
        return 0
    with closing(sqlite3.connect(file)) as db, suppress(sqlite3.OperationalError):
        return db.execute("select count(*) from series").fetchone()[0]
    return 0


def outcome(arena, results="results"):
    return stored_games(arena.folder / results), stored_ratings(arena.folder / results)


def nothing_is_left(arena):
    return not running_in(arena.folder) and not os.listdir(arena.folder / "tmp")


FORMATS = {
    "round-robin": ["--games", 20],
    "swiss": ["--games", 20, "--rounds", 3],
    "knockout": ["--games", 30],
    "ladder": ["--games", 20, "--budget", 80],
}


@pytest.mark.parametrize("format", FORMATS)
def test_killed_at_random_moments_it_resumes_to_the_same_games_and_ratings(arena, format):
    words = [*RUN, "a.py", "b.py", "c.py", "--format", format, *FORMATS[format]]
    arena(*words, "--results", "unbroken", "--workers", 1, cold=True)  # with another seed for `hash` too
    moments, kills = random.Random(format), 0
    while True:
        target = stored_series(arena) + moments.randint(3, 8)
        with arena.start(*words, start_new_session=True) as process:
            eventually(lambda: process.poll() is not None or stored_series(arena) >= target)  # noqa: B023
            time.sleep(moments.random() / 20)
            if process.poll() is None:
                (os.killpg if kills % 2 else os.kill)(process.pid, signal.SIGKILL)
        if process.returncode != -signal.SIGKILL:
            break
        words, kills = ["resume", "--workers", 1 + kills % 2], kills + 1
    assert process.returncode == 0 and kills > 0
    assert outcome(arena) == outcome(arena, "unbroken")
    arena("verify")
    eventually(lambda: nothing_is_left(arena))


def test_ctrl_c_stops_everything_keeps_what_was_played_and_says_how_to_resume(arena):
    with arena.start(*RUN, "a.py", "b.py", "--games", 60, start_new_session=True, cold=True) as process:
        eventually(lambda: stored_series(arena))
        os.killpg(process.pid, signal.SIGINT)
        out, err = process.communicate()
    assert (process.returncode, out) == (130, "")
    assert err.endswith("To play the rest: arena resume\n") and "Traceback" not in err
    assert "secret" not in err and not running_in(arena.folder / "results")
    assert "unfinished" in arena("verify").stdout
    assert "not over" in arena("export", "--tournament", 1, "--archive", "t.zip", status=1).stderr
    refusal = arena("resume", "--sandbox", "none", status=1).stderr.splitlines()[-1]
    assert "began in a sandbox, so it cannot go on without one" in refusal and "--sandbox" in refusal
    assert arena.json("resume")["games"] == 60
    assert arena.json("resume")["games"] == 60


def test_stored_bots_are_resumed_unconfined_only_on_request(arena):
    with arena.start(*RUN, "a.py", "b.py", "--games", 40, "--sandbox", "none") as process:
        eventually(lambda: stored_series(arena))
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith("arena resume --sandbox none\n")
    assert "began with no sandbox" in arena("resume", status=1).stderr
    assert arena.json("resume", "--sandbox", "none")["games"] == 40


@pytest.mark.parametrize("first", [signal.SIGINT, signal.SIGTERM])
def test_a_hail_of_signals_ends_the_run_and_leaves_nothing(arena, first):
    arena.write("slow.py", bot("time.sleep(100)"))
    words = ["match", "slow.py", "a.py", "--game", "battle", "--bank-ms", 100_000, "--sandbox", "landlock"]
    with arena.start(*words, start_new_session=True) as process:
        eventually(lambda: len(running_in(arena.folder / "results")) == 2)
        for number in [first] * 10 + [signal.SIGINT, signal.SIGHUP, signal.SIGTERM, signal.SIGQUIT] * 10:
            os.killpg(process.pid, number)
            time.sleep(0.002)
        err = process.communicate(timeout=30)[1]
    assert process.returncode - 128 in (first, signal.SIGINT, signal.SIGHUP)  # if they come at once
    assert "Stopped." in err and "Traceback" not in err and "leaked" not in err
    assert nothing_is_left(arena)


@pytest.mark.parametrize("sandbox", ["auto", "landlock"])
def test_a_killed_arena_leaves_no_bot_behind(arena, sandbox):
    stubborn = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN); os.fork(); time.sleep(100)"
    arena.write("stubborn.py", bot(stubborn))
    words = ["match", "stubborn.py", "random", "--game", "battle", "--bank-ms", 100_000, "--sandbox", sandbox]
    with arena.start(*words) as process:
        eventually(lambda: len(running_in(arena.folder / "results")) >= 3)
        time.sleep(0.3)
        process.kill()
        assert "leaked" not in process.communicate()[1]
    eventually(lambda: nothing_is_left(arena), seconds=20)


@pytest.mark.parametrize("victim", ["worker", "supervisor"])
def test_a_dead_workers_series_is_played_again_and_no_bot_is_blamed(arena, victim):
    words = [*RUN, "a.py", "b.py", "--games", 60, "--workers", 2, "--sandbox", "landlock"]
    arena(*words, "--results", "unbroken")
    with arena.start(*words) as process:
        eventually(lambda: stored_series(arena))
        worker = workers_of(process.pid)[0]
        os.kill(worker if victim == "worker" else eventually(lambda: descendants(worker))[0], signal.SIGKILL)
        out, err = process.communicate()
    assert process.returncode == 0 and "played again" in err
    assert json.loads(out)["forfeits"] == []
    assert outcome(arena) == outcome(arena, "unbroken")
    eventually(lambda: nothing_is_left(arena))


def test_two_commands_can_write_to_a_new_database_at_once(arena):
    both = [arena.start(*RUN, "random", name, "--games", 40) for name in ("a.py", "b.py")]
    for process in both:
        assert json.loads(process.communicate()[0])["games"] == 40
    assert "80 games of 2 tournaments" in arena("verify").stdout


def test_a_bot_submitted_again_in_mid_tournament_plays_on_as_its_old_version(arena):
    with arena.start(*RUN, "a.py", "b.py", "--games", 60, start_new_session=True) as process:
        eventually(lambda: stored_series(arena))
        while True:  # hold the tournament, at a moment when it is not writing
            os.killpg(process.pid, signal.SIGSTOP)
            with (
                closing(sqlite3.connect(arena.folder / "results/arena.db", timeout=0.1)) as db,
                suppress(sqlite3.OperationalError),
            ):
                db.execute("begin immediate")
                break
            os.killpg(process.pid, signal.SIGCONT)
            time.sleep(0.01)
        try:
            arena.write("a.py", bot("pass  # improved"))
            arena("submit", "a.py", "--game", "battle")
            assert "Another command is playing" in arena("resume", status=1).stderr
        finally:
            os.killpg(process.pid, signal.SIGCONT)
        result = json.loads(process.communicate()[0])
    assert {(row["name"], row["version"]) for row in result["standings"]} == {("a", 1), ("b", 1)}
    assert [(row["name"], row["version"], row["games"]) for row in result["bots"]] == [
        ("b", 1, 60),
        ("a", 2, 0),
    ]


def test_running_out_of_room_is_a_clear_error_and_loses_nothing(arena):
    arena(*RUN, "a.py", "b.py", "--games", 4)
    before = outcome(arena), (arena.folder / "results/site/index.html").read_text()

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    arena.env["PYTHONDONTWRITEBYTECODE"] = "1"  # or Python would keep a .pyc that was cut short
    error = arena(*RUN, "a.py", "b.py", "--games", 400, status=1, preexec_fn=no_room).stderr
    assert "disk space" in error.splitlines()[-1] and "Traceback" not in error
    assert (arena.folder / "results/site/index.html").read_text() == before[1]
    arena("verify")
    assert outcome(arena)[0][:4] == before[0][0]


def test_a_read_only_folder_is_a_clear_error(arena):
    def as_anyone():  # root may write anywhere until it gives that up
        from arena.runner.backends.linux import system

        system.drop_privileges()

    (arena.folder / "results").mkdir(0o500)
    error = arena(*RUN, status=1, preexec_fn=as_anyone).stderr
    assert error.count("\n") == 1 and "Permission denied" in error
