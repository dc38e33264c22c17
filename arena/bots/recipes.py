"""Plans every way to build and run a bot's files, the best first. The builder takes the first that works."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from arena.bots.languages import (
    BUILD_FILES,
    LANGUAGES,
    PROJECT_SUFFIXES,
    SYSTEMS,
    c,
    java,
    language_named,
    language_of,
)
from arena.bots.languages.base import (
    ANY_EXECUTABLE,
    ENTRY_STEMS,
    EXECUTABLE,
    SHELL,
    BuildSystem,
    Language,
    Project,
    Recipe,
    filled,
    is_test,
    stem,
)
from arena.bots.manifest import MANIFEST, Manifest, read_manifest, words
from arena.bots.missing_files import near_match
from arena.bots.packages import checked_path
from arena.bots.platforms import unbuilt_language, wrong_platform
from arena.errors import ArenaError
from arena.support.text import excerpt

ENTRY = "entry file"  # stands in for a build system's name in the entry file's recipe
_EXECUTABLE_MARKS = (b"#!", b"\xef\xbb\xbf#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")  # scripts, Linux, macOS
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")
_STARTS_A_PROGRAM = re.compile(
    r"(?:(?P<path>\S*/\S+)|cargo run.*? --(?= )|java .*-jar \S+)(?P<arguments>(?:[ \t]+[\w=.,:/+-]+)*)"
)


class TwoEntries(ArenaError):
    """A bot has entry files in two languages, and only a build file or bot.toml can choose between them."""


class Recipes(NamedTuple):
    """All the ways to build and start one bot, the most promising first."""

    ranked: list[Recipe]
    entry: Recipe | None  # the one among them that follows bot.toml or the entry file

    @property
    def language(self) -> str:
        return next(recipe for recipe in self.ranked if not recipe.problem).language.name

    def order(self, build_file_first: bool) -> list[int]:
        """Return the indexes into `ranked` in the order in which to try the recipes.

        The entry file's recipe is moved to the front, unless `build_file_first` is true.
        """
        first = None if build_file_first else self.entry
        return sorted(range(len(self.ranked)), key=lambda index: self.ranked[index] is not first)


def recipes(files: Mapping[str, bytes], offered: Mapping[str, Collection[str]] | None = None) -> Recipes:
    """Return every way to build and start a bot, the best first. Raises ArenaError if there is none.

    `offered` has the names of the libraries that bots may use, by language.
    """
    project = Project(files, read_manifest(files.get(MANIFEST)), offered or {})
    manifest = project.manifest
    entry, refusal = None, None
    try:
        entry = _with_arguments(_entry_recipe(files, manifest), project)
    except ArenaError as error:
        if manifest.main or manifest.run:
            raise
        refusal = error
    from_build_files = [] if manifest.build else _plans([one for one in SYSTEMS if one.files], project)
    if manifest.run:
        from_sources = []
    elif manifest.build:
        from_sources = _running_what_is_built(project)
    else:
        from_sources = [] if isinstance(refusal, TwoEntries) else _from_sources(project, entry)
    ranked = from_build_files + from_sources
    if entry:
        # A build file in another language may be left from an earlier bot, or serve only a part of this one.
        built = {name for recipe in from_build_files for name in _languages_built_by(recipe)}
        outranked = not manifest.run and (entry.is_script or entry.language.name in built)
        ranked.insert(len(from_build_files) if outranked else 0, entry)
    if refusal and not ranked:
        raise refusal
    if all(recipe.problem for recipe in ranked):
        raise ArenaError(ranked[0].problem)
    return Recipes(_distinct(ranked, entry), entry)


def _running_what_is_built(project: Project) -> list[Recipe]:
    """Plan for a bot.toml that has `build` and no `run`: run whichever program the build makes."""
    found = []
    for main in project.starts(project.ending(*c.SUFFIXES, ".rs", ".go"))[:1]:
        recipe = _entry_recipe(project.files, replace(project.manifest, main=main))
        found.append(_with_arguments(recipe._replace(runs=[[EXECUTABLE]]), project))
    return found


def _from_sources(project: Project, entry: Recipe | None) -> list[Recipe]:
    """Return the recipes that need no build file, such as compiling loose sources.

    An entry file, unless it is a shell script or an executable, settles which language's sources are tried.
    Notebooks, jars and TypeScript are tried in any case.
    """
    language = "" if not entry or entry.is_script else entry.language.name

    def is_tried(system: BuildSystem) -> bool:
        # A notebook, a jar or TypeScript never counts as an entry file, so `entry` may only be its helper.
        has_entry_files = system.suffixes[-1] in LANGUAGES[system.languages[0]].suffixes
        return not language or language in system.languages or not has_entry_files

    found = _plans([system for system in SYSTEMS if not system.files and is_tried(system)], project)
    if not entry:
        with suppress(ArenaError):  # without the tests, there may be only one program
            kept = {path: content for path, content in project.files.items() if not is_test(path)}
            found.append(_with_arguments(_entry_recipe(kept, project.manifest), project))
    return found


def _plans(systems: list[BuildSystem], whole: Project) -> list[Recipe]:
    """Return the recipes from each of the build `systems` that fits the bot's files and its bot.toml."""
    folder, project = _project_folder(whole)
    manifest = project.manifest
    language = language_named(manifest.language).name if manifest.language else ""
    found = []
    for system in systems:
        if (
            (system.files and project.files.keys().isdisjoint(system.files))
            or (language and language not in system.languages)
            or (manifest.main and not manifest.main.lower().endswith(system.suffixes))
        ):
            continue
        try:
            planned = list(_recipes_of(system, project))
        except (ArenaError, RecursionError) as error:
            planned = [Recipe(LANGUAGES[system.languages[0]], [], [], problem=str(error))]
        found += [recipe._replace(system=system.name, folder=folder) for recipe in planned]
    return found


