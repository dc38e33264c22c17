"""C and C++: CMake, Make, and sources with no build file."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator

from arena.bots.entry import filled
from arena.bots.languages import LANGUAGES, Language
from arena.bots.project import EXECUTABLE, Changes, Project, Recipe, is_test

SUFFIXES = (".c", ".cpp", ".cc", ".cxx")
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
MAIN = re.compile(r"\b(?:int|auto|void|int32_t|signed)\s+main\s*\(")
_INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*(["<])([^">\n]{1,200})')
_TEST_FRAMEWORK = re.compile(r"gtest/|gmock/|catch2/|catch\.hpp|doctest\.h|boost/test/")
_OWN_DATES = {"MAKEFLAGS": ""}  # forcing every rule would fail at a second `mkdir`, and loop in CMake
_CMAKE = (
    "cmake -S . -B build --no-warn-unused-cli --log-level=WARNING -Wno-dev -DCMAKE_BUILD_TYPE=Release "
    "-DBUILD_TESTING=OFF -DCMAKE_RULE_MESSAGES=OFF -DFETCHCONTENT_TRY_FIND_PACKAGE_MODE=ALWAYS "
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5 && cmake --build build --parallel 2"
)


def cmake(project: Project) -> Iterator[Recipe]:
    if project.ending(*SUFFIXES):
        stale: Changes = dict.fromkeys(project.ending("cmakecache.txt"))
        yield _built_by(project, ["sh", "-c", _CMAKE], stale)


def make(project: Project) -> Iterator[Recipe]:
    """Beside another language that we know, a Makefile only holds its author's chores."""
    others = project.ending(".py", ".js", ".mjs", ".cjs", ".ts", ".java", ".go", ".rs")
    if others and not project.ending(*SUFFIXES):
        return
    makefiles = [path for path in project.files if path.endswith((*MAKEFILES, ".mk"))]
    changes: Changes = {}
    for path in makefiles:
        if "\r\n" in (text := project.text(path)):
            changes[path] = text.replace("\r\n", "\n").encode()
    # A compiler's notes of dependencies name headers on the author's machine.
    changes |= {path: None for path in project.ending(".d") if re.match(r"\S+\.o\b", project.text(path))}
    if not any("mkdir" in project.text(path) for path in makefiles):  # empty folders are not stored
        changes |= {f"{name}/.keep": b"" for name in ("bin", "build", "obj") if name not in project.files}
    yield _built_by(project, ["make"], changes)


def sources(project: Project) -> Iterator[Recipe]:
    """Each file that has a `main`, with all that have none."""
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
    mains = {path for path in units if MAIN.search(project.text(path)) and MAIN.search(project.code(path))}
    for main in project.starts(mains):
        chosen = sorted({main, *(path for path in units if path not in mains)})
        in_c = [f"./{path}" for path in chosen if path.endswith(".c")]
        in_cpp = [f"./{path}" for path in chosen if not path.endswith(".c")]
        listed = [*in_cpp, "-x", "c", *in_c] if in_c and in_cpp else in_c + in_cpp
        language = LANGUAGES["cpp" if in_cpp else "c"]
        build = filled(language.build, {"sources": listed}) + _search_path(project, wanted)
        yield Recipe(language, build, [[language.run]])


def _search_path(project: Project, wanted: set[tuple[str, str]]) -> list[str]:
    """The folders that #include lines lead to. None of them can hide a header of the system's."""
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
    """The build may make the bot, or only a library that a Python script loads."""
    scripts = [["python", f"./{path}"] for path in ("main.py", "bot.py") if path in project.files]
    runs = [*scripts, [EXECUTABLE]]
    return Recipe(_language(project), build, runs, changes=changes, environment=_OWN_DATES)


def _language(project: Project) -> Language:
    if project.ending(*LANGUAGES["cpp"].suffixes):
        return LANGUAGES["cpp"]
    return LANGUAGES["c" if project.ending(".c") else "executable"]
