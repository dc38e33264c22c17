"""The fork server: a Python that waits inside a bot's sandbox, and forks that bot for each of its series.

This file is copied into the bots' Python. The bot's own command starts that Python, whose start-up calls
`serve` before opening any of the bot's files. Each fork returns from `serve`, and Python goes on to run the
bot as usual. So the server never holds a bot's code or data, and is confined exactly as the bot is.

The server is the first process in its PID namespace, so the bot cannot signal it. Its standard streams are a
socket to the supervisor, because the bot could reopen a pipe through /proc and leave data in it.
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` take long to import
import _socket
import atexit
import gc
import os
import select
import site
import sys

VARIABLE = "ARENA_PRELOAD"  # the environment variable that lists the modules to import before forking
STARTED, IDLE = b"\1", b"\2"  # what the server tells the supervisor


def install() -> None:
    """Arrange for `serve` to run after the last step of Python's start-up, so that no fork repeats a step."""
    modules, last_step = os.environ.pop(VARIABLE).split(), site.execsitecustomize

    def last_steps() -> None:
        last_step()
        serve(modules)

    site.execsitecustomize = last_steps


def serve(modules: list[str]) -> None:
    """Import `modules`, then fork a bot each time the supervisor sends a stdin, stdout and stderr for one.

    Only the forks return, and Python then goes on to run the bot's script.
    """
    try:
        gc.disable()  # searching fresh imports for cycles would take a tenth of the start
        for module in modules:
            __import__(module)
        preloaded = len(sys.modules)
        gc.freeze()  # or each fork's collections would copy every page
        gc.enable()
        on_interrupt = _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
        channel = _socket.socket(fileno=0)
        while streams := _receive(channel):
            before = _traces()
            if (bot := os.fork()) == 0:
                channel.detach()
                _signal.signal(_signal.SIGINT, on_interrupt)
                _adopt_streams(streams)
                # These run last, and in reverse. Shutdown finalises no global while `__main__` is frozen.
                atexit.register(gc.unfreeze)
                atexit.register(_exit_quickly, os.getpid(), os.fstat(0).st_ino, preloaded)
                return
            for stream in streams:
                os.close(stream)
            # The sandbox is reused only if the bot exited with 0, started nothing and left no trace.
            if (status := _wait_for(bot)) or _newest_task() != bot or _traces() != before:
                os._exit(status)
            channel.send(IDLE)
    except BaseException as error:  # or Python would go on to run the bot in the server itself
        print(repr(error), file=sys.stderr, flush=True)
    os._exit(1)


def _receive(channel: _socket.socket) -> list[int]:
    _, messages, _, _ = channel.recvmsg(1, _socket.CMSG_SPACE(3 * 4))
    return [stream for _, _, data in messages for stream in memoryview(data).cast("i")]


def _adopt_streams(streams: list[int]) -> None:
    os.write(0, STARTED)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)


def _exit_quickly(bot: int, stdin: int, preloaded: int) -> None:
    """Skip Python's shutdown, which would copy every shared page, if nobody could tell the difference.

    That is so when the arena has closed the bot's input, and so ignores its exit status, and the bot has
    no object with a finaliser (such as an open file) and no C extension of its own to flush.
    """
    poller = select.poll()
    poller.register(0, 0)
    if poller.poll(0) != [(0, select.POLLHUP)] or os.fstat(0).st_ino != stdin:
        return
    if os.getpid() != bot:  # a helper that the bot forked
        return
    if any(hasattr(kind, "__del__") for kind in set(map(type, gc.get_objects()))):
        return
    newest_first = reversed(sys.modules.values())  # touching the preloaded ones would copy their pages
    imported = [next(newest_first) for _ in range(len(sys.modules) - preloaded)]
    if "ctypes" in sys.modules or any(str(getattr(one, "__file__", "")).endswith(".so") for one in imported):
        return
    try:
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            stream.flush()  # type: ignore[union-attr]
    except (AttributeError, OSError, ValueError):  # the bot has replaced or closed it
        return
    os._exit(0)


def _wait_for(bot: int) -> int:
    """Wait for the bot, reaping any orphans, and return its exit status, which is 128 + N for a signal N."""
    while (ended := os.wait())[0] != bot:
        pass
    status = os.waitstatus_to_exitcode(ended[1])
    return 128 - status if status < 0 else status


def _newest_task() -> int:
    """Return the id of the last process or thread that was started in the sandbox."""
    return int(_read("/proc/loadavg").split()[-1])


def _traces() -> tuple[int, int, bytes]:
    """Return a snapshot of what a bot could leave behind in its sandbox: scratch files and Unix sockets.

    The sandbox is reused only if the snapshots from before and after the bot ran are equal.
    """
    scratch = os.stat(os.environ["TMPDIR"])
    return scratch.st_ctime_ns, scratch.st_size, _read("/proc/net/unix")


def _read(path: str) -> bytes:
    file = os.open(path, os.O_RDONLY)
    try:
        return os.read(file, 4096)
    finally:
        os.close(file)
