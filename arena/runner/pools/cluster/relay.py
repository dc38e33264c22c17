"""The task that a Dask worker runs: it hands a job to one of its processes, and waits."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from distributed import Status, get_worker

from arena.runner.pools.cluster.jobs import IDLE_SECONDS, Reply

_BOOT = "import sys; from arena.runner.pools.cluster.jobs import serve; serve(*sys.argv[1:])"
_idle: list["_Process"] = []


def relay(pickled_job: bytes, archives: dict[str, bytes]) -> bytes:
    """Returns a pickled Reply."""
    worker: Any = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def wanted() -> bool:
        # Dask cannot stop a thread. It only marks the task, as it does when the organiser is lost.
        return task.state != "cancelled" and worker.status not in (Status.closing, Status.closed)

    process = _idle_process() or _Process(worker)
    reply = process.ask(pickled_job, archives, wanted)
    if reply and pickle.loads(reply).status != "failed":
        _idle.append(process)
    else:
        process.close()  # it may have lost its warden
    return reply or pickle.dumps(Reply("failed", "its process was stopped."))


class _Process:
    """Not from `multiprocessing`, which allows a Dask worker no children."""

    def __init__(self, worker: Any) -> None:
        cache = os.path.join(worker.local_directory, "arena")  # which Dask removes with the worker
        # Whoever reads the worker's key can run code on the whole cluster.
        key = worker.security.tls_worker_key or worker.security.tls_worker_cert
        private = [key] if key and os.path.isfile(key) else []
        self._line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _BOOT, str(theirs.fileno()), cache, *private],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._last_heard = time.monotonic()

    def ask(self, pickled_job: bytes, archives: dict[str, bytes], wanted: Callable[[], bool]) -> bytes | None:
        with suppress(EOFError, OSError):
            self._line.send((pickled_job, archives))
            while wanted():
                if self._line.poll(0.2):
                    self._last_heard = time.monotonic()
                    return self._line.recv_bytes()
        return None

    def is_fresh(self) -> bool:
        return time.monotonic() - self._last_heard < IDLE_SECONDS / 2

    def close(self) -> None:
        self._line.close()
        self._process.kill()
        self._process.wait()


def _idle_process() -> _Process | None:
    with suppress(IndexError):
        while not (process := _idle.pop()).is_fresh():
            process.close()
        return process
    return None
