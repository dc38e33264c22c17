"""The organiser's commands, stopped part-way and run again."""

import os
import shutil
import signal
from contextlib import closing

import pytest
from click.testing import CliRunner

from arena import site
from arena.classroom import folder as marks_folder
from arena.cli import main, output
from arena.contest import settings
from arena.people import competitors, erasure, tokens
from arena.store import backup
from arena.store import people as stored
from arena.store.contest import hosted_contest, save_contest
from arena.store.database import Database
from arena.store.workspace import Workspace
from tests.conftest import Arena
from tests.downloads import work

TRACES = (b"Quux", b"quux")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    arena = Arena(tmp_path_factory.mktemp("class"))
    for number, name in enumerate(("Zed Quux", "Ann Lee")):
        arena.write(f"class/{name}.py", work(number))
    arena("tournament", "--game", "battle", "--submissions", "class", "--games", 2, "--rule", "hq=1")
    arena("competitor", "--real-names")
    return arena.folder / "results"


@pytest.fixture(autouse=True)
def results(played, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("ARENA_RESULTS", "ARENA_DB"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # these two would outlast a command run in this process
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    return shutil.copytree(played, tmp_path / "results", ignore=shutil.ignore_patterns("bot-*", "python-*"))


def run(*words, status=0):
    ran = CliRunner().invoke(main, words, catch_exceptions=False)
    assert ran.exit_code == status, ran.output
    return ran.output


def stop(number, owner, function, *words):
    """Runs the command in a fork, which gets that signal when it first calls that function."""
    if (child := os.fork()) == 0:
        setattr(owner, function, lambda *_, **__: signal.raise_signal(number))
        ran = CliRunner().invoke(main, words)
        os._exit(1 if "Forgotten." in ran.output else ran.exit_code)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) in (-number, 128 + number)


def traces(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return [path for path in files if any(trace in path.read_bytes() for trace in TRACES)]


FORGET = ("competitor", "Zed Quux", "--forget", "--yes")


@pytest.mark.parametrize(
    "stopping",
    [
        (signal.SIGKILL, erasure, "discard_builds"),
        (signal.SIGINT, site, "publish"),
        (signal.SIGKILL, site, "publish"),
        (signal.SIGKILL, Database, "compact"),
    ],
)
def test_forgetting_is_finished_by_running_it_again(results, stopping):
    assert traces(results / "site")
    stop(*stopping, *FORGET)
    assert "Forgotten." in run(*FORGET)
    assert traces(results) == []
    assert "no competitor" in run(*FORGET, status=1)


@pytest.mark.parametrize(("name", "status"), [("Ann Lee", 0), ("Nobody", 1)])
def test_forgetting_is_finished_by_any_other_change(results, name, status):
    stop(signal.SIGKILL, site, "publish", *FORGET)
    run("competitor", name, "--disqualify", status=status)
    assert traces(results) == []


def test_running_it_again_does_not_forget_a_namesake(results):
    with closing(Workspace(results)) as workspace, workspace.db.writing() as sql:
        stored.change_competitor(sql, competitors.named(sql, "Ann Lee"), pseudonym="Zed Quux")
    stop(signal.SIGKILL, site, "publish", *FORGET)
    run(*FORGET)
    assert "Ann Lee" in run("roster")


def test_renaming_is_finished_by_running_it_again(results):
    rename = ("competitor", "Zed Quux", "--rename", "Zed Corge")
    stop(signal.SIGKILL, site, "publish", *rename)
    assert "Finished" in run(*rename) and traces(results / "site") == []


@pytest.mark.parametrize(
    "stopping",
    [
        (backup, "append_checksum", "backup", "copy.db"),
        (backup, "strip_checksum", "backup", "--restore", "results/arena.db"),
        (marks_folder, "write_feedback", "marks", "marks"),
    ],
)
def test_forgetting_finds_the_copy_that_a_killed_command_left(tmp_path, stopping):
    stop(signal.SIGKILL, *stopping)
    assert any(".arena-draft" in str(path) for path in traces(tmp_path))
    run(*FORGET)
    assert traces(tmp_path) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_stopped_marks_leave_none_and_take_the_same_folder(tmp_path, number):
    stop(number, marks_folder, "write_feedback", "marks", "marks")
    assert list(tmp_path.glob("marks/[!.]*")) == []
    run("marks", "marks")
    assert len(os.listdir("marks/feedback")) == 2 and list(tmp_path.glob("marks/.*")) == []


@pytest.mark.parametrize("moment", [(backup, "_continue_numbering"), (site, "publish")])
def test_a_killed_restore_is_finished_by_running_it_again(tmp_path, moment):
    run("backup", "copy.db")
    restore = ("backup", "--restore", "copy.db", "--results", "new")
    stop(signal.SIGKILL, *moment, *restore)
    assert "Restored" in run(*restore)
    assert traces(tmp_path / "new/site") and list(tmp_path.rglob(".arena-draft*")) == []
    assert "not empty" in run(*restore, status=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_roster_leaves_no_tokens_that_do_not_work(results, tmp_path, number):
    (tmp_path / "roster.csv").write_text("name\nCy Ode\n")
    roster = ("roster", "roster.csv", "--tokens", "tokens.csv")
    stop(number, output, "say", *roster)
    assert (tmp_path / "tokens.csv").exists() == (number == signal.SIGKILL)
    assert "Gave 1 competitor a token" in run(*roster)
    token = (tmp_path / "tokens.csv").read_text().splitlines()[1].split(",")[2]
    with closing(Workspace(results)) as workspace:
        assert tokens.holder(workspace, token).name == "Cy Ode"


def test_a_restart_with_no_config_keeps_the_deadline_and_the_freeze(results, arena):
    times = "deadline = 2020-06-30T18:00:00Z\nfreeze = 2020-06-29T18:00:00Z"
    contest = settings.read_contest(arena.write("contest.toml", times))
    save_contest(workspace := Workspace(results), contest)
    with arena.start("serve", "--port", 0, "--workers", 1) as server:
        try:
            assert "http://127.0.0.1" in server.stdout.readline()
        finally:
            server.kill()
    assert hosted_contest(workspace) == contest and traces(results / "site") == []


def test_damaged_settings_are_not_taken_for_no_contest(results):
    (results / "contest.json").write_text('{"title": "Cup", "dead')
    assert "contest.json is damaged" in run("marks", "marks", status=1)
