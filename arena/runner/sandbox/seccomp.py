"""The system call filter that both sandboxes load: all is denied unless it is listed."""

import errno
import os
import struct
from functools import cache

from arena.runner.sandbox import syscalls

_ALLOW, _KILL, _ERROR, _REFER = 0x7FFF0000, 0x80000000, 0x00050000, 0x7FC00000
_EVERY_BIT = 0xFFFFFFFF

_CLONE_ESCAPES = 0x7E028000  # any new namespace, and CLONE_PARENT
_IOCTLS = (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)  # "is it a terminal?", FIONREAD, flags
_FCNTLS = (0, 1, 2, 3, 4, 1030, 1032)  # duplicate, get and set flags, pipe size; no F_SETOWN
_LOCK_FCNTLS = (5, 6, 7, 36, 37, 38)
_PRCTLS = (3, 15, 16, 23, 39, 0x53564D41)  # names of threads and mappings, and harmless questions
_CONNECTED_SOCKETS = (1, 5)  # a datagram pair could still write to any socket file
_UNIX = 1


@cache
def program(brokered: bool, own_sockets: bool = False, lone_pid: int | None = None) -> bytes:
    """The filter, as classic BPF.

    It is `brokered` if `referrals` have been loaded, and has its `own_sockets` if no other can be
    reached. Where the kernel cannot keep signals inside the sandbox, `lone_pid` is the one process
    that may be signalled without the broker: the bot itself.
    """
    allow, refuse, pretend = _verdict(_ALLOW), _fail(errno.EPERM), _fail(0)
    signal = allow if lone_pid is None else _when(0, (0, lone_pid), allow) + refuse
    connected = _when(1, _CONNECTED_SOCKETS, allow, 0xF) + refuse
    # Early Landlock lets a read-only open truncate a file.
    truncating = os.O_TRUNC | os.O_ACCMODE
    rules = {
        "ioctl": _when(1, _IOCTLS, allow) + _fail(errno.ENOTTY),
        # Locks on a file that all can read would let two bots talk, so they do nothing.
        "fcntl": _when(1, _FCNTLS, allow) + _when(1, _LOCK_FCNTLS, pretend) + _fail(errno.EINVAL),
        "open": _when(1, (os.O_TRUNC, truncating), refuse, truncating) + allow,
        "openat": _when(2, (os.O_TRUNC, truncating), refuse, truncating) + allow,
        "clone": _when(0, (0,), allow, _CLONE_ESCAPES) + refuse,
        "prctl": _when(0, _PRCTLS, allow) + _fail(errno.EINVAL),
        "prlimit64": _when(0, (0,), allow) + refuse,
        "socketpair": connected,
        "kill": allow if brokered else signal,
        "tkill": signal,
        "tgkill": signal,
    }
    for calls, verdict in [
        (syscalls.HARMLESS, allow),
        (syscalls.BROKERED, allow if brokered else refuse),
        (syscalls.SOCKETS, allow if own_sockets else refuse),
        (syscalls.PRETENDED, pretend),
        (syscalls.UNSUPPORTED, _fail(errno.EOPNOTSUPP)),
        (syscalls.REFUSED, refuse),
    ]:
        rules |= dict.fromkeys(calls, verdict)
    if own_sockets:
        rules["socket"] = _when(0, (_UNIX,), connected) + refuse
    return _assemble(rules, otherwise=_fail(errno.ENOSYS))


@cache
def referrals(shared_memory: bool = False, renames: bool = False, signals: bool = False) -> bytes:
    """A second filter, which refers calls to the broker. Whatever the first refuses stays refused."""
    allow, refer = _verdict(_ALLOW), _verdict(_REFER)
    rules = dict.fromkeys(syscalls.BROKERED, refer)
    if shared_memory:
        # A filter cannot read a path, but `sem_open` and `shm_open` always use one of these flags.
        telltale = os.O_EXCL | os.O_NOFOLLOW
        rules["open"] = _when(1, (0,), allow, telltale) + refer
        rules["openat"] = _when(2, (0,), allow, telltale) + refer
        rules |= dict.fromkeys(("link", "linkat", "unlink", "unlinkat"), refer)
    if renames:
        rules |= dict.fromkeys(("rename", "renameat", "renameat2"), refer)
    if signals:
        rules["kill"] = _when(0, (0,), allow) + refer
    return _assemble(rules, otherwise=allow)


def _assemble(rules: dict[str, bytes], otherwise: bytes) -> bytes:
    if syscalls.AUDIT_ARCH is None:
        raise OSError(f"the system call filter knows x86_64 and aarch64, not {syscalls.MACHINE}")
    own_architecture = _load(4) + _instruction(0x15, 1, 0, syscalls.AUDIT_ARCH) + _verdict(_KILL)
    known = [(syscalls.NUMBERS[name], rule) for name, rule in rules.items() if name in syscalls.NUMBERS]
    return own_architecture + _load(0) + b"".join(_if_equal(*rule) for rule in known) + otherwise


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
