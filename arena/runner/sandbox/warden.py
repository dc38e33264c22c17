"""The warden process: starts bots, kills those that break a quota, and leaves nothing behind.

It has no threads, so it can fork safely; it is not pinned, so a bot cannot crowd it out; and it
has its own session, so it is still there to clean up when the arena has been killed.
"""

import json
import os
import select
import shutil
import signal
import socket
import sys
import time
from contextlib import suppress
from typing import Any

from arena.runner.sandbox import bubblewrap, kernel
from arena.runner.sandbox.launch import launch
from arena.runner.sandbox.order import Ending, Order, Quota
from arena.runner.sandbox.usage import Group, folder_exceeds

_ROUND_SECONDS = 0.02
_UNNAMED_SECONDS = 0.1  # looking for deleted files costs more than all the rest of a round


class Ward:
    """One bot, or one build."""

    def __init__(self, order: Order, scratch: str, streams: list[int]) -> None:
        self.order, self.scratch = order, scratch
        self.breach, self.most_memory = "", 0
        self._unnamed, self._unnamed_due = 0, 0.0
        os.mkdir(scratch, 0o700)
        try:
            self.group = Group(launch(order, scratch, streams))
        except OSError:
            os.rmdir(scratch)
            raise

    def inspect(self) -> None:
        self.breach = self.breach or self._broken_quota()
        if self.breach or self._has_exited():
            self._kill()
        for pid in self.group.members():
            if pid != self.group.leader:  # orphans become ours, and would pile up as zombies
                with suppress(ChildProcessError):
                    os.waitpid(pid, os.WNOHANG)

    def release(self, patience: float) -> Ending:
        deadline = time.monotonic() + patience
        while not (exited := self._has_exited()) and time.monotonic() < deadline:
            time.sleep(0.001)
        self.breach = self.breach or self._broken_quota()
        # The leader is reaped only now, so that its id cannot pass to a stranger before this.
        self._kill()
        status = os.waitstatus_to_exitcode(os.waitpid(self.group.leader, 0)[1])
        with suppress(ChildProcessError):
            while True:
                os.waitpid(-self.group.leader, 0)
        remove_tree(self.scratch)
        if self.order.sandbox == "bubblewrap":
            status = bubblewrap.true_status(status)
        return Ending(
            status if exited or status != -signal.SIGKILL else None, self.breach, self.most_memory >> 20
        )

    def _broken_quota(self) -> str:
        quota = self.order.quota
        if self.group.tasks() > quota.tasks:
            return "processes"
        memory = self.group.memory(exact_above=quota.memory_mb << 20)
        self.most_memory = max(self.most_memory, memory)
        if memory > quota.memory_mb << 20:
            return "memory"
        # An old reading may only be 0, or a file that has since been closed would still count.
        if (now := time.monotonic()) >= self._unnamed_due or self._unnamed:
            self._unnamed, self._unnamed_due = self.group.unnamed_bytes(), now + _UNNAMED_SECONDS
        room = (quota.disk_mb << 20) - self._unnamed
        folders = [self.scratch, self.order.folder] if self.order.may_write_folder else [self.scratch]
        return "disk" if any(folder_exceeds(folder, room, quota.files) for folder in folders) else ""

    def _has_exited(self) -> bool:
        if not hasattr(os, "waitid"):  # macOS before Python 3.13: the status is learnt at release
            return False
        return os.waitid(os.P_PID, self.group.leader, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def _kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.group.leader, signal.SIGKILL)


def serve(channel_fd: int, scratch_prefix: str) -> None:
    """Answers one request at a time until the other end closes, for whatever reason."""
    channel = socket.socket(fileno=channel_fd)
    channel.set_inheritable(False)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    if sys.platform == "linux":
        kernel.prctl(kernel.SET_CHILD_SUBREAPER, 1)
    wards: dict[int, Ward] = {}
    next_round = 0.0
    try:
        while True:
            wait = max(0, next_round - time.monotonic()) if wards else None
            if select.select([channel], [], [], wait)[0]:
                request, streams = _receive(channel)
                channel.sendall(json.dumps(_answer(request, streams, wards, scratch_prefix)).encode() + b"\n")
            if time.monotonic() >= next_round:
                for ward in wards.values():
                    ward.inspect()
                next_round = time.monotonic() + _ROUND_SECONDS
    except (EOFError, ConnectionError):
        pass
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for ward in wards.values():
            ward.release(patience=0)


def remove_tree(folder: str) -> None:
    try:
        shutil.rmtree(folder)
    except (OSError, RecursionError):  # a bot may leave folders that are locked, or very deep
        os.spawnlp(os.P_WAIT, "chmod", "chmod", "-R", "u+rwx", folder)
        os.spawnlp(os.P_WAIT, "rm", "rm", "-rf", folder)


def _answer(request: dict[str, Any], streams: list[int], wards: dict[int, Ward], prefix: str) -> Any:
    if "release" in request:
        return wards.pop(request["release"]).release(request["patience"])
    order = Order(*request["start"])
    try:
        ward = Ward(order._replace(quota=Quota(*order.quota)), prefix + os.urandom(8).hex(), streams)
    except OSError as error:
        return str(error)
    finally:
        for stream in streams:
            os.close(stream)
    wards[ward.group.leader] = ward
    return ward.group.leader


def _receive(channel: socket.socket) -> tuple[dict[str, Any], list[int]]:
    line, streams = b"", list[int]()
    while not line.endswith(b"\n"):
        data, received, _, _ = socket.recv_fds(channel, 1 << 16, 3)
        if not data:
            raise EOFError
        line, streams = line + data, streams + received
    for stream in streams:
        os.set_inheritable(stream, False)
    return json.loads(line), streams
