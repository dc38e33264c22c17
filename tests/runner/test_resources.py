"""Memory, processes and scratch space. Every bot here is bounded, in case a guard is broken."""

import os
from contextlib import closing
from pathlib import Path

import pytest

from arena.bots import Bundle
from arena.runner.backends.linux import cgroup
from arena.runner.build.program import run_once
from arena.runner.launcher import Launcher, Resources, available_cores
from arena.runner.referee.output import Output
from tests.bots import bot, descendants, workers_of
from tests.runner import altered_supervisor
from tests.runner.conftest import finished, printed

HOLD = "time.sleep(3)"
FILL = f'for _ in range(80): file.write(b"x" * (1 << 20))\n{HOLD}'
ROOMY = {"bank_ms": 10_000}
GREEDY = {
    "memory in one process": (f'data = b"x" * (200 << 20); {HOLD}', "memory"),
    "memory over several": (
        f"""
        for _ in range(5):
            if os.fork() == 0:
                data = b"x" * (40 << 20); {HOLD}; os._exit(0)
        {HOLD}
        """,
        "memory",
    ),
    "memory behind a first thread that has ended": (
        f"""
        import ctypes, threading
        def hoard():
            time.sleep(0.1); data = b"x" * (200 << 20); {HOLD}; os._exit(0)
        threading.Thread(target=hoard).start()
        ctypes.CDLL(None).pthread_exit(None)
        """,
        "memory",
    ),
    "processes": (
        f"""
        for _ in range(100):
            if os.fork() == 0:
                os.execvp("sleep", ["sleep", "3"])
        {HOLD}
        """,
        "processes",
    ),
    "threads": (
        f"""
        import threading
        for _ in range(100):
            threading.Thread(target=time.sleep, args=(3,), daemon=True).start()
        {HOLD}
        """,
        "processes",
    ),
    "one large file": (
        f'file = open(os.environ["TMPDIR"] + "/big", "wb")\n{FILL}',
        "disk",
    ),
    "a deleted file": (
        f"import tempfile\nfile = tempfile.TemporaryFile()\n{FILL}",
        "disk",
    ),
    "deleted files that are only mapped": (
        f"""
        import ctypes, tempfile
        for _ in range(2):
            with tempfile.TemporaryFile() as file:
                file.write(bytes(40 << 20)); file.flush()
                ctypes.CDLL(None).mmap(None, 40 << 20, 1, 1, file.fileno(), ctypes.c_long(0))
        {HOLD}
        """,
        "disk",
    ),
    "many files": (
        f'for n in range(1500): open(os.environ["TMPDIR"] + f"/{{n}}", "w").close()\n{HOLD}',
        "disk",
    ),
}


@pytest.mark.parametrize(("code", "reason"), GREEDY.values(), ids=GREEDY)
def test_too_much_is_stopped_and_named(ring, code, reason):
    game = ring.game(bot(code), memory_mb=100, **ROOMY)
    assert (game.winner, game.reason) == (1, reason), game.detail


def test_a_bot_may_have_exactly_64_threads(ring):
    def with_threads(count):
        start = "threading.Thread(target=time.sleep, args=(9,), daemon=True).start()"
        return bot(setup=f"import threading\nfor _ in range({count} - 1): {start}\ntime.sleep(0.2)")

    assert [ring.game(with_threads(count)).reason for count in (64, 65)] == ["rules", "processes"]


def test_a_build_is_held_to_its_quota_in_its_own_folder(ring, tmp_path):
    spec = ring.build_cache.prepare(Bundle.of({"main.sh": b"true"})).launch_spec(Resources(100, files=2))
    build = spec._replace(command=["touch", *"abc"], folder=str(tmp_path), may_write_folder=True)
    assert run_once(build, 30).status.limit_exceeded == "disk"


def test_limits_hold_where_proc_has_no_loadavg(ring, supervisor_with):
    supervisor_with(altered_supervisor.no_loadavg)
    source = f"import time; data = b'x' * (200 << 20); {HOLD}"
    assert finished(ring.build_cache, {"main.py": source}, memory_mb=100).status.limit_exceeded == "memory"


def test_the_kernel_holds_what_it_can_with_no_supervisor_looking(ring, supervisor_with):
    supervisor_with(altered_supervisor.no_polling)
    source = """
import os, threading, time
try:
    for _ in range(100): threading.Thread(target=time.sleep, args=(9,), daemon=True).start()
except RuntimeError: pass
with open(os.environ["TMPDIR"] + "/big", "wb", buffering=0) as file:
    try:
        for _ in range(140): file.write(bytes(1 << 20))
    except OSError: pass
    print(threading.active_count(), file.tell() >> 20)
"""
    status, output = finished(ring.build_cache, {"main.py": source})
    threads, megabytes = map(int, output.split())
    bubblewrap = ring.build_cache.sandbox == "bubblewrap"
    assert (megabytes, "disk" in status.kernel_limits) == ((64, True) if bubblewrap else (128, False))
    assert (threads <= 64) == ("processes" in status.kernel_limits)
    assert threads <= 64 or os.getuid() == 0 or not bubblewrap


