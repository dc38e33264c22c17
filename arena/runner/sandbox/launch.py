"""Turns a fork of the warden into a confined bot."""

import os
import resource
import signal
import socket
import sys
from contextlib import suppress
from typing import NamedTuple, NoReturn

from arena.runner.sandbox import environment, kernel, landlock, seccomp
from arena.runner.sandbox.bubblewrap import Bubble
from arena.runner.sandbox.cgroup import Cgroup
from arena.runner.sandbox.order import Order, Quota

_OPEN_FILES = 256
_STRICT_OVERCOMMIT = 2


class Cell(NamedTuple):
    """What has been made ready for one bot."""

    scratch: str
    cgroup: Cgroup | None
    bubble: Bubble | None


def launch(order: Order, cell: Cell, streams: list[int]) -> tuple[int, int | None]:
    """Starts the order on those three standard streams, as the leader of a new process group.

    Returns its id, and the listener for its broker. Raises OSError if the sandbox fails. A command
    that cannot be run is the bot's own crash.
    """
    referrals = _referrals(order, cell)
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            if (pid := os.fork()) == 0:
                try:
                    _set_up(order, cell, streams)
                    listener = kernel.load_referrals(referrals) if referrals else None
                    if listener is not None:
                        socket.send_fds(theirs, [b"\0"], [listener])
                    _become(order, cell, brokered=listener is not None)
                except BaseException as error:
                    os.write(theirs.fileno(), (str(error) or repr(error)).encode(errors="replace"))
                finally:
                    os._exit(127)
        report, listeners, _, _ = socket.recv_fds(ours, 1, 1)
        while more := ours.recv(4096):  # closes with no more at a successful exec
            report += more
    if failure := report.lstrip(b"\0"):
        os.waitpid(pid, 0)
        for listener in listeners:
            os.close(listener)
        raise OSError(failure.decode(errors="replace"))
    for listener in listeners:
        os.set_inheritable(listener, False)  # or the next bot could answer this one's calls
    return pid, listeners[0] if listeners else None


def _referrals(order: Order, cell: Cell) -> bytes | None:
    """Also builds the main filter, which is cached: once here, and not after each fork."""
    if cell.bubble:
        seccomp.program(True, own_sockets=True)
        return None if cell.bubble.setuid else seccomp.referrals()  # a filter would cancel the setuid bit
    if order.sandbox == "landlock":
        landlock.system_calls(brokered=True)
        return landlock.referrals()
    return None


def _set_up(order: Order, cell: Cell, streams: list[int]) -> None:
    os.setsid()  # also cuts it off from the user's terminal
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    if sys.platform == "linux":
        kernel.prctl(kernel.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
        if cell.cgroup:
            cell.cgroup.enter()
        if order.core is not None:
            os.sched_setaffinity(0, {order.core})
        # If memory runs out between two checks, the kernel should kill a bot and nothing else.
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
            score.write("1000")
        _deepen_stack(order.quota)
    os.chdir(order.folder)
    _limit(resource.RLIMIT_CORE, 0)
    # Twice the quota, so that the warden sees the quota broken and names it.
    _limit(resource.RLIMIT_FSIZE, 2 * order.quota.disk_mb << 20)
    _limit(resource.RLIMIT_NOFILE, max(_OPEN_FILES, 4 * order.quota.tasks))


def _deepen_stack(quota: Quota) -> None:
    """Each thread reserves as much, so not where reserving is rationed, nor beyond what the machine has."""
    with suppress(OSError), open("/proc/sys/vm/overcommit_memory", "rb") as policy:
        if int(policy.read()) == _STRICT_OVERCOMMIT:
            return
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return
    size = min(quota.memory_mb << 20, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)
    ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]  # kept, as many programs ask for all of it
    size = size if ceiling == resource.RLIM_INFINITY else min(size, ceiling)
    resource.setrlimit(resource.RLIMIT_STACK, (size, ceiling))


def _become(order: Order, cell: Cell, brokered: bool) -> NoReturn:
    variables = environment.of(order, cell.scratch)
    if cell.bubble:
        command = cell.bubble.command(variables, seccomp.program(brokered, own_sockets=True))
        os.execve(command[0], command, {})
    if order.sandbox == "landlock":
        landlock.confine(
            [*order.readable, order.folder], order.hidden, order.writable(cell.scratch), brokered
        )
    elif order.sandbox != "none":
        raise OSError(f"there is no sandbox called {order.sandbox}")
    _execute(order.command, variables)


def _execute(command: list[str], variables: dict[str, str]) -> NoReturn:
    name = command[0]
    places = [name] if "/" in name else [f"{folder}/{name}" for folder in variables["PATH"].split(":")]
    try:  # os.execvpe imports a module, which the sandbox may now forbid
        os.execve(next(filter(os.path.exists, places), name), command, variables)
    except OSError as error:
        os.write(2, os.fsencode(f"cannot run {name}: {error.strerror}\n"))
        os._exit(127)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))
