"""Turns a bundle into a program that is ready to start, building it in the sandbox the first time."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.bots import Bundle, libraries, toolchains
from arena.bots.house import is_master
from arena.bots.languages import LANGUAGES, Language
from arena.bots.languages.base import Recipe
from arena.bots.recipes import recipes
from arena.runner.build import python
from arena.runner.build.builder import Builder, placed
from arena.runner.build.cached_folders import Cached, cached, discard
from arena.runner.build.program import BuildChoice, BuildError, Program, run_once
from arena.runner.launcher import InfrastructureError, LaunchError, Resources
from arena.support.text import excerpt

SANDBOXES = ("bubblewrap", "landlock")  # strongest first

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
# Landlock can start a program and still refuse it its own files, as on the Windows drives of WSL2.
_TRIAL = "import os; open('pyvenv.cfg').read(); open(os.environ['TMPDIR'] + '/trial', 'w').close()"


class NoSandbox(InfrastructureError):
    """Raised when none of the sandboxes that were asked for works on this machine."""


class _Build(NamedTuple):
    """What the cache keeps about a build, besides its files."""

    recipe: int  # its index among the bot's ranked recipes
    choice: BuildChoice
    programs: list[int]  # the stamp of the programs that were installed then


class BuildCache:
    """Builds bots and keeps the builds in `folder`. No bot may read that folder or the `private` paths."""

    def __init__(
        self,
        folder: Path,
        sandbox: str = "auto",
        private: tuple[Path, ...] = (),
        vet: Callable[[Bundle], None] = lambda _: None,
        with_numpy: bool = False,
    ) -> None:
        """Set up the bots' Python in `folder`, and find a working sandbox unless `sandbox` is "none".

        `vet` sees each bot before any of it is built or run, and raises to refuse it. With `with_numpy`, the
        bots get numpy even if it is not among the libraries on offer.
        """
        self._vet, self._with_numpy = vet, with_numpy
        self.folder = folder.resolve()
        self._private = [self.folder, *(path.resolve() for path in private)]
        self._prepared: dict[str, Program] = {}
        if sandbox != "none":
            self._refuse_exposure(toolchains.system().readable)
        # Python's libraries are in its virtual environment. The others are linked into each bot's folder.
        self._libraries = {name: found for name, found in libraries.on_offer().items() if name != "python"}
        self._staged, self._python = python.stage(self.folder, self._with_numpy)
        self.sandbox = sandbox if sandbox == "none" else self._first_working(sandbox)

    def prepare(self, bundle: Bundle) -> Program:
        """Return a bot's program, building it if need be. Raises BuildError if it does not build."""
        if not self.prepared(bundle.digest):
            self._vet(bundle)
            self._restore_python()
            self._prepared[bundle.digest] = self._prepare(bundle)
        return self._prepared[bundle.digest]

    def prepared(self, digest: str) -> Program | None:
        """Return the program of the bot with this digest, or None unless it is built and intact."""
        program = self._prepared.get(digest)
        return program if program and program.intact() else None

    def obstacle(self, sandbox: str) -> str | None:
        """Try a sandbox, and return the reason that it does not work here, or None if it does."""
        if sys.platform != "linux":
            return "it needs Linux"
        while (obstacle := self._try(sandbox)) and not self._staged.intact():  # the cache was deleted
            self._restore_python()
        return obstacle

    def _try(self, sandbox: str) -> str | None:
        folder = self._python.readable[0]
        trial = self._program(LANGUAGES["python"], ["python", "-c", _TRIAL], folder, sandbox)
        try:
            status, output = run_once(trial.launch_spec(Resources(memory_mb=256)), seconds=60)
        except LaunchError as error:
            return error.cause
        return None if status.code == 0 else excerpt(output.strip()) or f"Python ended with {status.code}"

    def _first_working(self, wanted: str) -> str:
        obstacles = []
        for sandbox in SANDBOXES if wanted == "auto" else (wanted,):
            if (obstacle := self.obstacle(sandbox)) is None:
                return sandbox
            obstacles.append(f"{sandbox}: {obstacle}")
        raise NoSandbox(
            f"No sandbox works here ({'; '.join(obstacles)}). `arena doctor` says how to get one."
        )

    def _restore_python(self) -> None:
        if not self._staged.intact():
            self._staged, self._python = python.stage(self.folder, self._with_numpy)

    def _prepare(self, bundle: Bundle) -> Program:
        files = bundle.files()
        if not (self._with_numpy or "numpy" in libraries.names_on_offer("python")) and is_master(files):
            for_master = BuildCache(self.folder, self.sandbox, tuple(self._private), with_numpy=True)
            return for_master.prepare(bundle)
        offered = {language: list(found) for language, found in self._libraries.items()}
        plan = recipes(files, offered | {"python": libraries.names_on_offer("python")})
        bases = [self._base(recipe) for recipe in plan.ranked]

        def fill(folder: Path) -> bytes:
            self._restore_python()  # in case this is a second try
            programs = self._programs_stamp()
            builder = Builder(files, plan, bases, self._libraries, folder, self._staged)
            index, choice = builder.choose(plan.order(bundle.build_file_first))
            return msgspec.msgpack.encode(_Build(index, choice, programs))

        def build(programs: list[int]) -> tuple[Cached, _Build]:
            tools = [str(one) if isinstance(one, BuildError) else one.environment["PATH"] for one in bases]
            is_confined = self.sandbox != "none"  # a confined run never trusts what an unconfined build made
            identity = repr([bundle.digest, plan, tools, programs, self._libraries, is_confined])
            name = f"{_name_prefix(bundle.digest)}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
            folder = cached(self.folder, name, fill, read_only=is_confined)
            return folder, msgspec.msgpack.decode(folder.note, type=_Build)

        folder, built = build([])
        if built.choice.missing_tool and built.programs != self._programs_stamp():
            folder, built = build(self._programs_stamp())  # the tool may have been installed since
        recipe, base = plan.ranked[built.recipe], bases[built.recipe]
        assert isinstance(base, Program)
        program = placed(base, recipe, folder.folder, list(built.choice.command))
        return program._replace(
            cached=(self._staged, folder),
            choice=built.choice,
            params=bundle.params(),
            preload=python.preload(recipe, program.command, files),
        )

    def _programs_stamp(self) -> list[int]:
        """Return a value that changes whenever a program is installed where bots would find it."""
        folders = [*toolchains.SYSTEM_PATH, *(os.get_exec_path() if self.sandbox == "none" else ())]
        return [os.stat(folder).st_mtime_ns for folder in folders if os.path.isdir(folder)]

    def _base(self, recipe: Recipe) -> Program | BuildError:
        """Return a `Program` with a recipe's tools and environment, but no command or folder yet.

        Return a BuildError instead if the recipe is broken or one of its tools is missing.
        """
        if recipe.problem:
            return BuildError(recipe.problem)
        try:
            return self._program(recipe.language, [], "", self.sandbox, recipe.tools)
        except BuildError as error:
            return error

    def _program(
        self, language: Language, command: list[str], folder: str, sandbox: str, tools: tuple[str, ...] = ()
    ) -> Program:
        try:
            chains = [toolchains.toolchain(tool) for tool in (language.tool, *tools) if tool]
        except toolchains.MissingTool as error:
            raise BuildError(str(error), "missing_tool") from None
        # The system's folders go last on the PATH, or their programs would hide the other toolchains'.
        chains.sort(key=lambda chain: chain.path[0] in toolchains.SYSTEM_PATH)
        parts = [self._python, *chains, toolchains.system()]
        offered = [str(path) for path in self._libraries.get(language.name, {}).values()]
        readable = list(dict.fromkeys([*(path for part in parts for path in part.readable), *offered]))
        path = [folder for part in parts for folder in part.path]
        if sandbox == "none":
            path += os.get_exec_path()
        else:
            self._refuse_exposure(readable)
        environment = _ENVIRONMENT | {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= dict(language.environment)
        for part in parts:
            environment |= dict(part.environment)
        environment |= {"PATH": os.pathsep.join(path), "ARENA_LIBRARIES": libraries.described(language.name)}
        if offered and language.libraries_variable:
            environment[language.libraries_variable] = f"{{folder}}/{language.libraries}"
        return Program(sandbox, command, folder, environment, readable, python.hidden(readable))

    def _refuse_exposure(self, readable: list[str]) -> None:
        """Raise InfrastructureError if bots could read the cache or another private path."""
        for folder in map(os.path.realpath, readable):
            for path in self._private:
                if path.is_relative_to(folder):
                    raise InfrastructureError(
                        f"{path} lies under {folder}, which bots can read. Choose a results folder elsewhere."
                    )


def discard_builds(cache: Path, digests: Iterable[str]) -> None:
    """Delete from the cache every build of the bots that have the given digests (content hashes)."""
    prefixes = set(map(_name_prefix, digests))
    discard(cache, lambda name: name.rpartition("-")[0] in prefixes)


def _name_prefix(digest: str) -> str:
    """Return the prefix shared by the names of all the cache folders that hold builds of one bot's files."""
    return f"bot-{hashlib.sha256(digest.encode()).hexdigest()[:24]}"
