"""Has the kernel enforce a bot's limits, where a cgroup (version 2) has been delegated to the arena.

A cgroup may either hold processes or limit its children. So the arena's own processes move into one child
cgroup, and each bot gets another.
"""

import os
from contextlib import suppress
from functools import cache

from arena.runner.launcher import Resources

MOUNT, MEMBERSHIP = "/sys/fs/cgroup", "/proc/self/cgroup"
_ARENA_CGROUP = "dice-arena"
_CONTROLLERS = ("memory", "pids")


class Cgroup:
    """One bot's control group, through which the kernel limits its memory and processes, and pauses it."""

    def __init__(self, path: str) -> None:
        self.path = path

    def create(self, resources: Resources) -> None:
        os.mkdir(self.path)
        _write(f"{self.path}/memory.max", resources.memory_mb << 20)
        _write(f"{self.path}/memory.oom.group", 1)  # kill all the bot's processes together
        _write(f"{self.path}/pids.max", resources.tasks)
        with suppress(FileNotFoundError):  # a kernel without swap
            _write(f"{self.path}/memory.swap.max", 0)

    def enter(self) -> None:
        """Move the calling process into this cgroup."""
        _write(f"{self.path}/cgroup.procs", 0)

    def freeze(self, frozen: bool) -> None:
        """Pause or resume the bot. Unlike SIGSTOP, a bot cannot undo this with a timer that sends SIGCONT."""
        _write(f"{self.path}/cgroup.freeze", int(frozen))

    def limit_exceeded(self) -> str:
        """Return "memory" or "processes" if the kernel has had to enforce that limit on the bot."""
        if self._count("memory.events", "oom"):
            return "memory"
        return "processes" if self._count("pids.events", "max") else ""

    def oom_kills(self) -> int:
        """Return how many of the bot's processes were killed for lack of memory, its own or the machine's."""
        return self._count("memory.events", "oom_kill")

    def remove(self) -> None:
        with suppress(OSError):
            os.rmdir(self.path)

    def _count(self, file: str, event: str) -> int:
        words = _words(f"{self.path}/{file}")
        return int(words[words.index(event) + 1])


def cpu_quotas() -> list[float]:
    """Return the CPU quotas, in cores, of this process's cgroup and its ancestors, in version 1 or 2."""
    quotas = []
    for controller, files in [("", ["cpu.max"]), ("cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"])]:
        # A container may see its path from the host's root, but have only the end of that path mounted.
        steps = _own_path(controller).split("/")
        for depth in range(len(steps)):
            folder = os.path.join(MOUNT, controller, *steps[: depth + 1])
            with suppress(OSError, ValueError):  # no limit is "max", or -1
                quota, period = (int(word) for file in files for word in _words(f"{folder}/{file}"))
                quotas += [quota / period] if quota > 0 else []
    return quotas


@cache
def delegated_parent() -> str | None:
    """Prepare the cgroup under which each bot's is made, and return its path.

    Return None if the system has not delegated a cgroup to the arena.
    """
    path = _own_path().removesuffix(f"/{_ARENA_CGROUP}")
    # The root cgroup that a container sees was delegated to the container, and not to the arena.
    if path in ("", "/") or not is_delegated(folder := MOUNT + path):
        return None
    for _ in range(20):  # new processes may start in the cgroup while it is being emptied
        with suppress(OSError):
            os.makedirs(f"{folder}/{_ARENA_CGROUP}", exist_ok=True)
            for pid in _words(f"{folder}/cgroup.procs"):
                with suppress(ProcessLookupError):
                    _write(f"{folder}/{_ARENA_CGROUP}/cgroup.procs", pid)
            _write(f"{folder}/cgroup.subtree_control", " ".join(f"+{name}" for name in _CONTROLLERS))
            return folder
    return None


def is_delegated(folder: str) -> bool:
    """Return whether a cgroup was delegated to this user, with the controllers that the arena needs.

    Write access does not prove that: root always has it, and so do users throughout their own session.
    """
    try:
        if not set(_CONTROLLERS) <= set(_words(f"{folder}/cgroup.controllers")):
            return False
        handed_over = os.stat(folder).st_uid == os.getuid() != os.stat(f"{folder}/..").st_uid
    except OSError:
        return False
    for mark in ("user.delegate", "trusted.delegate"):  # set by systemd
        with suppress(OSError):
            handed_over |= os.getxattr(folder, mark) == b"1"
    # A user's own systemd may set no mark, but keeps a file of what `systemd-run` asked it for.
    with suppress(KeyError, OSError):
        unit = f"{os.environ['XDG_RUNTIME_DIR']}/systemd/transient/{os.path.basename(folder)}"
        handed_over |= "Delegate=yes" in _words(unit)
    return handed_over and os.access(f"{folder}/cgroup.subtree_control", os.W_OK)


def _own_path(controller: str = "") -> str:
    """Return the path of this process's cgroup in version 2, or in version 1 for a named controller."""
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
