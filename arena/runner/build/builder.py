"""Follows a bot's recipes in the sandbox, until one gives a program that reads its input."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from arena.bots.languages.base import EXECUTABLE, Recipe, likeliest
from arena.bots.manifest import MANIFEST
from arena.bots.recipes import ENTRY, Recipes
from arena.runner.build.cache import Cached, Vanished, empty, plain_files, require_room
from arena.runner.build.libraries import Found
from arena.runner.build.program import (
    BuildError,
    Choice,
    Program,
    require_command,
    run_once,
    shown,
    try_starting,
)
from arena.runner.build.unpacking import is_new, unpack
from arena.runner.launcher import Resources
from arena.support.text import printable

BUILD_RESOURCES = Resources(memory_mb=2048, tasks=512, disk_mb=1024, files=50_000)
BUILD_SECONDS = 300
TRIAL_SECONDS = 30

_NOT_NEEDED = (
    "not tried, as this version was stored to be built from its entry file. The next one will use it."
)
_BY_PRODUCT = re.compile(r"(^|/)(CMakeFiles|_deps|deps|release/build)/|\.(o|so|dylib)(\.[\d.]+)?$")
_PROGRAM_MARKS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"#!")


def placed(setting: Program, recipe: Recipe, top: Path, command: list[str]) -> Program:
    folder = str(top / recipe.folder)
    environment = setting.environment | dict(recipe.environment)
    return setting._replace(
        command=command,
        folder=folder,
        environment={name: value.replace("{folder}", folder) for name, value in environment.items()},
        readable=[*setting.readable, str(top)] if recipe.folder else setting.readable,
    )


def _worth_telling(problems: Mapping[int, str], chosen: int, ways: Recipes) -> dict[int, str]:
    """Of a bot that works, what ranked higher. That the entry file alone was not enough needs few words."""
    return {
        place: text.partition("\n")[0] if ways.ranked[place] is ways.entry else text
        for place, text in problems.items()
        if place < chosen and ways.ranked[place].system != ways.ranked[chosen].system
    }


class Builder:
    """Leaves the build that it chooses in `folder`."""

    def __init__(
        self, files: Mapping[str, bytes], libraries: Mapping[str, Found], folder: Path, python: Cached
    ) -> None:
        self._files, self._libraries, self._folder, self._python = files, libraries, folder, python
        self._deadline = time.monotonic() + BUILD_SECONDS
        self._failed: list[tuple[Recipe, BuildError]] = []
        self._standing: Recipe | None = None

    def choose(
        self, ways: Recipes, settings: list[Program | BuildError], order: list[int]
    ) -> tuple[int, Choice]:
        """Which of the ranked recipes is followed, and how. Raises BuildError if none can be."""
        problems: dict[int, str] = {}
        doubtful: dict[int, list[str]] = {}  # built, but not seen to read

        def choice(place: int, command: list[str], problems: Mapping[int, str]) -> tuple[int, Choice]:
            recipe = ways.ranked[place]
            others = {text: ways.ranked[n] for n, text in sorted(problems.items()) if n != place}
            notes = [
                f"{other.system}: {text}" for text, other in others.items() if text != problems.get(place)
            ]
            if recipe is ways.entry and place and 0 not in problems:
                notes.append(f"{ways.ranked[0].system}: {_NOT_NEEDED}")
            return place, Choice(recipe.system, recipe.language.name, command, notes)

        for place in order:
            recipe, setting = ways.ranked[place], settings[place]
            is_entry = recipe is ways.entry
            try:
                programs = self._follow(recipe, setting, is_entry)
            except BuildError as error:
                problems[place] = str(error)
                continue
            if len(programs) == len(ways.ranked) == 1:
                return choice(place, programs[0].command, {})
            outcomes = []
            for program in programs:
                seconds = min(TRIAL_SECONDS, max(1, self._deadline - time.monotonic()))
                trial = try_starting(program.launch_spec(BUILD_RESOURCES), seconds)
                # A slow start never cost a stored version its place.
                if trial.listens or (is_entry and trial.listens is None):
                    return choice(place, program.command, _worth_telling(problems, place, ways))
                self._rule_out_our_trouble()
                outcomes.append(
                    (trial.listens is False, program.command, self._tidied(trial.output, program))
                )
            _, doubtful[place], said = min(outcomes, key=lambda outcome: outcome[0])
            problems[place] = f"{shown(doubtful[place])} never read its input.\n{said}".strip()

        # Playing shows an author more of a crash than this can. A script may only lack what failed to build.
        for place in sorted(doubtful):
            if not (ways.ranked[place].is_script and len(doubtful) < len(problems)):
                self._follow(ways.ranked[place], settings[place], True)
                return choice(place, doubtful[place], problems)
        first = min(problems.keys() - doubtful.keys())
        others = [f"Tried too, as {note}" for note in choice(first, [], problems)[1].passed_over[-1:]]
        raise BuildError("\n\n".join([problems[first], *others]))

    def _follow(self, recipe: Recipe, setting: Program | BuildError, has_own_time: bool) -> list[Program]:
        """Builds it, and returns the programs that may be the bot."""
        if isinstance(setting, BuildError):
            raise setting
        for other, error in self._failed:
            if (other.build, other.changes, other.folder) == (recipe.build, recipe.changes, recipe.folder):
                raise error
        if not has_own_time and time.monotonic() > self._deadline:
            raise BuildError(f"The {BUILD_SECONDS} s for building were spent.")
        program = placed(setting, recipe, self._folder, recipe.build)
        if self._standing is not recipe:
            self._standing = None
            empty(self._folder)
            unpack(self._files, recipe, self._libraries.get(recipe.language.name, {}), self._folder)
            try:
                self._build(
                    recipe, program, BUILD_SECONDS if has_own_time else self._deadline - time.monotonic()
                )
            except BuildError as error:
                self._failed.append((recipe, error))
                raise
            self._standing = recipe
        return self._programs(recipe, program)

    def _build(self, recipe: Recipe, program: Program, seconds: float) -> None:
        if not program.command:
            return
        folder = Path(program.folder)
        if recipe.system == MANIFEST or program.command != ["make"]:  # whose rules may make it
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
            self._rule_out_our_trouble()
            title = shown(program.command) if recipe.system in (ENTRY, MANIFEST) else recipe.system
            offer = (
                f"\nLibraries on offer for {recipe.language.name}: {program.environment['ARENA_LIBRARIES']}."
            )
            raise BuildError(f"The build failed: {title}\n{self._tidied(output, program)}{offer}")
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
            self._rule_out_our_trouble()
            raise problem
        return programs

    def _executables(self, recipe: Recipe) -> list[str]:
        folder, made = self._folder / recipe.folder, []
        for path in plain_files(folder):
            name = path.relative_to(folder).as_posix()
            if is_new(path) and name.isprintable() and not _BY_PRODUCT.search(name):
                with path.open("rb") as file:
                    made += [name] if file.read(4).startswith(_PROGRAM_MARKS) else []
        return [f"./{name}" for name in likeliest(made, recipe.preferred_names)]

    def _rule_out_our_trouble(self) -> None:
        """Raises if the cache was deleted or is full, as the failure then says nothing of the bot."""
        if not (self._python.intact() and self._folder.exists()):
            raise Vanished
        require_room(self._folder.parent)

    def _tidied(self, output: str, program: Program) -> str:
        return printable(output.replace(program.folder, ".").strip()[:4000])
