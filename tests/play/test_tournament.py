import hashlib
import json
import re
import subprocess
import zipfile
from pathlib import Path

import pytest

from arena.games import game_names
from arena.play.tournament_file import read_tournament
from tests.bots import bot
from tests.conftest import shown_in
from tests.stored import stored_games

BATTLE = ["--game", "battle"]


def test_the_main_job(arena):
    played = arena("tournament", *BATTLE, cold=True)
    assert re.findall(r"(\w+)@1", played.stdout) == ["expert", "greedy", "random"] * 2
    assert "expert" in Path(played.stdout.rpartition("Leaderboard page: ")[2].strip()).read_text()
    assert (arena.folder / "results/site/index.html").exists()
    board = arena.json("leaderboard", *BATTLE)
    assert board["game"] == "battle"
    for row in board["bots"]:
        assert row["version"] == 1 and row["games"] == row["wins"] + row["draws"] + row["losses"] == 400
        assert row["interval"][0] < row["mu"] < row["interval"][1] and row["sigma"] > 0


@pytest.mark.parametrize("game", game_names())
def test_every_game_has_a_house_tournament(arena, game):
    result = arena.json("tournament", "--game", game, "--games", 6, "--seed", 1)
    assert (result["games"], result["forfeits"], result["bots"][-1]["name"]) == (18, [], "random")
    assert " wins." in arena("replay", 1).stdout
    arena("verify")


def test_the_bot_in_the_protocol_page_plays_the_same_games_on_one_worker_or_two(arena):
    arena.write("mybot.py", shown_in("protocol.md", "python"))
    runs = []
    for workers in (1, 2):
        where = ["--results", f"on{workers}"]
        words = ["mybot.py", "random", "expert", "--games", 12, "--series-games", 4, "--seed", 5]
        result = arena.json(
            "tournament", *BATTLE, "--rule", "dice=3", *words, "--workers", workers, *where, cold=workers == 2
        )
        runs.append((result["bots"], result["decisions"], stored_games(arena.folder / where[1])))
    assert runs[0] == runs[1] and result["games"] == 36 and result["forfeits"] == []


