"""`bot.toml`, and working out how to build and run a bot that has none. See docs/bots.md."""

import re
import shlex
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import NamedTuple

import msgspec

from arena.bundle.languages import LANGUAGES, Language
from arena.errors import ArenaError
from arena.support.files import decode
from arena.support.settings import invalid_setting, read_toml
from arena.support.text import excerpt

MANIFEST = "bot.toml"
ENTRY_STEMS = ("main", "__main__", "bot", "index", "run")  # in order of preference
_LONGEST = 64 * 1024
ALIASES = {"c++": "cpp", "js": "javascript", "node": "javascript", "golang": "go", "python3": "python"}
_EXECUTABLE_MARKS = (b"#!", b"\xef\xbb\xbf#!", b"\x7fELF", b"\xcf\xfa\xed\xfe")


class Manifest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = ""
    language: str = ""
    main: str = ""
    build: str | list[str] = ""
    run: str | list[str] = ""
    args: str | list[str | int | float] = ""

    def __post_init__(self) -> None:
        if self.run and not _words(self.run):
            raise ArenaError(f"{MANIFEST} has a blank `run`. Give a command, or remove the line.")


class Recipe(NamedTuple):
    language: Language
    build: list[str]
    run: list[str]


def read_manifest(data: bytes | None) -> Manifest:
    if data is not None and len(data) > _LONGEST:
        raise ArenaError(
            f"{MANIFEST} is over the limit of {_LONGEST // 1024} KiB. Move data to a file of its own."
        )
    try:
        return msgspec.convert(read_toml(data or b"", MANIFEST), Manifest)
    except msgspec.ValidationError as error:
        raise invalid_setting(MANIFEST, error, Manifest) from None


def language_named(name: str) -> Language:
    wanted = name.strip().lower()
    if language := LANGUAGES.get(ALIASES.get(wanted, wanted)):
        return language
    raise ArenaError(
        f"The language {excerpt(name, 40)!r} is unknown. Choose from {', '.join(LANGUAGES)}, "
        f"or leave it out and give `build` and `run` in {MANIFEST}."
    )


def language_of(path: str) -> Language | None:
    suffix = PurePosixPath(path).suffix.lower()
    return next((language for language in LANGUAGES.values() if suffix in language.suffixes), None)


def recipe(files: Mapping[str, bytes]) -> Recipe:
    manifest = read_manifest(files.get(MANIFEST))
    named = language_named(manifest.language) if manifest.language else None
    main = _entry(files, manifest, named)
    language = named or language_of(main) or _language_by_tool(manifest)
    sources = [f"./{path}" for path in files if language_of(path) is language and "_test." not in path]
    if language.name == "go":  # one package at a time; the others are reached by import
        sources = [path for path in sources if PurePosixPath(path).parent == PurePosixPath(main).parent]

    def filled(template: str) -> list[str]:
        words = {"{sources}": sources, "{main}": [f"./{main}"], "{class}": [_main_class(main, files)]}
        return [word for part in template.split() for word in words.get(part, [part])]

    if manifest.build:
        build = ["sh", "-c", manifest.build] if isinstance(manifest.build, str) else manifest.build
    else:
        build = [] if manifest.run else filled(language.build)
    run = _words(manifest.run) or filled(language.run)
    if run[0] in files:
        run = [f"./{run[0]}", *run[1:]]
    run += _words(manifest.args)
    if any("\0" in word for word in build + run):
        raise ArenaError(f"{MANIFEST} has a NUL character in a command. Remove it.")
    return Recipe(language, build, run)


def _entry(files: Mapping[str, bytes], manifest: Manifest, named: Language | None) -> str:
    if manifest.main:
        main = manifest.main.replace("\\", "/").removeprefix("./")
        if main not in files:
            raise ArenaError(f"{MANIFEST} gives main = {excerpt(main)!r}, but the bot has no such file.")
        return main
    programs = [path for path in files if language_of(path) and named in (None, language_of(path))]
    programs = programs or [path for path in files if files[path].startswith(_EXECUTABLE_MARKS)]
    programs = [path for path in programs if "node_modules/" not in path]
    for folder in ("", "src/"):
        entries = [
            path for stem in ENTRY_STEMS for path in programs if _without_suffix(path) == folder + stem
        ]
        if len({language_of(path) for path in entries} - {LANGUAGES["shell"]}) > 1 and not manifest.run:
            raise ArenaError(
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
        f"There is no program here: no source file ({suffixes}), Linux executable or #! script. "
        f'For another language, add a {MANIFEST} with run = "COMMAND".'
    )


def _without_suffix(path: str) -> str:
    return path.lower().removesuffix(PurePosixPath(path).suffix.lower())


def _main_class(main: str, files: Mapping[str, bytes]) -> str:
    source = decode(files.get(main, b"")[:_LONGEST])
    package = re.search(r"^[ \t]*package[ \t]+([\w.]+)[ \t]*;", source, re.MULTILINE)
    return (f"{package[1]}." if package else "") + PurePosixPath(main).stem


def _language_by_tool(manifest: Manifest) -> Language:
    first = next(iter(_words(manifest.run)), "")
    by_tool = {language.run.split()[0]: language for language in LANGUAGES.values() if not language.build}
    return (by_tool | {"java": LANGUAGES["java"]}).get(first, LANGUAGES["executable"])


def _words(command: str | list[str] | list[str | int | float]) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]
    except ValueError as error:
        raise ArenaError(f"{MANIFEST} has a command that cannot be split into words: {error}.") from None
