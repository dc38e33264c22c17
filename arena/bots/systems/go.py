"""Go: each `main` package, in a module or outside one."""

import posixpath
import re
from collections.abc import Iterator

from arena.bots.entry import filled
from arena.bots.languages import LANGUAGES
from arena.bots.project import Changes, Project, Recipe, is_test, likeliest

_GO = LANGUAGES["go"]
MAIN = re.compile(r"\bfunc main\(")


def module(project: Project) -> Iterator[Recipe]:
    changes: Changes = {}
    for path in ("go.mod", "go.work"):
        # Go before 1.21 cannot read these lines of later releases, though it can build most of their code.
        older = re.sub(r"(?m)^(go 1\.\d+)\.\d+|^toolchain .*", r"\1", project.text(path))
        if older != project.text(path):
            changes[path] = older.encode()
    # A repository or workspace above the cache is not the bot's.
    alone = {"GOFLAGS": "-buildvcs=false", "GOWORK": "" if "go.work" in project.files else "off"}
    names = re.findall(r"(?m)^module[ \t]+(\S+)", project.text("go.mod"))[:1]
    for folder in _commands(project, [posixpath.basename(name) for name in names]):
        build = filled(_GO.build, {"sources": [f"./{folder}"]})
        yield Recipe(_GO, build, [[_GO.run]], changes=changes, environment=alone)


def sources(project: Project) -> Iterator[Recipe]:
    for folder in _commands(project, []):
        own = [f"./{p}" for p in project.ending(".go") if posixpath.dirname(p) == folder and not is_test(p)]
        yield Recipe(_GO, filled(_GO.build, {"sources": own}), [[_GO.run]])


def _commands(project: Project, favourites: list[str]) -> list[str]:
    if project.manifest.main:
        return [posixpath.dirname(project.manifest.main_path)]
    folders = {
        posixpath.dirname(path)
        for path in project.ending(".go")
        if not (is_test(path) or "vendor/" in path or "build ignore" in project.text(path))
        and MAIN.search(project.text(path))
    }
    return likeliest(folders, ["", *favourites])
