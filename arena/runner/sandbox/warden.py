"""The warden process: starts bots, kills those that break a quota, and leaves nothing behind.

It has no threads, so it can fork safely; it is not pinned, so a bot cannot crowd it out; and it
has its own session, so it is still there to clean up when the arena has been killed.
"""

import json
import os
import select
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress
from typing import Any

from arena.runner.sandbox import bubblewrap, cgroup, kernel
from arena.runner.sandbox.order import Ending, Order, Quota
from arena.runner.sandbox.ward import Ward

STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_ROUND_SECONDS = 0.02
_MOST_VACANT = 4  # a pair of bots, in both seats


class _Warden:
    def __init__(self, channel: socket.socket, scratch_prefix: str) -> None:
        self._channel, self._scratch_prefix = channel, scratch_prefix
        self._wards: dict[int, Ward] = {}
        self._vacant: list[Ward] = []  # oldest first; only their keepers are running
        self._poller = select.poll()
        self._poller.register(channel, select.POLLIN)

    def watch(self) -> None:
        next_round = 0.0
        while True:
            wait_ms = max(0, next_round - time.monotonic()) * 1000 if self._wards else None
            ready = dict(self._poller.poll(wait_ms))
            for ward in self._wards.values():
                if ward.broker and (events := ready.get(ward.broker.listener)):
                    if events & select.POLLIN:
                        ward.broker.answer()
                    elif events & select.POLLHUP:  # its last process has gone
                        self._poller.unregister(ward.broker.listener)
            if self._channel.fileno() in ready:
                self._channel.sendall(json.dumps(self._answer(*self._receive())).encode() + b"\n")
            if time.monotonic() >= next_round:
                for ward in self._wards.values():
                    ward.inspect()
                next_round = time.monotonic() + _ROUND_SECONDS

    def release_all(self) -> None:
        with ExitStack() as releases:
            for ward in [*self._wards.values(), *self._vacant]:
                releases.callback(ward.release)

    def _answer(self, request: dict[str, Any], streams: list[int]) -> Any:
        if "release" in request:
            return self._release(self._wards.pop(request["release"]), request["patience"], request["keep"])
        order = Order(*request["start"])
        try:
            return self._start(order._replace(quota=Quota(*order.quota)), streams).started()
        except OSError as error:
            return f"{error.filename}: {error.strerror}" if error.filename else str(error)
        finally:
            for stream in streams:
                os.close(stream)

    def _start(self, order: Order, streams: list[int]) -> Ward:
        if not bubblewrap.can_have_keeper(order):
            order = order._replace(preload=())
        ward = self._start_again(order, streams) or self._start_anew(order, streams)
        self._wards[ward.group.leader] = ward
        if ward.broker:
            self._poller.register(ward.broker.listener, select.POLLIN)
        return ward

    def _start_again(self, order: Order, streams: list[int]) -> Ward | None:
        if ward := next((ward for ward in self._vacant if ward.order == order), None):
            self._vacant.remove(ward)
            if ward.start_again(streams):
                return ward
            ward.release()
        return None

    def _start_anew(self, order: Order, streams: list[int]) -> Ward:
        scratch = self._scratch_prefix + os.urandom(4).hex()
        home = None if order.sandbox == "none" else cgroup.home()
        own = cgroup.Cgroup(f"{home}/{os.path.basename(scratch)}") if home else None
        return Ward(order, scratch, own, streams)

    def _release(self, ward: Ward, patience: float, keep: bool) -> Ending:
        if ward.broker:
            with suppress(KeyError):
                self._poller.unregister(ward.broker.listener)
        ward.wait(patience)
        if not (keep and (ending := ward.vacated())):
            return ward.release()
        self._vacant.append(ward)
        if len(self._vacant) > _MOST_VACANT:
            self._vacant.pop(0).release()
        return ending

    def _receive(self) -> tuple[dict[str, Any], list[int]]:
        line, streams = b"", list[int]()
        while not line.endswith(b"\n"):
            data, received, _, _ = socket.recv_fds(self._channel, 1 << 16, 3)
            if not data:
                raise EOFError
            line, streams = line + data, streams + received
        for stream in streams:
            os.set_inheritable(stream, False)
        return json.loads(line), streams


def serve(channel_fd: int, scratch_prefix: str) -> None:
    """Answers one request at a time until the other end closes, for whatever reason."""
    channel = socket.socket(fileno=channel_fd)
    channel.set_inheritable(False)

    def hang_up(*_: object) -> None:
        """Raises nothing, so that no signal can come between starting a bot and knowing of it."""
        with suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)

    for number in STOP_SIGNALS:
        signal.signal(number, hang_up)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    if sys.platform == "linux":
        kernel.prctl(kernel.SET_CHILD_SUBREAPER, 1)
    warden = _Warden(channel, scratch_prefix)
    try:
        with suppress(EOFError, ConnectionError):
            warden.watch()
    finally:
        warden.release_all()
