"""Times a command from outside, as this checkout or an earlier release runs it."""

import compileall
import json
import os
import platform
import resource
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
CORES = sorted(os.sched_getaffinity(0))


class Unavailable(Exception):
    """This machine lacks something that a measurement needs."""


class Took(NamedTuple):
    wall: float
    cpu: float  # of this process, and of all that it started and that have ended

    def until_now(self) -> "Took":
        now = clocks()
        return Took(now.wall - self.wall, now.cpu - self.cpu)


def clocks() -> Took:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    return Took(time.perf_counter(), time.process_time() + ended.ru_utime + ended.ru_stime)


def timed(command: Sequence[object], folder: Path, cores: int = 1, **environment: str) -> tuple[str, Took]:
    if cores > len(CORES):
        raise Unavailable(f"needs {cores} cores")
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("ARENA_", "PYTHON"))
    }
    words = list(map(str, command))
    os.sched_setaffinity(0, CORES[-cores:])
    try:
        began = clocks()
        done = subprocess.run(words, capture_output=True, text=True, env=inherited | environment, cwd=folder)
        took = began.until_now()
    finally:
        os.sched_setaffinity(0, CORES)
    if "No sandbox works here" in done.stderr:
        raise Unavailable("needs a sandbox that does not work here")
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout, took


class Arena:
    """One copy of the source. Every copy runs on this Python and its libraries."""

    def __init__(self, source: Path) -> None:
        self.source = source.resolve()
        compileall.compile_dir(self.source / "arena", quiet=2)  # as installing does

    @classmethod
    def released(cls, checkout_or_commit: str, scratch: Path) -> "Arena":
        if Path(checkout_or_commit, "arena").is_dir():
            return cls(Path(checkout_or_commit))
        try:
            command = ["git", "-C", CHECKOUT, "archive", checkout_or_commit]
            archive = subprocess.run(command, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            raise Unavailable(
                f"needs --release: {checkout_or_commit} is no checkout or commit here"
            ) from None
        (source := scratch / "release").mkdir()
        subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
        return cls(source)

    def run(self, folder: Path, *arguments: object, cores: int = 1) -> tuple[str, Took]:
        """Its results go in that folder."""
        return timed([sys.executable, "-m", "arena", *arguments], folder, cores, PYTHONPATH=str(self.source))

    def report(self, folder: Path, *arguments: object, cores: int = 1) -> tuple[dict[str, Any], Took]:
        """For a command that plays: with a worker a core."""
        output, took = self.run(folder, *arguments, "--workers", cores, "--json", cores=cores)
        return json.loads(output), took


def hardware() -> str:
    models = [line for line in Path("/proc/cpuinfo").read_text().splitlines() if "model name" in line]
    processor = models[0].partition(":")[2].strip() if models else platform.machine()
    return (
        f"{processor}, {len(CORES)} cores, Linux {platform.release()}, Python {platform.python_version()}; "
        f"load {os.getloadavg()[0]:.1f} at the start."
    )
