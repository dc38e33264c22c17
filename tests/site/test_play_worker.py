"""The Python that the browser pages run, tried in this process, and what the site publishes of it."""

import base64
import io
import json
import re
import runpy
import shutil
import subprocess
import sys
import tarfile
import zipfile

import pytest

from arena import sdk
from arena.bots import read_upload
from arena.errors import ArenaError
from arena.games import find_game
from arena.games.dice import secret_from_seed
from arena.games.table import Table
from arena.site import keep_offline, publish
from arena.site.browser import runtime
from arena.stats.score import Score
from arena.store import bots
from arena.support.resources import BOTS
from tests.browser_games import GAMES, NAMES, STARTER, ask, install_pig, random_game, settings_of, worker
from tests.conftest import shown_in


def run(source, games=2, name="battle", rival="greedy"):
    return ask(worker(name), "run", source=source, rival=rival, games=games)


def bot(*body):
    lines = ["from arena.sdk import run", "def decide(turn):", *(f"    {line}" for line in body)]
    return "\n".join([*lines, "run(decide)"])


@pytest.mark.parametrize("name", GAMES)
def test_a_run_plays_the_games_of_the_sdk_from_both_seats(name):
    own, rival = (runpy.run_path(str(file))["decide"] for file in (STARTER, BOTS / name / "greedy.py"))
    played = [sdk.play(name, [rival, own] if n % 2 else [own, rival], n // 2) for n in range(8)]
    outcomes = "".join({n % 2: "W", None: "D"}.get(one.winner, "L") for n, one in enumerate(played))
    result = run(STARTER.read_text(), 8, name)
    score = Score(*map(outcomes.count, "WDL"))
    assert (result["outcomes"], result["score"]) == (outcomes, score.share)
    assert tuple(result["interval"]) == score.interval
    lost = [one.decisions for one, outcome in zip(played, outcomes, strict=True) if outcome == "L"]
    assert lost and [len(game["moves"]) for game in result["losses"]] == lost


def test_the_tutorials_bot_beats_greedy():
    assert run(shown_in("tutorial.md", "python"), 100)["interval"][0] > 0.5


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (bot("x = 1", "return 1 / 0"), 4, "ZeroDivisionError"),
        (bot("return turn.game.after(turn.state, {})"), 3, "ValueError: {} is not legal"),
        (bot("return ("), 3, "SyntaxError"),
        (bot("raise SystemExit(3)"), 3, "SystemExit: 3"),
        (bot("return decide(turn)"), 3, "RecursionError"),
        (bot("return input()"), 3, "EOFError"),
        ("\nimport no_such_library", 2, "only the standard library"),
        ("x = 1\ndef decide(turn: Turn): pass", 2, "NameError"),
        ("def decide(turn): pass", None, "without calling run"),
        (bot("turn.legal.append(7)", "return 7"), None, 'turn.legal had:\n{"reroll": []}'),
    ],
)
def test_a_fault_has_its_cause_and_its_line(source, line, words):
    fault = run(source)["fault"]
    assert fault["line"] == line and words in fault["headline"] + fault["detail"]
    assert "site/browser" not in fault["detail"]


def test_prints_and_remarks_stay_with_their_moves_and_are_capped():
    source = bot("turn.note(turn.state['phase'])", "print('x' * 9000)", "return turn.legal[0]")
    game = run(source)["first"]
    steps = ask(worker("battle"), "replay", seed=game["seed"], moves=game["moves"], names=NAMES)["steps"]
    assert [int(turn) for turn in game["output"]] == [step["turn"] for step in steps if step.get("seat") == 0]
    assert {one["note"] for one in game["output"].values()} >= {"reroll", "fight"}
    assert {one["log"] for one in game["output"].values()} == {"x" * 2000 + "…\n"}


def test_a_game_that_a_fault_ends_is_a_forfeit():
    game = run(bot("assert turn.state['skirmish'] < 2", "return turn.legal[0]"))["game"]
    replay = ask(worker("battle"), "replay", seed=game["seed"], moves=game["moves"], names=NAMES)
    assert (replay["winner"], replay["steps"][-1]["says"]) == (1, "Bo wins: Ann forfeits.")


def test_a_person_is_told_only_what_their_seat_may_know():
    table, battle = Table(find_game("battle")(), secret_from_seed(3)), worker("battle")
    waiting = 1 - table.state["to_move"]
    told = ask(battle, "position", seed=3, moves=[], names=NAMES, seat=waiting, since=0)
    assert told["legal"] == told["words"] == []
    assert all(step["state"]["lines"][1 - waiting] is None for step in told["steps"])
    assert told["steps"][-1]["state"]["lines"][waiting] == table.state["lines"][waiting]
    assert f"{NAMES[1 - waiting]} throws a line in secret." in [step["says"] for step in told["steps"]]
    hidden = json.dumps(table.state["lines"][1 - waiting])
    assert hidden not in json.dumps(told["steps"])


