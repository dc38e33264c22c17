"""Follows a bot's recipes in the sandbox, until one builds a program that reads its input."""

import re
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from arena.bots.languages.base import ENTRY_STEMS, EXECUTABLE, Libraries, Recipe, likeliest, stem
from arena.bots.manifest import MANIFEST
from arena.bots.missing_tools import missing_tool
from arena.bots.recipes import ENTRY, Recipes
from arena.bots.unpacking import is_new, unpack
from arena.runner.build.cached_folders import Cached, Vanished, empty, plain_files, require_room
from arena.runner.build.program import (
    BuildChoice,
    BuildError,
    Program,
    require_command,
    run_once,
    shown,
    try_starting,
)
from arena.runner.launcher import Resources
from arena.support.text import printable

BUILD_RESOURCES = Resources(memory_mb=2048, tasks=512, disk_mb=1024, files=50_000)
BUILD_SECONDS = 300
TRIAL_SECONDS = 30

_SHOWN_HEAD, _SHOWN_TAIL = 2500, 1500  # characters of a failed command's output
_NOT_TRIED = (
    "not tried, as this version was stored to be built from its entry file. The next version will use it."
)
_BY_PRODUCT = re.compile(r"(^|/)(CMakeFiles|_deps|deps|release/build)/|\.(o|so|dylib)(\.[\d.]+)?$")
# A program for Linux, macOS or Windows starts with one of these, and a script with the last.
_PROGRAM_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"MZ\x90\0", b"MZx\0", b"#!")


def placed(base: Program, recipe: Recipe, top: Path, command: list[str]) -> Program:
    """Return `base` completed with a command, and with the folder and environment of a recipe.

    `top` is the folder in which the bot's files are unpacked.
    """
    folder = str(top / recipe.folder)
    environment = base.environment | dict(recipe.environment)
    return base._replace(
        command=command,
        folder=folder,
        environment={name: value.replace("{folder}", folder) for name, value in environment.items()},
        readable=[*base.readable, str(top)] if recipe.folder else base.readable,
    )


class _Failure(NamedTuple):
    """Why one of a bot's recipes was not chosen."""

    message: str
    command: Sequence[str] = ()  # of a program that was built, but did not read its input
    is_helper: bool = False  # whether that program seems to be only a module for another one


