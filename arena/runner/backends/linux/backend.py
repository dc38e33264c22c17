"""The part of the Linux back end that runs inside the arena: the supervisor's client, and a bot's pipes."""

import errno
import fcntl
import glob
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import termios
import time
from array import array
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from arena.runner.backends.linux import cgroup, fork_server, system
from arena.runner.backends.linux.usage import ProcessGroup
from arena.runner.backends.unix import READ_SIZE, Pipes, signal_group
from arena.runner.launcher import ExitStatus, InfrastructureError, LaunchError, LaunchSpec, OutputSink

# Without `site` (-S), the supervisor starts in a few milliseconds and stays small, which makes forks cheap.
SUPERVISOR_COMMAND = [
    sys.executable,
    "-I",
    "-S",
    "-c",
    "import gc, sys; gc.set_threshold(50_000); sys.path.append(sys.argv.pop(1)); "
    "from arena.runner.backends.linux.supervisor import main; main()",
    str(Path(__file__).resolve().parents[4]),
]
REPLY_SECONDS = 60  # after which a silent supervisor counts as frozen
# Java prints this about the options that the sandbox gives it. It is not the bot's own output.
_JAVA_NOTE = re.compile(rb"NOTE: Picked up JDK_JAVA_OPTIONS: .*\n?")

_core_claims: list[socket.socket] = []  # kept open until this process ends


