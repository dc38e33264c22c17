"""The arena's end of the line to its warden."""

import glob
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from arena.errors import ArenaError
from arena.runner.sandbox import cgroup, environment
from arena.runner.sandbox.folders import remove_tree
from arena.runner.sandbox.order import Ending, Order, Started
from arena.support.text import excerpt

# Without `site`, the warden starts in a few milliseconds and stays small, which makes forks cheap.
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from arena.runner.sandbox.warden import serve; "
    "serve(int(sys.argv[2]), sys.argv[3])"
)
_KEPT_OUTPUT = 64 * 1024


class SandboxError(ArenaError):
    """The platform could not run a bot. That is never the bot's loss."""


class LetDown(SandboxError):
    """The machine failed one bot or build, at its start or later."""

    def __init__(self, cause: str, said: str = "") -> None:
        last_line = said.strip().rpartition("\n")[2]
        self.cause = f"{cause} (it said: {excerpt(last_line)})" if last_line else cause
        super().__init__(f"A bot could not be run: {self.cause}. `arena doctor` tries this machine.")


class Finished(NamedTuple):
    ending: Ending
    output: str


class Warden:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        self._replies = self._channel.makefile("rb")
        self._running: set[int] = set()
        root = str(Path(__file__).resolve().parents[3])
        self._name = f"arena-scratch-{os.urandom(4).hex()}"  # begins those of its folders and cgroups
        self._temporary = os.path.realpath(tempfile.gettempdir())
        scratch_prefix = os.path.join(self._temporary, self._name)
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _BOOT, root, str(theirs.fileno()), scratch_prefix],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def start(self, order: Order, streams: list[int]) -> Started:
        reply = self._request({"start": order}, streams)
        if isinstance(reply, str):
            raise LetDown(reply)
        started = Started(*reply)
        self._running.add(started.group)
        return started

    def release(self, group: int, patience: float = 0, keep: bool = False) -> Ending:
        """Kills the group, after waiting so many seconds for it to end by itself.

        With `keep`, a keeper whose bot has ended and left no trace is spared, to start that order again.
        """
        ending = Ending(*self._request({"release": group, "patience": patience, "keep": keep}, []))
        self._running.discard(group)
        return ending

    def run(self, order: Order, seconds: float) -> Finished:
        """Runs a command to its end, or for so long, and keeps the start of what it prints."""
        reader, writer = os.pipe()
        with open(reader, "rb", buffering=0) as pipe:
            with open(os.devnull) as nothing, open(writer, "wb"):
                group = self.start(order, [nothing.fileno(), writer, writer]).group
            output, deadline, poller = b"", time.monotonic() + seconds, select.poll()
            poller.register(pipe, select.POLLIN)
            while (left := deadline - time.monotonic()) > 0 and poller.poll(left * 1000):
                if not (data := pipe.read(_KEPT_OUTPUT)):
                    break
                output = (output + data)[:_KEPT_OUTPUT]
        ending = self.release(group, patience=1 if left > 0 else 0)
        text = environment.without_echo(output).decode(errors="replace")
        if ending.trouble:
            raise LetDown(ending.trouble, text)
        return Finished(ending, text)

    def dismiss(self) -> None:
        """Returns when all that it started is gone."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._process.send_signal(signal.SIGCONT)  # or a stopped one would be waited for for ever
        if self._process.wait() != 0:
            self._clean_up_after_it()
        self._running.clear()

    def close(self) -> None:
        self.dismiss()
        self._replies.close()
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _clean_up_after_it(self) -> None:
        """For a warden that was killed."""
        for group in self._running:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        time.sleep(0.05)  # they are not our children, so we cannot wait for them
        for name in glob.glob(f"{self._name}*", root_dir=self._temporary):
            remove_tree(os.path.join(self._temporary, name))
        if home := cgroup.home():
            for name in glob.glob(f"{self._name}*", root_dir=home):
                cgroup.Cgroup(os.path.join(home, name)).remove()

    def _request(self, request: dict[str, Any], streams: list[int]) -> Any:
        line = json.dumps(request).encode() + b"\n"
        try:
            sent = socket.send_fds(self._channel, [line], streams) if streams else 0
            self._channel.sendall(line[sent:])
            return json.loads(self._replies.readline())
        except (OSError, ValueError):
            raise SandboxError("The process that guards the bots has died. Run the command again.") from None
