"""The few kernel calls that Python has no function for."""

import ctypes
import errno
import os
import struct
from contextlib import suppress
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)

SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36
_SET_SECCOMP, _SET_NO_NEW_PRIVS = 22, 38
_SECCOMP, _OPENAT2 = 317 if os.uname().machine == "x86_64" else 277, 437
_NEW_LISTENER, _WAIT_KILLABLE = 8, 32
_IN_ROOT_WITHOUT_MAGIC_LINKS = 0x12


def syscall(number: int, *arguments: int | bytes | None) -> int:
    return _call(_libc.syscall, number, *arguments)


def prctl(option: int, value: int, extra: int | bytes = 0) -> None:
    _call(_libc.prctl, option, value, extra, 0, 0)


def drop_privileges() -> None:
    """Gives up every capability for good, so that root is no stronger than anyone else."""
    prctl(_SET_NO_NEW_PRIVS, 1)
    _call(_libc.capset, struct.pack("Ii", 0x20080522, 0), bytes(24))


def load_filter(program: bytes) -> None:
    code = ctypes.create_string_buffer(program)
    prctl(_SET_SECCOMP, 2, struct.pack("HP", len(program) // 8, ctypes.addressof(code)))


def load_referrals(program: bytes) -> int | None:
    """Loads a filter that refers calls to a listener, which it returns.

    None if there can be no listener, as in a container that has one of its own.
    """
    prctl(_SET_NO_NEW_PRIVS, 1)
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    # Since Linux 5.19, a call that is being answered need not be interrupted and made again.
    for flags in (_NEW_LISTENER | _WAIT_KILLABLE, _NEW_LISTENER):
        with suppress(OSError):
            return syscall(_SECCOMP, 1, flags, header)
    return None


def open_in_root(root: int, path: bytes, flags: int) -> int:
    """Opens a path as if that folder were `/`, whatever links it goes through."""
    how = struct.pack("QQQ", flags | os.O_CLOEXEC, 0, _IN_ROOT_WITHOUT_MAGIC_LINKS)
    for _ in range(100):
        with suppress(BlockingIOError):  # something, somewhere, was renamed or mounted meanwhile
            return syscall(_OPENAT2, root, path, how, len(how))
    raise OSError(errno.EAGAIN, os.strerror(errno.EAGAIN))


def _call(function: Any, *arguments: int | bytes | None) -> int:
    result: int = function(
        *(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