class LinuxBackend:
    """Implements `launcher.Backend` on Linux, by sending requests to a supervisor.

    The supervisor is a separate process that starts the sandboxed bots and enforces their limits.
    """

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(REPLY_SECONDS)
        self._replies = self._channel.makefile("rb")
        self._running: set[int] = set()  # process group ids
        self._prefix = f"arena-scratch-{os.urandom(4).hex()}"  # of the names of scratch folders and cgroups
        self._temporary = os.path.realpath(tempfile.gettempdir())
        with theirs:
            self._supervisor = subprocess.Popen(
                [*SUPERVISOR_COMMAND, str(theirs.fileno()), os.path.join(self._temporary, self._prefix)],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def start(self, spec: LaunchSpec, sink: OutputSink) -> "LinuxProcess":
        return LinuxProcess(self, spec, sink)

    def claim_core(self) -> int | None:
        """Pin the calling thread to the core with the fewest workers on it, and return the core's number.

        The claim is a bound abstract socket, which other arenas can see and the kernel frees at exit.
        """
        _core_claims.append(claim := socket.socket(socket.AF_UNIX))
        cores = sorted(os.sched_getaffinity(0))
        places = ((core, sharers) for sharers in count() for core in cores)
        core = next(core for core, sharers in places if _bind(claim, f"\0dice-arena/core/{core}/{sharers}"))
        os.sched_setaffinity(0, {core})
        return core

    def abort(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._supervisor.send_signal(signal.SIGCONT)  # a stopped supervisor would never exit
        with suppress(subprocess.TimeoutExpired):
            self._supervisor.wait(REPLY_SECONDS)
        self._supervisor.kill()
        if self._supervisor.wait() != 0:
            self._clean_up_for_killed_supervisor()
        self._running.clear()

    def close(self) -> None:
        self.abort()
        self._replies.close()
        self._channel.close()

    @staticmethod
    def available_cores() -> int:
        cores = len(os.sched_getaffinity(0))
        return max(1, round(min([cores, *cgroup.cpu_quotas()])))

    @staticmethod
    def remove_tree(folder: str) -> None:
        system.remove_tree(folder)

    @staticmethod
    def python_startup_files() -> dict[str, bytes]:
        # Python runs every line of a .pth file that begins with `import` as it starts.
        hook = f"{fork_server.VARIABLE!r} in os.environ and __import__('_arena_fork_server').install()"
        return {
            "_arena_fork_server.py": Path(fork_server.__file__).read_bytes(),
            "arena.pth": f"import os; {hook}\n".encode(),
        }

    def request_start(
        self, spec: LaunchSpec, streams: list[int]
    ) -> tuple[ProcessGroup, cgroup.Cgroup | None]:
        """Have the supervisor start a program with the descriptors in `streams` as stdin, stdout and stderr.

        Return the program's process group, and its cgroup if it has one.
        """
        reply = self._request({"start": spec}, streams)
        if "error" in reply:
            raise LaunchError(reply["error"])
        self._running.add(reply["group"])
        group = ProcessGroup(reply["group"], reply["helper_pids"])
        return group, cgroup.Cgroup(reply["cgroup"]) if reply["cgroup"] else None

    def request_stop(self, group: ProcessGroup, patience: float, reuse: bool) -> ExitStatus:
        """Have the supervisor stop a program, as `launcher.Process.stop` describes."""
        status = ExitStatus(*self._request({"stop": group.leader, "patience": patience, "reuse": reuse}, []))
        self._running.discard(group.leader)
        return status

    def _request(self, request: dict[str, Any], streams: list[int]) -> Any:
        line = json.dumps(request).encode() + b"\n"
        try:
            sent = socket.send_fds(self._channel, [line], streams) if streams else 0
            self._channel.sendall(line[sent:])
            return json.loads(self._replies.readline())
        except TimeoutError:
            self._supervisor.kill()
            self.abort()
            raise InfrastructureError(
                "The process that supervises the bots froze, and was killed. Run the command again."
            ) from None
        except (OSError, ValueError):
            raise InfrastructureError(
                "The process that supervises the bots has died. Run the command again."
            ) from None

    def _clean_up_for_killed_supervisor(self) -> None:
        for group in self._running:
            signal_group(group, signal.SIGKILL)
        time.sleep(0.05)  # the bots are not this process's children, so it cannot wait for them
        for name in glob.glob(f"{self._prefix}*", root_dir=self._temporary):
            system.remove_tree(os.path.join(self._temporary, name))
        if parent := cgroup.delegated_parent():
            for name in glob.glob(f"{self._prefix}*", root_dir=parent):
                cgroup.Cgroup(os.path.join(parent, name)).remove()


class LinuxProcess(Pipes):
    """Implements `launcher.Process` with `poll` on three pipes, and readings from /proc."""

    def __init__(self, backend: LinuxBackend, spec: LaunchSpec, sink: OutputSink) -> None:
        super().__init__()
        self._backend, self._spec, self._sink = backend, spec, sink
        stdin, stdout, stderr = self._program_ends
        try:
            streams = [stdin, stdout, stdout if spec.merge_stderr else stderr]
            self.group, self.cgroup = backend.request_start(spec, streams)
        except BaseException:
            self.close()
            raise
        self._close(stdin, stdout, stderr)
        self._pure_stdout = None if spec.merge_stderr else self._stdout  # which never has Java's note
        self._undelivered = 0  # bytes sent after the program had closed its stdin
        self._in_pipe = array("i", [0])
        self._memory_mb: int | None = None
        self.hung_up = self._paused = self._in_java_note = False

    def send(self, data: bytes) -> None:
        if self._paused:
            self._set_paused(False)
        pending = self._unsent + data
        try:
            rest = pending[os.write(self._stdin, pending) :]
        except BlockingIOError:
            rest = pending
        except BrokenPipeError:
            rest, self.hung_up = b"", True
            self._undelivered += len(pending)
        if rest or self._unsent:
            self._set_unsent(rest)

    def receive(self, wait_ms: float) -> bool:
        ready = self._poller.poll(wait_ms)
        for pipe, _ in ready:
            if pipe == self._stdin:
                self.send(b"")
            elif not (data := os.read(pipe, READ_SIZE)):
                self._poller.unregister(pipe)
                self.hung_up |= pipe == self._stdout
            elif pipe == self._pure_stdout:
                self._sink.add_stdout(data)
            elif data := self._without_java_note(data):
                (self._sink.add_stdout if pipe == self._stdout else self._sink.add_stderr)(data)
        return bool(ready)

    def unread_bytes(self) -> int:
        fcntl.ioctl(self._stdin, termios.FIONREAD, self._in_pipe)
        return self._in_pipe[0] + self._undelivered

    def wait_until_read(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        os.sched_yield()  # the program shares this core, so that is usually enough
        while self.unread_bytes() and not self.hung_up and time.monotonic() < deadline:
            self.receive(0)
            time.sleep(0.0001)

    def closed_stream(self) -> str | None:
        # The pipes themselves cannot tell, because bubblewrap holds them open too.
        pipes = {"stdin": self._stdin, "stdout": self._stdout}
        return next((name for name, pipe in pipes.items() if self.group.has_closed(pipe)), None)

    def cpu_seconds(self) -> float:
        return self.group.cpu_seconds()

    def wants_to_run(self) -> bool:
        return self.group.wants_to_run()

    def core_wait_seconds(self) -> float:
        return self.group.core_wait_seconds()

    def pause(self) -> None:
        if not self._paused:
            self._set_paused(True)

    def close_input(self) -> None:
        self._final_memory_mb()  # while there is still a process to measure
        self._set_paused(False)
        super().close_input()

    def stop(self, patience: float = 0, reuse: bool = False) -> ExitStatus:
        memory_mb = self._final_memory_mb()
        status = self._backend.request_stop(self.group, patience, reuse)
        return status._replace(memory_mb=max(memory_mb, status.memory_mb))

    def _final_memory_mb(self) -> int:
        """Return the program's memory in MiB as it is about to stop, measuring it only on the first call.

        A short series may end before the supervisor has taken any reading.
        """
        if self._memory_mb is None:
            self._memory_mb = self.group.memory(exact_above=self._spec.resources.memory_mb << 20) >> 20
        return self._memory_mb

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        if self.cgroup:
            with suppress(OSError):  # the supervisor has gone, which the next request reports
                self.cgroup.freeze(paused)
        else:
            signal_group(self.group.leader, signal.SIGSTOP if paused else signal.SIGCONT)

    def _without_java_note(self, data: bytes) -> bytes:
        """Remove from a chunk of stderr Java's note about the options that the sandbox gives it.

        The line's newline may come in the next chunk.
        """
        rest = _JAVA_NOTE.sub(b"", data.removeprefix(b"\n") if self._in_java_note else data)
        self._in_java_note = not rest and not data.endswith(b"\n")
        return rest


def _bind(claim: socket.socket, name: str) -> bool:
    """Bind the socket to `name` to claim a core, and return False if another worker holds that name.

    Where binding fails for any other reason, return True, so that the search for a free core ends.
    """
    try:
        claim.bind(name)
    except OSError as error:
        return error.errno != errno.EADDRINUSE
    return True
