"""The supervisor's record of one bot or build, from its start until everything it made is removed.

With a fork server, the sandbox stays alive after the bot exits, and is reused for the bot's next series.
"""

import os
import select
import signal
import socket
import time
from contextlib import ExitStack, suppress

from arena.runner.backends.linux import bubblewrap, fork_server, system, usage
from arena.runner.backends.linux.cgroup import Cgroup
from arena.runner.backends.linux.spawn import Confinement, spawn, writable_folders
from arena.runner.backends.linux.syscall_proxy import SyscallProxy
from arena.runner.backends.unix import signal_group
from arena.runner.launcher import ExitStatus, LaunchSpec, Resources

_DELETED_FILES_SECONDS = 0.1  # between searches for deleted files, which cost more than all other checks
_DISK_FULL = 1 << 20  # a disk with fewer free bytes than this is full
_DISK_NEARLY_FULL = 64 << 20  # with fewer than this, a bot may have crashed by filling it for a moment
_FORK_SERVER_MB = 2  # the pages of a fork server that its bot has copied, and so no longer shares


class SandboxedProcess:
    """A program that the supervisor has started, with its sandbox, scratch folder and cgroup."""

    def __init__(self, spec: LaunchSpec, scratch: str, cgroup: Cgroup | None, streams: list[int]) -> None:
        self.spec, self.cgroup = spec, cgroup
        self.proxy: SyscallProxy | None = None
        self._limit_exceeded = self._infrastructure_error = ""
        self._peak_memory, self._deleted_bytes, self._deleted_bytes_due = 0, 0, 0.0
        self._tmpfs: int | None = None
        self._bwrap: bubblewrap.BwrapProcess | None = None
        self._fork_server: _ForkServerClient | None = None
        with ExitStack() as cleanup:
            if spec.sandbox == "bubblewrap":
                self._bwrap = bubblewrap.BwrapProcess(spec, scratch)
                cleanup.callback(self._bwrap.close)
            self._folders_on_disk = [spec.folder] if spec.may_write_folder else []
            if not (self._bwrap and self._bwrap.has_tmpfs):
                os.mkdir(scratch, 0o700)
                cleanup.callback(system.remove_tree, scratch)
                self._folders_on_disk.append(scratch)
            if cgroup:
                cleanup.callback(cgroup.remove)
                cgroup.create(_with_helpers(spec))
            self._earlier_oom_kills = self._oom_kills()
            if spec.preload:
                self._fork_server = _ForkServerClient()
                cleanup.callback(self._fork_server.close)
                self._fork_server.start_bot(streams)
                streams = [self._fork_server.server_end.fileno()] * 3
            leader, listener = spawn(spec, Confinement(scratch, cgroup, self._bwrap), streams)
            if self._fork_server:
                self._fork_server.server_end.close()
            if listener is not None:
                cleanup.callback(os.close, listener)
                self.proxy = SyscallProxy(listener, writable_folders(spec, scratch))
            if self._bwrap:
                self._bwrap.unblock()
            init = self._bwrap and self._bwrap.init_pid
            self.group = usage.ProcessGroup(leader, helper_pids=[leader, init] if init else [])
            self._cleanup = cleanup.pop_all()

    def restart(self, streams: list[int]) -> bool:
        """Start the bot again in the sandbox of its last series. Return False if that sandbox has died."""
        if not self._fork_server or self._has_exited():
            return False
        self._peak_memory, self._earlier_oom_kills = 0, self._oom_kills()
        self._fork_server.start_bot(streams)
        return True

    def enforce_limits(self) -> None:
        """Kill the program if it is over a limit or the machine has failed it, and reap its orphans."""
        self._check()
        if self._limit_exceeded or self._infrastructure_error or self._has_exited():
            self._kill()
        for pid in self.group.members():
            if pid != self.group.leader:  # orphans become the supervisor's children
                with suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)

    def has_ended(self, wait_seconds: float) -> bool:
        """Return whether the program has exited by itself. If not, wait for up to `wait_seconds`."""
        if self._has_exited():
            return True
        if self._fork_server:
            return self._fork_server.is_idle(wait_seconds)
        time.sleep(wait_seconds)
        return False

    def status_if_reusable(self) -> ExitStatus | None:
        """Return the bot's exit status if its sandbox can be reused, or None if it must be destroyed."""
        if not (self._fork_server and self._fork_server.is_idle()):
            return None
        self._check()
        return None if self._limit_exceeded or self._infrastructure_error else self._status(0)

    def destroy(self) -> ExitStatus:
        """Kill all the program's processes, remove its sandbox, and return how it ended."""
        exited = self._has_exited()
        only_server_left = self._fork_server and self._fork_server.is_idle()
        with self._cleanup:
            self._check()
            # The leader is reaped only after this kill, so no other process can have taken its id.
            self._kill()
            code = os.waitstatus_to_exitcode(os.waitpid(self.group.leader, 0)[1])
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-self.group.leader, 0)
            if self._bwrap:
                code = bubblewrap.exit_code(code)
            if exited and code and not (self._limit_exceeded or self._infrastructure_error):
                self._infrastructure_error = self._outside_cause(code)
        if only_server_left:  # the bot had exited with 0, and `code` is its fork server's
            return self._status(0)
        return self._status(None if code == -signal.SIGKILL and not exited else code)

    def _status(self, code: int | None) -> ExitStatus:
        bwrap = self._bwrap
        by_kernel = {
            "memory": self.cgroup,
            "processes": self.cgroup or (bwrap and bwrap.limits_tasks),
            "disk": bwrap and bwrap.has_tmpfs,
        }
        return ExitStatus(
            code=code,
            limit_exceeded=self._limit_exceeded,
            memory_mb=self._peak_memory >> 20,
            kernel_limits=[limit for limit, enforced in by_kernel.items() if enforced],
            infrastructure_error=self._infrastructure_error,
        )

    def _check(self) -> None:
        """Record the first limit that the program exceeds, or the first failure of its disk."""
        if not (self._limit_exceeded or self._infrastructure_error):
            self._limit_exceeded = self._find_limit_exceeded()
            self._infrastructure_error = "" if self._limit_exceeded else self._disk_error(_DISK_FULL)

    def _find_limit_exceeded(self) -> str:
        resources = self.spec.resources
        if self.cgroup and (limit := self.cgroup.limit_exceeded()):
            return limit
        if self.group.tasks() > resources.tasks:
            return "processes"
        memory = self.group.memory(exact_above=resources.memory_mb << 20)
        self._peak_memory = max(self._peak_memory, memory)
        if memory > resources.memory_mb << 20:
            return "memory"
        return "disk" if self._has_filled_tmpfs() or self._has_filled_folder() else ""

    def _has_filled_tmpfs(self) -> bool:
        if self._tmpfs is None:
            self._tmpfs = self._bwrap.open_tmpfs() if self._bwrap else None
            if self._tmpfs is None:
                return False
            self._cleanup.callback(os.close, self._tmpfs)
        disk = os.statvfs(self._tmpfs)
        files = disk.f_files - disk.f_ffree - 1  # without the tmpfs's own root
        return not disk.f_bavail or files > self.spec.resources.files

    def _has_filled_folder(self) -> bool:
        if not (folders := self._folders_on_disk):
            return False
        # Only a reading of 0 is reused. Any other could count a file that has since been closed.
        if (now := time.monotonic()) >= self._deleted_bytes_due or self._deleted_bytes:
            self._deleted_bytes = self.group.deleted_file_bytes(folders)
            self._deleted_bytes_due = now + _DELETED_FILES_SECONDS
        resources = self.spec.resources
        allowed = (resources.disk_mb << 20) - self._deleted_bytes
        return any(usage.folder_exceeds(folder, allowed, resources.files) for folder in folders)

    def _disk_error(self, needed_bytes: int) -> str:
        for folder in self._folders_on_disk:
            try:
                if not usage.disk_has_room(folder, needed_bytes):
                    return f"the disk that holds {os.path.dirname(folder)} is full. Free some disk space"
            except OSError:
                return f"{folder} was deleted while it was in use"
        return ""

    def _outside_cause(self, code: int) -> str:
        """Return the failure of the machine or sandbox, if any, that may explain the bot's exit `code`."""
        if self._fork_server and (failure := self._fork_server.failure()):
            return failure
        if self._bwrap and not self._bwrap.is_set_up():
            return "bubblewrap could not set up its sandbox"
        killed = code in (-signal.SIGKILL, 128 + signal.SIGKILL)  # a shell script exits with the second
        if killed and self._oom_kills() > self._earlier_oom_kills:
            return "the machine ran out of memory. Use fewer workers, or a lower memory limit"
        return self._disk_error(_DISK_NEARLY_FULL)

    def _oom_kills(self) -> int:
        return self.cgroup.oom_kills() if self.cgroup else usage.machine_oom_kills()

    def _has_exited(self) -> bool:
        return os.waitid(os.P_PID, self.group.leader, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _kill(self) -> None:
        signal_group(self.group.leader, signal.SIGKILL)


class _ForkServerClient:
    """The supervisor's end of the socket to a fork server. `fork_server.py` is the other end."""

    def __init__(self) -> None:
        self._socket, self.server_end = socket.socketpair()
        self._poller = select.poll()
        self._poller.register(self._socket, select.POLLIN)
        self._received = b""  # since the last `start_bot`

    def start_bot(self, streams: list[int]) -> None:
        self._received = b""
        with suppress(ConnectionError):  # the server has died, which its exit status will show
            socket.send_fds(self._socket, [b"."], streams)

    def is_idle(self, wait_seconds: float = 0) -> bool:
        """Return whether the fork server reports that its bot has exited and left the sandbox clean."""
        if not self._received.endswith(fork_server.IDLE):
            self._receive(wait_seconds)
        return self._received.endswith(fork_server.IDLE)

    def failure(self) -> str:
        """Return why a fork server that has exited never started the bot, or "" if it did start it."""
        self._receive(0)
        if fork_server.STARTED in self._received:
            return ""
        said = self._received.decode(errors="replace").strip().rpartition("\n")[2]
        return f"bubblewrap could not set up its sandbox{f' (it said: {said})' if said else ''}"

    def close(self) -> None:
        self._socket.close()
        self.server_end.close()

    def _receive(self, seconds: float) -> None:
        if self._poller.poll(seconds * 1000):
            with suppress(ConnectionError):
                self._received += self._socket.recv(1 << 16)


def _with_helpers(spec: LaunchSpec) -> Resources:
    """Return a bot's limits, raised to cover the sandbox's own processes, which share the bot's cgroup."""
    return spec.resources._replace(
        tasks=spec.resources.tasks + (2 if spec.sandbox == "bubblewrap" else 0),
        memory_mb=spec.resources.memory_mb + (_FORK_SERVER_MB if spec.preload else 0),
    )
