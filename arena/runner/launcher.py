"""The one interface through which the arena starts, watches and stops bots and their builds.

The referee and the builder use only what is here. Each back end in `backends/` implements `Backend` and
`Process`: `linux` with a sandbox, and `portable` without one on any system. Neither interface passes a
descriptor, a process id or a signal.
"""

import sys
from collections.abc import Sequence
from typing import NamedTuple, Protocol, Self

from arena.errors import ArenaError
from arena.support.text import excerpt

HAS_SANDBOXES = sys.platform == "linux"  # whether this system has a back end that confines programs


class InfrastructureError(ArenaError):
    """Raised when the arena or its machine fails. This never counts as a bot's loss."""


class LaunchError(InfrastructureError):
    """Raised when the arena or its machine fails to start, or to keep running, one bot or build."""

    def __init__(self, cause: str, output: str = "") -> None:
        last_line = output.strip().rpartition("\n")[2]
        self.cause = f"{cause} (it said: {excerpt(last_line)})" if last_line else cause
        super().__init__(f"A bot could not be run: {self.cause}. `arena doctor` tries this machine.")


class Resources(NamedTuple):
    """The most that a program may use, together with every process that it starts."""

    memory_mb: int
    tasks: int = 64  # processes and threads
    disk_mb: int = 64
    files: int = 1000


class LaunchSpec(NamedTuple):
    """A command to run, and how to confine it."""

    sandbox: str  # bubblewrap, landlock or none
    command: list[str]
    folder: str  # the working directory, which the program may read
    environment: dict[str, str]
    readable: list[str]  # the other paths that it may read
    resources: Resources
    hidden: Sequence[str] = ()  # paths inside the readable ones that it may not read
    may_write_folder: bool = False  # true for a build
    merge_stderr: bool = False  # send its stderr to its stdout, which keeps the two in order
    # A back end may ignore the rest, which only make play faster.
    core: int | None = None
    preload: Sequence[str] = ()  # if a fork server may start this Python bot, the modules to import first
    reuse_key: str = ""  # launches share a fork server only if this and all other fields are equal


class ExitStatus(NamedTuple):
    """How a program ended."""

    code: int | None  # its exit code, or minus the signal that ended it; None if the arena had to kill it
    limit_exceeded: str = ""  # "memory", "processes" or "disk", if it went over that limit
    memory_mb: int = 0  # the most memory that it was seen to use
    kernel_limits: Sequence[str] = ()  # the limits that the kernel enforced; the others were polled
    infrastructure_error: str = ""  # how the machine failed it, in which case nothing it did may count


class OutputSink(Protocol):
    """Receives what a process writes. It is called only on the thread that calls `Process.receive`."""

    def add_stdout(self, data: bytes) -> None: ...
    def add_stderr(self, data: bytes) -> None: ...


class Process(Protocol):
    """A running program and all its children. No method blocks for longer than it is told to."""

    hung_up: bool  # whether the program is known to have closed its stdin or stdout, as it does by exiting

    def send(self, data: bytes) -> None:
        """Queue data for the program's stdin, and resume the program if it is paused."""

    def receive(self, wait_ms: float) -> bool:
        """Wait up to `wait_ms` for output, and pass it to the sink. Return whether a pipe was ready."""

    def has_output(self) -> bool:
        """Return whether output is waiting, or anything else that `receive` would handle without a wait."""

    def unread_bytes(self) -> int:
        """Return how many of the bytes that were sent the program has yet to read, or a lower bound."""

    def wait_until_read(self, seconds: float) -> None:
        """Receive output until the program has read all that was sent, or for `seconds`."""

    def closed_stream(self) -> str | None:
        """Return "stdin" or "stdout" if the program is still running but is seen to have closed it."""

    def cpu_seconds(self) -> float:
        """Return the CPU time used so far, including that of children that have ended."""

    def wants_to_run(self) -> bool:
        """Return whether any thread is running, or is waiting for a core or a disk."""

    def core_wait_seconds(self) -> float:
        """Return the longest total time that a thread has waited for a core, or 0 if that is unknown."""

    def pause(self) -> None:
        """Suspend the program until the next `send` or `close_input`."""

    def close_input(self) -> None:
        """Close the program's stdin, which asks it to exit."""

    def stop(self, patience: float = 0, reuse: bool = False) -> ExitStatus:
        """Wait up to `patience` seconds for the program to exit, then kill whatever is left of it.

        With `reuse`, a sandbox that the program left clean may be kept for an equal launch spec.
        The program's last output can still be received afterwards.
        """

    def close(self) -> None:
        """Free the pipes of a program that has been stopped."""


class Backend(Protocol):
    """What an operating system's back end must provide in order to run bots.

    `Launcher` and this module's functions document the methods.
    """

    def start(self, spec: LaunchSpec, sink: OutputSink) -> Process: ...
    def claim_core(self) -> int | None: ...
    def abort(self) -> None: ...
    def close(self) -> None: ...
    @staticmethod
    def available_cores() -> int: ...
    @staticmethod
    def remove_tree(folder: str) -> None: ...
    @staticmethod
    def python_startup_files() -> dict[str, bytes]: ...


class Launcher:
    """Starts programs, and leaves none running once it is closed or the arena dies. Use it on one thread."""

    def __init__(self) -> None:
        self._backend = _backend_class()()
        self._unconfined = None if HAS_SANDBOXES else self._backend  # on Linux, made when it is first needed

    def start(self, spec: LaunchSpec, sink: OutputSink) -> Process:
        """Start a program, whose output goes to `sink`. Raise LaunchError if its sandbox fails.

        A command that cannot be run raises nothing, and shows as the program's own crash.
        """
        if spec.sandbox != "none":
            return self._backend.start(spec, sink)
        self._unconfined = self._unconfined or _portable_class()()
        return self._unconfined.start(spec, sink)

    def claim_core(self) -> int | None:
        """Pin the calling thread to the least used core, and return it, or None if the system cannot pin.

        A referee and its bots take turns, and they do so fastest on one core.
        """
        return self._backend.claim_core()

    def abort(self) -> None:
        """Kill every program that was started, and wait until all are gone. Any thread may call this."""
        for backend in self._backends():
            backend.abort()

    def close(self) -> None:
        for backend in self._backends():
            backend.close()

    def _backends(self) -> set[Backend]:
        return {self._backend, self._unconfined or self._backend}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def available_cores() -> int:
    """Return how many workers can run at full speed, which in a container may be fewer than its cores."""
    return _backend_class().available_cores()


def remove_tree(folder: str) -> None:
    """Delete a folder that a bot or build has written to, even if it left parts locked or very deep."""
    _backend_class().remove_tree(folder)


def resolve_command(command: list[str], folder: str, environment: dict[str, str]) -> list[str]:
    """Return a bot's command in a form that `subprocess` can run, finding the program as a `Launcher` would.

    On Windows the program's full path is filled in. Elsewhere the command is unchanged.
    """
    from arena.runner.backends.portable import system

    return system.resolve(command, folder, environment)


def python_startup_files() -> dict[str, bytes]:
    """Return the files, by name, that the bots' site-packages needs for `LaunchSpec.preload` to work."""
    return _backend_class().python_startup_files()


def _backend_class() -> type[Backend]:
    """Return this system's back end. It is imported late, as it needs modules that other systems lack."""
    if sys.platform == "linux":
        from arena.runner.backends.linux.backend import LinuxBackend

        return LinuxBackend
    return _portable_class()


def _portable_class() -> type[Backend]:
    from arena.runner.backends.portable import PortableBackend

    return PortableBackend
