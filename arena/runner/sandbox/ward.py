"""One bot, or one build, in the warden's charge: from its start until nothing of it is left.

If its sandbox has a keeper, the ward may outlast the bot, and start it again.
"""

import os
import signal
import time
from contextlib import ExitStack, suppress

from arena.runner.sandbox import bubblewrap, folders
from arena.runner.sandbox.broker import Broker
from arena.runner.sandbox.cgroup import Cgroup
from arena.runner.sandbox.keeper_line import KeeperLine
from arena.runner.sandbox.launch import Cell, launch
from arena.runner.sandbox.order import Ending, Order, Quota, Started
from arena.runner.sandbox.usage import Group, machine_memory_kills

_UNNAMED_SECONDS = 0.1  # looking for deleted files costs more than all the rest of a round
_FULL = 1 << 20  # a disk with less room than this
_TIGHT = 64 << 20  # with less than this, a failure may have come of filling it for a moment
_FORK_SERVER_MB = 2  # the pages of a fork server that its bot has copied, and so no longer shares


def _with_helpers(order: Order) -> Quota:
    """The limits for a cgroup, which holds the sandbox's own processes as well as the bot's."""
    quota = order.quota
    return quota._replace(
        tasks=quota.tasks + (2 if order.sandbox == "bubblewrap" else 0),
        memory_mb=quota.memory_mb + (_FORK_SERVER_MB if order.preload else 0),
    )


