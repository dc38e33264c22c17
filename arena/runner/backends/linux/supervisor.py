"""The supervisor process, which starts bots, kills those that exceed a limit, and cleans up after them.

It has no threads, so it can fork safely. It is not pinned to a core, so a bot cannot crowd it out. It has
its own session, so it survives to clean up when the arena is killed.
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

from arena.runner.backends.linux import bubblewrap, cgroup, system
from arena.runner.backends.linux.sandboxed_process import SandboxedProcess
from arena.runner.launcher import ExitStatus, LaunchSpec, Resources

_STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
_POLL_SECONDS = 0.02  # between checks of the limits; `arena doctor` and docs/security.md give this rate
_MOST_IDLE = 8  # enough for a bot and the three house bots, each in both seats


class _Supervisor:
    """Answers the arena's requests, which are lines of JSON on a socket, and polls the running bots."""

    def __init__(self, channel: socket.socket, scratch_prefix: str) -> None:
        self._channel, self._scratch_prefix = channel, scratch_prefix
        self._running: dict[int, SandboxedProcess] = {}  # by process group id
        self._idle: list[SandboxedProcess] = []  # sandboxes in which only a fork server runs, oldest first
        self._poller = select.poll()
        self._poller.register(channel, select.POLLIN)

    def serve(self) -> None:
        next_poll = 0.0
        while True:
            wait_ms = max(0, next_poll - time.monotonic()) * 1000 if self._running else None
            if self._await_request(wait_ms):
                self._channel.sendall(json.dumps(self._answer(*self._receive())).encode() + b"\n")
            if time.monotonic() >= next_poll:
                for process in self._running.values():
                    process.enforce_limits()
                next_poll = time.monotonic() + _POLL_SECONDS

    def destroy_all(self) -> None:
        with ExitStack() as stack:  # so that one failure does not spare the rest
            for process in [*self._running.values(), *self._idle]:
                stack.callback(process.destroy)

    def _await_request(self, wait_ms: float | None) -> bool:
        """Wait for a request or a proxied system call, and perform any such call.

        Return whether the arena has sent a request.
        """
        ready = dict(self._poller.poll(wait_ms))
        for process in self._running.values():
            if process.proxy and (events := ready.get(process.proxy.listener)):
                if events & select.POLLIN:
                    process.proxy.answer()
                elif events & select.POLLHUP:  # the bot's last process has ended
                    self._poller.unregister(process.proxy.listener)
        return self._channel.fileno() in ready

    def _answer(self, request: dict[str, Any], streams: list[int]) -> Any:
        if "stop" in request:
            return self._stop(self._running[request["stop"]], request["patience"], request["reuse"])
        spec = LaunchSpec(*request["start"])
        try:
            process = self._start(spec._replace(resources=Resources(*spec.resources)), streams)
        except OSError as error:
            return {"error": f"{error.filename}: {error.strerror}" if error.filename else str(error)}
        finally:
            for stream in streams:
                os.close(stream)
        return {
            "group": process.group.leader,
            "helper_pids": process.group.helper_pids,
            "cgroup": process.cgroup and process.cgroup.path,
        }

    def _start(self, spec: LaunchSpec, streams: list[int]) -> SandboxedProcess:
        if not bubblewrap.supports_fork_server(spec):
            spec = spec._replace(preload=())
        process = self._start_in_idle_sandbox(spec, streams) or self._start_in_new_sandbox(spec, streams)
        self._running[process.group.leader] = process
        if process.proxy:
            self._poller.register(process.proxy.listener, select.POLLIN)
        return process

    def _start_in_idle_sandbox(self, spec: LaunchSpec, streams: list[int]) -> SandboxedProcess | None:
        if process := next((process for process in self._idle if process.spec == spec), None):
            self._idle.remove(process)
            if process.restart(streams):
                return process
            process.destroy()
        return None

    def _start_in_new_sandbox(self, spec: LaunchSpec, streams: list[int]) -> SandboxedProcess:
        scratch = self._scratch_prefix + os.urandom(4).hex()
        parent = cgroup.delegated_parent()
        own_cgroup = cgroup.Cgroup(f"{parent}/{os.path.basename(scratch)}") if parent else None
        return SandboxedProcess(spec, scratch, own_cgroup, streams)

    def _stop(self, process: SandboxedProcess, patience: float, reuse: bool) -> ExitStatus:
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and not process.has_ended(wait_seconds=0.001):
            self._await_request(0)  # it may delete its temporary files as it exits
        del self._running[process.group.leader]
        if process.proxy:
            with suppress(KeyError):
                self._poller.unregister(process.proxy.listener)
        if not (reuse and (status := process.status_if_reusable())):
            return process.destroy()
        self._idle.append(process)
        if len(self._idle) > _MOST_IDLE:
            self._idle.pop(0).destroy()
        return status

    def _receive(self) -> tuple[dict[str, Any], list[int]]:
        """Read one request, and the descriptors that came with it."""
        line, streams = b"", list[int]()
        while not line.endswith(b"\n"):
            data, received, _, _ = socket.recv_fds(self._channel, 1 << 16, 3)
            if not data:
                raise EOFError
            line, streams = line + data, streams + received
        for stream in streams:
            os.set_inheritable(stream, False)
        return json.loads(line), streams


def main() -> None:
    """Run the supervisor, which starts and watches bots, until the arena closes its socket.

    The command-line arguments are that socket's descriptor, and the prefix for scratch folders' paths.
    """
    descriptor, scratch_prefix = sys.argv[1:]
    channel = socket.socket(fileno=int(descriptor))
    channel.set_inheritable(False)

    def hang_up(*_: object) -> None:
        """Handle a stop signal by shutting the arena's socket, which ends the supervisor's loop.

        Raising an exception instead could lose track of a bot that is starting.
        """
        with suppress(OSError):
            channel.shutdown(socket.SHUT_RDWR)

    for number in _STOP_SIGNALS:
        signal.signal(number, hang_up)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    system.prctl(system.SET_CHILD_SUBREAPER, 1)
    supervisor = _Supervisor(channel, scratch_prefix)
    try:
        with suppress(EOFError, ConnectionError):
            supervisor.serve()
    finally:
        supervisor.destroy_all()
