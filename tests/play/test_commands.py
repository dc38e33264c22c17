"""match, check, compare, replay, play and games."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from arena.cli import COMMANDS
from arena.games import game_names
from tests.bots import bot
from tests.conftest import ROOT

BATTLE = ["--game", "battle"]
SHORT = [*BATTLE, "--rule", "hq=2"]


def test_a_match_gives_the_first_bot_seat_0_for_the_first_half_and_mirrors_the_dice(arena):
    arena.write("a.py", bot())
    arena.write("b.py", bot())
    games = arena.json("match", "a.py", "b.py", *BATTLE, "--games", 7, "--series-games", 2)["games"]
    assert [game.pop("seats") for game in games] == [["a", "b"]] * 4 + [["b", "a"]] * 3
    assert [game.pop("id") for game in games] == [f"p1.{number}" for number in range(1, 8)]
    assert games[:3] == games[4:] and len({game["decisions"] for game in games}) > 1
    assert not (arena.folder / "results/arena.db").exists()


def test_a_match_gives_its_score_with_an_interval(arena):
    said = arena("match", "random", "random", *SHORT, "--games", 100, "--seed", 1).stdout
    assert "a score of 50.0% (95% interval: 40.4% to 59.6%)" in said
    assert re.search(r"luck taken out, 50.0% \(95% interval: 4\d\.\d% to 5\d\.\d%\)", said)


def test_the_transcript_is_the_wire_and_keeps_hidden_lines_hidden(arena):
    games = arena.json("match", "random", "expert", *BATTLE, "--games", 4, "--transcript", "wire.jsonl")[
        "games"
    ]
    lines = list(map(json.loads, (arena.folder / "wire.jsonl").read_text().splitlines()))
    sent = [(line["seat"], line["to_bot"]) for line in lines if "to_bot" in line]
    turns = [(seat, message) for seat, message in sent if message["type"] == "turn"]
    assert len(turns) == sum(game["decisions"] for game in games) == len(lines) - len(sent) - 8
    assert sent[0][1]["limits"] == {"start_ms": 10000, "move_ms": 100, "bank_ms": 2000, "memory_mb": 512}
    assert sent[0][1]["protocol"] == 1 and 0 <= sent[0][1]["seed"] < 2**53
    for seat, message in turns:
        assert (message["state"]["lines"][1 - seat] is None) != message["state"]["shown"][1 - seat]
        assert all(e["line"] is None for e in message["events"] if e["type"] == "throw" and e["seat"] != seat)
    ends = [message for _, message in sent if message["type"] == "end"]
    assert [end["winner"] for end in ends[::2]] == [game["winner"] for game in games]
    assert all(end["state"]["phase"] == "over" and None not in end["state"]["lines"] for end in ends)


def test_check_reports_time_and_memory(arena):
    arena.write("mybot.py", bot(setup='ballast = b"x" * (50 << 20)', turn="burn(0.003)"))
    report = arena("check", "mybot.py", *BATTLE, "--rule", "hq=1").stdout
    assert 50 < int(re.search(r"memory +(\d+) MB of 512", report)[1]) < 80
    assert 2.5 < float(re.search(r"a move +([\d.]+) ms", report)[1]) < 10


def test_check_shows_the_turn_the_message_the_answer_the_log_and_the_fix(arena):
    arena.write(
        "mybot.py", bot('if message["state"]["phase"] == "fight": print("hmm"); action = {"kill": "king"}')
    )
    report = arena("check", "mybot.py", *BATTLE, status=1).stdout
    pattern = r'illegal, on turn \d+ .*legal actions were.*was sent:.*"phase":"fight".*answered:.*king.*hmm'
    assert re.search(pattern, report, re.S), report


def test_compare_finds_the_better_bot_and_the_worse_whatever_the_workers(arena):
    words = ["compare", "greedy", "random", *SHORT, "--seed", 1]
    better = arena.json(*words, "--workers", 2)
    assert (
        better["verdict"] == "better"
        and 0.5 < better["interval"][0] < better["score"] < better["interval"][1]
    )
    assert arena.json(*words, "--workers", 1) == better
    assert arena("compare", "random", "greedy", *SHORT, "--seed", 1).stdout.startswith("worse: random")
    assert better["score"] != better["as_played"] == pytest.approx(better["score"], abs=0.1)
    assert better["plain_games"] > better["games"] / 2
    capped = arena.json("compare", "random", "random", *SHORT, "--max-games", 50, "--no-luck")
    assert (capped["verdict"], capped["games"], capped["score"], capped["plain_games"]) == (
        "undecided",
        48,
        0.5,
        None,
    )


def test_compare_against_a_field(arena):
    arena.write("a.py", bot())
    words = ["compare", "greedy", "random", "--against", "random", "a.py", *BATTLE, "--rule", "hq=3"]
    result = arena.json(*words, "--max-games", 400, "--seed", 1)
    new, old = result["against_field"]
    assert result["verdict"] == "better" and result["as_played"] == pytest.approx(0.5 + (new - old) / 2)


def test_a_saved_game_replays_with_logs_and_can_be_fed_to_a_local_bot(arena):
    arena.write("mybot.py", bot('print("thought", turns)\nif turns == 3: 1 / 0'))
    arena("match", "mybot.py", "greedy", *BATTLE, "--save", "lost.json", "--html", "lost.html")
    story = arena("replay", "lost.json").stdout
    assert "mybot | thought 3" in story and "greedy wins: mybot forfeits (crash)." in story
    page = (arena.folder / "lost.html").read_text()
    assert "thought" in page and "Traceback" in page and "results/cache" not in page
    assert "thought" not in arena("replay", "lost.json", "--seat", 1).stdout
    arena("replay", "lost.json", "--seat", 1, "--save", "theirs.json")
    assert "thought" not in arena("replay", "theirs.json").stdout
    assert "There is no file" in arena("replay", "lost.json", "--debug", "python 'x", status=1).stderr
    assert "greedy throws a line in secret" in arena("replay", "lost.json", "--seat", 0).stdout
    assert "in secret" not in story

    fed = arena("replay", "lost.json", "--debug", "mybot.py", status=1)
    assert (
        str(arena.folder / "mybot.py") in fed.stderr.replace("/./", "/") and "ZeroDivisionError" in fed.stderr
    )
    assert len(fed.stdout.splitlines()) == 3 and "in the game" not in fed.stdout
    arena.write("mybot.py", bot("time.sleep(0.01); action = 7"))
    early = arena("replay", "lost.json", "--debug", f"{sys.executable} mybot.py", "--turn", 2).stdout
    assert len(early.splitlines()) == 2 and "illegal" in early
    assert "not a saved game" in arena("replay", "mybot.py", status=1).stderr


@pytest.mark.parametrize("game", game_names())
def test_a_person_can_play_a_whole_game(arena, game):
    screen = arena("play", "random", "--game", game, "--seed", 1, typed="what?\n" + "1\n" * 2000).stdout
    assert "Type a number from 1 to" in screen
    assert screen.endswith(("You win!\n", "You lose.\n", "A draw.\n"))


def test_rules_come_from_toml_or_json(arena):
    field = [[q, r] for r in range(2) for q in range(4)]
    arena.write("field.toml", f"[rules]\nmap = {field}")
    (arena.folder / "field.json").write_bytes(json.dumps({"Map": field}).encode("utf-16"))
    for file in ("field.toml", "field.json"):
        arena("match", "random", "random", "--game", "diceland", "--rules", file, "--transcript", "wire")
        assert (
            json.loads((arena.folder / "wire").read_text().splitlines()[0])["to_bot"]["rules"]["map"] == field
        )


def test_help_imports_nothing_heavy_and_names_every_command():
    code = (
        "import sys; from arena.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    shown = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for section in COMMANDS.values() for name in section} <= set(shown)
    assert not {"numpy", "sqlalchemy", "rich", "msgspec"} & set(shown)


def test_a_plug_in_game_gets_everything_with_no_edit_to_the_arena(arena):
    source = shutil.copytree(ROOT / "examples/pig", arena.folder / "pig")
    install = [
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
        arena.folder / "lib",
    ]
    subprocess.run([sys.executable, "-m", "pip", *install, source], check=True, capture_output=True)
    arena.env["PYTHONPATH"] = str(arena.folder / "lib")

    assert "pig" in [game["name"] for game in arena.json("games")["games"]]
    assert "pig passes all" in arena("games", "--game", "pig", "--check").stderr
    result = arena.json("tournament", "--game", "pig", "--games", 40, "--seed", 1)
    assert (result["games"], result["forfeits"], result["bots"][-1]["name"]) == (120, [], "random")
    arena("verify")
    arena("replay", 1, "--html", "pig.html")
    assert "Pig" in (arena.folder / "pig.html").read_text()
    assert "Pig" in (arena.folder / "results/site/index.html").read_text()

    del arena.env["PYTHONPATH"]  # its games stay stored, and must not break the others
    arena("tournament", *BATTLE, "random", "greedy", "--games", 2)


def test_a_short_start_is_the_bots_own_trial_and_not_its_opponents(arena):
    arena.write("ready.sh", """#!/bin/sh\nread line; echo '{"ready": true}'; read line; exit 3""")
    report = arena("check", "ready.sh", "--game", "battle", "--start-ms", 45, status=1).stdout
    assert report.startswith(("ready fails: crash", "ready fails: timeout"))
    games = arena.json("match", "random", "greedy", "--game", "battle", "--start-ms", 1)["games"]
    assert [game["reason"] for game in games] == ["rules"]


def test_help_lists_a_commands_own_options_before_the_shared_ones(arena):
    own, shared = arena("compare", "--help").stdout.split("Rules and limits:")
    assert re.findall(r"(?m)^  (?:-h, )?(--[\w-]+)", own) == [
        *("--against", "--max-games", "--margin", "--require", "--game", "--json", "--help")
    ]
    assert "--move-ms" in shared and "Where bots run:" in shared
