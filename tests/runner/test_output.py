"""What a bot writes, and fails to read."""

import json

import pytest

from arena.bots import Bundle
from arena.records.record import LOG_KB
from arena.runner.launcher import Launcher, Resources
from arena.runner.referee.process import BotProcess
from tests.bots import bot

QUICK = {"move_ms": 50, "bank_ms": 150}

HARMLESS = {
    "debug text": bot('print("thinking", {"depth": 3}, flush=True)'),
    "an object that is no answer": bot('say({"score": 0.5})'),
    "CRLF and blank lines": bot(setup='sys.stdout.reconfigure(newline="\\r\\n")', turn="print()"),
    "a byte order mark": bot(setup='sys.stdout.reconfigure(encoding="utf-8-sig")'),
    "bytes that are not UTF-8": bot('os.write(1, b"\\xff\\xfe\\0\\n"); os.write(2, b"\\xc3\\x28\\0")'),
    "deep JSON": bot("""print('{"a":' + "[" * 100000 + "]" * 100000 + "}")"""),
    "a huge integer": bot("""print('{"a":' + "9" * 100000 + "}")"""),
    "an index": bot('say({"index": len(message["legal"]) - 1, "why": "last"}); continue'),
    "lists in another order": bot('action = {k: v[::-1] if k == "reroll" else v for k, v in action.items()}'),
    "an answer in pieces": bot(
        'text = json.dumps({"action": action}) + "\\n"\nfor c in text: os.write(1, c.encode())\ncontinue'
    ),
    "NaN beside an answer": bot(
        """os.write(1, b'{"index": 0, "info": [NaN, -Infinity, -nan, inf, "\\\\" nan"]}\\n'); continue"""
    ),
    "a closed stderr": bot(setup="os.close(2)"),
}

FAULTY = {
    "no flush": (bot('print(json.dumps({"action": action})); continue'), "timeout", "must also flush"),
    "a dict's repr": (bot('print({"action": action}, flush=True); continue'), "timeout", "json.dumps"),
    "a bare action": (bot("say(action); continue"), "timeout", 'Its last line was `{"reroll"'),
    "no newline": (bot("""os.write(1, b'{"index": 0}'); continue"""), "timeout", "no newline"),
    "a prompt": (bot('print(end="> ")'), "timeout", "not even a prompt"),
    "no return": (bot("action = None"), "illegal", "`return` missing"),
    "asleep": (bot("time.sleep(30)"), "timeout", "ms of each move (move_ms), plus the"),
    "a file left behind": ('open("weights.txt")', "crash", "the whole folder"),
    "a look into the hidden": (
        "from arena.sdk import run\n"
        "run(lambda turn: turn.game.after(turn.state | {'general': 1}, {'reroll': []}))",
        "crash",
        "sample",
    ),
    "NaN": (bot('say({"index": float("nan")}); continue'), "illegal", 'index "NaN"'),
    "an illegal action": (
        bot('action = {"kill": "king"}'),
        "illegal",
        '"king"} is not legal. The legal actions were {"reroll": []}',
    ),
    "a NUL in an action": (bot('action = "\\0\\x1b[2J"'), "illegal", "\\u0000\\u001b"),
    "a deep action": (
        bot("""print('{"action":' + "[" * 900 + "]" * 900 + "}", flush=True); continue"""),
        "illegal",
        "not legal",
    ),
    "a negative index": (bot('say({"index": -1}); continue'), "illegal", "index -1"),
    "true as an index": (bot('say({"index": True}); continue'), "illegal", "index true"),
    "a huge index": (bot('say({"index": 10**30}); continue'), "illegal", "whole number from 0"),
    "action and index": (bot('say({"index": 0, "action": action}); continue'), "protocol", "alone"),
    "ready for a turn": (bot('say({"ready": True}); continue'), "protocol", '"turn"'),
    "not ready": (bot(start='say({"ready": False}); continue'), "protocol", '{"ready": false}'),
    "an action for start": (bot(start='say({"index": 0}); continue'), "protocol", '"start"'),
    "two answers at once": (
        bot("""os.write(1, b'{"index":0}\\n{"index":0}\\n'); continue"""),
        "protocol",
        "nobody asked",
    ),
    "two answers in turn": (
        bot('say({"index": 0}); action = message["legal"][0]'),
        ("protocol", "illegal"),
        "",
    ),
    "answers without reading": (
        bot(start="""say({"ready": True})\nfor _ in range(500): time.sleep(0.01); say({"index": 0})"""),
        "protocol",
        "nobody asked",
    ),
    "never reads": (
        "import time; print('{\"ready\": true}', flush=True); time.sleep(30)",
        "timeout",
        "had not read",
    ),
    "crashes at the start": ("raise SystemExit(3)", "crash", "status 3"),
    "crashes later": (bot("1 / (2 - turns)"), "crash", "ZeroDivisionError"),
    "is killed by a signal": (bot("os.abort()"), "crash", "SIGABRT"),
    "needs a library": ("import scipy_not_here", "crash", "needs the library scipy_not_here"),
    "needs a library that only the arena has": ("import sqlalchemy", "crash", "needs the library sqlalchemy"),
    "paints the terminal": ('import sys; sys.exit("\\x1b[31m\\0red")', "crash", "\\x1b[31m\\x00red"),
}

