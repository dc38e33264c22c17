"""Limits that the kernel holds, where a cgroup (version 2) has been delegated to the arena.

A cgroup may hold processes or limit its children, but not both. So the arena's own processes move down
into one child, and each bot gets another.
"""

import os
from contextlib import suppress
from functools import cache

from arena.runner.sandbox.order import Quota

MOUNT, MEMBERSHIP = "/sys/fs/cgroup", "/proc/self/cgroup"
_OURS = "dice-arena"
_CONTROLLERS = ("memory", "pids")


class Cgroup:
    """One bot's."""

    def __init__(self, path: str) -> None:
        self.path = path

    def create(self, quota: Quota) -> None:
        os.mkdir(self.path)
        _write(f"{self.path}/memory.max", quota.memory_mb << 20)
        _write(f"{self.path}/memory.oom.group", 1)  # no part of a bot plays on without the rest
        _write(f"{self.path}/pids.max", quota.tasks)
        with suppress(FileNotFoundError):  # a kernel without swap
            _write(f"{self.path}/memory.swap.max", 0)

    def enter(self) -> None:
        _write(f"{self.path}/cgroup.procs", 0)

    def freeze(self, frozen: bool) -> None:
        """Unlike SIGSTOP, this is not undone by a timer that sends SIGCONT."""
        _write(f"{self.path}/cgroup.freeze", int(frozen))

    def breach(self) -> str:
        """The limit that the kernel has had to hold it to, if any."""
        if self._count("memory.events", "oom"):
            return "memory"
        return "processes" if self._count("pids.events", "max") else ""

    def memory_kills(self) -> int:
        """Whether for its own limit, or because the whole machine ran short."""
        return self._count("memory.events", "oom_kill")

    def remove(self) -> None:
        with suppress(OSError):
            os.rmdir(self.path)

    def _count(self, file: str, event: str) -> int:
        words = _words(f"{self.path}/{file}")
        return int(words[words.index(event) + 1])


def cpu_quotas() -> list[float]:
    """In cores: those of our cgroup and of all above it, in either version of cgroups."""
    quotas = []
    for controller, files in [("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])]:
        # A container may be told a path from the host's top, and have only the end of it mounted.
        steps = _own_path(controller).split("/")
        for depth in range(len(steps)):
            folder = os.path.join(MOUNT, controller, *steps[: depth + 1])
            with suppress(OSError, ValueError):  # no limit is "max", or -1
                quota, period = (int(word) for file in files for word in _words(f"{folder}/{file}"))
                quotas += [quota / period] if quota > 0 else []
    return quotas


@cache
def home() -> str | None:
    """The cgroup in which bots may have theirs, made ready for that. Touches no other."""
    path = _own_path().removesuffix(f"/{_OURS}")
    # The top of a container's view was delegated to the container, and not to us.
    if path in ("", "/") or not is_delegated(folder := MOUNT + path):
        return None
    for _ in range(20):  # processes may be starting in it as we clear it
        with suppress(OSError):
            os.makedirs(f"{folder}/{_OURS}", exist_ok=True)
            for pid in _words(f"{folder}/cgroup.procs"):
                with suppress(ProcessLookupError):
                    _write(f"{folder}/{_OURS}/cgroup.procs", pid)
            _write(f"{folder}/cgroup.subtree_control", " ".join(f"+{name}" for name in _CONTROLLERS))
            return folder
    return None


def is_delegated(folder: str) -> bool:
    """Being allowed to write is not enough: root always is, as are users throughout their own session."""
    try:
        if not set(_CONTROLLERS) <= set(_words(f"{folder}/cgroup.controllers")):
            return False
        handed_over = os.stat(folder).st_uid == os.getuid() != os.stat(f"{folder}/..").st_uid
    except OSError:
        return False
    for mark in ("user.delegate", "trusted.delegate"):  # systemd's
        with suppress(OSError):
            handed_over |= os.getxattr(folder, mark) == b"1"
    # A user's own systemd may set no mark, but keeps a file of what `systemd-run` asked it for.
    with suppress(KeyError, OSError):
        unit = f"{os.environ['XDG_RUNTIME_DIR']}/systemd/transient/{os.path.basename(folder)}"
        handed_over |= "Delegate=yes" in _words(unit)
    return handed_over and os.access(f"{folder}/cgroup.subtree_control", os.W_OK)


def _own_path(controller: str = "") -> str:
    """This process's place in the unified hierarchy, or in a controller's own older one."""
    with suppress(OSError), open(MEMBERSHIP) as lines:
        for line in lines:
            _, controllers, path = line.rstrip("\n").split(":", 2)
            if controller in controllers.split(","):
                return path
    return "/"


def _words(path: str) -> list[str]:
    with open(path) as file:
        return file.read().split()


def _write(path: str, value: int | str) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    try:
        os.write(descriptor, str(value).encode())
    finally:
        os.close(descriptor)
