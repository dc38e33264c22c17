"""The pipes and process groups that the Linux back end shares with the portable one on macOS and Linux."""

import sys

assert sys.platform != "win32"

import errno
import os
import select
from contextlib import suppress

READ_SIZE = 1 << 16
# These errors say that the machine is short of something just now, so no bot is to blame for them.
SHORTAGES = {errno.EAGAIN, errno.ENOMEM, errno.EMFILE, errno.ENFILE, errno.ETXTBSY}


class Pipes:
    """The pipes to a program's stdin, stdout and stderr.

    A subclass starts the program on `_program_ends`, and does the reading and the writing.
    """

    def __init__(self) -> None:
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._program_ends = stdin, stdout, stderr
        self._open = {self._stdin, self._stdout, self._stderr, *self._program_ends}
        os.set_blocking(self._stdin, False)
        self._poller = select.poll()
        self._poller.register(self._stdout, select.POLLIN)
        self._poller.register(self._stderr, select.POLLIN)
        self._unsent = b""  # what did not fit into the stdin pipe

    def has_output(self) -> bool:
        return bool(self._poller.poll(0))

    def close_input(self) -> None:
        self._set_unsent(b"")
        self._close(self._stdin)

    def close(self) -> None:
        self._close(*self._open)

    def _close(self, *ends: int) -> None:
        for end in self._open.intersection(ends):
            self._open.remove(end)
            os.close(end)

    def _set_unsent(self, data: bytes) -> None:
        """Keep the input that is still to be written, and poll for room in the pipe while there is any."""
        if data:
            self._poller.register(self._stdin, select.POLLOUT)
        elif self._unsent:
            self._poller.unregister(self._stdin)
        self._unsent = data


def group_of(pid: int) -> int | None:
    """Return the id of a process's group, or None if the process is gone."""
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def signal_group(group: int, number: int) -> None:
    """Send a signal to whatever is left of a process group."""
    with suppress(ProcessLookupError, PermissionError):  # macOS raises the second for a group of zombies
        os.killpg(group, number)
