"""A built bot that is ready to be started, and the checks that it can start."""

import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from arena.bots.params import Params
from arena.errors import ArenaError
from arena.runner.build.cached_folders import Cached
from arena.runner.launcher import ExitStatus, Launcher, LaunchError, LaunchSpec, Process, Resources
from arena.support.text import excerpt

_KEPT_HEAD, _KEPT_TAIL = 64 * 1024, 8 * 1024  # bytes of a program's output


class BuildError(ArenaError):
    """Raised when a bot cannot be built or started on this machine.

    With the hint "missing_tool", the machine may be at fault, and the message's first line says why.
    """


class BuildChoice(NamedTuple):
    """The build system and the command that were chosen for a bot."""

    system: str = ""
    language: str = ""
    command: Sequence[str] = ()
    passed_over: Sequence[str] = ()  # each other way that was tried, and what went wrong
    missing_tool: str = ""  # a sentence, if there was a sign that this machine lacks a tool for one of them

    @property
    def shown(self) -> str:
        return shown(self.command)


class Program(NamedTuple):
    """A built bot: its command, its folder, and the paths that its sandbox must let it read."""

    sandbox: str
    command: list[str]
    folder: str
    environment: dict[str, str]
    readable: list[str]
    hidden: tuple[str, ...] = ()  # paths inside the readable ones that it may not read
    cached: tuple[Cached, ...] = ()
    choice: BuildChoice = BuildChoice()
    params: Params = {}  # as its bot.toml declares them  # noqa: RUF012
    preload: tuple[str, ...] = ()  # the modules to import first, if a fork server may start it

    def intact(self) -> bool:
        """Say whether the bot's build and its Python are both still in the build cache."""
        return all(part.intact() for part in self.cached)

    def launch_spec(self, resources: Resources, core: int | None = None) -> LaunchSpec:
        heap_mb = str(resources.memory_mb * 2 // 3)
        command = [word.replace("{heap_mb}", heap_mb) for word in self.command]
        return LaunchSpec(
            self.sandbox,
            command,
            self.folder,
            self.environment,
            self.readable,
            resources,
            self.hidden,
            core=core,
        )

    def launch_spec_for_seat(self, seat: int, resources: Resources, core: int | None = None) -> LaunchSpec:
        """Return how to launch the bot for a series in which it has `seat`.

        Each seat gets its own reusable sandbox, so two series with the same dice never share one.
        """
        reuse_key = " ".join([str(seat), *(part.stamp for part in self.cached)])
        return self.launch_spec(resources, core)._replace(preload=self.preload, reuse_key=reuse_key)


class TrialRun(NamedTuple):
    """What a newly built program did when it was started to see whether it reads its input, as a bot must."""

    reads_input: bool | None  # None if it neither read nor exited in time
    output: str
    exit_code: int | None


class Finished(NamedTuple):
    """How a command ended, and what it printed."""

    status: ExitStatus
    output: str  # stdout and stderr together


class _Transcript:
    """Keeps the first and the last of what a program prints."""

    def __init__(self) -> None:
        self._head = self._tail = b""

    def add_stdout(self, data: bytes) -> None:
        room = _KEPT_HEAD - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-_KEPT_TAIL:]

    add_stderr = add_stdout

    def text(self) -> str:
        return (self._head + self._tail).decode(errors="replace")


def try_starting(spec: LaunchSpec, seconds: float) -> TrialRun:
    """Start a program to see if it reads its input, as a bot must. It is sent a space, not a message."""
    with _running(spec) as (process, printed):
        deadline = time.monotonic() + seconds
        process.send(b" ")
        while process.unread_bytes() and not process.hung_up and time.monotonic() < deadline:
            process.receive(5)
        has_read = not process.unread_bytes()
        status = _stop(process, printed)
    has_exited = status.code is not None and not status.limit_exceeded
    return TrialRun(has_read if has_read or has_exited else None, printed.text(), status.code)


def run_once(spec: LaunchSpec, seconds: float) -> Finished:
    """Run a command with no input until it ends or `seconds` pass, and return what it printed."""
    with _running(spec) as (process, printed):
        deadline = time.monotonic() + seconds
        process.close_input()
        while not process.hung_up and (left := deadline - time.monotonic()) > 0:
            process.receive(left * 1000)
        status = _stop(process, printed)
    return Finished(status, printed.text())


@contextmanager
def _running(spec: LaunchSpec) -> Iterator[tuple[Process, _Transcript]]:
    spec, printed = spec._replace(merge_stderr=True), _Transcript()
    with Launcher() as launcher, closing(launcher.start(spec, printed)) as process:
        yield process, printed


def _stop(process: Process, printed: _Transcript) -> ExitStatus:
    """Stop a program and collect its last output. Raise LaunchError if the machine failed it."""
    status = process.stop(patience=1 if process.hung_up else 0)
    process.receive(0)
    if status.infrastructure_error:
        raise LaunchError(status.infrastructure_error, printed.text()[-2000:])
    return status


def shown(command: Sequence[str]) -> str:
    """Return a command for an author to read, without the memory options that the arena adds."""
    return excerpt(" ".join(word for word in command if "{heap_mb}" not in word and "-XX:" not in word))


def require_command(program: Program) -> None:
    """Raise BuildError if a command, or its script's interpreter, is missing or is hidden by the sandbox."""
    name = program.command[0]
    if name == "sh" and sys.platform == "win32":  # the launcher looks for it in Git for Windows too
        return
    if "/" in name and not name.startswith("/"):
        file = Path(program.folder, name)
        if not os.path.lexists(file) and not (sys.platform == "win32" and os.path.isfile(f"{file}.exe")):
            raise BuildError(f"The bot has no file {excerpt(name)} to run. Check the commands in bot.toml.")
        if not (name := _interpreter(file, program.folder)):
            return
    found = shutil.which(name, path=program.environment["PATH"])
    if not found and "/" not in name and os.path.lexists(Path(program.folder, name)):
        raise BuildError(f"To run the bot's own file {excerpt(name)}, write it as ./{excerpt(name)}.")
    if not found or not _can_read(program, found):
        state = "installed where the sandbox hides it" if found else "not installed"
        raise BuildError(
            f"The bot needs `{excerpt(name)}`, which is {state}. Install it for the whole system, "
            "or change the bot's command.",
            "missing_tool",
        )


def _interpreter(file: Path, folder: str) -> str:
    """Return the program that the #! line of one of the bot's files names, or "" if it has no such line."""
    if file.is_symlink() or not file.is_file() or not file.resolve().is_relative_to(folder):
        return ""
    with file.open("rb") as script:
        first_line = script.readline(256).decode(errors="replace")
    if not first_line.startswith("#!") or "\0" in first_line:
        return ""
    return next((word for word in first_line[2:].split() if not word.endswith("/env") and word[0] != "-"), "")


def _can_read(program: Program, path: str) -> bool:
    real = Path(path).resolve()
    return program.sandbox == "none" or any(
        real.is_relative_to(os.path.realpath(folder)) for folder in [program.folder, *program.readable]
    )
