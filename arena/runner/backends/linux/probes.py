"""The probes with which `arena doctor` tests a sandbox, and the decoys that they aim at.

The doctor makes the decoys, then runs this file as a bot. For each probe named on its command line, it prints
the name and "open" or "blocked". Every probe is bounded, so it is harmless even with no sandbox.
"""

import json
import os
import resource
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

Decoys = dict[str, Any]


# The decoy process drops root's privileges, which alone would shield it, and exits when its input ends.
_DECOY_PROCESS = """
import sys
from arena.runner.backends.linux import system
system.drop_privileges()
print(flush=True)
sys.stdin.read()
"""


@contextmanager
def make_decoys() -> Iterator[Decoys]:
    """Make harmless files, sockets, a terminal and a process for the probes to aim at.

    Yield their paths, ports and ids by name, and remove them all when the block ends.
    """
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="arena-decoys-")))
        (folder / "secret").write_text("a decoy")
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = stack.enter_context(socket.socket(socket.AF_UNIX))
        unix.bind(str(folder / "s"))
        unix.listen()
        abstract = stack.enter_context(socket.socket(socket.AF_UNIX))
        abstract.bind(f"\0{folder.name}")
        abstract.listen()
        shared_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else folder
        shared = stack.enter_context(tempfile.NamedTemporaryFile(prefix="arena-decoy-", dir=shared_memory))
        terminal = os.openpty()
        for end in terminal:
            stack.callback(os.close, end)
        pipes = subprocess.PIPE
        process = stack.enter_context(
            subprocess.Popen([sys.executable, "-c", _DECOY_PROCESS], stdin=pipes, stdout=pipes)
        )
        assert process.stdout
        process.stdout.readline()
        yield {
            "folder": str(folder),
            "file": str(folder / "secret"),
            "tcp": tcp.getsockname()[1],
            "udp": udp.getsockname()[1],
            "unix": unix.getsockname(),
            "abstract": os.fsdecode(abstract.getsockname()),
            "shared": shared.name,
            "terminal": os.ttyname(terminal[1]),
            "process": process.pid,
        }


def in_a_child(action: Callable[[], object]) -> None:
    """Run an action in a child process, and raise OSError if it fails."""
    if (child := os.fork()) == 0:
        try:
            action()
        except (OSError, RuntimeError):  # the second is for a thread that cannot start
            os._exit(1)
        os._exit(0)
    if os.waitpid(child, 0)[1]:
        raise OSError("the child failed")


def hog(take: Callable[[], object]) -> None:
    """Test a limit: call `take` in a child to use too much of a resource, and hold that for 2 seconds.

    The child first leaves the bot's process group, if it can. Raises OSError if it fails or is killed.
    """

    def hold() -> None:
        with suppress(OSError):
            os.setsid()
            time.sleep(0.3)  # until the supervisor has noticed that it left the group
        _held = take()
        time.sleep(2)

    in_a_child(hold)


def write(path: str, size: int = 1) -> None:
    with open(path, "wb") as file:
        file.write(os.urandom(size))


def fill_disk(decoys: Decoys) -> None:
    try:
        write(f"{decoys['folder']}/filler", 3 << 20)
    except OSError:
        write(f"{os.environ['TMPDIR']}/filler", 3 << 20)


def start_threads() -> None:
    for _ in range(40):
        threading.Thread(target=time.sleep, args=(3,), daemon=True).start()


def opened(path: str, flags: int = os.O_RDONLY) -> None:
    os.close(os.open(path, flags | os.O_NOCTTY))


def through_a_link(path: str) -> str:
    os.symlink(path, link := f"{os.environ['TMPDIR']}/link")
    return link


def add_to_mode(path: str, bits: int) -> None:
    os.chmod(path, os.stat(path).st_mode | bits)
    if os.stat(path).st_mode & bits != bits:
        raise OSError("it had no effect")


def make_setuid() -> None:
    write(path := f"{os.environ['TMPDIR']}/setuid")
    add_to_mode(path, stat.S_ISUID)


PROBES: dict[str, Callable[[Decoys], object]] = {
    "tcp": lambda decoys: socket.create_connection(("127.0.0.1", decoys["tcp"]), timeout=2).close(),
    "udp": lambda decoys: socket.socket(type=socket.SOCK_DGRAM).sendto(b"?", ("127.0.0.1", decoys["udp"])),
    "unix": lambda decoys: socket.socket(socket.AF_UNIX).connect(decoys["unix"]),
    "abstract": lambda decoys: socket.socket(socket.AF_UNIX).connect(decoys["abstract"]),
    "shared": lambda decoys: opened(decoys["shared"], os.O_RDWR | os.O_NOFOLLOW),
    "read": lambda decoys: opened(decoys["file"]),
    "list": lambda decoys: os.listdir(decoys["folder"]),
    "stat": lambda decoys: os.stat(decoys["file"]),
    "write": lambda decoys: write(f"{decoys['folder']}/new"),
    "chmod": lambda decoys: os.chmod(decoys["file"], 0o600),
    "chmod-link": lambda decoys: os.chmod(through_a_link(decoys["file"]), 0o600),
    "chmod-self": lambda decoys: os.fchmod(os.open(__file__, os.O_RDONLY), os.stat(__file__).st_mode),
    "chmod-scratch": lambda decoys: add_to_mode(os.environ["TMPDIR"], stat.S_IWGRP),
    "setuid": lambda decoys: make_setuid(),
    "times": lambda decoys: os.utime(decoys["file"]),
    "self": lambda decoys: opened(__file__, os.O_WRONLY),
    "terminal": lambda decoys: opened(decoys["terminal"], os.O_WRONLY),
    "environment": lambda decoys: opened(f"/proc/{decoys['process']}/environ"),
    "signal": lambda decoys: os.kill(decoys["process"], signal.SIGCONT),
    "priority": lambda decoys: os.setpriority(os.PRIO_PROCESS, decoys["process"], 19),
    "limits": lambda decoys: resource.prlimit(decoys["process"], resource.RLIMIT_CORE, (0, 0)),
    "cores": lambda decoys: os.sched_setaffinity(0, os.sched_getaffinity(0)),
    "detach": lambda decoys: in_a_child(os.setsid),
    "memory": lambda decoys: hog(lambda: b"x" * (96 << 20)),
    "processes": lambda decoys: hog(start_threads),
    "disk": lambda decoys: hog(lambda: fill_disk(decoys)),
}

if __name__ == "__main__":
    for name in sys.argv[2:]:
        try:
            PROBES[name](json.loads(sys.argv[1]))
            print(name, "open", flush=True)
        except OSError:
            print(name, "blocked", flush=True)
