"""The sandbox that needs nothing installed: Landlock for files, seccomp for the rest."""

import os
import stat
import struct
from collections.abc import Iterator, Sequence

from arena.runner.sandbox import kernel, seccomp
from arena.runner.sandbox.order import DEVICES

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE, _READ, _LIST, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE | _READ | _TRUNCATE
_MAKE_SPECIAL_FILES = 1 << 6 | 1 << 9 | 1 << 11  # devices and sockets
_RENAMES_SINCE = 2  # the version of Landlock that can allow a file to move between folders
_SIGNALS_SINCE = 6  # and that keeps signals inside the sandbox

# What runtimes read to size their stacks, heaps and thread pools.
_PROC = [
    "/proc/cpuinfo",
    "/proc/meminfo",
    *(f"/proc/self/{name}" for name in ("maps", "stat", "statm", "status")),
]


def version() -> int:
    try:
        return kernel.syscall(_CREATE_RULESET, None, 0, 1)
    except OSError as error:
        raise OSError(f"this kernel does not offer Landlock ({error.strerror})") from None


def referrals() -> bytes:
    abi = version()
    return seccomp.referrals(shared_memory=True, renames=abi < _RENAMES_SINCE, signals=abi < _SIGNALS_SINCE)


def system_calls(brokered: bool) -> bytes:
    return seccomp.program(brokered, lone_pid=None if version() >= _SIGNALS_SINCE else os.getpid())


def confine(readable: list[str], hidden: Sequence[str], writable: list[str], brokered: bool) -> None:
    """Confines this process, and all that it will ever start."""
    abi = version()
    every_right = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(abi, 16)) - 1
    scopes = 0b11 if abi >= _SIGNALS_SINCE else 0  # abstract sockets and signals
    ruleset = kernel.syscall(_CREATE_RULESET, struct.pack("QQQ", every_right, 0, scopes), 24, 0)
    for paths, rights in [
        (readable, _LIST),
        ([*(part for path in readable for part in _without(path, hidden)), *_PROC], _EXECUTE | _READ),
        (DEVICES, _READ | _WRITE | _TRUNCATE),
        (writable, ~_MAKE_SPECIAL_FILES),
    ]:
        for path in paths:
            _allow(ruleset, path, rights & every_right)
    kernel.drop_privileges()
    kernel.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    kernel.load_filter(system_calls(brokered))


def _without(path: str, hidden: Sequence[str]) -> Iterator[str]:
    """The parts of `path` that hold nothing hidden. Landlock can only allow whole trees, and never deny."""
    if inside := [one for one in hidden if one.startswith(f"{path}/")]:
        for entry in list(os.scandir(path)):
            if not entry.is_symlink():  # a link is judged by its target
                yield from _without(entry.path, inside)
    elif path not in hidden:
        yield path


def _allow(ruleset: int, path: str, rights: int) -> None:
    try:
        handle = os.open(path, os.O_PATH)
    except FileNotFoundError:
        return
    if not stat.S_ISDIR(os.fstat(handle).st_mode):
        rights &= _FILE_RIGHTS
    if rights:
        kernel.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
    os.close(handle)
