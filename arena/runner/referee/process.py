"""One running bot: ask it something, and get an answer in time or a named fault."""

import fcntl
import os
import select
import signal
import termios
import time
from array import array
from contextlib import suppress
from time import monotonic

from arena.records.protocol import Answer, Fault, quote
from arena.runner.referee import diagnosis
from arena.runner.referee.clock import GRACE, Clock
from arena.runner.referee.output import Output
from arena.runner.referee.referee import Player
from arena.runner.sandbox import environment
from arena.runner.sandbox.cgroup import Cgroup
from arena.runner.sandbox.client import LetDown, Warden
from arena.runner.sandbox.order import Ending, Order
from arena.runner.sandbox.usage import Group

_CHUNK = 1 << 16
# A timer that is due before the kernel's next tick costs a tenth of a whole decision to set.
_FIRST_WAIT_MS = 5
_PARTING = 0.05  # seconds for a bot to take in `end`, or to exit at the end of its input


class BotProcess:
    def __init__(self, warden: Warden, order: Order) -> None:
        self.output = Output()
        self._warden, self._order = warden, order
        (stdin, self._stdin), (self._stdout, stdout), (self._stderr, stderr) = os.pipe(), os.pipe(), os.pipe()
        self._open = [self._stdin, self._stdout, self._stderr]
        try:
            started = warden.start(order, [stdin, stdout, stderr])
        except BaseException:
            self._close_pipes()
            raise
        finally:
            for theirs in (stdin, stdout, stderr):
                os.close(theirs)
        self._group = Group(started.group, started.bystanders)
        self._cgroup = Cgroup(started.cgroup) if started.cgroup else None
        os.set_blocking(self._stdin, False)
        self._poller = select.poll()
        self._poller.register(self._stdout, select.POLLIN)
        self._poller.register(self._stderr, select.POLLIN)
        self._clock = Clock(self._group)
        self._unsent = b""
        self._paused = self._hung_up = self._in_echo = self._has_answered = False
        self._ending: Ending | None = None
        self._unread_count = array("i", [0])

    def ask(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        """The answer, and the seconds charged for it. The rival is paused if this takes a while."""
        answers = self.output.answers
        began = monotonic()
        self._send(message)
        self._pump(_FIRST_WAIT_MS)
        while not answers and not self._hung_up and monotonic() - began < GRACE:
            self._pump(_FIRST_WAIT_MS)
        used = monotonic() - began
        if answers and used <= GRACE and used <= allowed:
            self._clock.quick_answers += 1
        else:
            used = self._wait(began, allowed, rival, len(message), starting=False)
        if len(answers) > 1 or self._unread() >= len(message):
            raise self._stray()
        return answers.pop(), used

    def greet(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        """Like `ask`, for `start`. The first is always watched, so no move is charged for a start-up."""
        answers = self.output.answers
        answers.clear()
        began = monotonic()
        self._send(message)
        self._pump(_FIRST_WAIT_MS)
        used = monotonic() - began
        if self._has_answered and answers and "ready" in answers[0] and used <= min(GRACE, allowed):
            self._clock.quick_answers += 1
        else:
            used = self._wait(began, allowed, rival, len(message), starting=True)
        self._has_answered = True
        if len(answers) > 1:
            raise self._stray()
        return answers.pop(), used

    def tell(self, message: bytes) -> None:
        """Sends `end`. Once the bot has read that, any second answer to its last turn is here."""
        self._send(message)
        deadline = monotonic() + _PARTING
        os.sched_yield()
        while self._unread() >= len(message) and not self._hung_up and monotonic() < deadline:
            self._pump(0)
            time.sleep(0.0001)
        self._pump(0)
        if self.output.answers:
            raise self._stray()

    def pause(self) -> None:
        if not self._paused and self._ending is None:
            self._set_paused(True)

    def close(self, politely: bool = False) -> Ending:
        """Ends all its processes. Politely, it first gets the end of its input and a moment to exit.

        Raises LetDown if the machine failed it, so that its series never counts.
        """
        if self._ending is None:
            self._ending = Ending(None, "", 0)  # should the warden be gone
            memory_mb = self._group.memory(exact_above=self._order.quota.memory_mb << 20) >> 20
            try:
                if politely:
                    self._set_paused(False)
                    self._open.remove(self._stdin)
                    self._set_unsent(b"")
                    os.close(self._stdin)
                    self._drain(_PARTING)
                patience = 0 if not self._hung_up else 0.2 if politely else 1
                ending = self._warden.release(self._group.leader, patience, keep=politely)
                self._ending = ending._replace(memory_mb=max(memory_mb, ending.memory_mb))
                self._drain(0)
            finally:
                self._close_pipes()
            if ending.trouble:
                raise LetDown(ending.trouble, self.output.last_errors.decode(errors="replace"))
        return self._ending

    def _wait(self, began: float, allowed: float, rival: Player | None, sent: int, starting: bool) -> float:
        clock, answers = self._clock, self.output.answers
        if rival and not answers:
            rival.pause()
        clock.watch(began)
        while True:
            if starting and self._has_answered:
                # A late answer from the last game must not spoil this one.
                answers[:] = [answer for answer in answers if "ready" in answer]
            if clock.has_run_out(allowed):
                if closed := self._closed_stream():
                    raise diagnosis.death(self.close(), self._order, self.output, closed)
                unread = self._unread() >= sent
                raise diagnosis.timeout(allowed, clock.evidence(), self.output, unread, starting)
            if answers:
                return min(clock.charged, monotonic() - began) if starting else clock.charged
            if self._hung_up:
                closed = self._closed_stream()
                raise diagnosis.death(self.close(), self._order, self.output, closed)
            self._pump(max(0, clock.next_reading - monotonic()) * 1000)
            if answers or monotonic() >= clock.next_reading:
                clock.read(silent=lambda: not answers and not self._poller.poll(0))

    def _send(self, message: bytes) -> None:
        if self._paused:
            self._set_paused(False)
        data = self._unsent + message
        try:
            if (sent := os.write(self._stdin, data)) == len(message) == len(data):
                return
            rest = data[sent:]
        except BlockingIOError:
            rest = data
        except BrokenPipeError:
            rest, self._hung_up = b"", True
        if rest or self._unsent:
            self._set_unsent(rest)

    def _set_unsent(self, data: bytes) -> None:
        if data:
            self._poller.register(self._stdin, select.POLLOUT)
        elif self._unsent:
            self._poller.unregister(self._stdin)
        self._unsent = data

    def _pump(self, wait_ms: float) -> bool:
        """Moves whatever is ready through the pipes, and says whether anything was."""
        ready = self._poller.poll(wait_ms)
        for pipe, _ in ready:
            if pipe == self._stdin:
                self._send(b"")
            elif not (data := os.read(pipe, _CHUNK)):
                self._poller.unregister(pipe)
                self._hung_up |= pipe == self._stdout
            elif pipe == self._stdout:
                self.output.add_stdout(data)
            else:
                errors = environment.without_echo(data.removeprefix(b"\n") if self._in_echo else data)
                self._in_echo = not errors and not data.endswith(b"\n")  # its newline may come apart
                if errors:
                    self.output.add_stderr(errors)
        return bool(ready)

    def _drain(self, seconds: float) -> None:
        """Collects its last words. The count is bounded, as it may still be talking."""
        deadline = monotonic() + seconds
        with suppress(Fault):
            while not self._hung_up and (left := deadline - monotonic()) > 0:
                self._pump(left * 1000)
            for _ in range(32):
                if not self._pump(0):
                    break

    def _unread(self) -> int:
        """Bytes that the bot has yet to take from its stdin; 0 where only the reader can know."""
        fcntl.ioctl(self._stdin, termios.FIONREAD, self._unread_count)
        return self._unread_count[0]

    def _stray(self) -> Fault:
        return Fault(
            "protocol",
            f"The bot gave an answer that nobody asked for: {quote(self.output.answers[-1])}. "
            'Read each message before answering, answer "start" and "turn" once, and do not answer "end".',
        )

    def _closed_stream(self) -> str | None:
        """The pipes cannot tell us, as bubblewrap holds them open too."""
        for name, pipe in [("stdin", self._stdin), ("stdout", self._stdout)]:
            if self._group.has_closed(pipe):
                return name
        return None

    def _set_paused(self, paused: bool) -> None:
        self._paused = paused
        if self._cgroup:
            with suppress(OSError):  # the warden has gone, which we shall hear of
                self._cgroup.freeze(paused)
        else:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._group.leader, signal.SIGSTOP if paused else signal.SIGCONT)

    def _close_pipes(self) -> None:
        while self._open:
            os.close(self._open.pop())
