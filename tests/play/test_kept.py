"""Practice games that are kept, and comparisons that go on."""

import json
import random
import signal
from contextlib import closing, suppress

import pytest
from msgspec.structs import replace

from arena.errors import ArenaError
from arena.games import find_game
from arena.play.session import Session
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, LogEntry, SeatedBot, Series, SeriesRecord
from arena.reports import history
from arena.store import practice
from arena.store.workspace import Workspace
from tests.bots import bot, eventually
from tests.stored import practice_games

TINY = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--workers", 1]
SEATED = SeatedBot(name="a"), SeatedBot(name="b")
SERIES = Series(0, Conditions.of(find_game("battle")(), Limits(), True), SEATED, b"key", 1)


def test_a_crash_deep_in_a_match_is_one_command_away(arena):
    arena.write("mybot.py", bot(turn="print('game', games, file=sys.stderr); assert games != 70, 'boom'"))
    assert "To see it: arena replay p1.1" in arena("match", "mybot.py", "greedy", *TINY, "--no-luck").stderr
    said = arena("match", "mybot.py", "greedy", *TINY, "--games", 150, "--no-luck").stdout
    assert "mybot forfeited 2 games (crash)" in said and "arena replay p2.70" in said
    story = arena("replay", "p2.70").stdout
    assert "mybot | game 70" in story and "boom" in story
    assert arena.json("review", "p2.70")["winner"] == 1
    rows = arena.json("history", "mybot.py", "--practice", "--forfeits", *TINY[:2])["games"]
    assert [(row["id"], row["seat"], row["reason"]) for row in rows] == [
        ("p2.145", 1, "crash"),
        ("p2.70", 0, "crash"),
    ]
    found = arena.json("review", "mybot.py", "--practice", "--games", 10, *TINY)
    assert found["games"] == 10 and {one["game"][:3] for one in found["worst"]} == {"p2."}
    assert "There is no practice game p2.151" in arena("replay", "p2.151", status=1).stderr
    assert not (arena.folder / "results/arena.db").exists()


def test_two_bots_of_one_name_are_told_apart(arena):
    arena.write("new/bot.py", bot())
    arena.write("old/bot.py", bot(turn="1 / 0"))
    said = arena("match", "new/bot.py", "old/bot.py", *TINY, "--games", 2, "--no-luck").stdout
    assert "bot against bot@old/bot.py: 2 won" in said and "bot@old/bot.py forfeited 2 games" in said
    for wanted, result in (("new/bot.py", "win"), ("old/bot.py", "loss")):
        rows = arena.json("history", wanted, "--practice", *TINY[:2])["games"]
        assert [row["result"] for row in rows] == [result] * 2


def keep(workspace, *games):
    with practice.keeping(workspace, b"secret") as run:
        for game in games:
            run.add(SERIES, SeriesRecord([game]), 0)


def listed(workspace, game):
    return [row["id"] for row in history.rows(history.practised(workspace, game, None), None)]


def test_only_the_latest_runs_are_kept(tmp_path):
    workspace = Workspace(tmp_path)
    for _ in range(practice.MOST_RUNS + 2):
        keep(workspace, GameRecord(0))
    keep(workspace)  # one that played nothing pushes nothing out
    assert listed(workspace, "battle") == [f"p{run}.1" for run in range(practice.MOST_RUNS + 2, 2, -1)]
    assert listed(workspace, "dinos") == []
    with pytest.raises(ArenaError, match="last 20 runs are kept"):
        history.find_saved_game(workspace, "p2.1")


def test_runs_stay_within_their_size_and_save_room_for_forfeits(tmp_path, monkeypatch):
    for name, megabytes in (("MOST_MB", 4), ("RUN_MB", 2), ("FORFEITS_MB", 1)):
        monkeypatch.setattr(practice, name, megabytes)
    workspace, logs = Workspace(tmp_path), [LogEntry(0, 1, random.Random(0).randbytes(200_000).hex())]
    for _ in range(4):
        keep(workspace, *[GameRecord(0, logs=logs)] * 20, GameRecord(1, reason="crash", logs=logs))
    assert 2 << 20 < sum(path.stat().st_size for path in (tmp_path / "practice").iterdir()) <= 4 << 20
    assert history.find_saved_game(workspace, "p4.21").record.reason == "crash"
    with pytest.raises(ArenaError):
        history.find_saved_game(workspace, "p4.20")


def test_a_run_cut_anywhere_keeps_its_whole_series_and_goes_on(tmp_path):
    workspace, second = Workspace(tmp_path), replace(SERIES, number=1)
    with closing(practice.Run(workspace, b"secret", "task")) as run:
        path = tmp_path / "practice/1.task.run"
        run.add(SERIES, SeriesRecord([GameRecord(0)]), 0)
        first_ends = path.stat().st_size
        run.add(second, SeriesRecord([GameRecord(1)]), 0)
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with closing(practice.Run(workspace, b"other", "task")) as run:
            assert bool(run.recall(SERIES)) == (size >= first_ends) and not run.recall(second)
            assert run.secret == b"secret" or size < first_ends
            run.add(second, SeriesRecord([GameRecord(1)]), 0)
        assert listed(workspace, "battle") == ["p1.2", "p1.1"][size < first_ends :]


def test_the_same_command_run_twice_at_once_keeps_two_runs(tmp_path):
    workspace = Workspace(tmp_path)
    with practice.keeping(workspace, b"a", "task") as first:
        first.add(SERIES, SeriesRecord([GameRecord(0)]), 0)
        with practice.keeping(workspace, b"b", "task") as second:
            assert second.add(SERIES, SeriesRecord([GameRecord(0)]), 0).ids == ["p2.1"]


@pytest.mark.parametrize(
    ("source", "changed"), [("learned_model", b"a model"), ("plugins.files_for_bots", {"pig.py": b"edited"})]
)
def test_a_stopped_command_starts_afresh_after_the_rules_or_evaluator_change(
    tmp_path, monkeypatch, source, changed
):
    def games_found():
        session = Session(None, SERIES.conditions, b"secret")
        with suppress(KeyboardInterrupt), session.kept(Workspace(tmp_path), "task") as kept:
            found = kept.run.games
            kept.run.add(SERIES, SeriesRecord([GameRecord(0)]), 0)
            raise KeyboardInterrupt
        return found

    assert [games_found(), games_found()] == [0, 1]
    monkeypatch.setattr(f"arena.play.session.{source}", lambda *_: changed)
    assert games_found() == 0


def test_a_stopped_comparison_says_where_it_stands_and_goes_on_to_the_same_end(arena):
    arena.write("new.py", bot(start="time.sleep(0.02)"))
    command = [
        "compare",
        "new.py",
        "random",
        *TINY,
        "--series-games",
        20,
        "--max-games",
        150,
        "--margin",
        0.001,
        "--seed",
        1,
    ]
    with arena.start(*command, "--json") as process:
        eventually(lambda: practice_games(arena.folder / "results") > 49)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130 and "Run the same command again" in err
    assert 48 <= json.loads(out)["games"] < 150
    resumed = arena(*command, "--json")
    assert "Going on from the" in resumed.stderr
    assert len(arena.json("history", "--practice", *TINY[:2], "--limit", 999)["games"]) <= 150
    whole = arena(*command, "--json")
    assert "Going on" not in whole.stderr and whole.stdout == resumed.stdout
