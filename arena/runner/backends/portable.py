"""The back end that runs bots with no sandbox, on any system. See docs/systems.md.

It keeps the clock and the memory limit, and leaves no process behind. The pipes, and the way to keep a
program's processes together, are in `posix.py` and `windows.py`.
"""

import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from subprocess import TimeoutExpired
from time import perf_counter

import psutil

from arena.runner.launcher import ExitStatus, LaunchError, LaunchSpec, OutputSink

if sys.platform == "win32":
    from arena.runner.backends import windows as system
else:
    from arena.runner.backends import posix as system

__all__ = ["PortableBackend", "system"]

_POLL_SECONDS = 0.05  # between checks of a program's memory
_EXIT_SECONDS = 5  # for killed processes to be gone
# Only Linux says whether a process waits for a core. One that gains this much CPU time within
# `_IDLE_SECONDS` is taken to be busy.
_BUSY_CPU_SECONDS, _IDLE_SECONDS = 0.005, 0.05
_CANNOT_RUN = "import sys; print(sys.argv[1], file=sys.stderr); sys.exit(127)"
# On Windows a virtual environment's python.exe only starts the real one, and says this if it cannot.
_NOT_STARTED, _NOT_STARTED_STATUS = b"Unable to create process", 101


class PortableBackend:
    """Implements `launcher.Backend` with `subprocess`, to run bots on any system, with no sandbox."""

    def __init__(self) -> None:
        self._scratch = os.path.realpath(tempfile.mkdtemp(prefix="arena-scratch-"))
        self._cleaner = system.Cleaner(self._scratch)
        self._running: set[PortableProcess] = set()
        self._starting = threading.Lock()  # so that `abort` misses no program
        self._aborted = False

    def start(self, spec: LaunchSpec, sink: OutputSink) -> "PortableProcess":
        if spec.sandbox != "none":
            raise LaunchError(f"the {spec.sandbox} sandbox needs Linux")
        with self._starting:
            if self._aborted:
                raise LaunchError("the arena is stopping")
            try:
                scratch = tempfile.mkdtemp(dir=self._scratch)
                process = PortableProcess(self, self._spawn(spec, scratch), spec, scratch, sink)
            except OSError as error:
                raise LaunchError(str(error)) from None
            self._running.add(process)
        return process

    def claim_core(self) -> int | None:
        return None

    def abort(self) -> None:
        with self._starting:
            self._aborted = True
            while self._running:
                self._running.pop().kill()
            self._cleaner.close()
            self.remove_tree(self._scratch)

    def close(self) -> None:
        self.abort()

    @staticmethod
    def available_cores() -> int:
        return min(os.cpu_count() or 1, system.MOST_WORKERS)

    @staticmethod
    def remove_tree(folder: str) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        for parent, folders, files in os.walk(folder):  # what is left is read-only
            for path in (Path(parent, name) for name in folders + files):
                with suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)

    @staticmethod
    def python_startup_files() -> dict[str, bytes]:
        return {}

    def release(self, process: "PortableProcess") -> bool:
        """Kill and forget a program. Return False if `abort` has killed it already."""
        with self._starting:
            process.kill()
            self._running.discard(process)
            return not self._aborted

    def _spawn(self, spec: LaunchSpec, scratch: str) -> system.Child:
        variables = system.environment(scratch) | spec.environment
        name, *arguments = spec.command
        try:
            command = system.resolve([name, *arguments], spec.folder, variables)
            return system.Child(self._cleaner, command, spec.folder, variables, spec.merge_stderr)
        except (OSError, ValueError) as error:
            if isinstance(error, OSError) and not system.is_bad_command(error):
                raise
            # A command that cannot be run is the bot's own crash, so a stand-in crashes in its place.
            reason = f"cannot run {name!a}: {getattr(error, 'strerror', error)}"
            command = [sys.executable, "-I", "-S", "-c", _CANNOT_RUN, reason]
            return system.Child(self._cleaner, command, spec.folder, variables, spec.merge_stderr)