def _recipes_of(system: BuildSystem, project: Project) -> Iterator[Recipe]:
    """Yield a build system's recipes for a bot, adjusted to what its bot.toml and run.sh say."""
    for recipe in system.plan(project):
        for path in recipe.changes.keys() - project.files.keys():
            checked_path(path)
        recipe = recipe._replace(tools=recipe.tools or system.tools)
        if not project.manifest.run:
            yield _with_arguments(_following_run_sh(recipe, project), project)
        elif recipe.build:  # what bot.toml runs may be what the project builds
            yield _with_arguments(recipe._replace(runs=[words(project.manifest.run)]), project)


def _project_folder(project: Project) -> tuple[str, Project]:
    """Return the folder that holds the build file and all the code, and the project as seen from there."""
    if project.manifest.main or project.manifest.run or not BUILD_FILES.isdisjoint(project.files):
        return "", project
    programs = [path for path in project.ending(*PROJECT_SUFFIXES) if not is_test(path)]
    folder = posixpath.commonpath([posixpath.dirname(path) for path in programs] or [""])
    while folder and not any(f"{folder}/{name}" in project.files for name in BUILD_FILES):
        folder = posixpath.dirname(folder)
    start = f"{folder}/" if folder else ""
    files = {path.removeprefix(start): data for path, data in project.files.items() if path.startswith(start)}
    return folder, project._replace(files=files)


def _following_run_sh(recipe: Recipe, project: Project) -> Recipe:
    """Return the recipe with the program's name and arguments taken from the last line of the bot's run.sh.

    The recipe is unchanged unless it has a build, and that line starts a built program.
    """
    lines = [line for line in project.text("run.sh").splitlines() if line.split("#")[0].strip()]
    last = re.sub(r'"?\$[@*]"?|^\s*exec\s', "", lines[-1][:1000]) if lines else ""
    started = _STARTS_A_PROGRAM.fullmatch(last.strip())
    if not (started and recipe.build):
        return recipe
    names = (stem(started["path"].strip('"')),) if started["path"] else ()
    runs = [run + started["arguments"].split() for run in recipe.runs]
    return recipe._replace(runs=runs, preferred_names=names + recipe.preferred_names)


def _with_arguments(recipe: Recipe, project: Project) -> Recipe:
    """Return a recipe with the `args` of bot.toml added to its run commands."""
    runs = [run + words(project.manifest.args) for run in recipe.runs]
    if any(_NOT_TEXT.search(word) for command in [recipe.build, *runs] for word in command):
        raise ArenaError("One of the bot's commands has a NUL character, or is not plain text. Correct it.")
    return recipe._replace(runs=runs)


def _languages_built_by(recipe: Recipe) -> tuple[str, ...]:
    return ("c", "cpp") if recipe.language.name in ("c", "cpp") else (recipe.language.name,)


def _distinct(ranked: list[Recipe], entry: Recipe | None) -> list[Recipe]:
    """Drop each recipe, except the entry file's, that would do just what a better one does."""
    kept: list[Recipe] = []
    for recipe in ranked:
        if recipe is entry or all(recipe._replace(system=other.system) != other for other in kept):
            kept.append(recipe)
    return kept


