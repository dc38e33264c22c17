"""The referee's handle on one running bot: send it a message, and get an answer in time or a fault."""

import math
from contextlib import suppress
from time import perf_counter

from arena.records.check_report import Diagnosis
from arena.records.protocol import Answer, Fault, quote
from arena.runner.launcher import ExitStatus, Launcher, LaunchError, LaunchSpec
from arena.runner.referee import diagnosis
from arena.runner.referee.clock import GRACE, TICK, Clock
from arena.runner.referee.output import Output
from arena.runner.referee.referee import Player

# A shorter wait needs a timer that fires before the kernel's next tick, which slows a decision by a tenth.
_FIRST_WAIT_MS = 5
PARTING_SECONDS = 0.05  # for a bot to read `end`, or to exit once its input is closed
# Seconds for a bot that has closed its output to finish exiting: at the end of its series, and after a crash.
_EXIT_SECONDS, _CRASH_SECONDS = 0.2, 1


class BotProcess:
    """A bot that a launcher has started, with its clock and its output."""

    def __init__(self, launcher: Launcher, spec: LaunchSpec) -> None:
        self.output = Output()
        self.process = launcher.start(spec, self.output)
        self._spec, self._clock = spec, Clock(self.process)
        self._has_answered = False
        self._last_end = -math.inf  # when it was last sent `end`
        self._status: ExitStatus | None = None

    def ask(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        """Send a `turn` message, and return the bot's answer and the seconds charged for it.

        If the answer is slow, the opponent `rival` is paused, so that it cannot think meanwhile.
        """
        process, answers = self.process, self.output.answers
        began = perf_counter()
        process.send(message)
        process.receive(_FIRST_WAIT_MS)
        while not answers and not process.hung_up and perf_counter() - began < GRACE:
            process.receive(_FIRST_WAIT_MS)
        used = perf_counter() - began
        if answers and used <= GRACE and used <= allowed:
            self._clock.quick_answers += 1
        else:
            used = self._wait(began, allowed, rival, len(message), starting=False)
        if len(answers) > 1 or process.unread_bytes() >= len(message):
            raise self._unasked_answer()
        return answers.pop(), used

    def greet(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        """Send a game's `start` message, and return the bot's answer and the seconds charged for it.

        The bot's start-up, and any learning between games, must not be charged to a later move. So its CPU
        time is read here even for a quick answer, unless its last game ended too recently for that to matter.
        """
        answers = self.output.answers
        answers.clear()
        began = perf_counter()
        self.process.send(message)
        self.process.receive(_FIRST_WAIT_MS)
        used = perf_counter() - began
        is_quick = answers and "ready" in answers[0] and used <= min(GRACE, allowed)
        if is_quick and began - self._last_end <= TICK:
            self._clock.quick_answers += 1
        else:
            used = self._wait(began, allowed, rival, len(message), starting=True)
        self._has_answered = True
        if len(answers) > 1:
            raise self._unasked_answer()
        return answers.pop(), used

    def tell(self, message: bytes) -> None:
        """Send a game's `end` message, and wait briefly for the bot to read it.

        Raise Fault if that reveals an answer that was not asked for, such as a second one to its last turn.
        """
        self._last_end = perf_counter()
        self.process.send(message)
        self.process.wait_until_read(PARTING_SECONDS)
        self.process.receive(0)
        if self.output.answers:
            raise self._unasked_answer()

    def pause(self) -> None:
        """Suspend the bot until its next message, so that it cannot think on its opponent's time."""
        if self._status is None:
            self.process.pause()

    def close(self, politely: bool = False) -> ExitStatus:
        """End all the bot's processes. With `politely`, first close its input and give it a moment to exit.

        Raise LaunchError if the machine failed the bot, so that its series is not counted.
        """
        if self._status is None:
            self._status = ExitStatus(None)  # in case the launcher fails below
            try:
                if politely:
                    self.process.close_input()
                    self._drain(PARTING_SECONDS)
                patience = _EXIT_SECONDS if politely else _CRASH_SECONDS
                self._status = self.process.stop(patience if self.process.hung_up else 0, reuse=politely)
                self._drain(0)
            finally:
                self.process.close()
            if cause := self._status.infrastructure_error:
                raise LaunchError(cause, self.output.last_errors.decode(errors="replace"))
        return self._status

    def _wait(self, began: float, allowed: float, rival: Player | None, sent: int, starting: bool) -> float:
        """Wait for a slow answer with the clock running. Return the seconds charged, or raise a Fault."""
        process, clock, answers = self.process, self._clock, self.output.answers
        if rival and not answers:
            rival.pause()
        clock.watch(began)
        while True:
            if starting and self._has_answered:
                # A late answer from the last game must not spoil this one.
                answers[:] = [answer for answer in answers if "ready" in answer]
            if clock.has_run_out(allowed):
                if closed := process.closed_stream():
                    raise diagnosis.death(self.close(), self._spec, self.output, closed)
                unread = process.unread_bytes() >= sent
                raise diagnosis.timeout(allowed, clock.evidence(), self.output, unread, starting)
            if answers:  # a start's recorded time leaves out what was computed before it was asked for
                return min(clock.charged, perf_counter() - began) if starting else clock.charged
            if process.hung_up:
                closed = process.closed_stream()
                raise diagnosis.death(self.close(), self._spec, self.output, closed)
            process.receive(max(0, clock.next_reading - perf_counter()) * 1000)
            if answers or perf_counter() >= clock.next_reading:
                clock.read(silent=lambda: not answers and not process.has_output())

    def _drain(self, seconds: float) -> None:
        """Collect the bot's last output. The number of reads is bounded, as it may still be writing."""
        deadline = perf_counter() + seconds
        with suppress(Fault):
            while not self.process.hung_up and (left := deadline - perf_counter()) > 0:
                self.process.receive(left * 1000)
            for _ in range(32):
                if not self.process.receive(0):
                    break

    def _unasked_answer(self) -> Fault:
        return Fault(
            "protocol",
            Diagnosis(
                f"The bot gave an answer that nobody asked for: {quote(self.output.answers[-1])}.",
                'Read each message before answering, answer "start" and "turn" once, '
                'and do not answer "end".',
            ),
        )
