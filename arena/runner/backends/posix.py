"""The portable back end's pipes and process groups on macOS and Linux. `windows.py` has the same names."""

import sys

assert sys.platform != "win32"

import errno
import fcntl
import os
import select
import signal
import subprocess
import termios
from array import array
from contextlib import ExitStack, suppress

import psutil

from arena.runner.backends import reaper

MOST_WORKERS = sys.maxsize
BAD_COMMAND = {errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR, errno.ELOOP, errno.E2BIG}
_INHERITED = ("DEVELOPER_DIR", "SDKROOT")  # these lead macOS's compilers to their toolchain
_READ_SIZE = 1 << 16


def environment(scratch: str) -> dict[str, str]:
    """Return the environment variables that every bot and build gets, with `scratch` as its home folder."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"HOME": scratch, "TMPDIR": scratch, "USER": "bot", "LOGNAME": "bot"}


def resolve(command: list[str], folder: str, variables: dict[str, str]) -> list[str]:
    """Return the command unchanged. Unlike on Windows, `subprocess` here searches the bot's folder
    and PATH.
    """
    return command


class Cleaner:
    """Runs `reaper.py`, which kills the bots and deletes their scratch folder if the arena is killed."""

    def __init__(self, scratch: str) -> None:
        self._reaper = subprocess.Popen(
            [sys.executable, "-I", "-S", reaper.__file__, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def tell(self, group: int) -> None:
        """Tell the reaper process the id of a bot's process group that has started, or minus the id if it
        ended.
        """
        assert self._reaper.stdin
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(b"%d\n" % group)

    def close(self) -> None:
        with self._reaper:
            self._reaper.kill()


class Child:
    """A program in a session of its own, and the pipes to it. No method waits for the program."""

    def __init__(
        self, cleaner: Cleaner, command: list[str], folder: str, variables: dict[str, str], merge_stderr: bool
    ) -> None:
        with ExitStack() as ours, ExitStack() as theirs:
            # The reading end of stdin stays open here too, as macOS counts unread bytes only at that end.
            self._unread, stdin = os.pipe()
            ours.callback(os.close, self._unread)
            self._stdin = ours.enter_context(open(stdin, "wb", buffering=0))
            self._stdout, stdout = _pipe(ours, theirs)
            self._stderr, stderr = _pipe(ours, theirs)
            self.leader = subprocess.Popen(
                command,
                cwd=folder,
                env=variables,
                stdin=self._unread,
                stdout=stdout,
                stderr=stdout if merge_stderr else stderr,
                start_new_session=True,
            )
            cleaner.tell(self.leader.pid)
            self._pipes = ours.pop_all()
        os.set_blocking(stdin, False)
        self._poller = select.poll()
        self._poller.register(self._stdout, select.POLLIN)
        self._poller.register(self._stderr, select.POLLIN)
        self._cleaner = cleaner
        self._unsent = b""  # what did not fit into the pipe
        self._cpu_by_process: dict[int, float] = {}  # those that have ended stay in it
        self._in_pipe = array("i", [0])

    def write(self, data: bytes) -> None:
        pending = self._unsent + data
        self._set_unsent(pending[self._stdin.write(pending) or 0 :])

    def read(self, wait_ms: float) -> list[tuple[bool, bytes]]:
        """Wait up to `wait_ms` for output, and return (is stdout, data) pairs. Empty data means a stream
        ended.
        """
        chunks = []
        for pipe, _ in self._poller.poll(wait_ms):
            if pipe not in (self._stdout, self._stderr):
                self.write(b"")
                continue
            if not (data := os.read(pipe, _READ_SIZE)):
                self._poller.unregister(pipe)
            chunks.append((pipe == self._stdout, data))
        return chunks

    def has_output(self) -> bool:
        return bool(self._poller.poll(0))

    def unread_bytes(self) -> int:
        fcntl.ioctl(self._unread, termios.FIONREAD, self._in_pipe)
        return self._in_pipe[0] + len(self._unsent)

    def has_reached(self, size: int) -> bool:
        """Return whether the program has begun to read the last `size` bytes that were written."""
        return self.unread_bytes() < size

    def close_input(self) -> None:
        self._set_unsent(b"")
        self._stdin.close()

    def close(self) -> None:
        self._pipes.close()

    def pids(self) -> list[int]:
        return [pid for pid in psutil.pids() if pid and _group_of(pid) == self.leader.pid]

    def cpu_seconds(self) -> float:
        for pid in self.pids():
            with suppress(psutil.Error):
                times = psutil.Process(pid).cpu_times()
                self._cpu_by_process[pid] = times.user + times.system
        return sum(self._cpu_by_process.values())

    def suspend(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    def forget(self) -> None:
        """Tell the reaper that the program's processes are all gone, so that it never kills a reused id."""
        self._cleaner.tell(-self.leader.pid)

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a group of zombies
            os.killpg(self.leader.pid, number)

    def _set_unsent(self, data: bytes) -> None:
        if data:
            self._poller.register(self._stdin, select.POLLOUT)
        elif self._unsent:
            self._poller.unregister(self._stdin)
        self._unsent = data


def _pipe(reader: ExitStack, writer: ExitStack) -> tuple[int, int]:
    ends = os.pipe()
    reader.callback(os.close, ends[0])
    writer.callback(os.close, ends[1])
    return ends


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None
