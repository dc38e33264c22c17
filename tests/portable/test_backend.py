"""The back end with no sandbox. These tests also run on Windows' own Python."""

import errno
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress

import psutil
import pytest

from arena.bots import Bundle
from arena.games import find_game
from arena.records.protocol import Limits
from arena.records.record import Conditions, SeatedBot, Series
from arena.runner.backends.portable import PortableBackend
from arena.runner.build import BuildCache
from arena.runner.build.program import require_command, run_once, try_starting
from arena.runner.launcher import Launcher, LaunchError, Resources
from arena.runner.pools.local import LocalPool
from arena.runner.referee.output import Output
from tests.bots import bot, eventually

# It starts a child that never ends by itself, and notes both ids in a file.
WITH_A_CHILD = """
import subprocess
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(300)"])
with open({path!r}, "a") as ids:
    print(os.getpid(), child.pid, file=ids)
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return tmp_path_factory.mktemp("portable") / "Zoë's results"


@pytest.fixture(scope="module")
def builds(results):
    return BuildCache(results / "cache", "none")


@pytest.fixture(scope="module")
def play(builds):
    """Play a bot's source in seat 0 against an honest bot, and return the game."""

    def game(source, **limits):
        bundles = [Bundle.of({"bot.py": text.encode()}) for text in (source, bot())]
        # Under Wine the clock is the wall's, so a test that is not about time allows plenty.
        limits = Limits(**{"start_ms": 300_000, "bank_ms": 300_000} | limits)
        conditions = Conditions.of(find_game("battle")({"hq": 1}), limits, False)
        series = Series(0, conditions, tuple(SeatedBot(bundle.digest) for bundle in bundles), b"key", 1)
        [(_, record)] = pool.run([series], {bundle.digest: bundle for bundle in bundles}.__getitem__)
        return record.games[0]

    with LocalPool(builds, workers=1) as pool:
        yield game


def spec_of(builds, source):
    return builds.prepare(Bundle.of({"bot.py": source.encode()})).launch_spec(Resources(256))


def noted(path):
    return [int(word) for word in path.read_text().split()] if path.exists() else []


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def test_windows_line_ends_and_any_letters_reach_the_referee_and_the_log(play):
    setup = "sys.stdout.reconfigure(newline='\\r\\n'); sys.stderr.reconfigure(newline='\\r\\n')"
    game = play(bot(setup=setup, start="print('größe 日本', file=sys.stderr, flush=True)"))
    assert (game.reason, game.logs[0].text) == ("rules", "größe 日本\n")


@pytest.mark.parametrize(
    ("turn", "reason", "said"),
    [
        ("while True: pass", "timeout", "No answer within"),
        ("time.sleep(300)", "timeout", "ran out of time"),
        ("held = b'x' * (200 << 20); time.sleep(300)", "memory", "more than 150 MB"),
        ("while True: print('x' * 60_000)", "output", "flooded stdout"),
        ("sys.exit(3)", "crash", "status 3"),
        ("""os.write(1, b'{"index": 0}\\n' * 2); continue""", "protocol", "nobody asked for"),
    ],
)
def test_each_fault_is_named(play, turn, reason, said):
    game = play(bot(turn), memory_mb=150, bank_ms=200 if reason == "timeout" else 300_000)
    assert (game.forfeiter, game.reason) == (0, reason) and said in game.detail


def test_a_slow_answer_is_charged_and_the_paused_rival_plays_on(play):
    game = play(bot("burn(0.2 * (turns == 1))"))
    assert game.reason == "rules" and game.slowest_us[0] > 100_000


def test_a_flood_on_stderr_is_cut_and_costs_no_game(play):
    game = play(bot(start="print('x' * 3_000_000, file=sys.stderr, flush=True)"))
    assert game.reason == "rules" and "bytes cut" in "".join(entry.text for entry in game.logs)


def test_a_bot_imports_the_sdk_and_numpy_but_no_library_that_is_not_on_offer(builds):
    output = run_once(spec_of(builds, "import arena.sdk, numpy; print(numpy.eye(2).sum()); import click"), 60)
    assert "2.0" in output.output and "No module named 'click'" in output.output


def test_sending_never_blocks_on_a_program_that_does_not_read(builds):
    spec = spec_of(builds, "import time; time.sleep(300)")
    with Launcher() as launcher, closing(launcher.start(spec, Output())) as process:
        for _ in range(3):
            process.send(bytes(1 << 20))
        assert process.unread_bytes() > 2 << 20
        assert process.stop().code is None


@pytest.mark.parametrize(("source", "listens"), [("input()", True), ("print('usage')", False)])
def test_a_trial_tells_whether_a_program_reads(builds, source, listens):
    assert try_starting(spec_of(builds, source), 60).reads_input is listens