@pytest.mark.parametrize("name", GAMES)
def test_the_steps_told_move_by_move_are_those_of_the_replay(name):
    moves, steps, since = random_game(name, 1), [], 0
    for count in range(len(moves) + 1):
        told = ask(worker(name), "position", seed=1, moves=moves[:count], names=NAMES, seat=1, since=since)
        steps, since = steps + told["steps"], told["until"]
    replay = ask(worker(name), "replay", seed=1, moves=moves, names=NAMES)
    assert steps == (replay["views"][1] if name == "battle" else replay["steps"])[:-1]
    assert [step["turn"] for step in steps if "turn" in step] == list(range(1, len(moves) + 1))
    assert told["winner"] == (None if name == "dinos" else replay["winner"])
    assert bool(replay["views"]) == (name == "battle")


@pytest.mark.parametrize("name", GAMES)
def test_the_published_files_are_enough_and_have_no_evaluator_or_master(name, sample, tmp_path):
    settings = settings_of(sample.site / f"play/{name}.html")
    assert list(settings["setup"]["bots"]) == ["random", "greedy", "expert"]
    assert [path for path in settings["files"] if re.search("evaluator|model|master", path)] == [
        "arena/games/evaluator.py"  # This is only the interface.
    ]
    for path, content in settings["files"].items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(base64.b64decode(content))
    script = "import arena.site.browser.worker as w; print(w.BrowserWorker(input(), print).answer(input()))"
    request = ["choose", {"seed": 0, "moves": [], "bot": "expert"}]
    given = f"{json.dumps(settings['setup'])}\n{json.dumps(request)}"
    bare = [sys.executable, "-S", "-E", "-c", script]  # It has no site-packages.
    answer = subprocess.run(bare, cwd=tmp_path, input=given, capture_output=True, text=True)
    assert "move" in answer.stdout, answer.stderr


def test_a_plug_in_publishes_its_house_bots_only_if_it_says_so_and_needs_no_library(arena):
    rules = install_pig(arena) / "__init__.py"
    (rules.parent / ".env").write_text("SECRET=1")
    rules.write_text(rules.read_text().replace("public_bots = True", ""))
    arena("publish")
    settings = settings_of(page := arena.folder / "results/site/play/pig.html")
    assert list(settings["setup"]["bots"]) == ["random"]
    own = {path for path in settings["files"] if path.startswith("arena_pig")}
    assert own == {"arena_pig/__init__.py", "arena_pig/rules.md"}
    rules.write_text(rules.read_text() + "\nimport numpy\n")
    arena("publish")
    assert not page.exists() and "play/pig" not in (arena.folder / "results/site/index.html").read_text()


def test_only_the_games_own_pages_name_the_cdn(sample):
    files = (file for file in sample.site.rglob("*") if file.is_file())
    naming = {file.relative_to(sample.site).as_posix() for file in files if b"jsdelivr" in file.read_bytes()}
    assert naming == {f"play/{name}.html" for name in GAMES}


def test_an_archive_with_the_wrong_digest_is_refused_and_changes_nothing(workspace, monkeypatch):
    def altered(folder):
        with tarfile.open(folder / f"pyodide-{runtime.PYODIDE.version}.tgz", "w:gz") as archive:
            archive.addfile(tarfile.TarInfo("package/pyodide.mjs"), io.BytesIO())

    monkeypatch.setattr(runtime, "_npm_pack", altered)
    with pytest.raises(ArenaError, match=r"pyodide\.mjs .* does not have the expected digest"):
        keep_offline(workspace)
    assert not workspace.offline.exists()


def test_without_npm_the_remedy_is_named(workspace, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(ArenaError, match=r"Install Node\.js"):
        keep_offline(workspace)


def test_an_offline_site_whose_copy_is_out_of_date_warns_and_does_not_turn_to_the_cdn(workspace):
    workspace.offline.mkdir()
    (warning,) = publish(workspace)
    assert "Publish the site for offline use again" in warning
    assert "jsdelivr" not in (workspace.site / "play/battle.html").read_text()


def test_the_editor_opens_only_a_version_that_is_one_python_file(workspace):
    package = io.BytesIO()
    with zipfile.ZipFile(package, "w") as archive:
        archive.writestr("bot.py", "import helper")
        archive.writestr("helper.py", "pass")
    uploads = {"one.py": b"pass", "two.zip": package.getvalue(), "three.js": b"1"}
    with workspace.db.writing() as sql:
        stored = [bots.submit(sql, "battle", read_upload(*upload)) for upload in uploads.items()]
    assert [version.is_python_script for version in stored] == [True, False, False]
