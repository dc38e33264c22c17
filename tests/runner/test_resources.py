"""Memory, processes and scratch space. Every bot here is bounded, in case a guard is broken."""

import os
from pathlib import Path

import pytest

from tests.bots import bot, descendants, workers_of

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
    "many files": (
        f'for n in range(1500): open(os.environ["TMPDIR"] + f"/{{n}}", "w").close()\n{HOLD}',
        "disk",
    ),
}


@pytest.mark.parametrize(("code", "reason"), GREEDY.values(), ids=GREEDY)
def test_too_much_is_stopped_and_named(ring, code, reason):
    game = ring.game(bot(code), memory_mb=100, **ROOMY)
    assert (game.winner, game.reason) == (1, reason), game.detail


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
        print(scratch, os.listdir(scratch), flush=True)
        os.chdir(scratch)
        os.mkdir("locked", 0o300)
        open("locked/note", "w").close()
        """
    )
    game = ring.game(source)
    scratch, listing = game.logs[0].text.split()
    assert listing == "[]"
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
