"""The clock that charges a bot for its own time, and not for the machine's. See docs/fairness.md.

An answer that comes within `GRACE` is timed by the wall clock alone, which costs nothing. A slower one is
charged the CPU time of all the bot's processes, plus the time for which they all slept. Time spent waiting
for a core is neither, so it is not charged.
"""

from collections.abc import Callable
from time import perf_counter

from arena.records.protocol import Timing
from arena.runner.launcher import Process

GRACE = 0.002  # seconds
TICK = 0.005  # seconds between readings of a slow answer


class Clock:
    """Works out the time to charge one bot for an answer that takes longer than `GRACE` seconds."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self.quick_answers = 0  # since the last slow one
        self._cpu = 0.0  # at the last reading
        self._began = self._read_at = 0.0  # when this answer was asked for, and when the clock was last read
        self._computed = self._slept = 0.0  # the two parts of this answer's charge
        self._watched = self._core_wait = 0.0  # wall time and waits for a core, to tell a stall from load

    def watch(self, began: float) -> None:
        """Start timing an answer that was asked for at `began`, and has not come within `GRACE`."""
        cpu = self._process.cpu_seconds()
        # CPU time beyond what the quick answers can explain was used on the opponent's turn.
        self._computed = max(GRACE, cpu - self._cpu - GRACE * self.quick_answers)
        self._began, self._read_at, self._cpu = began, perf_counter(), cpu
        self.quick_answers, self._slept, self._watched = 0, 0.0, 0.0

    @property
    def next_reading(self) -> float:
        return self._read_at + TICK

    @property
    def charged(self) -> float:
        return self._computed + self._slept

    def read(self, silent: Callable[[], bool]) -> None:
        """Charge the bot for its CPU time and its sleep since the last reading.

        Sleep counts only if `silent()` is true, meaning that none of the bot's output is waiting to be read.
        """
        now, cpu = perf_counter(), self._process.cpu_seconds()
        # A long gap means that the referee itself was suspended or held up, so it is not charged.
        passed, computed = min(now - self._read_at, 2 * TICK), cpu - self._cpu
        if computed < passed * 0.8 and not self._process.wants_to_run() and silent():
            self._slept += passed - computed
        self._computed += computed
        self._watched += passed
        self._read_at, self._cpu = now, cpu

    def has_run_out(self, allowed: float) -> bool:
        """Say whether the bot has been charged more than `allowed` seconds for this answer, or has stalled.

        It has stalled if it has taken far longer than that, and the kernel does not confirm that it was
        mostly waiting for a core.
        """
        if self._watched > 20 * allowed + 5:
            earlier, self._core_wait = self._core_wait, self._process.core_wait_seconds()
            if self._core_wait - earlier < self._watched / 2:
                return True
            self._watched = 0.0  # the kernel confirms that it was waiting for a core
        return self.charged > allowed

    def evidence(self) -> Timing:
        """Return the CPU, wall and waiting times of this answer, for a timeout's record."""
        wall = perf_counter() - self._began
        return Timing(
            round(self._computed * 1000), round(wall * 1000), round(max(0, wall - self.charged) * 1000)
        )
