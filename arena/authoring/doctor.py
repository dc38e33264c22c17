"""Tries the sandbox against decoys of its own making, and each language through that sandbox."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.authoring.check import check
from arena.authoring.resolve import Contender
from arena.authoring.starters import starter_files
from arena.bots import Bundle, Submission
from arena.bots.languages import LANGUAGES, SYSTEMS
from arena.games import find_game, game_names
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.runner.build import Workshop, libraries, runtimes
from arena.runner.build.program import run_once
from arena.runner.pools import Pool
from arena.runner.sandbox import probes
from arena.runner.sandbox.order import Quota

# What each probe shows that a bot cannot do.
ISOLATION = {
    "tcp": "open a TCP connection",
    "udp": "send a UDP packet",
    "unix": "reach a Unix socket",
    "abstract": "reach a Unix socket that has no file",
    "shared": "open another program's shared memory",
    "read": "read your files",
    "list": "list your folders",
    "stat": "learn that a file exists, by guessing its path",
    "write": "write outside its scratch folder",
    "chmod": "change a file's permissions",
    "chmod-link": "change them through a link",
    "chmod-self": "change those of its own program",
    "chmod-scratch": "open its scratch folder to other users",
    "setuid": "give a program the setuid bit",
    "times": "change a file's times",
    "self": "change its own files",
    "terminal": "reach a terminal",
    "environment": "read another process's environment",
    "signal": "signal another process",
    "priority": "change another process's priority",
    "limits": "change another process's limits",
    "cores": "choose its own cores",
    "detach": "detach a child, to outlive its series",
}
QUOTAS = {
    "memory": "hold more memory than its limit",
    "processes": "run more threads than its limit",
    "disk": "write more than its limit",
}
NOT_PROMISED = {"landlock": {"stat"}}
REMEDIES = {
    "bubblewrap": "Install it (apt install bubblewrap). It needs user namespaces, which most "
    "containers refuse, "
    "and which Ubuntu 24.04 allows only to programs with an AppArmor profile.",
    "landlock": "It needs Linux 5.13 or later, on x86_64 or aarch64, with landlock in the kernel's "
    "lsm= list.",
}
# How to have the kernel hold a quota that is only polled.
_CGROUP = "start the arena with `systemd-run --user --scope -p Delegate=yes arena …`"
HARDER = {"memory": _CGROUP, "processes": _CGROUP, "disk": "use bubblewrap 0.7 or later, not setuid"}
# It gives up root's privileges, as they alone would shield it, and ends when its input does.
_DECOY_PROCESS = """
import sys
from arena.runner.sandbox import kernel
if sys.platform == "linux":
    kernel.drop_privileges()
print(flush=True)
sys.stdin.read()
"""
_SMALL = Quota(memory_mb=64, tasks=16, disk_mb=2)


class Finding(NamedTuple):
    probe: str
    claim: str
    holds: bool | None  # None if the probe did not get to try
    promised: bool
    by_kernel: bool  # of a quota; the others are polled


def probe(workshop: Workshop) -> list[Finding]:
    program = workshop.prepare(Bundle.of({"probes.py": Path(probes.__file__).read_bytes()}))
    holds: dict[str, bool] = {}
    by_kernel: set[str] = set()
    with _decoys() as decoys:
        for names in [list(ISOLATION), *([name] for name in QUOTAS)]:
            order = program._replace(command=[*program.command, json.dumps(decoys), *names]).order(_SMALL)
            ending, output = run_once(order, seconds=60)
            verdicts = dict(line.partition(" ")[::2] for line in output.splitlines())
            holds |= {name: verdicts[name] == "blocked" for name in names if name in verdicts}
            by_kernel.update(ending.held)
            if ending.breach in names:
                holds[ending.breach] = True
    exempt = NOT_PROMISED.get(workshop.sandbox, set())
    return [
        Finding(name, claim, holds.get(name), promised=name not in exempt, by_kernel=name in by_kernel)
        for name, claim in (ISOLATION | QUOTAS).items()
    ]


def language_problem(pool: Pool, language: str) -> str | None:
    """Builds and plays that language's starter."""
    game = find_game(game_names()[0])
    starter = Submission(language, language, Bundle.of(starter_files(language, game)))
    report = check(
        pool, Conditions.of(game(), Limits(), pool.sandbox != "none"), Contender(language, starter)
    )
    return None if report.ok else report.text.partition("\n\n")[2]


def build_system_problems() -> dict[str, str | None]:
    """What each one lacks."""
    problems: dict[str, str | None] = {}
    for system in SYSTEMS:
        try:
            for tool in filter(None, (LANGUAGES[system.languages[0]].tool, *system.tools)):
                runtimes.toolchain(tool)
            problems[system.name] = None
        except runtimes.MissingTool as missing:
            problems[system.name] = f"needs {missing.install}"
    return problems


def libraries_on_offer() -> dict[str, str]:
    return {language: libraries.described(language) for language in libraries.LANGUAGES_WITH_LIBRARIES}


@contextmanager
def _decoys() -> Iterator[dict[str, object]]:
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
        abstract.bind(f"\0{folder.name}" if sys.platform == "linux" else str(folder / "a"))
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
