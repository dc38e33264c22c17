"""C and C++: CMake, Make, and sources with no build file."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from arena.bots.languages.base import (
    ANY_EXECUTABLE,
    EXECUTABLE,
    BuildSystem,
    Changes,
    Language,
    Libraries,
    LibrarySource,
    Project,
    Recipe,
    Tool,
    filled,
    is_test,
    stem,
)

_MAIN = re.compile(r"\b(?:int|auto|void|int32_t|signed)\s+main\s*\(")
C = Language(
    "c",
    (".c",),
    build="gcc -O2 -pthread -o build/bot {sources} -lm",
    run="build/bot",
    tool="gcc",
    libraries=".include",
    libraries_variable="CPATH",
    # Stored files have lost their dates, so Make could take an old binary for a new one.
    environment=(("MAKEFLAGS", "--always-make"),),
    main=_MAIN,
)
CPP = replace(
    C,
    name="cpp",
    suffixes=(".cpp", ".cc", ".cxx"),
    build="g++ -O2 -std=c++20 -pthread -o build/bot {sources}",
    tool="g++",
    aliases=("c++",),
)
LANGUAGES = (CPP, C)
_GCC = Tool(
    "gcc",
    "GCC (apt install gcc)",
    readable=("bin", "lib", "lib64", "libexec", "include", "*-linux-gnu"),
    marker="lib*/gcc",
    query=("-print-search-dirs",),
    answer=r"install: (/.*?)/lib\w*/gcc/",
    links_programs=True,
)
TOOLS = (
    _GCC,
    _GCC._replace(name="g++", install="GCC's C++ compiler (apt install g++)"),
    Tool("make", "Make (apt install make)"),
    Tool(
        "cmake",
        "CMake (apt install cmake)",
        readable=("bin", "lib", "share/cmake*"),
        marker="share/cmake*/Modules",
        query=("-P", "/dev/stdin"),
        query_input='message("${CMAKE_COMMAND}")',
    ),
)

SUFFIXES = (*C.suffixes, *CPP.suffixes)
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]{1,200})')
_TEST_FRAMEWORK = re.compile(r"gtest/|gmock/|catch2/|catch\.hpp|doctest\.h|boost/test/")
# A project's own build goes by dates. Forcing every rule would fail at a second `mkdir`, and loop in CMake.
_OWN_DATES = {"MAKEFLAGS": ""}
_CMAKE = (
    "cmake -S . -B build --no-warn-unused-cli --log-level=WARNING -Wno-dev -DCMAKE_BUILD_TYPE=Release "
    "-DBUILD_TESTING=OFF -DCMAKE_RULE_MESSAGES=OFF -DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=ALWAYS "
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5 && cmake --build build --parallel 2"
)


def _plan_cmake(project: Project) -> Iterator[Recipe]:
    if project.ending(*SUFFIXES):
        stale: Changes = dict.fromkeys(project.ending("cmakecache.txt"))
        yield _built_by(project, ["sh", "-c", _CMAKE], stale)


def _plan_make(project: Project) -> Iterator[Recipe]:
    """Yield a recipe that builds Make's first target.

    Yield none if the bot has no C or C++ but has code in another language, which its Makefile only assists.
    """
    others = project.ending(".py", ".js", ".mjs", ".cjs", ".ts", ".java", ".go", ".rs")
    if others and not project.ending(*SUFFIXES):
        return
    makefiles = [path for path in project.files if path.endswith((*MAKEFILES, ".mk"))]
    changes: Changes = {}
    for path in makefiles:
        if "\r\n" in (text := project.text(path)):
            changes[path] = text.replace("\r\n", "\n").encode()
    # The compiler's dependency files (.d) name headers on the author's machine.
    changes |= {path: None for path in project.ending(".d") if re.match(r"\S+\.o\b", project.text(path))}
    if not any("mkdir" in project.text(path) for path in makefiles):  # empty folders are not stored
        changes |= {f"{name}/.keep": b"" for name in ("bin", "build", "obj") if name not in project.files}
    yield _built_by(project, ["make"], changes)


def _plan_sources(project: Project) -> Iterator[Recipe]:
    """Yield a recipe for each likely file with a `main`, compiled with all the files that have none."""
    everything = project.ending(*SUFFIXES, ".h", ".hpp", ".hh", ".hxx")
    includes = {path: set(_INCLUDE.findall(project.text(path))) for path in everything if not is_test(path)}
    includes = {
        path: found
        for path, found in includes.items()
        if "CMakeFiles/" not in path and not any(_TEST_FRAMEWORK.search(name) for _, name in found)
    }
    wanted = set().union(*includes.values())
    included = {posixpath.basename(name) for _, name in wanted}
    units = [p for p in includes if p.lower().endswith(SUFFIXES) and posixpath.basename(p) not in included]
    mains = {path for path in units if _MAIN.search(project.text(path)) and _MAIN.search(project.code(path))}
    for main in project.starts(mains):
        chosen = sorted({main, *(path for path in units if path not in mains)})
        in_c = [f"./{path}" for path in chosen if path.endswith(".c")]
        in_cpp = [f"./{path}" for path in chosen if not path.endswith(".c")]
        listed = [*in_cpp, "-x", "c", *in_c] if in_c and in_cpp else in_c + in_cpp
        language = CPP if in_cpp else C
        build = filled(language.build, {"sources": listed}) + _search_path(project, wanted)
        yield Recipe(language, build, [[language.run]])


def _search_path(project: Project, wanted: set[tuple[str, str]]) -> list[str]:
    """Return the compiler options for the folders that #include lines need. System headers come first."""
    by_name = defaultdict(list)
    for path in project.files:
        by_name[posixpath.basename(path)].append(f"./{path}")
    found = {
        ("-iquote" if mark == '"' else "-idirafter", path.removesuffix(f"/{name}"))
        for mark, name in wanted
        for path in by_name.get(posixpath.basename(name), [])[:8]
        if path.endswith(f"/{name}")
    }
    if not any("/" in path for path in project.files):
        found.discard(("-iquote", "."))
    return [word for option in sorted(found) for word in option]


