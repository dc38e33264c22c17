"""Operating-system calls that Python's standard library has no function for."""

import ctypes
import errno
import os
import shutil
import struct
from contextlib import suppress
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)

DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")  # the only ones that a bot may open

SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36
_SET_NO_NEW_PRIVS = 38
_SECCOMP, _OPENAT2 = 317 if os.uname().machine == "x86_64" else 277, 437
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_IN_ROOT_WITHOUT_MAGIC_LINKS = 0x12


def syscall(number: int, *arguments: int | bytes | None) -> int:
    return _call(_libc.syscall, number, *arguments)


def prctl(option: int, value: int) -> None:
    _call(_libc.prctl, option, value, 0, 0, 0)


def drop_privileges() -> None:
    """Give up every capability for good, so that root can do no more than any other user."""
    prctl(_SET_NO_NEW_PRIVS, 1)
    _call(_libc.capset, struct.pack("Ii", 0x20080522, 0), bytes(24))


def load_filter(program: bytes, flags: int = 0) -> int:
    """Apply a seccomp filter to this process and its future children, and return the kernel's result."""
    code = ctypes.create_string_buffer(program)
    return syscall(_SECCOMP, 1, flags, struct.pack("HP", len(program) // 8, ctypes.addressof(code)))


def load_notify_filter(program: bytes) -> int | None:
    """Apply a seccomp filter that sends notifications, and return the descriptor that receives them.

    Return None if the kernel refuses, as it does in a container that has its own listener.
    """
    prctl(_SET_NO_NEW_PRIVS, 1)
    # Since Linux 5.19, WAIT_KILLABLE stops a signal from restarting a call that is being answered.
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):
        with suppress(OSError):
            return load_filter(program, flags)
    return None


def open_in_root(root: int, path: bytes, flags: int) -> int:
    """Open a path as if the open folder `root` were `/`, whatever links the path goes through."""
    how = struct.pack("QQQ", flags | os.O_CLOEXEC, 0, _IN_ROOT_WITHOUT_MAGIC_LINKS)
    for _ in range(100):
        with suppress(BlockingIOError):  # a rename or mount anywhere on the machine makes the call fail
            return syscall(_OPENAT2, root, path, how, len(how))
    raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))


def remove_tree(folder: str) -> None:
    """Delete a folder, even if a bot has left parts of it locked or too deep for `shutil`."""
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):
        if os.path.lexists(folder):
            os.spawnlp(os.P_WAIT, "chmod", "chmod", "-R", "u+rwx", folder)
            os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", folder)


def _call(function: Any, *arguments: int | bytes | None) -> int:
    result: int = function(
        *(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
