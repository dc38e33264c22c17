"""The portable back end's pipes and job objects on Windows. `posix.py` has the same names."""

import sys

assert sys.platform == "win32"

import _winapi
import ctypes
import errno
import msvcrt
import os
import shutil
import subprocess
import time
from asyncio.windows_utils import pipe
from collections import deque
from contextlib import ExitStack, suppress
from math import ceil
from pathlib import Path

import psutil

from arena.runner.backends.job_object import JobObject
from arena.runner.launcher import LaunchError

MOST_WORKERS = 60  # Windows waits for at most 64 handles at once
_BAD_COMMAND = {errno.ENOENT, errno.EACCES, errno.ENOEXEC, errno.ENOTDIR}
_BAD_COMMAND_CODES = {123, 216, 740}  # Windows' own: an invalid name, another processor, needs elevation
# Windows' own libraries need the first few to start, and compilers find their toolchains by the rest.
_INHERITED = """
SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT OS PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS
PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 INCLUDE LIB LIBPATH VCINSTALLDIR
"""
_SCRATCH = ("HOME", "TMPDIR", "TEMP", "TMP", "USERPROFILE", "APPDATA", "LOCALAPPDATA")
_ENDINGS = (".exe", ".com", ".cmd", ".bat", "")
_CREATE_SUSPENDED = 4
_READ_SIZE = 1 << 16


def environment(scratch: str) -> dict[str, str]:
    """Return the environment variables that every bot and build gets, with `scratch` as its home folder."""
    inherited = {name: os.environ[name] for name in _INHERITED.split() if name in os.environ}
    return inherited | dict.fromkeys(_SCRATCH, scratch) | {"USERNAME": "bot"}


def resolve(command: list[str], folder: str, variables: dict[str, str]) -> list[str]:
    """Return the command with its program's full path. Windows would search the arena's folder and PATH."""
    name, *arguments = command
    if name == "sh" and not shutil.which(name, path=variables.get("PATH")):
        return [_shell_of_git(variables), *arguments]
    places = [""] if os.path.dirname(name) else variables.get("PATH", "").split(os.pathsep)
    for place in places:
        for ending in _ENDINGS:
            if os.path.isfile(path := os.path.normpath(os.path.join(folder, place, name + ending))):
                return [path, *arguments]
    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT))


def is_bad_command(error: OSError) -> bool:
    """Say whether a program failed to start through its own fault, and not the machine's.

    Python gives most of Windows' errors the one number EINVAL, even a lack of memory, so that tells nothing.
    """
    return error.errno in _BAD_COMMAND or error.winerror in _BAD_COMMAND_CODES


def _shell_of_git(variables: dict[str, str]) -> str:
    """Return the `sh` that comes with Git for Windows, which is not on the PATH."""
    git = shutil.which("git", path=variables.get("PATH"))
    if git and (shell := Path(git).parent.parent / "bin" / "sh.exe").is_file():
        return str(shell)
    remedy = "Install Git for Windows, which has one, or give `build` in bot.toml as a list of words"
    raise FileNotFoundError(errno.ENOENT, f"Windows has none. {remedy}")


class Cleaner:
    """Keeps Windows' timers precise while bots run. Their job objects clean up if this process is killed."""

    def __init__(self, scratch: str) -> None:
        self._undo = ExitStack()
        ctypes.windll.winmm.timeBeginPeriod(1)  # or every wait would last a multiple of 15.6 ms
        self._undo.callback(ctypes.windll.winmm.timeEndPeriod, 1)

    def close(self) -> None:
        self._undo.close()


