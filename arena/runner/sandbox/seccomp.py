"""The system call filter that both sandboxes load: all is denied unless it is listed."""

import errno
import os
import struct
from functools import cache

from arena.runner.sandbox.syscalls import AUDIT_ARCH, HARMLESS, JUDGED, MACHINE, REFUSED

_ALLOW, _KILL, _ERROR = 0x7FFF0000, 0x80000000, 0x00050000
_EVERY_BIT = 0xFFFFFFFF

_CLONE_ESCAPES = 0x7E028000  # any new namespace, and CLONE_PARENT
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # "is it a terminal?", FIONREAD, flags
_FCNTLS = (0, 1, 2, 3, 4, 1030, 1032)  # duplicate, get and set flags, pipe size; no F_SETOWN
_LOCK_FCNTLS = (5, 6, 7, 36, 37, 38)
_PRCTLS = (3, 15, 16, 23, 39, 0x53564D41)  # names of threads and mappings, and harmless questions
_CONNECTED_SOCKETS = (1, 5)  # a datagram pair could still write to any socket file


@cache
def program(lone_pid: int | None = None) -> bytes:
    """The filter, as classic BPF.

    Where the kernel cannot keep signals inside the sandbox, `lone_pid` is the one process
    that may be signalled: the bot itself.
    """
    if AUDIT_ARCH is None:
        raise OSError(f"the system call filter knows x86_64 and aarch64, not {MACHINE}")
    allow, refuse, pretend = _verdict(_ALLOW), _fail(errno.EPERM), _fail(0)
    signal = allow if lone_pid is None else _when(0, (0, lone_pid), allow) + refuse
    # Early Landlock lets a read-only open truncate a file.
    truncating = os.O_TRUNC | os.O_ACCMODE
    judged = {
        "ioctl": _when(1, _IOCTLS, allow) + _fail(errno.ENOTTY),
        # Locks on a file that all can read would let two bots talk, so they do nothing.
        "fcntl": _when(1, _FCNTLS, allow) + _when(1, _LOCK_FCNTLS, pretend) + _fail(errno.EINVAL),
        "flock": pretend,
        # It could fill the disk at a stroke. This is the one error that all linkers work around.
        "fallocate": _fail(errno.EOPNOTSUPP),
        "open": _when(1, (os.O_TRUNC, truncating), refuse, truncating) + allow,
        "openat": _when(2, (os.O_TRUNC, truncating), refuse, truncating) + allow,
        "clone": _when(0, (0,), allow, _CLONE_ESCAPES) + refuse,
        "prctl": _when(0, _PRCTLS, allow) + _fail(errno.EINVAL),
        "prlimit64": _when(0, (0,), allow) + refuse,
        "socketpair": _when(1, _CONNECTED_SOCKETS, allow, 0xF) + refuse,
        "kill": signal,
        "tkill": signal,
        "tgkill": signal,
    }
    rules = [(number, judged[name]) for name, number in JUDGED.items()]
    rules += [(number, allow) for number in HARMLESS.values()]
    rules += [(number, refuse) for number in REFUSED.values()]
    own_architecture = _load(4) + _instruction(0x15, 1, 0, AUDIT_ARCH) + _verdict(_KILL)
    return own_architecture + _load(0) + b"".join(_if_equal(*rule) for rule in rules) + _fail(errno.ENOSYS)


def _when(argument: int, values: tuple[int, ...], then: bytes, mask: int = _EVERY_BIT) -> bytes:
    """Tests an argument's low 32 bits, which are all that the kernel reads of these."""
    masked = _load(16 + 8 * argument) + _instruction(0x54, 0, 0, mask)
    return masked + b"".join(_if_equal(value, then) for value in values)


def _if_equal(value: int, then: bytes) -> bytes:
    return _instruction(0x15, 0, len(then) // 8, value) + then


def _load(offset: int) -> bytes:
    return _instruction(0x20, 0, 0, offset)


def _fail(code: int) -> bytes:
    return _verdict(_ERROR | code)


def _verdict(value: int) -> bytes:
    return _instruction(0x06, 0, 0, value)


def _instruction(code: int, skip_if_true: int, skip_if_false: int, value: int) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)
