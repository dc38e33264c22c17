"""The machine fails a bot. That stops the run or plays the series again, and is never a forfeit."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.runner.build.program import run_once
from arena.runner.launcher import Launcher, LaunchError, Resources
from arena.runner.referee.output import Output
from tests.bots import bot, eventually, processes, running_in
from tests.conftest import lacking
from tests.runner import altered_supervisor
from tests.runner.conftest import finished

OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def test_a_cache_that_is_deleted_in_mid_series_is_built_again(ring, caplog):
    # It would play on without its weights, and differently.
    wait = 'while os.path.exists("first build") and os.path.exists("weights"): time.sleep(0.01)'
    source = bot(setup=f'{wait}\nprint(os.path.exists("weights"))')
    files = {"bot.py": source.encode(), "weights": b"1"}
    folder = ring.build_cache.prepare(Bundle.of(files)).folder
    Path(folder, "first build").touch()
    with ThreadPoolExecutor(1) as meanwhile:
        log = meanwhile.submit(ring.log, files, start_ms=60_000)
        eventually(lambda: running_in(folder))
        os.unlink(f"{folder}/weights")
        assert log.result() == "True\n"
    assert "played again: a bot's files were deleted from the cache" in caplog.text


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_a_full_temporary_disk_costs_no_bot_a_game(arena, sandbox):
    if subprocess.run([*OWN_MOUNTS, "true"], check=False).returncode:
        lacking("user namespaces")
    # Its file is gone, and the disk empty again, by the time that it has crashed.
    arena.write(
        "class/writer.py", bot(setup="import tempfile; tempfile.TemporaryFile().write(bytes(8 << 20))")
    )
    (small := arena.folder / "small").mkdir()
    words = "match class/writer.py random" if sandbox == "bubblewrap" else "tournament --submissions class"
    command = f"{shlex.quote(sys.executable)} -m arena {words} --game battle --json --sandbox {sandbox}"
    script = f"mount -t tmpfs -o size=4m small small && exec {command}"
    played = subprocess.run(
        [*OWN_MOUNTS, "sh", "-c", script],
        cwd=arena.folder,
        env=arena.env | {"TMPDIR": str(small)},
        capture_output=True,
        text=True,
        check=False,
    )
    if sandbox == "bubblewrap":  # whose scratch folder is not on that disk
        assert [game["reason"] for game in json.loads(played.stdout)["games"]] == ["rules"]
    else:
        assert (played.returncode, played.stdout) == (1, "") and "Left out" not in played.stderr
        assert f"the disk that holds {small} is full" in played.stderr.splitlines()[-1]


def test_a_deleted_scratch_folder_is_not_the_bots_fault(landlocked, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    program = landlocked.prepare(Bundle.of({"main.sh": b"sleep 20"}))
    with ThreadPoolExecutor(1) as meanwhile:
        run = meanwhile.submit(run_once, program.launch_spec(Resources(100)), 30)
        eventually(lambda: running_in(program.folder))
        shutil.rmtree(next(tmp_path.iterdir()))
        with pytest.raises(LaunchError, match="was deleted while it was in use"):
            run.result()


def test_a_sandbox_that_fails_to_start_is_not_the_bots_crash(ring, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    spec = ring.build_cache.prepare(Bundle.of({"main.sh": b"exit 1"})).launch_spec(Resources(100))
    assert run_once(spec, 30).status.code == 1
    with pytest.raises(LaunchError, match="Too many levels of symbolic links"):
        run_once(spec._replace(readable=[*spec.readable, str(tmp_path / "loop")]), 30)


def test_a_program_that_the_machine_cannot_run_just_now_has_not_crashed(landlocked, tmp_path):
    program = Path(shutil.copy("/bin/true", tmp_path))
    spec = landlocked.prepare(Bundle.of({"main.sh": b"true"})).launch_spec(Resources(100))
    spec = spec._replace(command=["./true"], folder=str(tmp_path))
    with program.open("ab"), pytest.raises(LaunchError, match="Text file busy"):
        run_once(spec, 30)
    program.chmod(0o600)
    assert run_once(spec, 30).status.code == 127


def test_a_lack_of_memory_is_recognised_behind_a_shell_script(ring, supervisor_with):
    supervisor_with(altered_supervisor.out_of_memory)
    with pytest.raises(LaunchError, match="the machine ran out of memory"):
        finished(ring.build_cache, {"main.sh": "exit 137"})  # as a shell does when its program is killed
    assert finished(ring.build_cache, {"main.sh": "exit 1"}).status.code == 1


def test_a_scratch_folder_that_the_machine_fails_to_list_is_not_over_its_limit(landlocked, supervisor_with):
    spec = landlocked.prepare(Bundle.of({"main.sh": b"true"})).launch_spec(Resources(100))
    supervisor_with(altered_supervisor.out_of_descriptors)
    status = run_once(spec, 30).status
    assert (status.code, status.limit_exceeded) == (0, "")


def test_a_runtimes_file_that_an_upgrade_deletes_is_not_the_bots_disk(landlocked, tmp_path):
    (runtime := tmp_path / "modules").write_bytes(bytes(2 << 20))
    source = f"exec 3<{runtime}; echo opened; read line".encode()
    spec = landlocked.prepare(Bundle.of({"main.sh": source})).launch_spec(Resources(100, disk_mb=1))
    spec, output = spec._replace(readable=[*spec.readable, str(runtime)]), Output()
    with Launcher() as launcher, closing(launcher.start(spec, output)) as process:
        eventually(lambda: process.receive(1000) and output.last_chatter)
        runtime.unlink()
        assert process.group.deleted_file_bytes([spec.folder]) == 0


def test_a_killed_supervisor_takes_its_bot_with_it_even_if_nobody_cleans_up(ring):
    program = ring.build_cache.prepare(Bundle.of({"main.sh": b"exec sleep 30"}))
    spec = program.launch_spec(Resources(100))
    with Launcher() as launcher, closing(launcher.start(spec, Output())) as process:
        eventually(
            lambda: any(
                Path(f"/proc/{pid}/comm").read_text() == "sleep\n" for pid in running_in(program.folder)
            )
        )
        os.kill(processes()[process.group.leader][0], signal.SIGKILL)
        eventually(lambda: not running_in(program.folder), seconds=10)


def test_a_command_that_is_held_up_still_ends_soon_after_a_signal():
    held_up = """
import time
from arena.cli import stopping
stopping.PARTING_SECONDS = 0.1
with stopping.stoppable():
    for _ in range(3):
        try: print(flush=True); time.sleep(10)
        except KeyboardInterrupt: pass
"""
    with subprocess.Popen([sys.executable, "-c", held_up], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.terminate()
        process.wait()
    assert process.returncode == 128 + signal.SIGTERM


def test_a_signal_that_lands_in_a_finaliser_is_not_lost():
    unlucky = """
import signal, time
from arena.cli.stopping import Stopped, stoppable
class Dying:
    def __del__(self): signal.raise_signal(signal.SIGINT)
try:
    with stoppable():
        Dying(); time.sleep(10)
except Stopped: print("stopped")
"""
    ended = subprocess.run([sys.executable, "-c", unlucky], capture_output=True, text=True, check=False)
    assert (ended.stdout, ended.stderr) == ("stopped\n", "")
