"""The plainest way to run a bot: as bot.toml says, or else from its entry file.

Stored versions were built by these rules, so they never change. Whatever is new goes in `systems`.
"""

import os
import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from arena.bots.languages import LANGUAGES, Language, language_named, language_of
from arena.bots.manifest import MANIFEST, Manifest, words
from arena.bots.project import ENTRY_STEMS, Recipe
from arena.errors import ArenaError
from arena.support.files import decode
from arena.support.text import excerpt

ENTRY = "entry file"
_EXECUTABLE_MARKS = (b"#!", b"\xef\xbb\xbf#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")


class TwoEntries(ArenaError):
    """There are entry files in two languages, and only a build file or bot.toml can choose."""


def entry_recipe(files: Mapping[str, bytes], manifest: Manifest) -> Recipe:
    named = language_named(manifest.language) if manifest.language else None
    main = _entry_file(files, manifest, named)
    language = named or language_of(main) or _language_by_tool(manifest)
    sources = [f"./{path}" for path in files if language_of(path) is language and "_test." not in path]
    if language.name == "go":  # one package at a time; the others are reached by import
        sources = [path for path in sources if PurePosixPath(path).parent == PurePosixPath(main).parent]
    values = {"sources": sources, "main": [f"./{main}"], "class": [_main_class(main, files)]}
    if manifest.build:
        build = ["sh", "-c", manifest.build] if isinstance(manifest.build, str) else manifest.build
    else:
        build = [] if manifest.run else filled(language.build, values)
    run = words(manifest.run) or filled(language.run, values)
    if run[0] in files:
        run = [f"./{run[0]}", *run[1:]]
    return Recipe(language, build, [run], system=MANIFEST if manifest.build or manifest.run else ENTRY)


def filled(template: str, values: Mapping[str, list[str]]) -> list[str]:
    places = {f"{{{name}}}": value for name, value in values.items()}
    return [word for part in template.split() for word in places.get(part, [part])]


def _entry_file(files: Mapping[str, bytes], manifest: Manifest, named: Language | None) -> str:
    if manifest.main:
        main = manifest.main_path
        if main not in files:
            raise ArenaError(f"{MANIFEST} gives main = {excerpt(main)!r}, but the bot has no such file.")
        return main
    programs = [path for path in files if language_of(path) and named in (None, language_of(path))]
    programs = programs or [path for path in files if files[path].startswith(_EXECUTABLE_MARKS)]
    programs = [path for path in programs if "node_modules/" not in path]
    bare = {path: os.path.splitext(path.lower())[0] for path in programs}
    for folder in ("", "src/"):
        entries = [path for stem in ENTRY_STEMS for path in programs if bare[path] == folder + stem]
        if len({language_of(path) for path in entries} - {LANGUAGES["shell"]}) > 1 and not manifest.run:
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
    suffixes = " ".join(language.suffixes[0] for language in LANGUAGES.values() if language.suffixes)
    raise ArenaError(
        f"There is no program here: no source file ({suffixes} .ts), notebook, jar, Linux executable or #! "
        "script. A package must be a .zip, .tar.gz or .tgz. "
        f'For another language, add a {MANIFEST} with run = "COMMAND".'
    )


def _main_class(main: str, files: Mapping[str, bytes]) -> str:
    source = decode(files.get(main, b"")[: 64 << 10])
    package = re.search(r"^[ \t]*package[ \t]+([\w.]+)[ \t]*;", source, re.MULTILINE)
    return (f"{package[1]}." if package else "") + PurePosixPath(main).stem


def _language_by_tool(manifest: Manifest) -> Language:
    first = next(iter(words(manifest.run)), "")
    by_tool = {language.run.split()[0]: language for language in LANGUAGES.values() if not language.build}
    return (by_tool | {"java": LANGUAGES["java"]}).get(first, LANGUAGES["executable"])
