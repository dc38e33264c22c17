"""How each language's entry file is built and run. A new language is one more entry."""

import os
from typing import NamedTuple

from arena.errors import ArenaError
from arena.support.text import excerpt


class Language(NamedTuple):
    """In commands, {main} is the entry file, {class} its Java class, {sources} every source file,
    and {heap_mb} the part of the memory limit that a garbage-collected heap may take."""

    name: str
    suffixes: tuple[str, ...]
    run: str
    build: str = ""
    tool: str = ""  # one of TOOLS, which must be installed
    libraries: str = ""  # the folder, inside the bot's, in which the libraries on offer appear
    libraries_variable: str = ""  # that leads its tools there
    environment: tuple[tuple[str, str], ...] = ()


# Unpacked files have lost their dates, so make could take an old binary for a new one.
_MAKE = (("MAKEFLAGS", "--always-make"),)

LANGUAGES = {
    language.name: language
    for language in [
        Language("python", (".py",), run="python {main}"),
        Language(
            "javascript",
            (".js", ".mjs", ".cjs"),
            run="node --max-old-space-size={heap_mb} {main}",
            tool="node",
            libraries="node_modules",
            libraries_variable="NODE_PATH",
        ),
        Language(
            "cpp",
            (".cpp", ".cc", ".cxx"),
            build="g++ -O2 -std=c++20 -pthread -o build/bot {sources}",
            run="build/bot",
            tool="g++",
            libraries=".include",
            libraries_variable="CPATH",
            environment=_MAKE,
        ),
        Language(
            "c",
            (".c",),
            build="gcc -O2 -pthread -o build/bot {sources} -lm",
            run="build/bot",
            tool="gcc",
            libraries=".include",
            libraries_variable="CPATH",
            environment=_MAKE,
        ),
        Language(
            "rust",
            (".rs",),
            build="rustc -O --edition 2021 --crate-name bot -o build/bot {main}",
            run="build/bot",
            tool="rustc",
            libraries=".crates",
        ),
        Language(
            "java",
            (".java",),
            build="javac -J-Xmx1g -J-XX:-UsePerfData -encoding UTF-8 -d build {sources}",
            run="java -Xmx{heap_mb}m -XX:+UseSerialGC -XX:-UsePerfData -cp build {class}",
            tool="javac",
            libraries=".jars",
        ),
        Language(
            "go",
            (".go",),
            build="go build -o build/bot {sources}",
            run="build/bot",
            tool="go",
            environment=(("CGO_ENABLED", "0"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local")),
        ),
        Language("shell", (".sh",), run="bash {main}"),
        Language("executable", (), run="{main}"),
    ]
}
ALIASES = {"c++": "cpp", "js": "javascript", "node": "javascript", "golang": "go", "python3": "python"}
_BY_SUFFIX = {suffix: language for language in LANGUAGES.values() for suffix in language.suffixes}


def language_named(name: str) -> Language:
    wanted = name.strip().lower()
    if language := LANGUAGES.get((ALIASES | {"typescript": "javascript"}).get(wanted, wanted)):
        return language
    raise ArenaError(
        f"The language {excerpt(name, 40)!r} is unknown. Choose from {', '.join(LANGUAGES)}, "
        "or leave it out and give `build` and `run` in bot.toml."
    )


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())
