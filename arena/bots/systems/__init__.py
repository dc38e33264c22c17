"""The kinds of project that are recognised. A new one is one more entry. See docs/bots.md."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from arena.bots.project import Project, Recipe
from arena.bots.systems import go, java, native, node, python, rust


class BuildSystem(NamedTuple):
    name: str
    plan: Callable[[Project], Iterable[Recipe]]  # raises ArenaError if the build file is broken
    suffixes: tuple[str, ...]  # of its entry files
    languages: tuple[str, ...]
    files: tuple[str, ...] = ()  # one of these must be at the top; with none, it is a guess
    tools: tuple[str, ...] = ()  # beside its language's


_C = ("cpp", "c")
_SCRIPTS = (".js", ".mjs", ".cjs")

# In order of preference. Projects in every language have a Makefile, so that comes last of the build files.
SYSTEMS = (
    BuildSystem("Cargo", rust.cargo, (".rs",), ("rust",), files=("Cargo.toml",), tools=("cargo",)),
    BuildSystem("Go module", go.module, (".go",), ("go",), files=("go.mod", "go.work")),
    BuildSystem("Maven layout", java.layout, (".java",), ("java",), files=("pom.xml",)),
    BuildSystem("Gradle layout", java.layout, (".java",), ("java",), files=java.GRADLE_FILES),
    BuildSystem(
        "CMake", native.cmake, native.SUFFIXES, _C, files=("CMakeLists.txt",), tools=("cmake", "make")
    ),
    BuildSystem(
        "TypeScript",
        node.typescript,
        node.TYPESCRIPT,
        ("javascript",),
        files=("tsconfig.json", node.PACKAGE),
        tools=("tsc",),
    ),
    BuildSystem("package.json", node.package, _SCRIPTS, ("javascript",), files=(node.PACKAGE,)),
    BuildSystem("Python project", python.script, (".py",), ("python",), files=python.PROJECT_FILES),
    BuildSystem("Make", native.make, native.SUFFIXES, _C, files=native.MAKEFILES, tools=("make",)),
    BuildSystem("C and C++ sources", native.sources, native.SUFFIXES, _C),
    BuildSystem("Rust sources", rust.with_crates, (".rs",), ("rust",), tools=("cargo",)),
    BuildSystem("Go sources", go.sources, (".go",), ("go",)),
    BuildSystem("Java sources", java.sources, (".java",), ("java",)),
    BuildSystem("TypeScript", node.typescript, node.TYPESCRIPT, ("javascript",), tools=("tsc",)),
    BuildSystem("Jar", java.jar, (".jar",), ("java",)),
    BuildSystem("Python package", python.package, (".py",), ("python",)),
    BuildSystem("Notebook", python.notebook, (".ipynb",), ("python",)),
)
BUILD_FILES = frozenset(file for system in SYSTEMS for file in system.files)
SUFFIXES = tuple({suffix for system in SYSTEMS for suffix in system.suffixes})
