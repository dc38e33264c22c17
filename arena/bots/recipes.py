"""Every way to build and run a bot's files, the best first. The workshop takes the first that works."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from arena.bots.entry import TwoEntries, entry_recipe
from arena.bots.languages import LANGUAGES, language_named, language_of
from arena.bots.listing import checked_path
from arena.bots.manifest import MANIFEST, read_manifest, words
from arena.bots.project import EXECUTABLE, Project, Recipe, is_test, stem
from arena.bots.systems import BUILD_FILES, SUFFIXES, SYSTEMS, BuildSystem, native
from arena.errors import ArenaError


class Recipes(NamedTuple):
    ranked: list[Recipe]
    entry: Recipe | None  # the one of them that stored versions have always been built by

    @property
    def language(self) -> str:
        return next(recipe for recipe in self.ranked if not recipe.problem).language.name

    def order(self, build_file_first: bool) -> list[int]:
        """The places in `ranked`, as they are tried."""
        first = None if build_file_first else self.entry
        return sorted(range(len(self.ranked)), key=lambda place: self.ranked[place] is not first)


def recipes(files: Mapping[str, bytes], offered: Mapping[str, Collection[str]] | None = None) -> Recipes:
    """Raises ArenaError if there is no way at all."""
    project = Project(files, read_manifest(files.get(MANIFEST)), offered or {})
    manifest = project.manifest
    entry, refusal = None, None
    try:
        entry = _with_arguments(entry_recipe(files, manifest), project)
    except ArenaError as error:
        if manifest.main or manifest.run:
            raise
        refusal = error
    if manifest.build:
        own, guesses = [], [] if manifest.run else _finding_its_program(project)
    else:
        own = _plans([system for system in SYSTEMS if system.files], project)
        guesses = [] if isinstance(refusal, TwoEntries) or manifest.run else _guesses(project, entry)
    ranked = own + guesses
    if entry:
        # A build file in another language may be left from an earlier bot, or serve only a part of this one.
        theirs = {name for recipe in own for name in _family(recipe)}
        outranked = not manifest.run and (entry.is_script or entry.language.name in theirs)
        ranked.insert(len(own) if outranked else 0, entry)
    if all(recipe.problem for recipe in ranked):
        raise ArenaError(ranked[0].problem) if ranked or not refusal else refusal
    return Recipes(_distinct(ranked, entry), entry)


def _finding_its_program(project: Project) -> list[Recipe]:
    """For a bot.toml that says how to build, and not what to run."""
    found = []
    for main in project.starts(project.ending(*native.SUFFIXES, ".rs", ".go"))[:1]:
        recipe = entry_recipe(project.files, replace(project.manifest, main=main))
        found.append(_with_arguments(recipe._replace(runs=[[EXECUTABLE]]), project))
    return found


def _guesses(project: Project, entry: Recipe | None) -> list[Recipe]:
    """An entry file settles the language, unless it is a script that starts something else."""
    language = "" if not entry or entry.is_script else entry.language.name
    # No entry file is a notebook, a jar or TypeScript, so the one that was found may only be their helper.
    systems = [
        system
        for system in SYSTEMS
        if not system.files
        and (language in ("", *system.languages) or not language_of(f"a{system.suffixes[0]}"))
    ]
    found = _plans(systems, project)
    if entry:
        return found
    with suppress(ArenaError):
        kept = {path: content for path, content in project.files.items() if not is_test(path)}
        found.append(_with_arguments(entry_recipe(kept, project.manifest), project))
    return found


def _plans(systems: list[BuildSystem], whole: Project) -> list[Recipe]:
    folder, project = _innermost(whole)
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
            planned = list(_completed(system, project))
        except (ArenaError, RecursionError) as error:
            planned = [Recipe(LANGUAGES[system.languages[0]], [], [], problem=str(error))]
        found += [recipe._replace(system=system.name, folder=folder) for recipe in planned]
    return found


def _completed(system: BuildSystem, project: Project) -> Iterator[Recipe]:
    for recipe in system.plan(project):
        for path in recipe.changes.keys() - project.files.keys():
            checked_path(path)
        recipe = recipe._replace(tools=recipe.tools or system.tools)
        if not project.manifest.run:
            yield _with_arguments(_as_its_script_would(recipe, project), project)
        elif recipe.build:  # what bot.toml runs may be what the project builds
            yield _with_arguments(recipe._replace(runs=[words(project.manifest.run)]), project)


def _innermost(project: Project) -> tuple[str, Project]:
    """A repository may keep its project in a folder, beside documents and data."""
    if project.manifest.main or project.manifest.run or not BUILD_FILES.isdisjoint(project.files):
        return "", project
    programs = [path for path in project.ending(*SUFFIXES) if not is_test(path)]
    folder = posixpath.commonpath([posixpath.dirname(path) for path in programs] or [""])
    while folder and not any(f"{folder}/{name}" in project.files for name in BUILD_FILES):
        folder = posixpath.dirname(folder)
    start = f"{folder}/" if folder else ""
    files = {path.removeprefix(start): data for path, data in project.files.items() if path.startswith(start)}
    return folder, project._replace(files=files)


def _as_its_script_would(recipe: Recipe, project: Project) -> Recipe:
    """Where run.sh only starts what is built, it tells which program that is, and its arguments."""
    lines = [line for line in project.text("run.sh").splitlines() if line.split("#")[0].strip()]
    last = re.sub(r'"?\$[@*]"?|^\s*exec\s', "", lines[-1][:1000]) if lines else ""
    started = re.fullmatch(
        r"\s*(?:(\S*/\S+)|cargo run.*? --(?= )|java .*-jar \S+)((?:[ \t]+[\w=.,:/+-]+)*)\s*", last
    )
    if not (started and recipe.build):
        return recipe
    names = (stem(started[1].strip('"')),) if started[1] else ()
    runs = [run + started[2].split() for run in recipe.runs]
    return recipe._replace(runs=runs, favourites=names + recipe.favourites)


def _with_arguments(recipe: Recipe, project: Project) -> Recipe:
    runs = [run + words(project.manifest.args) for run in recipe.runs]
    if re.search(
        r"[\0\ud800-\udfff]", "".join(word for command in [recipe.build, *runs] for word in command)
    ):
        raise ArenaError("One of the bot's commands has a NUL character, or is not plain text. Mend it.")
    return recipe._replace(runs=runs)


def _family(recipe: Recipe) -> tuple[str, ...]:
    return ("c", "cpp") if recipe.language.name in ("c", "cpp") else (recipe.language.name,)


def _distinct(ranked: list[Recipe], entry: Recipe | None) -> list[Recipe]:
    kept: list[Recipe] = []
    for recipe in ranked:
        if recipe is entry or all(recipe._replace(system=other.system) != other for other in kept):
            kept.append(recipe)
    return kept