def _built_by(project: Project, build: list[str], changes: Changes) -> Recipe:
    """Return a recipe that runs the command `build`, and then starts the program that it made.

    Unless bot.toml gives `main`, a main.py or bot.py is tried first, as the build may only make its library.
    """
    recipe = Recipe(_language(project), build, [[EXECUTABLE]], changes=changes, environment=_OWN_DATES)
    if main := project.manifest.main_path:
        return recipe._replace(preferred_names=(stem(main),))
    scripts = [["python", f"./{path}"] for path in ("main.py", "bot.py") if path in project.files]
    return recipe._replace(runs=scripts + recipe.runs)


def _language(project: Project) -> Language:
    if project.ending(*CPP.suffixes):
        return CPP
    return C if project.ending(*C.suffixes) else ANY_EXECUTABLE


def _find_headers(name: str) -> Libraries:
    """Find an installed C or C++ library's header, or folder of headers, by the library's name.

    The name's first word is tried too, so that the package nlohmann-json finds the folder `nlohmann`.
    """
    folders = [*os.environ.get("CPATH", "").split(os.pathsep), "/usr/local/include", "/usr/include"]
    spellings = [name, f"{name}.h", f"{name}.hpp", re.split(r"[-_]", name)[0] or name]
    paths = [Path(folder, one) for one in spellings for folder in folders if os.path.isabs(folder)]
    found = [path for path in paths if path.exists() and (path.name in name or name in path.name)]
    return {path.name: path for path in found[:1]}


_BOTH = ("cpp", "c")
SYSTEMS = (
    BuildSystem(
        "CMake", _plan_cmake, 50, SUFFIXES, _BOTH, files=("CMakeLists.txt",), tools=("cmake", "make")
    ),
    # Projects in every language have a Makefile, so Make ranks last among the systems with a build file.
    BuildSystem("Make", _plan_make, 90, SUFFIXES, _BOTH, files=MAKEFILES, tools=("make",)),
    BuildSystem("C and C++ sources", _plan_sources, 100, SUFFIXES, _BOTH),
)
LIBRARY_SOURCES = (
    LibrarySource(_BOTH, _find_headers, "its headers must be in /usr/include", aliases=("c",)),
)