SPREAD = "It printed an answer over several lines. Print each answer on one line"
NAMED_FIRST = {
    "an indented answer": (
        bot('print(json.dumps({"action": action}, indent=2), "\\ndone", flush=True); continue'),
        "timeout",
        SPREAD,
    ),
    "an answer broken once": (
        bot("""os.write(1, b'{"index":\\n0}'); continue"""),
        "timeout",
        SPREAD,
    ),
    "closes stdin": (
        bot(start='os.close(0); say({"ready": True}); time.sleep(30)'),
        "crash",
        "The bot closed its stdin,",
    ),
    "closes stdout": (bot("os.close(1); time.sleep(30)"), "crash", "The bot closed its stdout,"),
}


@pytest.mark.parametrize("source", HARMLESS.values(), ids=HARMLESS)
def test_untidy_output_loses_no_game(ring, source):
    assert [(game.reason, game.detail) for game in ring.series(source, games=2).games] == [("rules", "")] * 2


@pytest.mark.parametrize(("source", "reason", "words"), FAULTY.values(), ids=FAULTY)
def test_a_fault_loses_the_game_and_is_named(ring, source, reason, words):
    game = ring.game(source, **QUICK if "timeout" in reason else {})
    assert game.winner == 1
    assert game.reason in ([reason] if isinstance(reason, str) else reason), game.detail
    assert words in game.detail


@pytest.mark.parametrize(("source", "reason", "cause"), NAMED_FIRST.values(), ids=NAMED_FIRST)
def test_the_cause_comes_first(ring, source, reason, cause):
    game = ring.game(source, **QUICK)
    assert (game.winner, game.reason, game.detail[: len(cause)]) == (1, reason, cause)


@pytest.mark.parametrize("flood", ['os.write(1, b"x" * 65536)', 'os.write(1, b"chatter\\n" * 8192)'])
def test_a_flood_of_stdout_is_stopped(ring, flood):
    game = ring.game(bot(f"for _ in range(2000): {flood}"))
    assert (game.winner, game.reason) == (1, "output")
    assert sum(len(entry.text) for entry in game.logs) < LOG_KB * 1024 + 100


def test_megabytes_of_stderr_are_cut_to_their_start_and_end(ring):
    log = ring.log(bot(start='os.write(2, b"FIRST")', turn='sys.stderr.write("x" * 2_000_000 + "LAST\\n")'))
    assert log.startswith("FIRST") and log.endswith("LAST\n") and "bytes cut" in log
    assert len(log) < LOG_KB * 1024 + 100


def test_logs_are_tagged_with_their_turn(ring):
    record = ring.series(bot('print(f"turn {turns}")'), transcribe=True)
    asked = [
        line["seat"]
        for line in map(json.loads, record.transcript.splitlines())
        if "legal" in line.get("to_bot", {})
    ]
    own_turns = [number for number, seat in enumerate(asked, 1) if seat == 0]
    assert [tuple(entry) for entry in record.games[0].logs] == [
        (0, n, f"turn {i}\n") for i, n in enumerate(own_turns, 1)
    ]


def test_a_stray_or_late_answer_costs_that_game_and_no_other(ring):
    twice = bot("""if games == 2 and turns == 1: os.write(1, b'{"index":0}\\n' * 2); continue""")
    assert [game.reason for game in ring.series(twice, games=3).games] == ["rules", "protocol", "rules"]
    late = bot("if games == 2: time.sleep(1)")
    assert [game.reason for game in ring.series(late, games=3, **QUICK).games] == [
        "rules",
        "timeout",
        "rules",
    ]


def test_an_answer_that_comes_after_a_game_never_reaches_the_next(ring):
    source = bot(start='if games > 1: say({"index": 0})')
    assert [game.reason for game in ring.series(source, games=3).games] == ["rules"] * 3


def test_a_message_larger_than_a_pipe_reaches_a_slow_reader(ring):
    source = b"import time; time.sleep(0.1); print('{\"index\": %d}' % len(input()), flush=True); input()"
    program = ring.build_cache.prepare(Bundle.of({"bot.py": source}))
    with Launcher() as launcher:
        process = BotProcess(launcher, program.launch_spec(Resources(memory_mb=100)))
        assert process.ask(b"x" * 500_000 + b"\n", allowed=10, rival=None)[0] == {"index": 500_000}
        process.close()


def test_a_bot_that_forfeits_its_first_ten_games_loses_the_rest_unplayed(ring):
    games = ring.series(bot("sys.exit(1)"), games=12).games
    assert {(game.winner, game.reason) for game in games} == {(1, "crash")}
    assert [game.played for game in games] == [True] * 10 + [False] * 2


def test_a_bot_that_fails_now_and_then_plays_every_game(ring):
    games = ring.series(bot(start="if random.random() < 0.7: sys.exit(1)"), games=24).games
    story = "".join(game.reason[0] for game in games)
    assert all(game.played for game in games) and "r" in story.partition("ccc")[2]


def test_the_opponent_is_told_of_a_forfeit_and_keeps_its_process(ring):
    rival = bot(
        end='print(games, message["winner"], message["reason"], message["state"]["phase"], flush=True)'
    )
    games = ring.series(bot('action = "no"'), rival=rival, games=2).games
    assert (
        "".join(entry.text for game in games for entry in game.logs) == "1 1 illegal over\n2 1 illegal over\n"
    )


def test_fresh_gives_each_game_new_processes(ring):
    source = bot(start="print(games)")
    assert [game.logs[0].text for game in ring.series(source, games=2).games] == ["1\n", "2\n"]
    assert [game.logs[0].text for game in ring.series(source, games=2, fresh=True).games] == ["1\n", "1\n"]