def test_the_commitment_comes_first_and_the_secret_opens_it(arena):
    lines = arena("tournament", *BATTLE, "--games", 2, "random", "greedy").stderr.splitlines()
    commitment, secret = (line.split()[-1] for line in lines[1:3])
    other = arena.json("tournament", *BATTLE, "--games", 2, "random", "greedy")
    assert len(secret) == 64 and other["secret"] != secret
    arena("export", "--tournament", 1, "--archive", "t.zip")
    plan = json.loads(zipfile.ZipFile(arena.folder / "t.zip").read("tournament.json"))["plan"]
    spelt = json.dumps(plan, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()
    assert hashlib.sha256(bytes.fromhex(secret) + spelt).hexdigest() == commitment


def test_broken_bots_lose_with_a_useful_message_and_the_tournament_ends(arena):
    faults = {
        "crash": "1 / 0",
        "timeout": "time.sleep(9)",
        "output": 'print("x" * (2 << 20))',
        "illegal": "action = 1",
    }
    paths = [arena.write(f"{reason}.py", bot(code)) for reason, code in faults.items()]
    played = arena("tournament", *BATTLE, "random", *paths, "--games", 2, "--bank-ms", 0).stdout
    assert re.search(r"1 +random@1 +8 ", played)
    for reason in faults:
        assert re.search(rf"{reason}@1 forfeited \d games \({reason}\); see `arena replay \d+`", played)
    assert "ZeroDivisionError" in played


def test_a_repeated_seed_adds_no_rated_games(arena):
    words = ["tournament", *BATTLE, "random", "greedy", "--games", 10, "--seed", 1]
    assert arena.json(*words)["bots"] == arena.json(*words)["bots"]
    arena("verify")


def test_unconfined_results_are_marked_and_kept_apart(arena):
    arena("tournament", *BATTLE, "random", "greedy", "--games", 2)
    assert (
        "no sandbox"
        in arena("tournament", *BATTLE, "random", "greedy", "--games", 4, "--sandbox", "none").stdout
    )
    board = arena.json("leaderboard", *BATTLE)
    assert (board["board"]["sandboxed"], board["bots"][0]["games"]) == (False, 4)
    assert (
        arena.json("leaderboard", *BATTLE, "--board", board["other_boards"][0]["id"])["bots"][0]["games"] == 2
    )


def test_a_class_enters_as_one_folder_and_the_broken_are_left_out(arena):
    arena.write("class/ann.py", bot())
    arena.write("class/bo/main.py", bot())
    arena.write("class/bo/bot.toml", 'name = "ann"')
    arena.write("class/cy/bot.py", "def broken(:")
    arena.write("class/di.zip", "not a zip")
    arena.write("class/expert.py", bot())
    arena.write("class/ed/notes.txt", "forgot the code")
    played = arena("tournament", *BATTLE, "class", "random", "--games", 2)
    assert re.findall(r"Left out (\S+):", played.stderr) == ["cy", "di", "ed"]
    assert "SyntaxError" in played.stderr and "Entered 3 bots for assignment 1." in played.stderr
    standings = arena.json("standings")["standings"]
    assert sorted(row.get("competitor", "") for row in standings) == ["", "ann", "bo", "expert"]
    assert not {"ann", "bo", "expert"} & {row["name"] for row in standings}


def test_one_bots_file_name_never_reaches_another_with_the_same_bytes(arena):
    for name in ("statistics", "tom"):
        arena.write(f"class/{name}.py", bot(setup="import statistics; statistics.mean([1])"))
    result = arena.json("tournament", *BATTLE, "class", "random", "--games", 2)
    assert (
        sorted(row.get("competitor", "") for row in result["standings"]) == ["", "tom"]
        and not result["forfeits"]
    )


def test_a_file_describes_a_tournament_and_flags_override_it(arena):
    arena.write("cup/bots/ann.py", bot())
    text = 'Game = "Battle"\nformat = "Gauntlet"\ngames = 4\nbots = ["bots\\\\ann.py", "random", "greedy"]\n'
    text += "[rules]\nhq = 2\ndice = 4\n[limits]\nmove-ms = 70\n"
    (arena.folder / "cup/cup.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    result = arena.json("tournament", "--config", "cup/cup.toml", "--games", 6, "--rule", "dice=3")
    assert (result["games"], result["board"]["label"]) == (12, "hq=2, dice=3, move_ms=70")


def test_versions_retirement_and_history(arena):
    arena.write("mybot.py", bot())
    assert "Stored as mybot@1" in arena("submit", "mybot.py", *BATTLE).stdout
    arena.write("mybot.py", bot("if games == 5: sys.exit('tired')"))
    assert arena.json("submit", "mybot.py", *BATTLE)["version"] == 2
    arena.write("mybot.py", "print('hello')")
    assert "It was not stored" in arena("submit", "mybot.py", *BATTLE, status=1).stdout
    assert [(row["version"], row["current"]) for row in arena.json("bots")["bots"]] == [(1, False), (2, True)]

    arena("tournament", *BATTLE, "mybot", "mybot@1", "--games", 10, "--seed", 1)
    forfeits = arena.json("history", "mybot@2", *BATTLE, "--forfeits")["games"]
    assert [(row["id"], row["opponent"], row["reason"]) for row in forfeits] == [
        (10, "mybot@1", "crash"),
        (5, "mybot@1", "crash"),
    ]
    assert "tired" in arena("replay", 10).stdout
    assert {row["result"] for row in arena.json("history", "mybot@1", *BATTLE, "--losses")["games"]} == {
        "loss"
    }

    arena("retire", "mybot", *BATTLE)
    assert "mybot" not in [row["name"] for row in arena.json("tournament", *BATTLE, "--games", 2)["bots"]]
    assert "while it is retired" in arena("tournament", "mybot", "random", *BATTLE, "--games", 2).stderr
    arena("restore", "MyBot", *BATTLE)
    assert [row["games"] for row in arena.json("leaderboard", *BATTLE)["bots"] if row["name"] == "mybot"] == [
        12
    ]


MISTAKES = {
    "an unknown game": (["--game", "chess"], "The games are: battle"),
    "a missing path": (
        [*BATTLE, "nope.py", "random"],
        "no file, folder or stored battle bot called 'nope.py'",
    ),
    "an unknown option": ([*BATTLE, "--rule", "hp=3"], "Its options: hq, dice"),
    "a bad option": ([*BATTLE, "--rule", "hq=lots"], "hq must be a whole number from 1 to 100"),
    "half an option": ([*BATTLE, "--rule", "hq"], "KEY=VALUE"),
    "a missing rule file": ([*BATTLE, "--rules", "nope.toml"], "nope.toml cannot be read"),
    "one bot": ([*BATTLE, "random"], "at least 2 bots"),
    "one name twice": ([*BATTLE, "a/x.py", "b/x.py"], "Two entrants are called x"),
    "a reserved name": ([*BATTLE, "a/Greedy.py", "random"], "belongs to a house bot"),
    "a useless setting": ([*BATTLE, "--rounds", 3], "no use for `rounds`"),
}


@pytest.mark.parametrize(("words", "remedy"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_gets_one_clear_line(arena, words, remedy):
    for path in ("a/x.py", "b/x.py", "a/Greedy.py"):
        arena.write(path, bot(f"pass  # {path}"))
    refusal = arena("tournament", *words, "--json", status=1)
    assert refusal.stdout == "" and refusal.stderr.count("\n") == 1 and remedy in refusal.stderr


def test_reading_commands_make_nothing_in_an_empty_folder(arena):
    assert arena.json("leaderboard", *BATTLE)["bots"] == []
    assert "no tournament to resume" in arena("resume", status=1).stderr
    arena("tournament", status=2)
    assert list(arena.folder.iterdir()) == []


def test_the_workers_logs_are_gathered(arena):
    log = arena("match", "random", "random", *BATTLE, "--games", 2, "--workers", 2, "--verbose").stderr
    assert sorted(re.findall(r"Process-\d: series (\d)", log)) == ["0", "1"]


def test_a_tournament_ends_and_is_published_when_its_reader_has_gone(arena):
    words = ["tournament", "--game", "battle", "--rule", "dice=2", "--games", 2, "random", "greedy"]
    with arena.start(*words, stderr=subprocess.STDOUT) as process:
        assert "Tournament 1" in process.stdout.readline()
        process.stdout.close()
    assert (arena.folder / "results/site/leaderboards/1.html").exists()


def test_a_folder_that_could_be_a_class_or_one_bot_is_not_guessed(arena):
    sdk_bot = "from arena.sdk import run\nrun(lambda turn: turn.legal[0])"
    for name, source in {
        "main.py": bot(),
        "train.py": "print(1)",
        "ann.py": sdk_bot,
        "bo/x.py": bot(),
    }.items():
        arena.write(f"class/{name}", source)
    command = ["tournament", *BATTLE, "class", "random", "--games", 2]
    assert "also other bots: ann.py, bo. If it is a class" in arena(*command, status=1).stderr
    arena.write("class/main.py", bot(setup="# ann and bo are its own modules"))
    assert [row["name"] for row in sorted(arena.json(*command)["bots"], key=lambda row: row["name"])] == [
        "class",
        "random",
    ]


def test_a_files_paths_start_from_its_folder_whatever_they_end_in(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("mybot", "greedy", "master"):
        Path("cup", name).mkdir(parents=True)
    Path("cup/cup.toml").write_text(
        'game = "battle"\nbots = ["mybot", "mybot[depth=2]", "./greedy", "greedy", "master", "ada@2", ""]'
    )
    mybot, others = str(Path("cup/mybot")), ["greedy", "master", "ada@2", ""]
    found = read_tournament(Path("cup/cup.toml")).bots
    assert found == [mybot, f"{mybot}[depth=2]", str(Path("cup/greedy")), *others]
    monkeypatch.chdir("cup")
    assert read_tournament(Path("cup.toml")).bots[2:4] == ["./greedy", "greedy"]
