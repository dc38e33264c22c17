"""The warden's end of the line to a keeper."""

import select
import socket
from contextlib import suppress

from arena.runner.sandbox.keeper import STARTED, VACANT


class KeeperLine:
    def __init__(self) -> None:
        self._ours, self.theirs = socket.socketpair()
        self._poller = select.poll()
        self._poller.register(self._ours, select.POLLIN)
        self._heard = b""  # since the last bot was asked for

    def start_bot(self, streams: list[int]) -> None:
        self._heard = b""
        with suppress(ConnectionError):  # it has died, which shows when it ends
            socket.send_fds(self._ours, [b"."], streams)

    def is_vacant(self, patience: float = 0) -> bool:
        """Whether the bot has ended, and left its sandbox fit to serve again."""
        self._listen(0)
        if not self._heard.endswith(VACANT):
            self._listen(patience)
        return self._heard.endswith(VACANT)

    def failure(self) -> str:
        """Of a keeper that has ended: why it never started the bot, unless it did."""
        self._listen(0)
        if STARTED in self._heard:
            return ""
        said = self._heard.decode(errors="replace").strip().rpartition("\n")[2]
        return f"bubblewrap could not set up its sandbox{f' (it said: {said})' if said else ''}"

    def close(self) -> None:
        self._ours.close()
        self.theirs.close()

    def _listen(self, seconds: float) -> None:
        if self._poller.poll(seconds * 1000):
            with suppress(ConnectionError):
                self._heard += self._ours.recv(1 << 16)
