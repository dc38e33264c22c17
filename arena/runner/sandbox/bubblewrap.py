"""The stronger sandbox: bubblewrap gives the bot namespaces in which nothing else exists."""

import json
import os
import resource
import select
import stat
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from arena.runner.sandbox.order import DEVICES, Order


class _Installed(NamedTuple):
    path: str
    setuid: bool
    sizes_tmpfs: bool


class Bubble:
    """One run of bwrap, which tells us of its sandbox and then waits at a gate before it runs the bot."""

    def __init__(self, order: Order, scratch: str) -> None:
        self._order, self._scratch = order, scratch
        self._bwrap = _installed()
        self.setuid, self.has_tmpfs = self._bwrap.setuid, self._bwrap.sizes_tmpfs
        self.limits_tasks = False
        self.init: int | None = None  # the first process inside, which is bwrap's own or a keeper
        (self._news, self._their_news), (self._gate, self._key) = os.pipe(), os.pipe()
        self._open = [self._news, self._their_news, self._gate, self._key]

    def command(self, environment: dict[str, str], system_calls: bytes) -> list[str]:
        """For the process that is to become bwrap. Paths are the same inside as outside."""
        order, scratch = self._order, self._scratch
        filter_fd, writer = os.pipe()
        os.write(writer, system_calls)
        os.close(writer)
        # No --new-session: the warden has made one, and relies on its process group.
        words = [self._bwrap.path, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        words += ["--hostname", "arena", "--chdir", order.folder]
        if order.preload:  # the keeper takes the place of bwrap's own first process
            words.append("--as-pid-1")
        for flag, descriptor in [
            ("--seccomp", filter_fd),
            ("--info-fd", self._their_news),
            ("--block-fd", self._gate),
        ]:
            os.set_inheritable(descriptor, True)
            words += [flag, str(descriptor)]
        for name, value in environment.items():  # a setuid bwrap would not inherit TMPDIR
            words += ["--setenv", name, value]
        for path in _outermost([*order.readable, order.folder]):
            words += ["--ro-bind-try", path, path]
        for path in filter(os.path.exists, order.hidden):
            empty_folder = ["--tmpfs", path, "--remount-ro", path]
            words += empty_folder if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
        if order.may_write_folder:
            words += ["--bind", order.folder, order.folder]
        for path in DEVICES:
            words += ["--dev-bind", path, path]
        for name, target in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")]:
            words += ["--symlink", f"/proc/self/fd{target}", f"/dev/{name}"]
        if self.has_tmpfs:
            # Rounded up to one page past the quota, so that full means too much.
            words += ["--size", str((order.quota.disk_mb << 20) + 1), "--tmpfs", scratch]
        else:
            words += ["--bind", scratch, scratch]
        # Semaphores live in /dev/shm, which can lead to the scratch folder unless our paths lie in it.
        if not any(path.startswith("/dev/shm/") for path in (scratch, order.folder)):
            words += ["--symlink", scratch, "/dev/shm"]
        return [*words, "--proc", "/proc", "--remount-ro", "/proc", "--remount-ro", "/", "--", *order.command]

    def admit(self) -> None:
        """Limits the new sandbox's processes, and opens the gate."""
        self._close(self._their_news)
        news = b""
        while b"}" not in news and (more := os.read(self._news, 4096)):
            news += more
        with suppress(ValueError, OSError):  # it has failed, which shows when it ends
            self.init = init = int(json.loads(news)["child-pid"])
            # Set any earlier, the limit would count all of this user's processes.
            if _counts_tasks_apart(init):
                resource.prlimit(init, resource.RLIMIT_NPROC, (self._order.quota.tasks + 1,) * 2)  # with init
                self.limits_tasks = True
        os.write(self._key, b".")
        self._close(self._news, self._key)

    def is_set_up(self) -> bool:
        """Whether it has come through the gate. Until then, a failure is not the bot's."""
        gate = select.poll()
        gate.register(self._gate, select.POLLIN)
        return not any(events & select.POLLIN for _, events in gate.poll(0))

    def open_tmpfs(self) -> int | None:
        with suppress(OSError):
            if self.is_set_up():
                return os.open(f"/proc/{self.init}/root{self._scratch}", os.O_PATH)
        return None

    def close(self) -> None:
        self._close(*self._open)

    def _close(self, *descriptors: int) -> None:
        for descriptor in descriptors:
            self._open.remove(descriptor)
            os.close(descriptor)


def can_have_keeper(order: Order) -> bool:
    """It needs a scratch folder that nothing outside can touch, and memory to spare for a second Python."""
    return order.sandbox == "bubblewrap" and _installed().sizes_tmpfs and order.quota.memory_mb >= 64


def true_status(status: int) -> int:
    """bubblewrap reports death by a signal as a shell does."""
    return 128 - status if 128 < status <= 128 + 64 else status


@cache
def _installed() -> _Installed:
    found = [path for place in os.get_exec_path() if os.access(path := f"{place}/bwrap", os.X_OK)]
    if not found:
        raise OSError("bwrap is not installed")
    setuid = bool(os.stat(found[0]).st_mode & stat.S_ISUID)
    if setuid:  # which refuses --size
        return _Installed(found[0], setuid, sizes_tmpfs=False)
    with open(found[0], "rb") as program:  # quicker than asking it for its help
        return _Installed(found[0], setuid, sizes_tmpfs=b"--size" in program.read())


def _counts_tasks_apart(init: int) -> bool:
    """Since 5.14, Linux holds each user namespace to an RLIMIT_NPROC of its own. It never holds root."""
    major, minor = os.uname().release.replace("-", ".").split(".")[:2]
    apart = os.readlink(f"/proc/{init}/ns/user") != os.readlink("/proc/self/ns/user")
    return apart and os.getuid() != 0 and (int(major), int(minor)) >= (5, 14)


def _outermost(paths: list[str]) -> list[str]:
    """Mounts take time, and one inside another adds nothing."""
    kept: list[str] = []
    for path in sorted(set(paths)):
        if not any(path.startswith(f"{outer}/") for outer in kept):
            kept.append(path)
    return kept