class Ward:
    def __init__(self, order: Order, scratch: str, cgroup: Cgroup | None, streams: list[int]) -> None:
        self.order, self._scratch, self._cgroup = order, scratch, cgroup
        self._breach = self._trouble = ""
        self._most_memory, self._unnamed, self._unnamed_due = 0, 0, 0.0
        self._tmpfs: int | None = None
        self._bubble: bubblewrap.Bubble | None = None
        self._keeper: KeeperLine | None = None
        self.broker: Broker | None = None
        with ExitStack() as undo:
            if order.sandbox == "bubblewrap":
                self._bubble = bubblewrap.Bubble(order, scratch)
                undo.callback(self._bubble.close)
            self._on_disk = [order.folder] if order.may_write_folder else []
            if not (self._bubble and self._bubble.has_tmpfs):
                os.mkdir(scratch, 0o700)
                undo.callback(folders.remove_tree, scratch)
                self._on_disk.append(scratch)
            if cgroup:
                undo.callback(cgroup.remove)
                cgroup.create(_with_helpers(order))
            self._earlier_kills = self._memory_kills()
            cell = Cell(scratch, cgroup, self._bubble)
            if order.preload:
                self._keeper = KeeperLine()
                undo.callback(self._keeper.close)
                self._keeper.start_bot(streams)
                streams = [self._keeper.theirs.fileno()] * 3
            leader, listener = launch(order, cell, streams)
            if self._keeper:
                self._keeper.theirs.close()
            if listener is not None:
                undo.callback(os.close, listener)
                self.broker = Broker(listener, order.writable(scratch))
            if self._bubble:
                self._bubble.admit()
            init = self._bubble and self._bubble.init
            self.group = Group(leader, bystanders=[leader, init] if init else [])
            self._undo = undo.pop_all()

    def start_again(self, streams: list[int]) -> bool:
        """For a ward that was vacated. False if its keeper has since been killed."""
        if not self._keeper or self._has_exited():
            return False
        self._most_memory, self._earlier_kills = 0, self._memory_kills()
        self._keeper.start_bot(streams)
        return True

    def started(self) -> Started:
        return Started(self.group.leader, self.group.bystanders, self._cgroup.path if self._cgroup else None)

    def inspect(self) -> None:
        self._judge()
        if self._breach or self._trouble or self._has_exited():
            self._kill()
        for pid in self.group.members():
            if pid != self.group.leader:  # orphans become ours, and would pile up as zombies
                with suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)

    def wait(self, patience: float) -> None:
        """Gives the bot so long to end by itself."""
        deadline = time.monotonic() + patience
        while not self._has_exited() and time.monotonic() < deadline:
            if not self._keeper:
                time.sleep(0.001)
            elif self._keeper.is_vacant(patience=0.001):
                return

    def vacated(self) -> Ending | None:
        """How its bot ended, if the sandbox can serve again. Otherwise it must be released."""
        if not (self._keeper and self._keeper.is_vacant()):
            return None
        self._judge()
        return None if self._breach or self._trouble else self._ending(0)

    def release(self) -> Ending:
        exited, vacant = self._has_exited(), self._keeper and self._keeper.is_vacant()
        with self._undo:
            self._judge()
            # The leader is reaped only now, so that its id cannot pass to a stranger before this.
            self._kill()
            status = os.waitstatus_to_exitcode(os.waitpid(self.group.leader, 0)[1])
            with suppress(ChildProcessError):
                while True:
                    os.waitpid(-self.group.leader, 0)
            if self._bubble:
                status = bubblewrap.true_status(status)
            if exited and status and not (self._breach or self._trouble):
                self._trouble = self._excuse(status)
        return self._ending(0 if vacant else status if exited or status != -signal.SIGKILL else None)

    def _ending(self, status: int | None) -> Ending:
        return Ending(
            status=status,
            breach=self._breach,
            memory_mb=self._most_memory >> 20,
            held=self._held(),
            trouble=self._trouble,
        )

    def _held(self) -> tuple[str, ...]:
        bubble = self._bubble
        by_kernel = {
            "memory": self._cgroup,
            "processes": self._cgroup or (bubble and bubble.limits_tasks),
            "disk": bubble and bubble.has_tmpfs,
        }
        return tuple(limit for limit, held in by_kernel.items() if held)

    def _judge(self) -> None:
        if not (self._breach or self._trouble):
            self._breach = self._broken_quota()
            self._trouble = "" if self._breach else self._disk_trouble(_FULL)

    def _broken_quota(self) -> str:
        quota = self.order.quota
        if self._cgroup and (breach := self._cgroup.breach()):
            return breach
        if self.group.tasks() > quota.tasks:
            return "processes"
        memory = self.group.memory(exact_above=quota.memory_mb << 20)
        self._most_memory = max(self._most_memory, memory)
        if memory > quota.memory_mb << 20:
            return "memory"
        return "disk" if self._has_filled_tmpfs() or self._has_filled_folder() else ""

    def _has_filled_tmpfs(self) -> bool:
        if self._tmpfs is None:
            if not (self._bubble and self._bubble.has_tmpfs) or (found := self._bubble.open_tmpfs()) is None:
                return False
            self._tmpfs = found
            self._undo.callback(os.close, found)
        disk = os.statvfs(self._tmpfs)
        return not disk.f_bavail or disk.f_files - disk.f_ffree > self.order.quota.files + 1  # and its root

    def _has_filled_folder(self) -> bool:
        if not self._on_disk:
            return False
        # An old reading may only be 0, or a file that has since been closed would still count.
        if (now := time.monotonic()) >= self._unnamed_due or self._unnamed:
            self._unnamed, self._unnamed_due = self.group.unnamed_bytes(self._on_disk), now + _UNNAMED_SECONDS
        quota = self.order.quota
        room = (quota.disk_mb << 20) - self._unnamed
        return any(folders.exceeds(folder, room, quota.files) for folder in self._on_disk)

    def _disk_trouble(self, needed: int) -> str:
        for folder in self._on_disk:
            try:
                if not folders.has_room(folder, needed):
                    return f"the disk that holds {os.path.dirname(folder)} is full. Free some disk space"
            except OSError:
                return f"{folder} was deleted while it was in use"
        return ""

    def _excuse(self, status: int) -> str:
        """Why its failure may not be its own doing."""
        if self._keeper and (failure := self._keeper.failure()):
            return failure
        if self._bubble and not self._bubble.is_set_up():
            return "bubblewrap could not set up its sandbox"
        if status == -signal.SIGKILL and self._memory_kills() > self._earlier_kills:
            return "the machine ran out of memory. Use fewer workers, or a lower --memory-mb"
        return self._disk_trouble(_TIGHT)

    def _memory_kills(self) -> int:
        return self._cgroup.memory_kills() if self._cgroup else machine_memory_kills()

    def _has_exited(self) -> bool:
        if not hasattr(os, "waitid"):  # macOS before Python 3.13: the status is learnt at release
            return False
        return os.waitid(os.P_PID, self.group.leader, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.group.leader, signal.SIGKILL)
