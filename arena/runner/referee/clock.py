"""Charges a bot for its own time, and not for the machine's. See docs/fairness.md.

A quick answer is timed by the wall clock alone, at no cost. Past `GRACE`, the bot is charged the
CPU time of all its processes, plus the time for which it chose to sleep. Time spent waiting for a
core is neither of those.
"""

from collections.abc import Callable
from time import monotonic

from arena.records.protocol import Timing
from arena.runner.sandbox.usage import Group

GRACE = 0.002
TICK = 0.005  # between two readings, once past the grace


class Clock:
    def __init__(self, group: Group) -> None:
        self._group = group
        self.quick_answers = 0  # since the last slow one
        self._cpu = 0.0  # at the last reading
        self._began = self._read_at = self._thought = self._slept = self._watched = self._core_wait = 0.0

    def watch(self, began: float) -> None:
        """Starts on an answer that was asked for at `began`, and is now past the grace."""
        cpu = self._group.cpu_seconds()
        # CPU time beyond what the quick answers can explain was used on the opponent's turn.
        self._thought = max(GRACE, cpu - self._cpu - GRACE * self.quick_answers)
        self._began, self._read_at, self._cpu = began, monotonic(), cpu
        self.quick_answers, self._slept, self._watched = 0, 0.0, 0.0

    @property
    def next_reading(self) -> float:
        return self._read_at + TICK

    @property
    def charged(self) -> float:
        return self._thought + self._slept

    def read(self, silent: Callable[[], bool]) -> None:
        """`silent` says whether the bot has nothing for us to read, so is not waiting on us."""
        now, cpu = monotonic(), self._group.cpu_seconds()
        # If we were suspended or held up ourselves, that time is nobody's.
        passed, thought = min(now - self._read_at, 2 * TICK), cpu - self._cpu
        if thought < passed * 0.8 and not self._group.wants_to_run() and silent():
            self._slept += passed - thought
        self._thought += thought
        self._watched += passed
        self._read_at, self._cpu = now, cpu

    def has_run_out(self, allowed: float) -> bool:
        """Whether the bot has used its time, or has long seemed to wait for the machine without cause."""
        if self._watched > 20 * allowed + 5:
            earlier, self._core_wait = self._core_wait, self._group.core_wait_seconds()
            if self._core_wait - earlier < self._watched / 2:
                return True
            self._watched = 0.0  # the kernel confirms that it was waiting for a core
        return self.charged > allowed

    def evidence(self) -> Timing:
        wall = monotonic() - self._began
        return Timing(
            round(self._thought * 1000), round(wall * 1000), round(max(0, wall - self.charged) * 1000)
        )