class PortableProcess:
    """Implements `launcher.Process` for a program with no sandbox, taking its readings from psutil.

    The memory limit is checked only while the arena waits for the program's output, or stops it.
    """

    def __init__(
        self, backend: PortableBackend, child: system.Child, spec: LaunchSpec, scratch: str, sink: OutputSink
    ) -> None:
        self._backend, self._child, self._scratch, self._sink = backend, child, scratch, sink
        self._memory_limit = spec.resources.memory_mb << 20
        self._cpu = 0.0
        self._busy_cpu, self._busy_at = 0.0, perf_counter()  # when it last seemed to be busy
        self._next_poll = perf_counter() + _POLL_SECONDS
        self._peak_memory = 0
        self.hung_up = self._paused = self._killed = False
        self._first_errors = b""  # the start of its stderr

    def send(self, data: bytes) -> None:
        if self._paused:
            self._set_paused(False)
        self._busy_at = perf_counter()
        self._child.write(data)

    def receive(self, wait_ms: float) -> bool:
        chunks = self._child.read(min(wait_ms, _POLL_SECONDS * 1000))
        if perf_counter() >= self._next_poll:
            self._poll()
        for is_stdout, data in chunks:
            if not is_stdout and len(self._first_errors) < len(_NOT_STARTED):
                self._first_errors += data[: len(_NOT_STARTED)]
            if data:
                (self._sink.add_stdout if is_stdout else self._sink.add_stderr)(data)
            elif is_stdout:
                self.hung_up = True
        return bool(chunks)

    def has_output(self) -> bool:
        return self._child.has_output()

    def unread_bytes(self) -> int:
        return self._child.unread_bytes()

    def wait_until_read(self, seconds: float) -> None:
        deadline = perf_counter() + seconds
        while self.unread_bytes() and not self.hung_up and perf_counter() < deadline:
            self.receive(0)
            time.sleep(0.0001)

    def closed_stream(self) -> str | None:
        return "stdout" if self.hung_up and self._child.leader.poll() is None else None

    def cpu_seconds(self) -> float:
        if not self._killed:
            self._cpu = self._child.cpu_seconds()
        if self._cpu >= self._busy_cpu + _BUSY_CPU_SECONDS:
            self._busy_cpu, self._busy_at = self._cpu, perf_counter()
        return self._cpu

    def wants_to_run(self) -> bool:
        if perf_counter() < self._busy_at + _IDLE_SECONDS:
            return True
        with suppress(psutil.Error):
            busy = (psutil.STATUS_RUNNING, psutil.STATUS_DISK_SLEEP)
            return sys.platform == "linux" and any(one.status() in busy for one in self._members())
        return False

    def core_wait_seconds(self) -> float:
        return 0

    def pause(self) -> None:
        if not self._paused:
            self._set_paused(True)

    def close_input(self) -> None:
        self._poll()  # while there is still a process to measure
        if self._paused:
            self._set_paused(False)
        self._child.close_input()

    def stop(self, patience: float = 0, reuse: bool = False) -> ExitStatus:
        self._poll()
        with suppress(TimeoutExpired):
            self._child.leader.wait(patience)
        over_limit = self._peak_memory > self._memory_limit
        code = None if over_limit else self._child.leader.poll()
        if code == _NOT_STARTED_STATUS:
            self.receive(_POLL_SECONDS * 1000)  # its last words may not have been read yet
        failure = "" if self._backend.release(self) else "the arena is stopping"
        if code == _NOT_STARTED_STATUS and self._first_errors.startswith(_NOT_STARTED):
            failure = "the system could not start Python"
        self._backend.remove_tree(self._scratch)
        return ExitStatus(
            code=code,
            limit_exceeded="memory" if over_limit else "",
            memory_mb=self._peak_memory >> 20,
            infrastructure_error=failure,
        )

    def close(self) -> None:
        self._backend.release(self)
        self._child.close()

    def kill(self) -> None:
        """Kill all the program's processes, and wait until they are gone. Any thread may call this."""
        if self._killed:  # their ids may belong to others by now
            return
        deadline = perf_counter() + _EXIT_SECONDS
        self._child.kill()
        self._child.leader.wait()
        while any(map(_is_alive, self._child.pids())) and perf_counter() < deadline:
            self._child.kill()
            time.sleep(0.001)
        self._killed = True
        self._child.forget()

    def _poll(self) -> None:
        """Kill the program if it is over its memory limit, and its other processes if the first has ended."""
        self._next_poll = perf_counter() + _POLL_SECONDS
        members = self._members()
        memory = sum(map(_allocated, members))
        if memory > self._memory_limit and len(members) > 1:
            memory = _counted_once(members)
        self._peak_memory = max(self._peak_memory, memory)
        if memory > self._memory_limit or self._child.leader.poll() is not None:
            self._backend.release(self)

    def _members(self) -> list[psutil.Process]:
        members = []
        for pid in [] if self._killed else self._child.pids():
            with suppress(psutil.Error):
                members.append(psutil.Process(pid))
        return members

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        if not self._killed:
            (self._child.suspend if paused else self._child.resume)()


def _allocated(process: psutil.Process) -> int:
    """Return a process's resident bytes, without the pages of files where the system tells those apart."""
    try:
        sizes: dict[str, int] = process.memory_info()._asdict()
    except psutil.Error:
        return 0
    return min(sizes["rss"] - sizes.get("shared", 0), sizes["vms"])  # on Windows, `vms` is its private bytes


def _counted_once(members: list[psutil.Process]) -> int:
    """Return the bytes that several processes have allocated, counting their shared pages only once."""
    shares = {process: _share(process) for process in members}
    # A process that ended meanwhile left its share to those read later, so it must not count too.
    return sum(min(shares[one], _allocated(one)) for one in members if not _is_vfork_child(one))


def _is_vfork_child(process: psutil.Process) -> bool:
    """Return whether a process is using its parent's memory, as it does between `vfork` and `exec`."""
    try:
        return psutil.Process(process.ppid()).memory_info() == process.memory_info()
    except psutil.Error:
        return False


def _share(process: psutil.Process) -> int:
    """Return a process's memory in bytes, dividing each shared page among the processes that have it."""
    if sys.platform == "linux":  # Windows has no forks, and on macOS this call can hang
        with suppress(psutil.Error, OSError):
            return process.memory_full_info().pss
    return _allocated(process)


def _is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
