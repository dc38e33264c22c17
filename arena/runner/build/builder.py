"""Follows a bot's recipes in the sandbox, until one builds a program that reads its input."""

import re
import shutil
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from arena.bots.languages.base import ENTRY_STEMS, EXECUTABLE, Libraries, Recipe, likeliest, stem
from arena.bots.manifest import MANIFEST
from arena.bots.recipes import ENTRY, Recipes
from arena.bots.unpacking import is_new, unpack
from arena.errors import Hint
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

_NOT_NEEDED = (
    "not tried, as this version was stored to be built from its entry file. The next version will use it."
)
_BY_PRODUCT = re.compile(r"(^|/)(CMakeFiles|_deps|deps|release/build)/|\.(o|so|dylib)(\.[\d.]+)?$")
_COMMAND_NOT_FOUND = re.compile(r": [\w+.-]+: (command )?not found$", re.MULTILINE)  # as shells say it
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


def _worth_telling(problems: Mapping[int, str], chosen: int, plan: Recipes) -> dict[int, str]:
    """Return the build failures to show an author whose bot did build, by recipe index.

    They are those of other build systems that rank above the `chosen` recipe. The failure of the entry file's
    recipe is cut to its first line.
    """
    return {
        place: text.partition("\n")[0] if plan.ranked[place] is plan.entry else text
        for place, text in problems.items()
        if place < chosen and plan.ranked[place].system != plan.ranked[chosen].system
    }


def _names_an_entry(command: list[str]) -> bool:
    return any(stem(word).lower() in ENTRY_STEMS for word in command)


def _lacked_its_tool(build: Program, output: str) -> bool:
    """Say whether a build failed because its command names a tool that is not on the PATH."""
    name = build.command[0]
    if name == "sh":
        return bool(_COMMAND_NOT_FOUND.search(output))
    return "/" not in name and not shutil.which(name, path=build.environment["PATH"])


