"""Go: modules, workspaces and loose sources."""

import posixpath
import re
from collections.abc import Iterator

from arena.bots.languages.base import (
    BuildSystem,
    Changes,
    Language,
    Project,
    Recipe,
    Tool,
    filled,
    is_test,
    likeliest,
)

_MAIN = re.compile(r"\bfunc main\(")
GO = Language(
    "go",
    (".go",),
    build="go build -o build/bot {sources}",
    run="build/bot",
    tool="go",
    environment=(("CGO_ENABLED", "0"), ("GOPROXY", "off"), ("GOTOOLCHAIN", "local")),
    aliases=("golang",),
    main=_MAIN,
)
LANGUAGES = (GO,)
TOOLS = (
    Tool(
        "go",
        "Go (apt install golang-go)",
        readable=("bin", "lib", "pkg", "src", "go.env", "VERSION"),
        query=("env", "GOROOT"),
    ),
)


def _plan_module(project: Project) -> Iterator[Recipe]:
    """Yield a recipe for each likely `main` package of a Go module or workspace."""
    changes: Changes = {}
    for path in ("go.mod", "go.work"):
        # Go before 1.21 cannot read these lines of later releases, though it can build most of their code.
        older = re.sub(r"(?m)^(go 1\.\d+)\.\d+|^toolchain .*", r"\1", project.text(path))
        if older != project.text(path):
            changes[path] = older.encode()
    # Go must ignore any repository or workspace that lies above the build cache.
    isolated = {"GOFLAGS": "-buildvcs=false", "GOWORK": "" if "go.work" in project.files else "off"}
    names = re.findall(r"(?m)^module[ \t]+(\S+)", project.text("go.mod"))[:1]
    for folder in _main_packages(project, [posixpath.basename(name) for name in names]):
        build = filled(GO.build, {"sources": [f"./{folder}"]})
        yield Recipe(GO, build, [[GO.run]], changes=changes, environment=isolated)


def _plan_sources(project: Project) -> Iterator[Recipe]:
    """Yield a recipe for each likely `main` package of a Go bot that has no go.mod."""
    for folder in _main_packages(project, []):
        own = [f"./{p}" for p in project.ending(".go") if posixpath.dirname(p) == folder and not is_test(p)]
        yield Recipe(GO, filled(GO.build, {"sources": own}), [[GO.run]])


def _main_packages(project: Project, preferred_names: list[str]) -> list[str]:
    """Return the folders that have a `func main`, the likeliest first."""
    if project.manifest.main:
        return [posixpath.dirname(project.manifest.main_path)]
    folders = {
        posixpath.dirname(path)
        for path in project.ending(".go")
        if not (is_test(path) or "vendor/" in path or "build ignore" in project.text(path))
        and _MAIN.search(project.text(path))
    }
    return likeliest(folders, ["", *preferred_names])


SYSTEMS = (
    BuildSystem("Go module", _plan_module, 20, GO.suffixes, ("go",), files=("go.mod", "go.work")),
    BuildSystem("Go sources", _plan_sources, 120, GO.suffixes, ("go",)),
)
LIBRARY_SOURCES = ()  # a bot vendors the modules that it needs
