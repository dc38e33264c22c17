"""Keeps Ctrl-C from worker processes, so that only the command handles it, and stops them in order."""

import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.process import BaseProcess


def start_shielded(process: BaseProcess) -> None:
    """Start a process that Ctrl-C does not reach while it starts up. It must then call `ignore`."""
    # A signal interrupts only the main thread. If it cut a start short, the child would print a traceback.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_start, process).result()


if sys.platform == "win32":
    import ctypes

    def _start(process: BaseProcess) -> None:
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, True)  # a child inherits this setting
        try:
            process.start()
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)

    def ignore() -> None:
        """Ignore Ctrl-C and Ctrl-Break from now on."""
        for number in (signal.SIGINT, signal.SIGBREAK):
            signal.signal(number, signal.SIG_IGN)

else:
    from multiprocessing import resource_tracker

    _FROM_TERMINAL = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)

    def _start(process: BaseProcess) -> None:
        resource_tracker.ensure_running()  # starting it later would unblock the signals
        signal.pthread_sigmask(signal.SIG_BLOCK, _FROM_TERMINAL)  # a child inherits this thread's mask
        process.start()

    def ignore() -> None:
        """Ignore the terminal's signals from now on."""
        for number in _FROM_TERMINAL:
            signal.signal(number, lambda *_: None)  # bots would inherit SIG_IGN, or a mask
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _FROM_TERMINAL)