class Child:
    """A program in a job object of its own, and overlapped pipes to it. No method waits for the program."""

    def __init__(
        self, cleaner: Cleaner, command: list[str], folder: str, variables: dict[str, str], merge_stderr: bool
    ) -> None:
        self._reads: dict[int, _winapi.Overlapped] = {}  # the read that is waiting on each open output
        self._ended: list[int] = []  # the outputs whose end `read` has yet to report
        self._writes: deque[tuple[_winapi.Overlapped, int]] = deque()  # with their sizes, oldest first
        self._undelivered = 0  # bytes written after the program had closed its stdin
        self._suspended: list[psutil.Process] = []
        self._input = ExitStack()
        with ExitStack() as ours, ExitStack() as theirs:
            # With no buffer, a write stays pending until the program has read it.
            stdin, self._stdin = pipe(overlapped=(False, True), bufsize=0)
            self._input.callback(_winapi.CloseHandle, self._stdin)
            ours.callback(self.close_input)
            self._stdout, stdout = pipe(overlapped=(True, False), bufsize=_READ_SIZE)
            ours.callback(self._close_output, self._stdout)
            self._stderr, stderr = pipe(overlapped=(True, False), bufsize=_READ_SIZE)
            ours.callback(self._close_output, self._stderr)
            streams = [msvcrt.open_osfhandle(handle, 0) for handle in (stdin, stdout, stderr)]
            for stream in streams:
                theirs.callback(os.close, stream)
            self._job = JobObject()
            ours.callback(self._job.close)
            self.leader = subprocess.Popen(
                command,
                # Compilers write build/bot as they are told, but Windows would look for build/bot.exe.
                executable=None if os.path.splitext(command[0])[1] else command[0],
                cwd=folder,
                env=variables,
                stdin=streams[0],
                stdout=streams[1],
                stderr=streams[1 if merge_stderr else 2],
                # It starts no child before it is in the job, and it does not hear Ctrl-C.
                creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
            )
            ours.callback(self.leader.kill)
            try:
                self._job.add(self.leader.pid)
                psutil.Process(self.leader.pid).resume()
            except (OSError, psutil.Error) as error:  # the program has not run yet, so it is not to blame
                raise LaunchError(str(error)) from None
            self._handles = ours.pop_all()
        self._begin_read(self._stdout)
        self._begin_read(self._stderr)

    def write(self, data: bytes) -> None:
        try:
            self._writes.append((_winapi.WriteFile(self._stdin, data, overlapped=True)[0], len(data)))
        except OSError:
            self._undelivered += len(data)

    def read(self, wait_ms: float) -> list[tuple[bool, bytes]]:
        """Wait up to `wait_ms` for output, and return (is stdout, data) pairs. No data marks the end."""
        if not self._reads and not self._ended:
            time.sleep(wait_ms / 1000)
        chunks = []
        if self._wait(0 if self._ended else ceil(wait_ms)):
            for handle, read in list(self._reads.items()):
                if data := self._finish_read(handle, read):
                    chunks.append((handle == self._stdout, data))
        chunks += [(handle == self._stdout, b"") for handle in self._ended]
        self._ended.clear()
        return chunks

    def has_output(self) -> bool:
        return bool(self._ended) or self._wait(0)

    def unread_bytes(self) -> int:
        """Return a lower bound on the bytes of its stdin that the program has yet to read.

        Windows does not say how much of the oldest pending write has been read.
        """
        while self._writes:
            write, size = self._writes[0]
            try:
                if write.GetOverlappedResult(False)[1]:
                    return self._undelivered + sum(later for _, later in self._writes) - size + 1
            except OSError:
                self._undelivered += 1
            self._writes.popleft()
        return self._undelivered

    def close_input(self) -> None:
        while self._writes:
            _cancel(self._writes.pop()[0])
        self._input.close()

    def close(self) -> None:
        self._handles.close()

    def pids(self) -> list[int]:
        return self._job.pids()

    def cpu_seconds(self) -> float:
        return self._job.cpu_seconds()

    def suspend(self) -> None:
        for pid in self.pids():
            with suppress(psutil.Error):
                (process := psutil.Process(pid)).suspend()
                self._suspended.append(process)

    def resume(self) -> None:
        while self._suspended:
            with suppress(psutil.Error):
                self._suspended.pop().resume()

    def kill(self) -> None:
        self._job.terminate()

    def forget(self) -> None:
        """Close the job object of a program whose processes are all gone."""
        self._job.close()

    def _wait(self, wait_ms: int) -> bool:
        events = [read.event for read in self._reads.values()]
        return bool(events) and _winapi.WaitForMultipleObjects(events, False, wait_ms) != _winapi.WAIT_TIMEOUT

    def _begin_read(self, handle: int) -> None:
        try:
            self._reads[handle] = _winapi.ReadFile(handle, _READ_SIZE, overlapped=True)[0]
        except BrokenPipeError:
            self._ended.append(handle)

    def _finish_read(self, handle: int, read: "_winapi.Overlapped") -> bytes:
        """Return the data of a read that has completed, and begin the next."""
        if _winapi.WaitForSingleObject(read.event, 0) == _winapi.WAIT_TIMEOUT:
            return b""
        del self._reads[handle]
        try:
            read.GetOverlappedResult(True)
        except BrokenPipeError:
            self._ended.append(handle)
            return b""
        self._begin_read(handle)
        return read.getbuffer() or b""

    def _close_output(self, handle: int) -> None:
        if read := self._reads.pop(handle, None):
            _cancel(read)
        _winapi.CloseHandle(handle)


def _cancel(operation: "_winapi.Overlapped") -> None:
    """Cancel a read or a write, and wait until Windows has let go of its buffer."""
    with suppress(OSError):
        operation.cancel()
        operation.GetOverlappedResult(True)
