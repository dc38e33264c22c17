"""Practice games that are kept, and comparisons that go on."""

import json
import random
import signal

import pytest

from arena.authoring import kept
from arena.authoring.compare import meets
from arena.errors import ArenaError
from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions, GameRecord, LogEntry, Series
from arena.stats.sequential import Verdict
from arena.store.workspace import Workspace
from arena.support import journal
from tests.bots import bot, eventually

TINY = ["--game", "battle", "--rule", "hq=1", "--rule", "dice=2", "--workers", 1]
SERIES = Series(0, Conditions.of(find_game("battle")(), Limits(), True), (), b"key", 1, names=("a", "b"))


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


def keep(workspace, *games):
    run = kept.Run(workspace)
    for game in games:
        run.add(SERIES, [game])
    run.close()


def test_only_the_latest_runs_are_kept(tmp_path):
    workspace = Workspace(tmp_path)
    for _ in range(kept.MOST_RUNS + 2):
        keep(workspace, GameRecord(0))
    keep(workspace)  # one that played nothing pushes nothing out
    rows = kept.history(workspace, kept.Search("battle", limit=99))
    assert [row["id"] for row in rows] == [f"p{run}.1" for run in range(kept.MOST_RUNS + 2, 2, -1)]
    assert kept.history(workspace, kept.Search("dinos")) == []
    with pytest.raises(ArenaError, match="last 20 runs are kept"):
        kept.load(workspace, "p2.1")


def test_runs_stay_within_their_size_and_save_room_for_forfeits(tmp_path, monkeypatch):
    for name, megabytes in (("MOST_MB", 4), ("RUN_MB", 2), ("FORFEITS_MB", 1)):
        monkeypatch.setattr(kept, name, megabytes)
    workspace, logs = Workspace(tmp_path), [LogEntry(0, 1, random.Random(0).randbytes(200_000).hex())]
    for _ in range(4):
        keep(workspace, *[GameRecord(0, logs=logs)] * 20, GameRecord(1, reason="crash", logs=logs))
    assert 2 << 20 < sum(path.stat().st_size for path in (tmp_path / "practice").iterdir()) <= 4 << 20
    assert kept.load(workspace, "p4.21").record.reason == "crash"
    with pytest.raises(ArenaError):
        kept.load(workspace, "p4.20")


def test_a_journal_cut_anywhere_keeps_its_whole_entries_and_grows_again(tmp_path):
    path = tmp_path / "journal"
    file = journal.Journal(path)
    file.add(b"first")
    first_ends = file.size
    file.add(b"second")
    with pytest.raises(BlockingIOError):
        journal.Journal(path)
    file.close()
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        file = journal.Journal(path)
        file.add(b"third")
        file.close()
        assert list(journal.entries(path)) == [b"first", b"third"][size < first_ends :]


def test_a_stopped_comparison_says_where_it_stands_and_goes_on_to_the_same_end(arena):
    arena.write("new.py", bot(start="time.sleep(0.02)"))
    command = ["compare", "new.py", "random", *TINY, "--max-games", 60, "--margin", 0.001, "--seed", 1]
    with arena.start(*command, "--json") as process:
        eventually(lambda: len(list(journal.entries(arena.folder / "results/practice/1.run"))) > 4)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130 and "Run the same command again" in err
    assert 12 <= json.loads(out)["games"] < 60
    resumed = arena(*command, "--json")
    assert "Going on from the" in resumed.stderr
    assert len(arena.json("history", "--practice", *TINY[:2], "--limit", 999)["games"]) <= 65
    whole = arena(*command, "--json")
    assert "Going on" not in whole.stderr and whole.stdout == resumed.stdout


def test_a_script_can_require_a_verdict_and_read_the_forfeits(arena):
    arena.write("broken.py", bot(turn="sys.exit(3)"))
    arena("compare", "random", "random", *TINY, "--margin", 0.25, "--require", "not-worse", "--seed", 1)
    result = arena.json(
        "compare", "broken.py", "random", *TINY, "--max-games", 2, "--require", "better", status=1
    )
    [lost] = result["forfeits"]
    assert (lost["name"], lost["reason"], lost["first_game"]) == ("broken", "crash", "p2.1")
    assert lost["games"] == result["games"]


@pytest.mark.parametrize(
    ("result", "better", "not_worse"),
    [
        (Verdict("better", 0.55, 0.51, 0.59), True, True),
        (Verdict("equal", 0.5, 0.48, 0.52), False, True),
        (Verdict("undecided", 0.52, 0.49, 0.55), False, True),
        (Verdict("undecided", 0.52, 0.47, 0.57), False, False),
        (Verdict("worse", 0.49, 0.485, 0.495), False, False),
    ],
)
def test_not_worse_needs_proof_too(result, better, not_worse):
    assert (meets(result, "better", 0.02), meets(result, "not-worse", 0.02)) == (better, not_worse)
