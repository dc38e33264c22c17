"""Keeps Ctrl-C from worker processes, so that only the command handles it, and stops them in order."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

if sys.platform == "win32":
    import ctypes

    @contextmanager
    def held_back() -> Iterator[None]:
        """Shield the processes that are started inside this block from Ctrl-C while they start up."""
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)  # a child inherits this setting
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)

    def ignore() -> None:
        """Ignore Ctrl-C and Ctrl-Break from now on. A worker that was started in `held_back` calls this."""
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, signal.SIG_IGN)

else:
    from multiprocessing import resource_tracker

    _FROM_TERMINAL = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)

    @contextmanager
    def held_back() -> Iterator[None]:
        """Shield the processes that are started inside this block from Ctrl-C while they start up."""
        resource_tracker.ensure_running()  # starting it later would unblock the signals
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_TERMINAL)  # a child inherits the mask
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def ignore() -> None:
        """Ignore the terminal's signals from now on. A worker that was started in `held_back` calls this."""
        for number in _FROM_TERMINAL:
            signal.signal(number, lambda *_: None)  # bots would inherit SIG_IGN, or a mask
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _FROM_TERMINAL)