class Builder:
    """Builds one bot in `folder`, which ends up holding the build that was chosen."""

    def __init__(
        self, files: Mapping[str, bytes], libraries: Mapping[str, Libraries], folder: Path, python: Cached
    ) -> None:
        self._files, self._libraries, self._folder, self._python = files, libraries, folder, python
        self._deadline = time.monotonic() + BUILD_SECONDS
        self._failed: list[tuple[Recipe, BuildError]] = []
        self._built: Recipe | None = None  # whose build is in the folder now

    def choose(
        self, plan: Recipes, bases: list[Program | BuildError], order: list[int]
    ) -> tuple[int, BuildChoice]:
        """Try a bot's recipes in `order`, and return the index of the first that works, with its command.

        `bases` has the environment for each recipe, or the reason that it cannot be followed here.
        Raises BuildError if no recipe works.
        """
        problems: dict[int, str] = {}
        hints: dict[int, Hint | None] = {}
        unproven: dict[int, list[str]] = {}  # commands that built, but did not read their input
        helper = None  # the entry file's place, if it seems to be only a module for another program

        def choice(place: int, command: list[str], problems: Mapping[int, str]) -> tuple[int, BuildChoice]:
            recipe = plan.ranked[place]
            others = {text: plan.ranked[n] for n, text in sorted(problems.items()) if n != place}
            notes = [
                f"{other.system}: {text}" for text, other in others.items() if text != problems.get(place)
            ]
            if recipe is plan.entry and place and 0 not in problems:
                notes.append(f"{plan.ranked[0].system}: {_NOT_NEEDED}")
            return place, BuildChoice(recipe.system, recipe.language.name, command, notes)

        for place in order:
            recipe, base = plan.ranked[place], bases[place]
            is_entry = recipe is plan.entry
            try:
                programs = self._follow(recipe, base, is_entry)
            except BuildError as error:
                problems[place], hints[place] = str(error), error.hint
                continue
            if len(programs) == len(plan.ranked) == 1:
                return choice(place, programs[0].command, {})
            outcomes = []
            for program in programs:
                seconds = min(TRIAL_SECONDS, max(1, self._deadline - time.monotonic()))
                trial = try_starting(program.launch_spec(BUILD_RESOURCES), seconds)
                # An entry file that is only slow to start is still the bot.
                if trial.reads_input or (is_entry and trial.reads_input is None):
                    return choice(place, program.command, _worth_telling(problems, place, plan))
                self._require_sound_cache()
                if recipe.system == ENTRY and trial.exited_cleanly and not _names_an_entry(program.command):
                    helper = place
                outcomes.append(
                    (trial.reads_input is False, program.command, self._tidied(trial.output, program))
                )
            _, unproven[place], said = min(outcomes, key=lambda outcome: outcome[0])
            problems[place] = f"{shown(unproven[place])} never read its input.\n{said}".strip()

        # Take a program that built, as a game reports its crash better than a trial run can. But skip a
        # script if another build failed, since the script may only be missing what that would have made.
        for place in sorted(unproven, key=lambda place: (place == helper, place)):
            if not (plan.ranked[place].is_script and len(unproven) < len(problems)):
                self._follow(plan.ranked[place], bases[place], True)
                return choice(place, unproven[place], problems)
        first = min(problems.keys() - unproven.keys())
        others = [f"Tried too, as {note}" for note in choice(first, [], problems)[1].passed_over[-1:]]
        raise BuildError("\n\n".join([problems[first], *others]), hints[first])

    def _follow(self, recipe: Recipe, base: Program | BuildError, ignore_deadline: bool) -> list[Program]:
        """Build by one recipe, and return the programs that may be the bot."""
        if isinstance(base, BuildError):
            raise base
        for other, error in self._failed:
            if (other.build, other.changes, other.folder) == (recipe.build, recipe.changes, recipe.folder):
                raise error
        if not ignore_deadline and time.monotonic() > self._deadline:
            raise BuildError(f"The {BUILD_SECONDS} s for building were spent.")
        program = placed(base, recipe, self._folder, recipe.build)
        if self._built is not recipe:
            self._built = None
            empty(self._folder)
            unpack(self._files, recipe, self._libraries.get(recipe.language.name, {}), self._folder)
            try:
                self._build(
                    recipe, program, BUILD_SECONDS if ignore_deadline else self._deadline - time.monotonic()
                )
            except BuildError as error:
                self._failed.append((recipe, error))
                raise
            self._built = recipe
        return self._programs(recipe, program)

    def _build(self, recipe: Recipe, program: Program, seconds: float) -> None:
        if not program.command:
            return
        folder = Path(program.folder)
        if recipe.system == MANIFEST or program.command != ["make"]:  # a Makefile may create build/ itself
            with suppress(FileExistsError):
                (folder / "build").mkdir()
        status, output = run_once(
            program.launch_spec(BUILD_RESOURCES)._replace(may_write_folder=True), seconds
        )
        if status.limit_exceeded or status.code is None:
            raise BuildError(
                f"The build was stopped for using too much ({status.limit_exceeded or 'time'}). It may take "
                f"{BUILD_SECONDS} s, {BUILD_RESOURCES.memory_mb} MB of memory, "
                f"{BUILD_RESOURCES.tasks} threads and {BUILD_RESOURCES.disk_mb} MB of disk."
            )
        if status.code:
            self._require_sound_cache()
            title = shown(program.command) if recipe.system in (ENTRY, MANIFEST) else recipe.system
            offer = (
                f"\nLibraries on offer for {recipe.language.name}: {program.environment['ARENA_LIBRARIES']}."
            )
            raise BuildError(
                f"The build failed: {title}\n{self._tidied(output, program)}{offer}",
                "missing_tool" if _lacked_its_tool(program, output) else None,
            )
        for path in plain_files(folder):
            path.chmod(0o755)  # a script that the build wrote can be run, and nothing is setuid

    def _programs(self, recipe: Recipe, program: Program) -> list[Program]:
        commands = []
        for run in recipe.runs:
            firsts = self._executables(recipe) if run[0] == EXECUTABLE else run[:1]
            commands += [[first, *run[1:]] for first in firsts]
        programs, problem = [], BuildError("The build made no program. Give `build` and `run` in bot.toml.")
        for command in commands:
            try:
                require_command(one := program._replace(command=command))
                programs.append(one)
            except BuildError as error:
                problem = error
        if not programs:
            self._require_sound_cache()
            raise problem
        return programs

    def _executables(self, recipe: Recipe) -> list[str]:
        """Return the programs that the build has made, the likeliest to be the bot first."""
        folder, made = self._folder / recipe.folder, []
        for path in plain_files(folder):
            name = path.relative_to(folder).as_posix()
            if is_new(path) and name.isprintable() and not _BY_PRODUCT.search(name):
                with path.open("rb") as file:
                    made += [name] if file.read(4).startswith(_PROGRAM_MARKS) else []
        return [f"./{name}" for name in likeliest(made, recipe.preferred_names)]

    def _require_sound_cache(self) -> None:
        """Raise if the build cache was deleted or its disk is full, so that the bot is not blamed."""
        if not (self._python.intact() and self._folder.exists()):
            raise Vanished
        require_room(self._folder.parent)

    def _tidied(self, output: str, program: Program) -> str:
        return printable(output.replace(program.folder, ".").strip()[:4000])
