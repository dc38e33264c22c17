"""The portable back end's pipes and process groups on macOS and Linux. `windows.py` has the same names."""

import sys

assert sys.platform != "win32"

import errno
import fcntl
import os
import signal
import subprocess
import termios
from array import array
from contextlib import suppress

import psutil

from arena.runner.backends import reaper
from arena.runner.backends.unix import READ_SIZE, Pipes, group_of, signal_group

MOST_WORKERS = sys.maxsize
_BAD_COMMAND = {errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR, errno.ELOOP, errno.E2BIG}
_INHERITED = ("DEVELOPER_DIR", "SDKROOT")  # these lead macOS's compilers to their toolchain


def environment(scratch: str) -> dict[str, str]:
    """Return the environment variables that every bot and build gets, with `scratch` as its home folder."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return inherited | {"HOME": scratch, "TMPDIR": scratch, "USER": "bot", "LOGNAME": "bot"}


def resolve(command: list[str], folder: str, variables: dict[str, str]) -> list[str]:
    """Return the command unchanged, as `subprocess` here searches the bot's own folder and PATH."""
    return command


def is_bad_command(error: OSError) -> bool:
    """Say whether a program failed to start through its own fault, and not the machine's."""
    return error.errno in _BAD_COMMAND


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
        """Tell the reaper the id of a process group that has started, or minus the id if it has ended."""
        assert self._reaper.stdin
        with suppress(BrokenPipeError):
            self._reaper.stdin.write(b"%d\n" % group)

    def close(self) -> None:
        with self._reaper:
            self._reaper.kill()


class Child(Pipes):
    """A program in a session of its own, and the pipes to it. No method waits for the program."""

    def __init__(
        self, cleaner: Cleaner, command: list[str], folder: str, variables: dict[str, str], merge_stderr: bool
    ) -> None:
        super().__init__()
        stdin, stdout, stderr = self._program_ends
        try:
            self.leader = subprocess.Popen(
                command,
                cwd=folder,
                env=variables,
                stdin=stdin,
                stdout=stdout,
                stderr=stdout if merge_stderr else stderr,
                start_new_session=True,
            )
        except BaseException:
            self.close()
            raise
        cleaner.tell(self.leader.pid)
        self._close(stdout, stderr)
        self._unread = stdin  # stays open here too, as macOS counts unread bytes only at this end
        self._cleaner = cleaner
        self._cpu_by_process: dict[int, float] = {}  # those that have ended stay in it
        self._in_pipe = array("i", [0])

    def write(self, data: bytes) -> None:
        pending = self._unsent + data
        with suppress(BlockingIOError):
            pending = pending[os.write(self._stdin, pending) :]
        self._set_unsent(pending)

    def read(self, wait_ms: float) -> list[tuple[bool, bytes]]:
        """Wait up to `wait_ms` for output, and return (is stdout, data) pairs. No data marks the end."""
        chunks = []
        for pipe, _ in self._poller.poll(wait_ms):
            if pipe == self._stdin:
                self.write(b"")
                continue
            if not (data := os.read(pipe, READ_SIZE)):
                self._poller.unregister(pipe)
            chunks.append((pipe == self._stdout, data))
        return chunks

    def unread_bytes(self) -> int:
        fcntl.ioctl(self._unread, termios.FIONREAD, self._in_pipe)
        return self._in_pipe[0] + len(self._unsent)

    def pids(self) -> list[int]:
        return [pid for pid in psutil.pids() if pid and group_of(pid) == self.leader.pid]

    def cpu_seconds(self) -> float:
        for pid in self.pids():
            with suppress(psutil.Error):
                times = psutil.Process(pid).cpu_times()
                self._cpu_by_process[pid] = times.user + times.system
        return sum(self._cpu_by_process.values())

    def suspend(self) -> None:
        signal_group(self.leader.pid, signal.SIGSTOP)

    def resume(self) -> None:
        signal_group(self.leader.pid, signal.SIGCONT)

    def kill(self) -> None:
        signal_group(self.leader.pid, signal.SIGKILL)

    def forget(self) -> None:
        """Tell the reaper that the program's processes are all gone, so that it never kills a reused id."""
        self._cleaner.tell(-self.leader.pid)
