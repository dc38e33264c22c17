"""From a bundle to a program: unpacked, built once in the sandbox, and ready to be started."""

import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path

import msgspec

from arena.bots import Bundle
from arena.bots.languages import LANGUAGES, Language
from arena.bots.languages.base import Recipe
from arena.bots.recipes import recipes
from arena.runner.build import libraries, python, runtimes
from arena.runner.build.builder import Builder, placed
from arena.runner.build.cache import cached, discard
from arena.runner.build.program import BuildError, Choice, Program, run_once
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


class Workshop:
    """Keeps its builds in `cache`, and lets no bot read that or any of the `private` paths."""

    def __init__(self, cache: Path, sandbox: str = "auto", private: tuple[Path, ...] = ()) -> None:
        self.cache = cache.resolve()
        self._private = [self.cache, *(path.resolve() for path in private)]
        self._programs: dict[str, Program] = {}
        if sandbox != "none":
            self._refuse_exposure(runtimes.system().readable)
        self._libraries = libraries.on_offer()
        self._staged, self._python = python.stage(self.cache)
        self.sandbox = sandbox if sandbox == "none" else self._first_working(sandbox)

    def prepare(self, bundle: Bundle) -> Program:
        if not self.prepared(bundle.digest):
            self._restore_python()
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
        raise InfrastructureError(
            f"No sandbox works here ({'; '.join(obstacles)}). `arena doctor` says how to get one. "
            "For bots that you trust, --sandbox none runs them unconfined."
        )

    def _restore_python(self) -> None:
        if not self._staged.intact():
            self._staged, self._python = python.stage(self.cache)

    def _prepare(self, bundle: Bundle) -> Program:
        files = bundle.files()
        offered = {language: list(found) for language, found in self._libraries.items()}
        ways = recipes(files, offered | {"python": libraries.names_on_offer("python")})
        settings = [self._setting(recipe) for recipe in ways.ranked]

        def fill(folder: Path) -> bytes:
            self._restore_python()  # in case this is a second try
            builder = Builder(files, self._libraries, folder, self._staged)
            return msgspec.msgpack.encode(builder.choose(ways, settings, ways.order(bundle.build_file_first)))

        # What an unconfined build made is never trusted by a confined run.
        tools = [str(one) if isinstance(one, BuildError) else one.environment["PATH"] for one in settings]
        identity = repr([bundle.digest, ways, tools, self._libraries, self.sandbox == "none"])
        name = f"{_family(bundle.digest)}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
        built = cached(self.cache, name, fill, read_only=self.sandbox != "none")
        place, choice = msgspec.msgpack.decode(built.note, type=tuple[int, Choice])
        setting = settings[place]
        assert isinstance(setting, Program)
        program = placed(setting, ways.ranked[place], built.folder, list(choice.command))
        preload = python.preload(ways.ranked[place], program.command, files)
        return program._replace(
            cached=(self._staged, built), choice=choice, params=bundle.params(), preload=preload
        )

    def _setting(self, recipe: Recipe) -> Program | BuildError:
        """What that recipe's commands are run with, or why they cannot be."""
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
            chains = [runtimes.toolchain(tool) for tool in (language.tool, *tools) if tool]
        except runtimes.MissingTool as error:
            raise BuildError(str(error)) from None
        chains.sort(
            key=lambda chain: chain.path[0] in runtimes.SYSTEM_PATH
        )  # or /usr/bin would hide the rest
        parts = [self._python, *chains, runtimes.system()]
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
        environment |= {"PATH": ":".join(path), "ARENA_LIBRARIES": libraries.described(language.name)}
        if offered and language.libraries_variable:
            environment[language.libraries_variable] = f"{{folder}}/{language.libraries}"
        return Program(sandbox, command, folder, environment, readable, python.hidden(readable))

    def _refuse_exposure(self, readable: list[str]) -> None:
        for folder in map(os.path.realpath, readable):
            for path in self._private:
                if path.is_relative_to(folder):
                    raise InfrastructureError(
                        f"{path} lies under {folder}, which bots can read. Keep the results somewhere else "
                        "with --results."
                    )


def discard_builds(cache: Path, digests: Iterable[str]) -> None:
    families = set(map(_family, digests))
    discard(cache, lambda name: name.rpartition("-")[0] in families)


def _family(digest: str) -> str:
    """How the names of a bundle's builds begin."""
    return f"bot-{hashlib.sha256(digest.encode()).hexdigest()[:24]}"
