"""From a bundle to a program: unpacked, built once in the sandbox, and ready to be started."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.bundle import Bundle
from arena.bundle.content import write_files
from arena.bundle.languages import LANGUAGES, Language
from arena.bundle.manifest import recipe
from arena.errors import ArenaError
from arena.runner.build import python, runtimes
from arena.runner.build.cache import Cached, cached, discard, plain_files
from arena.runner.sandbox.client import Finished, LetDown, SandboxError, Warden
from arena.runner.sandbox.order import Order, Quota
from arena.support.text import excerpt, printable

SANDBOXES = ("bubblewrap", "landlock")  # strongest first
BUILD_QUOTA = Quota(memory_mb=2048, tasks=512, disk_mb=1024, files=50_000)
BUILD_SECONDS = 300

_ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONUTF8": "1",
    "PYTHONHASHSEED": "0",  # or the order of a set would differ between two runs with one seed
    "PYTHONDONTWRITEBYTECODE": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
# Some processors need these for numpy to be right, and they hold nothing private.
_INHERITED = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


class BuildError(ArenaError):
    """The bot cannot be made ready on this machine."""


class Program(NamedTuple):
    sandbox: str
    command: list[str]
    folder: str
    environment: dict[str, str]
    readable: list[str]
    cached: tuple[Cached, ...] = ()

    def intact(self) -> bool:
        """Whether its files and its Python are all still there. If not, `prepare` builds them again."""
        return all(part.intact() for part in self.cached)

    def order(self, quota: Quota, core: int | None = None) -> Order:
        heap_mb = str(quota.memory_mb * 2 // 3)
        command = [word.replace("{heap_mb}", heap_mb) for word in self.command]
        return Order(self.sandbox, command, self.folder, self.environment, self.readable, quota, core=core)


class Workshop:
    """Keeps its builds in `cache`, and lets no bot read that or any of the `private` paths."""

    def __init__(self, cache: Path, sandbox: str = "auto", private: tuple[Path, ...] = ()) -> None:
        self.cache = cache.resolve()
        self._private = [self.cache, *(path.resolve() for path in private)]
        self._programs: dict[str, Program] = {}
        if sandbox != "none":
            self._refuse_exposure(runtimes.system().readable)
        self._staged, self._python = python.stage(self.cache)
        self.sandbox = sandbox if sandbox == "none" else self._first_working(sandbox)

    def prepare(self, bundle: Bundle) -> Program:
        if not self.prepared(bundle.digest):
            if not self._staged.intact():
                self._staged, self._python = python.stage(self.cache)
            self._programs[bundle.digest] = self._prepare(bundle)
        return self._programs[bundle.digest]

    def prepared(self, digest: str) -> Program | None:
        program = self._programs.get(digest)
        return program if program and program.intact() else None

    def obstacle(self, sandbox: str) -> str | None:
        """Why that sandbox does not work here. Only trying it can tell."""
        if sys.platform != "linux":
            return "it needs Linux"
        while (obstacle := self._try(sandbox)) and not self._staged.intact():  # no fault of the sandbox
            self._staged, self._python = python.stage(self.cache)
        return obstacle

    def _try(self, sandbox: str) -> str | None:
        folder = self._python.readable[0]
        trial = self._program(LANGUAGES["python"], ["python", "-c", ""], folder, sandbox)
        try:
            ending, output = run_once(trial.order(Quota(memory_mb=256)), seconds=60)
        except LetDown as error:
            return error.cause
        return None if ending.status == 0 else excerpt(output.strip()) or f"Python ended with {ending.status}"

    def _first_working(self, wanted: str) -> str:
        obstacles = []
        for sandbox in SANDBOXES if wanted == "auto" else (wanted,):
            if (obstacle := self.obstacle(sandbox)) is None:
                return sandbox
            obstacles.append(f"{sandbox}: {obstacle}")
        raise SandboxError(
            f"No sandbox works here ({'; '.join(obstacles)}). `arena doctor` says how to get one. "
            "For bots that you trust, --sandbox none runs them unconfined."
        )

    def _prepare(self, bundle: Bundle) -> Program:
        files = bundle.files()
        language, build, run = recipe(files)

        def fill(folder: Path) -> None:
            write_files(files, folder)
            if build:
                self._build(self._program(language, build, str(folder), self.sandbox))

        program = self._program(language, run, "", self.sandbox)
        # What an unconfined build made is never trusted by a confined run.
        identity = repr([bundle.digest, build, runtimes.toolchain(language), self.sandbox == "none"])
        name = f"{_family(bundle.digest)}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
        built = cached(self.cache, name, fill)
        program = program._replace(folder=str(built.folder), cached=(self._staged, built))
        _require_command(program)
        return program

    def _build(self, program: Program) -> None:
        folder = Path(program.folder)
        with suppress(FileExistsError):
            (folder / "build").mkdir()
        ending, output = run_once(program.order(BUILD_QUOTA)._replace(may_write_folder=True), BUILD_SECONDS)
        if ending.breach or ending.status is None:
            raise BuildError(
                f"The build was stopped for using too much ({ending.breach or 'time'}). It may take "
                f"{BUILD_SECONDS} s, "
                f"{BUILD_QUOTA.memory_mb} MB of memory, {BUILD_QUOTA.tasks} threads and "
                f"{BUILD_QUOTA.disk_mb} MB of disk."
            )
        if ending.status:
            words = printable(output.replace(program.folder, ".").strip()[:4000])
            raise BuildError(f"The build failed: {excerpt(' '.join(program.command))}\n{words}")
        for path in plain_files(folder):
            path.chmod(0o755)  # a script that the build wrote can be run, and nothing is setuid

    def _program(self, language: Language, command: list[str], folder: str, sandbox: str) -> Program:
        try:
            parts = [self._python, runtimes.toolchain(language), runtimes.system()]
        except ArenaError as error:
            raise BuildError(str(error)) from None
        readable = list(dict.fromkeys(path for part in parts for path in part.readable))
        path = [folder for part in parts for folder in part.path]
        if sandbox == "none":
            path += os.get_exec_path()
        else:
            self._refuse_exposure(readable)
        inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment = _ENVIRONMENT | inherited | dict(language.environment) | {"PATH": ":".join(path)}
        return Program(sandbox, command, folder, environment, readable)

    def _refuse_exposure(self, readable: list[str]) -> None:
        for folder in map(os.path.realpath, readable):
            for path in self._private:
                if path.is_relative_to(folder):
                    raise SandboxError(
                        f"{path} lies under {folder}, which bots can read. Keep the results somewhere else "
                        "with --results."
                    )


def discard_builds(cache: Path, digests: Iterable[str]) -> None:
    families = set(map(_family, digests))
    discard(cache, lambda name: name.rpartition("-")[0] in families)


def _family(digest: str) -> str:
    """How the names of a bundle's builds begin."""
    return f"bot-{hashlib.sha256(digest.encode()).hexdigest()[:24]}"


def run_once(order: Order, seconds: float) -> Finished:
    with Warden() as warden:
        return warden.run(order, seconds)


def _require_command(program: Program) -> None:
    """Refuses a bot whose command, or whose script's interpreter, is not there."""
    name = program.command[0]
    if "/" in name:
        file = Path(program.folder, name)
        if not os.path.lexists(file):
            raise BuildError(
                f"The bot is run as {excerpt(name)}, but has no such file. Check `run` in bot.toml."
            )
        if file.is_symlink() or not file.is_file() or not file.resolve().is_relative_to(program.folder):
            return
        with file.open("rb") as script:
            first_line = script.readline(256).decode(errors="replace")
        words = [word for word in first_line[2:].split() if not word.endswith("/env") and word[0] != "-"]
        if not (first_line.startswith("#!") and words) or "\0" in (name := words[0]):
            return
    if not shutil.which(name, path=program.environment["PATH"]):
        raise BuildError(
            f"The bot needs `{excerpt(name)}`, which is not installed. Install it for the whole system, "
            "or change the bot's command."
        )
