"""The Landlock sandbox, which needs nothing installed. Landlock confines files, and seccomp all else."""

import os
import stat
import struct
from collections.abc import Iterator, Sequence

from arena.runner.backends.linux import seccomp, system

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE, _READ, _LIST, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_FILE_RIGHTS = _EXECUTE | _WRITE | _READ | _TRUNCATE
_MAKE_SPECIAL_FILES = 1 << 6 | 1 << 9 | 1 << 11  # devices and sockets
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # how many rights over files each early Landlock knows
_RENAMES_SINCE = 2  # the first version of Landlock that can allow a file to move between folders
_SIGNALS_SINCE = 6  # the first version that keeps signals inside the sandbox

# Runtimes read these files to size their stacks, heaps and thread pools.
_PROC = [
    "/proc/cpuinfo",
    "/proc/meminfo",
    *(f"/proc/self/{name}" for name in ("maps", "stat", "statm", "status")),
]


def version() -> int:
    """Return the version of the kernel's Landlock interface. Raise OSError if it has none."""
    try:
        return system.syscall(_CREATE_RULESET, None, 0, 1)
    except OSError as error:
        raise OSError(f"this kernel does not offer Landlock ({error.strerror})") from None


def notify_filter() -> bytes:
    """Return the seccomp filter that hands the supervisor the system calls that Landlock cannot restrict.

    Which calls those are depends on the version of this kernel's Landlock.
    """
    abi = version()
    return seccomp.notify_filter(
        shared_memory=True, renames=abi < _RENAMES_SINCE, signals=abi < _SIGNALS_SINCE
    )


def main_filter(proxied: bool) -> bytes:
    return seccomp.main_filter(proxied, lone_pid=None if version() >= _SIGNALS_SINCE else os.getpid())


def confine(readable: list[str], hidden: Sequence[str], writable: list[str], proxied: bool) -> None:
    """Restrict this process and its future children to the given paths, and to the allowed system calls.

    `hidden` paths lie inside `readable` ones but may not be read. `proxied` says that `notify_filter` is
    loaded.
    """
    abi = version()
    every_right = (1 << _RIGHTS_BY_VERSION.get(abi, 16)) - 1
    scopes = 0b11 if abi >= _SIGNALS_SINCE else 0  # abstract sockets and signals
    ruleset = system.syscall(_CREATE_RULESET, struct.pack("QQQ", every_right, 0, scopes), 24, 0)
    for paths, rights in [
        (readable, _LIST),
        ([*(part for path in readable for part in _without(path, hidden)), *_PROC], _EXECUTE | _READ),
        (system.DEVICES, _READ | _WRITE | _TRUNCATE),
        (writable, ~_MAKE_SPECIAL_FILES),
    ]:
        for path in paths:
            _allow(ruleset, path, rights & every_right)
    system.drop_privileges()
    system.syscall(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    system.load_filter(main_filter(proxied))


def _without(path: str, hidden: Sequence[str]) -> Iterator[str]:
    """Yield the files and folders that together cover all of `path` except the `hidden` paths.

    Landlock can allow a folder, but cannot deny something inside it.
    """
    if inside := [one for one in hidden if one.startswith(f"{path}/")]:
        for entry in list(os.scandir(path)):
            if not entry.is_symlink():  # Landlock checks a link's target, not the link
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
        system.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, handle), 0)
    os.close(handle)