def _entry_recipe(files: Mapping[str, bytes], manifest: Manifest) -> Recipe:
    """Return the plainest recipe: the commands in bot.toml, or else the language's own for the entry file.

    Stored versions are built by these rules, so they must not change. New rules go in a build system.
    """
    named = language_named(manifest.language) if manifest.language else None
    main = _entry_file(files, manifest, named)
    language = named or language_of(main) or _language_by_tool(manifest)
    sources = [f"./{path}" for path in files if language_of(path) is language and "_test." not in path]
    if language.name == "go":  # one package at a time; the others are reached by import
        sources = [path for path in sources if PurePosixPath(path).parent == PurePosixPath(main).parent]
    values = {
        "sources": sources,
        "main": [f"./{main}"],
        "class": [java.entry_class(main, files.get(main, b""))],
    }
    if manifest.build:
        build = ["sh", "-c", manifest.build] if isinstance(manifest.build, str) else manifest.build
    else:
        build = [] if manifest.run else filled(language.build, values)
    run = words(manifest.run) or filled(language.run, values)
    if run[0] in files:
        run = [f"./{run[0]}", *run[1:]]
    return Recipe(language, build, [run], system=MANIFEST if manifest.build or manifest.run else ENTRY)


def _entry_file(files: Mapping[str, bytes], manifest: Manifest, named: Language | None) -> str:
    """Return the path of the file that starts the bot, or "" if bot.toml's `run` needs none.

    `named` is the language that bot.toml gives. Raises ArenaError if the file is missing or is not clear.
    """
    if manifest.main:
        main = manifest.main_path
        if main not in files:
            near = near_match([main], files)
            remedy = f"It has {near}." if near else "Correct that line."
            raise ArenaError(
                f"{MANIFEST} gives main = {excerpt(main)!r}, but the bot has no such file. {remedy}"
            )
        return main
    programs = [path for path in files if language_of(path) and named in (None, language_of(path))]
    programs = programs or [path for path in files if files[path].startswith(_EXECUTABLE_MARKS)]
    programs = [path for path in programs if "node_modules/" not in path]
    bare = {path: os.path.splitext(path.lower())[0] for path in programs}
    for folder in ("", "src/"):
        entries = [path for stem in ENTRY_STEMS for path in programs if bare[path] == folder + stem]
        if len({language_of(path) for path in entries} - {SHELL}) > 1 and not manifest.run:
            raise TwoEntries(
                f"It is not clear which file starts the bot ({excerpt(', '.join(entries), 100)}). "
                f'Remove the others, or add a {MANIFEST} with main = "FILE".'
            )
        if entries:
            return entries[0]
    # Java's packages put the entry file deep among folders.
    if len(deep := [path for path in programs if path.endswith(("/Bot.java", "/Main.java"))]) == 1:
        return deep[0]
    if len(programs) == 1 or (programs and manifest.run):
        return programs[0]
    if manifest.run:
        return ""
    if programs:
        raise ArenaError(
            f"It is not clear which file starts the bot ({excerpt(', '.join(programs), 100)}). "
            f'Call it bot or main and put it at the top, or add a {MANIFEST} with main = "FILE".'
        )
    raise no_program(files)


def no_program(files: Mapping[str, bytes]) -> ArenaError:
    """Return the error for files among which nothing can be run, naming what was probably meant to run."""
    foreign = filter(None, (wrong_platform(path, content) for path, content in files.items()))
    if explanation := unbuilt_language(files) or next(foreign, None):
        return ArenaError(" ".join(explanation))
    suffixes = " ".join(language.suffixes[0] for language in LANGUAGES.values() if language.suffixes)
    return ArenaError(
        f"There is no program here: no source file ({suffixes} .ts), notebook, jar, Linux executable or #! "
        "script. A package must be a .zip, .tar.gz or .tgz. "
        f'For another language, add a {MANIFEST} with run = "COMMAND".'
    )


def _language_by_tool(manifest: Manifest) -> Language:
    """Return the language whose interpreter starts the `run` command of bot.toml."""
    first = next(iter(words(manifest.run)), "")
    by_tool = {language.run.split()[0]: language for language in LANGUAGES.values() if not language.build}
    return (by_tool | {"java": java.JAVA}).get(first, ANY_EXECUTABLE)