class Builder:
    """Builds one bot in `folder`, which ends up holding the build that was chosen.

    Recipes are known by their index in `plan.ranked`. For each, `bases` has its tools and environment, or the
    reason that it cannot be followed on this machine.
    """

    def __init__(
        self,
        files: Mapping[str, bytes],
        plan: Recipes,
        bases: Sequence[Program | BuildError],
        libraries: Mapping[str, Libraries],
        folder: Path,
        python: Cached,
    ) -> None:
        self._files, self._plan, self._bases = files, plan, bases
        self._libraries, self._folder, self._python = libraries, folder, python
        self._deadline = time.monotonic() + BUILD_SECONDS
        self._failures: dict[int, _Failure] = {}
        self._failed_builds: list[tuple[Recipe, BuildError]] = []
        self._built: Recipe | None = None  # the recipe whose build is in the folder now
        self._missing_tool = ""  # the first sign, from any recipe, that this machine lacks a tool

    def choose(self, order: list[int]) -> tuple[int, BuildChoice]:
        """Try the recipes in `order`, and return the index of the first that works, with its command.

        Raises BuildError if no recipe builds a program.
        """
        for index in order:
            if command := self._try(index):
                return index, self._choice(index, command, self._outranking_failures(index))
        # A game explains a crash better than a trial run can, so any program that was built is still chosen.
        best = self._best_built()
        if best is None:
            raise self._error()
        self._follow(best, ignore_deadline=True)
        return best, self._choice(best, self._failures[best].command, self._failures)

    def _try(self, index: int) -> Sequence[str]:
        """Follow a recipe, and return the command that starts the bot. If none does, record the failure."""
        recipe = self._plan.ranked[index]
        is_entry = recipe is self._plan.entry
        try:
            programs = self._follow(index, ignore_deadline=is_entry)
        except BuildError as error:
            if error.hint == "missing_tool":
                self._missing_tool = self._missing_tool or str(error)
            self._failures[index] = _Failure(str(error))
            return ()
        if len(programs) == len(self._plan.ranked) == 1:
            return programs[0].command
        trials = []
        for program in programs:
            seconds = min(TRIAL_SECONDS, max(1, self._deadline - time.monotonic()))
            trial = try_starting(program.launch_spec(BUILD_RESOURCES), seconds)
            # An entry file that is only slow to start is still the bot.
            if trial.reads_input or (is_entry and trial.reads_input is None):
                return program.command
            self._require_sound_cache()
            self._look_for_missing_tool(trial.output, program, trial.exit_code)
            trials.append((program, trial))
        # A program that was still running is likelier to be the bot than one that exited.
        program, trial = min(trials, key=lambda tried: tried[1].reads_input is False)
        message = f"{shown(program.command)} never read its input.\n{_tidied(trial.output, program)}"
        has_entry_name = any(stem(word).lower() in ENTRY_STEMS for word in program.command)
        is_helper = recipe.system == ENTRY and trial.exit_code == 0 and not has_entry_name
        self._failures[index] = _Failure(message.strip(), program.command, is_helper)
        return ()

    def _best_built(self) -> int | None:
        """Return the best of the recipes whose program was built but did not read its input, if any."""
        built = [index for index, failure in self._failures.items() if failure.command]
        if len(built) < len(self._failures):  # a script may only lack what the failed build would have made
            built = [index for index in built if not self._plan.ranked[index].is_script]
        return min(built, key=lambda index: (self._failures[index].is_helper, index), default=None)

    def _outranking_failures(self, chosen: int) -> dict[int, _Failure]:
        """Return the failures of the other build systems that rank above the `chosen` recipe.

        That of the entry file's recipe is cut to its first line.
        """
        ranked, failures = self._plan.ranked, {}
        for index, failure in self._failures.items():
            if index < chosen and ranked[index].system != ranked[chosen].system:
                is_entry = ranked[index] is self._plan.entry
                failures[index] = _Failure(failure.message.partition("\n")[0]) if is_entry else failure
        return failures

    def _notes(self, failures: Mapping[int, _Failure], besides: int) -> list[str]:
        """Describe each distinct failure with its build system, except that of the recipe `besides`."""
        systems = {failures[index].message: self._plan.ranked[index].system for index in sorted(failures)}
        if besides in failures:
            del systems[failures[besides].message]
        return [f"{system}: {message}" for message, system in systems.items()]

    def _choice(self, index: int, command: Sequence[str], failures: Mapping[int, _Failure]) -> BuildChoice:
        recipe, notes = self._plan.ranked[index], self._notes(failures, besides=index)
        if index > 0 and 0 not in self._failures:
            notes.append(f"{self._plan.ranked[0].system}: {_NOT_TRIED}")
        return BuildChoice(recipe.system, recipe.language.name, command, notes, self._missing_tool)

    def _error(self) -> BuildError:
        """Return the error for a bot that does not build: its best recipe's failure, and its last one's."""
        best = min(index for index, failure in self._failures.items() if not failure.command)
        parts = [self._failures[best].message]
        parts += [f"Tried too, as {note}" for note in self._notes(self._failures, besides=best)[-1:]]
        if self._missing_tool not in parts[0]:
            parts.insert(0, self._missing_tool)
        return BuildError("\n\n".join(parts), "missing_tool" if self._missing_tool else None)

    def _follow(self, index: int, ignore_deadline: bool) -> list[Program]:
        """Build by one recipe, and return the programs that may be the bot."""
        recipe, base = self._plan.ranked[index], self._bases[index]
        if isinstance(base, BuildError):
            raise base
        for other, error in self._failed_builds:
            if (other.build, other.changes, other.folder) == (recipe.build, recipe.changes, recipe.folder):
                raise error
        seconds = BUILD_SECONDS if ignore_deadline else self._deadline - time.monotonic()
        if seconds <= 0:
            raise BuildError(f"The {BUILD_SECONDS} s for building were spent.")
        program = placed(base, recipe, self._folder, recipe.build)
        if self._built is not recipe:
            self._built = None
            empty(self._folder)
            unpack(self._files, recipe, self._libraries.get(recipe.language.name, {}), self._folder)
            try:
                self._build(recipe, program, seconds)
            except BuildError as error:
                self._failed_builds.append((recipe, error))
                raise
            self._built = recipe
        return self._programs(recipe, program)

    def _build(self, recipe: Recipe, program: Program, seconds: float) -> None:
        if not program.command:
            return
        try:
            require_command(program)
        except BuildError:
            self._require_sound_cache()
            raise
        folder = Path(program.folder)
        if recipe.system == MANIFEST or program.command != ["make"]:  # a Makefile may create build/ itself
            with suppress(FileExistsError):
                (folder / "build").mkdir()
        spec = program.launch_spec(BUILD_RESOURCES)._replace(may_write_folder=True)
        status, output = run_once(spec, seconds)
        self._look_for_missing_tool(output, program, status.code)  # a script may carry on without the tool
        if status.limit_exceeded or status.code is None:
            raise BuildError(
                f"The build was stopped for using too much ({status.limit_exceeded or 'time'}). It may take "
                f"{BUILD_SECONDS} s, {BUILD_RESOURCES.memory_mb} MB of memory, "
                f"{BUILD_RESOURCES.tasks} threads and {BUILD_RESOURCES.disk_mb} MB of disk."
            )
        if status.code:
            self._require_sound_cache()
            title = shown(program.command) if recipe.system in (ENTRY, MANIFEST) else recipe.system
            raise BuildError(
                f"The build failed: {title}\n{_tidied(output, program)}\n"
                f"Libraries on offer for {recipe.language.name}: {program.environment['ARENA_LIBRARIES']}."
            )
        for path in plain_files(folder):
            path.chmod(0o755)  # a script that the build wrote can be run, and nothing is setuid

    def _look_for_missing_tool(self, output: str, program: Program, exit_code: int | None) -> None:
        if not self._missing_tool:
            folder = Path(program.folder)
            paths = {path.relative_to(folder).as_posix() for path in plain_files(folder)}
            self._missing_tool = missing_tool(output.replace(program.folder, "."), paths, exit_code)

    def _programs(self, recipe: Recipe, base: Program) -> list[Program]:
        """Return a program for each of a recipe's run commands that can be started."""
        commands = []
        for name, *arguments in recipe.runs:
            names = self._executables(recipe) if name == EXECUTABLE else [name]
            commands += [[one, *arguments] for one in names]
        programs, problem = [], BuildError("The build made no program. Give `build` and `run` in bot.toml.")
        for command in commands:
            program = base._replace(command=command)
            try:
                require_command(program)
                programs.append(program)
            except BuildError as error:
                problem = problem if problem.hint == "missing_tool" else error
        if not programs:
            self._require_sound_cache()
            raise problem
        return programs

    def _executables(self, recipe: Recipe) -> list[str]:
        """Return the programs that the build has made, the likeliest to be the bot first."""
        folder, made = self._folder / recipe.folder, []
        for path in plain_files(folder):
            name = path.relative_to(folder).as_posix()
            if is_new(path) and name.isprintable() and not _BY_PRODUCT.search(name) and _is_program(path):
                made.append(name)
        return [f"./{name}" for name in likeliest(made, recipe.preferred_names)]

    def _require_sound_cache(self) -> None:
        """Raise if the build cache was deleted or its disk is full, so that the bot is not blamed."""
        if not (self._python.intact() and self._folder.exists()):
            raise Vanished
        require_room(self._folder.parent)


def _is_program(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4).startswith(_PROGRAM_MARKS)


def _tidied(output: str, program: Program) -> str:
    """Return a program's output for its author. A long one keeps its end, where the error may be."""
    text = output.replace(program.folder, ".").strip()
    if len(text) > _SHOWN_HEAD + _SHOWN_TAIL:
        text = f"{text[:_SHOWN_HEAD]}\n…\n{text[-_SHOWN_TAIL:]}"
    return printable(text)
