"""The bubblewrap sandbox, which gives a bot namespaces that hold only its own files and its runtime."""

import json
import os
import resource
import select
import stat
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from arena.runner.backends.linux.system import DEVICES
from arena.runner.launcher import LaunchSpec


class _Installed(NamedTuple):
    """The `bwrap` program on this machine."""

    path: str
    setuid: bool
    sizes_tmpfs: bool


class BwrapProcess:
    """One run of `bwrap`. It reports on its new sandbox, then waits for `unblock` before it runs the bot."""

    def __init__(self, spec: LaunchSpec, scratch: str) -> None:
        self._spec, self._scratch = spec, scratch
        self._bwrap = _installed()
        self.setuid, self.has_tmpfs = self._bwrap.setuid, self._bwrap.sizes_tmpfs
        self.limits_tasks = False
        self.init_pid: int | None = None  # the sandbox's first process: bwrap's own, or a fork server
        (self._info, self._info_writer), (self._block, self._block_writer) = os.pipe(), os.pipe()
        self._open = [self._info, self._info_writer, self._block, self._block_writer]

    def command(self, environment: dict[str, str], seccomp_filter: bytes) -> list[str]:
        """Return the bwrap command line that runs the bot. Paths are the same in the sandbox as outside.

        Call this in the forked child that will run the command, as it makes descriptors inheritable.
        """
        spec, scratch = self._spec, self._scratch
        filter_fd, writer = os.pipe()
        os.write(writer, seccomp_filter)
        os.close(writer)
        # No --new-session: the supervisor has made one, and relies on its process group.
        words = [self._bwrap.path, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        words += ["--hostname", "arena", "--chdir", spec.folder]
        if spec.preload:  # the fork server takes the place of bwrap's own first process
            words.append("--as-pid-1")
        for flag, descriptor in [
            ("--seccomp", filter_fd),
            ("--info-fd", self._info_writer),
            ("--block-fd", self._block),
        ]:
            os.set_inheritable(descriptor, True)
            words += [flag, str(descriptor)]
        for name, value in environment.items():  # a setuid bwrap would not inherit TMPDIR
            words += ["--setenv", name, value]
        for path in _outermost([*spec.readable, spec.folder]):
            words += ["--ro-bind-try", path, path]
        for path in filter(os.path.exists, spec.hidden):
            empty_folder = ["--tmpfs", path, "--remount-ro", path]
            words += empty_folder if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
        if spec.may_write_folder:
            words += ["--bind", spec.folder, spec.folder]
        for path in DEVICES:
            words += ["--dev-bind", path, path]
        for name, target in [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")]:
            words += ["--symlink", f"/proc/self/fd{target}", f"/dev/{name}"]
        if self.has_tmpfs:
            # The size is rounded up to one page past the limit, so a full tmpfs means the limit is exceeded.
            words += ["--size", str((spec.resources.disk_mb << 20) + 1), "--tmpfs", scratch]
        else:
            words += ["--bind", scratch, scratch]
        # Semaphores live in /dev/shm. It becomes a link to the scratch folder, unless it holds a mount.
        if not any(path.startswith("/dev/shm/") for path in (scratch, spec.folder)):
            words += ["--symlink", scratch, "/dev/shm"]
        return [*words, "--proc", "/proc", "--remount-ro", "/proc", "--remount-ro", "/", "--", *spec.command]

    def unblock(self) -> None:
        """Limit the number of processes in the new sandbox, and let bwrap go on to run the bot."""
        self._close(self._info_writer)
        info = b""
        while b"}" not in info and (more := os.read(self._info, 4096)):
            info += more
        with suppress(ValueError, OSError):  # bwrap has failed, which its exit status will show
            self.init_pid = init = int(json.loads(info)["child-pid"])
            # Set any earlier, the limit would count all of this user's processes.
            if _counts_tasks_apart(init):
                tasks = self._spec.resources.tasks + 1  # the sandbox's first process counts too
                resource.prlimit(init, resource.RLIMIT_NPROC, (tasks, tasks))
                self.limits_tasks = True
        os.write(self._block_writer, b".")
        self._close(self._info, self._block_writer)

    def is_set_up(self) -> bool:
        """Return whether bwrap has finished setting up the sandbox.

        It shows that by reading the byte that `unblock` wrote. Until then, a failure is not the bot's.
        """
        poller = select.poll()
        poller.register(self._block, select.POLLIN)
        return not any(events & select.POLLIN for _, events in poller.poll(0))

    def open_tmpfs(self) -> int | None:
        """Return a descriptor of the sandbox's scratch folder, or None if no tmpfs is mounted there yet."""
        with suppress(OSError):
            if self.has_tmpfs and self.is_set_up():
                return os.open(f"/proc/{self.init_pid}/root{self._scratch}", os.O_PATH)
        return None

    def close(self) -> None:
        self._close(*self._open)

    def _close(self, *descriptors: int) -> None:
        for descriptor in descriptors:
            self._open.remove(descriptor)
            os.close(descriptor)


def supports_fork_server(spec: LaunchSpec) -> bool:
    """Return whether a bot may be started by a fork server, a Python that waits in its sandbox to save time.

    That needs bubblewrap with a private tmpfs, and enough memory for a second Python.
    """
    return spec.sandbox == "bubblewrap" and _installed().sizes_tmpfs and spec.resources.memory_mb >= 64


def exit_code(status: int) -> int:
    """Convert bwrap's exit status, where a fatal signal N is 128 + N, to Python's form, where it is -N."""
    return 128 - status if 128 < status <= 128 + 64 else status


@cache
def _installed() -> _Installed:
    found = [path for place in os.get_exec_path() if os.access(path := f"{place}/bwrap", os.X_OK)]
    if not found:
        raise OSError("bwrap is not installed")
    setuid = bool(os.stat(found[0]).st_mode & stat.S_ISUID)
    if setuid:  # a setuid bwrap refuses --size
        return _Installed(found[0], setuid, sizes_tmpfs=False)
    with open(found[0], "rb") as program:  # quicker than running `bwrap --help`
        return _Installed(found[0], setuid, sizes_tmpfs=b"--size" in program.read())


def _counts_tasks_apart(init: int) -> bool:
    """Return whether RLIMIT_NPROC would count only the processes in the sandbox whose first pid is `init`.

    It does in a separate user namespace since Linux 5.14, except for root.
    """
    major, minor = os.uname().release.replace("-", ".").split(".")[:2]
    apart = os.readlink(f"/proc/{init}/ns/user") != os.readlink("/proc/self/ns/user")
    return apart and os.getuid() != 0 and (int(major), int(minor)) >= (5, 14)


def _outermost(paths: list[str]) -> list[str]:
    """Return the paths that lie inside no other in the list, so that the sandbox needs fewer, slow mounts."""
    kept: list[str] = []
    for path in sorted(set(paths)):
        if not any(path.startswith(f"{outer}/") for outer in kept):
            kept.append(path)
    return kept
