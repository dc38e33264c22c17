"""The few kernel calls that Python has no function for."""

import ctypes
import os
import struct
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)

SET_PARENT_DEATH_SIGNAL, SET_CHILD_SUBREAPER = 1, 36
_SET_SECCOMP, _SET_NO_NEW_PRIVS = 22, 38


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


def _call(function: Any, *arguments: int | bytes | None) -> int:
    result: int = function(
        *(ctypes.c_long(value) if isinstance(value, int) else value for value in arguments)
    )
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
