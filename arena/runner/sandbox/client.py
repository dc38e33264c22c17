"""The arena's end of the line to its warden."""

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
from arena.runner.sandbox.order import Ending, Order

# Without `site`, the warden starts in a few milliseconds and stays small, which makes forks cheap.
_BOOT = (
    "import sys; sys.path.append(sys.argv[1]); from arena.runner.sandbox.warden import serve; "
    "serve(int(sys.argv[2]), sys.argv[3])"
)
_KEPT_OUTPUT = 64 * 1024


class SandboxError(ArenaError):
    """The platform could not run a bot. That is never the bot's loss."""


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
        scratch_prefix = os.path.join(os.path.realpath(tempfile.gettempdir()), "arena-scratch-")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _BOOT, root, str(theirs.fileno()), scratch_prefix],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,
            )

    def start(self, order: Order, streams: list[int]) -> int:
        """Returns the id of the new process group."""
        reply: int | str = self._request({"start": order}, streams)
        if isinstance(reply, str):
            raise SandboxError(f"A bot could not be started: {reply}. Run `arena doctor`.")
        self._running.add(reply)
        return reply

    def release(self, group: int, patience: float = 0) -> Ending:
        """Kills the group, after waiting so many seconds for it to end by itself."""
        ending = Ending(*self._request({"release": group, "patience": patience}, []))
        self._running.discard(group)
        return ending

    def run(self, order: Order, seconds: float) -> Finished:
        """Runs a command to its end, or for so long, and keeps the start of what it prints."""
        reader, writer = os.pipe()
        with open(reader, "rb", buffering=0) as pipe:
            with open(os.devnull) as nothing, open(writer, "wb"):
                group = self.start(order, [nothing.fileno(), writer, writer])
            output, deadline, poller = b"", time.monotonic() + seconds, select.poll()
            poller.register(pipe, select.POLLIN)
            while (left := deadline - time.monotonic()) > 0 and poller.poll(left * 1000):
                if not (data := pipe.read(_KEPT_OUTPUT)):
                    break
                output = (output + data)[:_KEPT_OUTPUT]
        ending = self.release(group, patience=1 if left > 0 else 0)
        return Finished(ending, output.decode(errors="replace"))

    def dismiss(self) -> None:
        """Returns when all that it started is gone."""
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        if self._process.wait() != 0:  # it was killed, so it has not cleaned up
            for group in self._running:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(group, signal.SIGKILL)
        self._running.clear()

    def close(self) -> None:
        self.dismiss()
        self._replies.close()
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, request: dict[str, Any], streams: list[int]) -> Any:
        line = json.dumps(request).encode() + b"\n"
        try:
            sent = socket.send_fds(self._channel, [line], streams) if streams else 0
            self._channel.sendall(line[sent:])
            return json.loads(self._replies.readline())
        except (OSError, ValueError):
            raise SandboxError("The process that guards the bots has died. Run the command again.") from None
