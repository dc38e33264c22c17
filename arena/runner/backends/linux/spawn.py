"""Forks the supervisor, confines the child, and runs a bot's command in it."""

import os
import resource
import signal
import socket
from contextlib import suppress
from typing import NamedTuple, NoReturn

from arena.runner.backends.linux import fork_server, landlock, seccomp, system
from arena.runner.backends.linux.bubblewrap import BwrapProcess
from arena.runner.backends.linux.cgroup import Cgroup
from arena.runner.backends.unix import SHORTAGES
from arena.runner.launcher import LaunchSpec, Resources

_OPEN_FILES = 256
_STRICT_OVERCOMMIT = 2


class Confinement(NamedTuple):
    """The scratch folder, cgroup and bwrap process that were prepared for one bot."""

    scratch: str
    cgroup: Cgroup | None
    bwrap: BwrapProcess | None


def spawn(spec: LaunchSpec, confinement: Confinement, streams: list[int]) -> tuple[int, int | None]:
    """Start a command as the leader of a new process group, with `streams` as its stdin, stdout and stderr.

    Return its pid, and the descriptor on which its seccomp notifications arrive. Raise OSError if the
    sandbox fails. A command that cannot be run exits with 127, as the bot's own crash.
    """
    notify_filter = _notify_filter(spec, confinement)
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            if (pid := os.fork()) == 0:
                try:
                    _set_up(spec, confinement, streams)
                    listener = system.load_notify_filter(notify_filter) if notify_filter else None
                    if listener is not None:
                        socket.send_fds(theirs, [b"\0"], [listener])
                    _confine_and_execute(spec, confinement, proxied=listener is not None)
                except BaseException as error:
                    os.write(theirs.fileno(), (str(error) or repr(error)).encode(errors="replace"))
                finally:
                    os._exit(127)
        report, listeners, _, _ = socket.recv_fds(ours, 1, 1)
        while more := ours.recv(4096):  # a successful exec closes the socket
            report += more
    if failure := report.lstrip(b"\0"):
        os.waitpid(pid, 0)
        for listener in listeners:
            os.close(listener)
        raise OSError(failure.decode(errors="replace"))
    for listener in listeners:
        os.set_inheritable(listener, False)  # or the next bot could answer this bot's system calls
    return pid, listeners[0] if listeners else None


def writable_folders(spec: LaunchSpec, scratch: str) -> list[str]:
    """Return the folders in which a program may write, beginning with its scratch folder."""
    return [scratch, spec.folder] if spec.may_write_folder else [scratch]


def _notify_filter(spec: LaunchSpec, confinement: Confinement) -> bytes | None:
    """Return the seccomp filter that hands system calls to the supervisor, or None under a setuid bwrap.

    The main filter is built and cached here too, so that each forked child need not build it.
    """
    if confinement.bwrap:
        seccomp.main_filter(True, own_sockets=True)
        # A filter would cancel the setuid bit.
        return None if confinement.bwrap.setuid else seccomp.notify_filter()
    landlock.main_filter(proxied=True)
    return landlock.notify_filter()


def _set_up(spec: LaunchSpec, confinement: Confinement, streams: list[int]) -> None:
    os.setsid()  # also cuts the bot off from the user's terminal
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    system.prctl(system.SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    if confinement.cgroup:
        confinement.cgroup.enter()
    if spec.core is not None:
        os.sched_setaffinity(0, {spec.core})
    # If memory runs out between two checks, the kernel should kill a bot and nothing else.
    with suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    _deepen_stack(spec.resources)
    os.chdir(spec.folder)
    _limit(resource.RLIMIT_CORE, 0)
    # Twice the disk limit, so that the supervisor sees the limit exceeded and can name the fault.
    _limit(resource.RLIMIT_FSIZE, 2 * spec.resources.disk_mb << 20)
    _limit(resource.RLIMIT_NOFILE, max(_OPEN_FILES, 4 * spec.resources.tasks))


def _deepen_stack(resources: Resources) -> None:
    """Let the stack grow to the memory limit, or to half of the machine's memory if that is less.

    Every thread reserves a stack of that size, so this is skipped where address space is rationed.
    """
    with suppress(OSError), open("/proc/sys/vm/overcommit_memory", "rb") as policy:
        if int(policy.read()) == _STRICT_OVERCOMMIT:
            return
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return
    size = min(resources.memory_mb << 20, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2)
    ceiling = resource.getrlimit(resource.RLIMIT_STACK)[1]  # kept, as many programs raise their limit to it
    size = size if ceiling == resource.RLIM_INFINITY else min(size, ceiling)
    resource.setrlimit(resource.RLIMIT_STACK, (size, ceiling))


def _confine_and_execute(spec: LaunchSpec, confinement: Confinement, proxied: bool) -> NoReturn:
    variables = _environment(spec, confinement.scratch)
    if confinement.bwrap:
        command = confinement.bwrap.command(variables, seccomp.main_filter(proxied, own_sockets=True))
        os.execve(command[0], command, {})
    if spec.sandbox != "landlock":
        raise OSError(f"there is no sandbox called {spec.sandbox}")
    writable = writable_folders(spec, confinement.scratch)
    landlock.confine([*spec.readable, spec.folder], spec.hidden, writable, proxied)
    _execute(spec.command, variables)


def _environment(spec: LaunchSpec, scratch: str) -> dict[str, str]:
    # Java ignores TMPDIR and the stack limit. Its stack gets a quarter of the memory, as its heap needs most.
    java = f'"-Djava.io.tmpdir={scratch}" -Xss{min(spec.resources.memory_mb // 4, 1024)}m'
    return spec.environment | {
        **({fork_server.VARIABLE: " ".join(spec.preload)} if spec.preload else {}),
        "HOME": scratch,
        "TMPDIR": scratch,
        "USER": "bot",  # the sandbox has no /etc/passwd in which to look the name up
        "LOGNAME": "bot",
        "JDK_JAVA_OPTIONS": f"{java} {spec.environment.get('JDK_JAVA_OPTIONS', '')}".strip(),
    }


def _execute(command: list[str], variables: dict[str, str]) -> NoReturn:
    name = command[0]
    places = [name] if "/" in name else [f"{folder}/{name}" for folder in variables["PATH"].split(":")]
    try:  # os.execvpe imports a module, which the sandbox may now forbid
        os.execve(next(filter(os.path.exists, places), name), command, variables)
    except OSError as error:
        if error.errno in SHORTAGES:
            raise
        os.write(2, os.fsencode(f"cannot run {name}: {error.strerror}\n"))
        os._exit(127)


def _limit(kind: int, value: int) -> None:
    ceiling = resource.getrlimit(kind)[1]
    value = value if ceiling == resource.RLIM_INFINITY else min(value, ceiling)
    resource.setrlimit(kind, (value, value))
