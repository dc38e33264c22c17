"""Makes every signal that asks a command to end act like Ctrl-C, and kills a command that is slow to obey."""

import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_NAMES = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGBREAK")  # no system has them all
SIGNALS = [number for number in signal.Signals if number.name in _NAMES]
PARTING_SECONDS = 4


class Stopped(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number, self.status = number, 128 + number


@contextmanager
def stoppable() -> Iterator[None]:
    """Make the first stop signal, such as Ctrl-C, raise Stopped inside the block.

    Later signals are ignored, or they would cut the cleaning up short.
    """
    if threading.current_thread() is not threading.main_thread():  # only it may handle signals
        yield
        return
    # A signal that is ignored already, as under nohup, stays so.
    before = {n: handler for n in SIGNALS if (handler := signal.getsignal(n)) != signal.SIG_IGN}
    stopping = raised = False

    def stop(number: int, _: object) -> None:
        nonlocal stopping, raised
        if not raised:
            stopping = raised = True
            raise Stopped(number)

    def try_again(lost: "sys.UnraisableHookArgs") -> None:
        """Send the signal again if Python dropped Stopped, as it does when that is raised in a finaliser."""
        nonlocal raised
        if isinstance(lost.exc_value, Stopped):
            threading.Timer(0.05, _signal_self, [lost.exc_value.number]).start()
            raised = False
        else:
            report(lost)

    reader, writer = socket.socketpair()  # Windows cannot write a signal's number to a pipe
    writer.setblocking(False)
    threading.Thread(target=_insist, args=(reader,), daemon=True).start()
    earlier = signal.set_wakeup_fd(writer.fileno(), warn_on_full_buffer=False)
    report, sys.unraisablehook = sys.unraisablehook, try_again
    try:
        for number in before:
            signal.signal(number, stop)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_IGN if stopping else handler)
        signal.set_wakeup_fd(earlier)
        sys.unraisablehook = report
        writer.close()


def _signal_self(number: int) -> None:
    if sys.platform == "win32":  # where `os.kill` would end the process at once
        signal.raise_signal(number)
    else:
        os.kill(os.getpid(), number)


def _insist(signals: socket.socket) -> None:
    """End the process `PARTING_SECONDS` after a stop signal, if it has not ended by itself.

    The main thread may be held up in a library, which may also swallow Stopped. Ending abruptly is as safe as
    being killed: the workers and their bots end with this process.
    """
    with signals, suppress(ConnectionError):
        while number := signals.recv(1):
            if number[0] in SIGNALS:
                time.sleep(PARTING_SECONDS)
                os._exit(128 + number[0])
