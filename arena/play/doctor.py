"""The checks of `arena doctor`: whether the sandbox confines a bot, and whether each language works in it."""

import json
from pathlib import Path
from typing import NamedTuple

from arena.bots import Bundle, Submission, libraries, toolchains
from arena.bots.languages import LANGUAGES, SYSTEMS
from arena.games import find_game, game_names
from arena.play.check import check
from arena.play.lookup import Bot
from arena.play.starters import starter_files
from arena.records.protocol import Limits
from arena.records.record import Conditions
from arena.runner.build import BuildCache
from arena.runner.build.program import run_once
from arena.runner.launcher import Resources
from arena.runner.pools import Pool

# Each probe's name, and what a confined bot must be unable to do.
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
LIMITS = {
    "memory": "hold more memory than its limit",
    "processes": "run more threads than its limit",
    "disk": "write more than its limit",
}
NOT_PROMISED = {"landlock": {"stat"}}  # by sandbox, the probes that it is not meant to stop
# What to do about a sandbox that does not work.
REMEDIES = {
    "bubblewrap": "Install it (apt install bubblewrap). It needs user namespaces, which most "
    "containers refuse, and which Ubuntu 24.04 allows only to programs with an AppArmor profile.",
    "landlock": "It needs Linux 5.13 or later, on x86_64 or aarch64, with landlock in the kernel's "
    "lsm= list.",
}
# How to have the kernel enforce a limit that is only polled.
_CGROUP = "start the arena with `systemd-run --user --scope -p Delegate=yes arena …`"
KERNEL_LIMIT_REMEDIES = {
    "memory": _CGROUP,
    "processes": _CGROUP,
    "disk": "use bubblewrap 0.7 or later, not setuid",
}
_SMALL = Resources(memory_mb=64, tasks=16, disk_mb=2)


class Finding(NamedTuple):
    """The result of one probe: an attempt at something that the sandbox should forbid."""

    probe: str
    claim: str  # what the probe tried to do
    holds: bool | None  # whether the sandbox stopped it; None if the probe did not run
    promised: bool  # whether this sandbox is meant to stop it
    by_kernel: bool  # for a limit, whether the kernel enforces it; otherwise it is polled


def probe(build_cache: BuildCache) -> list[Finding]:
    """Test the sandbox with a bot that tries each forbidden thing, and return a finding for each."""
    from arena.runner.backends.linux import probes

    program = build_cache.prepare(Bundle.of({"probes.py": Path(probes.__file__).read_bytes()}))
    holds: dict[str, bool] = {}
    by_kernel: set[str] = set()
    with probes.make_decoys() as decoys:
        for names in [list(ISOLATION), *([name] for name in LIMITS)]:
            prober = program._replace(command=[*program.command, json.dumps(decoys), *names])
            status, output = run_once(prober.launch_spec(_SMALL), seconds=60)
            verdicts = dict(line.partition(" ")[::2] for line in output.splitlines())
            holds |= {name: verdicts[name] == "blocked" for name in names if name in verdicts}
            by_kernel.update(status.kernel_limits)
            if status.limit_exceeded in names:
                holds[status.limit_exceeded] = True
    exempt = NOT_PROMISED.get(build_cache.sandbox, set())
    return [
        Finding(name, claim, holds.get(name), promised=name not in exempt, by_kernel=name in by_kernel)
        for name, claim in (ISOLATION | LIMITS).items()
    ]


def language_problem(pool: Pool, language: str) -> str | None:
    """Build and play a language's starter bot. Return what went wrong, or None if it works."""
    game = find_game(game_names()[0])
    starter = Submission(language, language, Bundle.of(starter_files(language, game)))
    report = check(pool, Conditions.of(game(), Limits(), pool.sandbox != "none"), Bot(language, starter))
    return None if report.ok else report.details()


def build_system_problems() -> dict[str, str | None]:
    """Return, for each build system, what must be installed for it, or None if it is ready."""
    problems: dict[str, str | None] = {}
    for system in SYSTEMS:
        try:
            for tool in filter(None, (LANGUAGES[system.languages[0]].tool, *system.tools)):
                toolchains.toolchain(tool)
            problems[system.name] = None
        except toolchains.MissingTool as missing:
            problems[system.name] = f"needs {missing.install}"
    return problems


def libraries_on_offer() -> dict[str, str]:
    return {language: libraries.described(language) for language in libraries.LANGUAGES_WITH_LIBRARIES}
