"""Turns a fork of the warden into a confined bot."""

import os
import resource
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from arena.runner.sandbox import bubblewrap, kernel, landlock, seccomp
from arena.runner.sandbox.order import Order

_OPEN_FILES = 256


def launch(order: Order, scratch: str, streams: list[int]) -> int:
    """Starts the order on those three standard streams, as the leader of a new process group.

    Raises OSError if the sandbox fails. A command that cannot be run is the bot's own crash.
    """
    if order.sandbox != "none":
        seccomp.program()  # built once here, not after each fork
    reader, writer = os.pipe()
    if (pid := os.fork()) == 0:
        try:
            _become(order, scratch, streams)
        except BaseException as error:
            os.write(writer, (str(error) or repr(error)).encode(errors="replace"))
        finally:
            os._exit(127)
    os.close(writer)
    with open(reader, "rb") as report:  # closes empty at a successful exec
        failure = report.read().decode()
    if failure:
        os.waitpid(pid, 0)
        raise OSError(failure)
    return pid


def _become(order: Order, scratch: str, streams: list[int]) -> NoReturn:
    os.setsid()  # also cuts it off from the user's terminal
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if sys.platform == "linux":
        kernel.prctl(kernel.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        if order.core is not None:
            os.sched_setaffinity(0, {order.core})
        # If memory runs out between two checks, the kernel should kill a bot and nothing else.
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
    os.chdir(order.folder)
    _limit(resource.RLIMIT_CORE, 0)
    # Twice the quota, so that the warden sees the quota broken and names it.
    _limit(resource.RLIMIT_FSIZE, 2 * order.quota.disk_mb << 20)
    _limit(resource.RLIMIT_NOFILE, max(_OPEN_FILES, 4 * order.quota.tasks))

    command = order.command
    readable = [*order.readable, order.folder]
    writable = [scratch, order.folder] if order.may_write_folder else [scratch]
    if order.sandbox == "bubblewrap":
        command = bubblewrap.wrapped(command, order.folder, readable, writable)
    elif order.sandbox == "landlock":
        landlock.confine(readable, writable)
    elif order.sandbox != "none":
        raise OSError(f"there is no sandbox called {order.sandbox}")
    _execute(command, order.environment | {"HOME": scratch, "TMPDIR": scratch})


def _execute(command: list[str], environment: dict[str, str]) -> NoReturn:
    name = command[0]
    places = [name] if "/" in name else [f"{folder}/{name}" for folder in environment["PATH"].split(":")]
    try:  # os.execvpe imports a module, which the sandbox may now forbid
        os.execve(next(filter(os.path.exists, places), name), command, environment)
    except OSError as error:
        os.write(2, os.fsencode(f"cannot run {name}: {error.strerror}\n"))
        os._exit(127)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))