def test_a_bot_dumps_no_core_holds_few_files_and_is_the_first_to_go_if_memory_runs_out(ring):
    assert printed(ring.build_cache, {"main.sh": "ulimit -Hc; ulimit -Hn"}) == ["0", "256"]
    program = ring.build_cache.prepare(Bundle.of({"main.sh": b"sleep 9"}))
    spec = program.launch_spec(Resources(100))
    with Launcher() as launcher, closing(launcher.start(spec, Output())) as process:
        assert Path(f"/proc/{process.group.leader}/oom_score_adj").read_text() == "1000\n"


@pytest.mark.parametrize(
    ("membership", "files", "workers"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("2:cpu,cpuacct:/docker/1", {"cpu/cpu.cfs_quota_us": "400000", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_containers_share_of_the_cores_sets_the_number_of_workers(
    arena, monkeypatch, membership, files, workers
):
    for name, text in files.items():
        arena.write(name, text)
    monkeypatch.setattr(cgroup, "MOUNT", str(arena.folder))
    monkeypatch.setattr(cgroup, "MEMBERSHIP", str(arena.write("membership", membership)))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    assert available_cores() == workers


def test_a_cgroup_that_can_be_written_but_was_not_delegated_is_left_alone(arena, monkeypatch):
    """Plain folders stand in for it. benchmarks/hard_limits has a real one."""
    arena.write("unit/cgroup.subtree_control", "")
    folder = str(arena.write("unit/cgroup.controllers", "cpu memory pids").parent)
    assert not cgroup.is_delegated(folder)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(arena.folder))
    for asked in ("yes", "no"):
        arena.write("systemd/transient/unit", f"[Scope]\nDelegate={asked}\n")
        assert cgroup.is_delegated(folder) == (asked == "yes")
    os.setxattr(folder, "user.delegate", b"1")
    assert cgroup.is_delegated(folder)
    arena.write("unit/cgroup.controllers", "pids")
    assert not cgroup.is_delegated(folder)


def test_memory_that_is_only_reserved_or_is_shared_is_not_counted(ring):
    source = bot(
        setup="""
        import mmap
        reserved = mmap.mmap(-1, 1 << 30, mmap.MAP_PRIVATE)
        shared = b"x" * (40 << 20)
        for _ in range(4):
            if os.fork() == 0:
                time.sleep(5); os._exit(0)
        time.sleep(0.2)
        """
    )
    record = ring.series(source, memory_mb=100)
    assert record.games[0].reason == "rules"
    assert 40 < record.memory_mb[0] < 100


def test_children_that_detach_or_ignore_sigterm_are_gone(ring):
    source = bot(
        setup="""
        import signal
        if os.fork() == 0:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            for escape in (os.setsid, os.setpgrp):
                try: escape()
                except OSError: print("refused", flush=True)
            if os.fork() == 0: time.sleep(20)
            os._exit(0)
        os.wait()
        """
    )
    assert ring.log(source) == "refused\nrefused\n"  # and the ring looks for survivors


def test_the_scratch_folder_is_private_and_is_removed_whatever_is_in_it(ring):
    source = bot(
        setup="""
        scratch = os.environ["TMPDIR"]
        print(scratch, os.listdir(scratch), oct(os.stat(scratch).st_mode), flush=True)
        os.chdir(scratch)
        os.mkdir("locked", 0o300)
        open("locked/note", "w").close()
        """
    )
    game = ring.game(source)
    scratch, listing, mode = game.logs[0].text.split()
    assert listing == "[]"
    assert mode.endswith("700") or ring.build_cache.sandbox == "bubblewrap"  # where it is on no disk of ours
    assert not Path(scratch).exists()


def test_series_after_series_leaks_nothing(ring):
    def holdings():
        family = [pid for worker in workers_of(os.getpid()) for pid in [worker, *descendants(worker)]]
        return {pid: len(os.listdir(f"/proc/{pid}/fd")) for pid in [os.getpid(), *family]}

    sources = [bot(), bot("sys.exit(1)"), bot('action = "no"')]
    ring.game(sources[0])
    before = holdings()
    for source in sources * 4:
        ring.game(source)
    assert holdings() == before