def test_a_command_that_cannot_run_is_the_bots_own_crash(builds):
    status, output = run_once(spec_of(builds, "")._replace(command=["no-such-program"]), 60)
    assert status.code == 127 and "cannot run 'no-such-program'" in output


@pytest.mark.parametrize("windows_code", [8, 1359, 1450, 1455])  # out of memory, and an internal error
def test_a_start_that_the_machine_fails_is_no_crash_of_the_bots(builds, monkeypatch, windows_code):
    spec, popen = spec_of(builds, ""), subprocess.Popen

    def fail_for_the_bot(command, **options):
        if command[-1] == spec.command[-1]:
            raise OSError(errno.EAGAIN, "the machine failed", None, windows_code)
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "Popen", fail_for_the_bot)
    with closing(PortableBackend()) as backend, pytest.raises(LaunchError, match="the machine failed"):
        backend.start(spec, Output())


def test_a_python_that_the_system_fails_to_start_costs_the_bot_nothing(arena, results):
    tried = str(arena.folder / "tried")
    fails_once = f"""
        if not os.path.exists({tried!r}):
            open({tried!r}, "w").close()
            sys.stderr.write("Unable to create process using python.exe")
            sys.exit(101)
    """
    arena.write("unlucky.py", bot(setup=fails_once))
    words = [
        "unlucky.py",
        "random",
        "--game",
        "battle",
        "--no-luck",
        "--sandbox",
        "none",
        "--results",
        results,
    ]
    assert [game["reason"] for game in arena.json("match", *words)["games"]] == ["rules"]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has .cmd files")
def test_a_tool_that_is_a_cmd_file_is_found_by_its_name(builds, tmp_path):
    (tmp_path / "tool.cmd").write_text("@echo ran %1\n")
    spec = spec_of(builds, "")._replace(command=["tool", "once"], environment={"PATH": str(tmp_path)})
    assert run_once(spec, 60).output.strip() == "ran once"


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows takes its shell from Git")
def test_a_build_finds_the_shell_of_git_for_windows(builds, tmp_path):
    for name in ("cmd/git.exe", "bin/sh.exe"):  # a stand-in, as only the finding matters
        (tmp_path / name).parent.mkdir()
        shutil.copy(shutil.which("hostname"), tmp_path / name)
    program = builds.prepare(Bundle.of({"bot.py": b""}))
    program = program._replace(command=["sh"], environment={"PATH": str(tmp_path / "cmd")})
    require_command(program)
    assert run_once(program.launch_spec(Resources(256)), 60).status.code == 0


@pytest.mark.parametrize("turn", ["time.sleep(300)", "os._exit(1)"])
def test_a_bots_child_ends_with_it(play, tmp_path, turn):
    game = play(bot(turn, setup=WITH_A_CHILD.format(path=str(tmp_path / "ids"))), bank_ms=200)
    assert game.forfeiter == 0
    assert [is_running(pid) for pid in noted(tmp_path / "ids")] == [False, False]


@pytest.mark.parametrize("ending", ["interrupt", "kill", "kill with its workers"])
def test_no_process_outlives_the_command(arena, results, ending):
    ids = arena.folder / "ids"
    arena.write("stuck.py", bot("time.sleep(300)", setup=WITH_A_CHILD.format(path=str(ids))))
    words = ["match", "stuck.py", "random", "--game", "battle", "--games", 1, "--bank-ms", 300_000]
    words += ["--start-ms", 300_000]
    # The command interrupts itself when a file appears, since Ctrl-C on Windows would reach the tests too.
    script = f"""
import os, threading, time
from arena.cli import main, stopping
def interrupt():
    while not os.path.exists("interrupt"):
        time.sleep(0.02)
    stopping._signal_self({signal.SIGINT:d})
threading.Thread(target=interrupt, daemon=True).start()
main()
"""
    command = [sys.executable, "-c", script, *map(str, words), "--sandbox", "none", "--results", results]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=arena.folder, **pipes) as process:
        eventually(lambda: noted(ids) or process.poll() is not None)
        time.sleep(0.2)
        top = psutil.Process(process.pid)
        family, workers = [one.pid for one in top.children(recursive=True)], top.children()
        if ending == "interrupt":
            (arena.folder / "interrupt").touch()
            assert b"Stopped." in process.communicate(timeout=60)[1]
        for victim in {"interrupt": [], "kill": [top]}.get(ending, [*workers, top]):
            with suppress(psutil.NoSuchProcess):
                victim.kill()
    assert len(noted(ids)) >= 2
    eventually(lambda: not any(map(is_running, [*family, *noted(ids)])))
