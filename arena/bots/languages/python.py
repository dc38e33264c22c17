"""Python: scripts, packages, a project's declared command, and notebooks."""

import os
import posixpath
import re
import site
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from arena.bots.languages import notebook
from arena.bots.languages.base import (
    ENTRY_STEMS,
    MOST_STARTS,
    BuildSystem,
    Changes,
    Language,
    Libraries,
    LibrarySource,
    Project,
    Recipe,
    is_test,
    stem,
)
from arena.errors import ArenaError
from arena.support.settings import parse_toml
from arena.support.text import excerpt

if TYPE_CHECKING:
    from importlib.metadata import Distribution

PYTHON = Language("python", (".py",), run="python {main}", aliases=("python3",))
LANGUAGES = (PYTHON,)
TOOLS = ()  # bots get the interpreter that runs the arena

PROJECT_FILES = ("pyproject.toml", "setup.cfg", "setup.py")
_DEBIAN = Path("/usr/lib/python3/dist-packages")
_TARGET = r"([^\W\d][\w.]{0,200})[ \t]*:[ \t]*(\w[\w.]{0,200})"  # module:function
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+(\w{1,100})(?:\.|[ \t]+import[ \t(]+)(\w+)")
_RELATIVE_IMPORT = re.compile(r"(?m)^[ \t]*from[ \t]+\.")
_PACKAGES = ".packages"


def _plan_script(project: Project) -> Iterator[Recipe]:
    """Yield recipes that call each function that a Python project declares as a command-line script."""
    if project.manifest.main:
        return
    paths = [f"./{path}" for path in project.files]
    for module, function in _declared_scripts(project)[:MOST_STARTS]:
        endings = [f"/{module.replace('.', '/')}{end}" for end in (".py", "/__init__.py")]
        if roots := [path.removesuffix(end) for path in paths for end in endings if path.endswith(end)]:
            command = ["python", "-c", f"import sys, {module}; sys.exit({module}.{function}())"]
            yield Recipe(PYTHON, [], [command], environment={"PYTHONPATH": min(roots, key=len)})


def _plan_package(project: Project) -> Iterator[Recipe]:
    """Run an entry file as a module, so that it can import its own package."""
    sources = [path for path in project.ending(".py") if not is_test(path)]
    starts = [path for path in sources if stem(path) in ENTRY_STEMS]
    starts = starts or [path for path in sources if "__main__" in project.text(path) and path != "setup.py"]
    name, runs = _package_name(project, sources), []
    for path in project.starts(starts):
        module = path.removesuffix(".py").replace("/", ".").removesuffix(".__main__")
        if name or ("/" not in path and _RELATIVE_IMPORT.search(project.text(path))):
            runs.append(["python", "-P", "-m", f"{name or 'package'}.{module}"])
        if "/" in path:
            runs += [["python", "-m", one] for one in dict.fromkeys([module.removeprefix("src."), module])]
        elif not runs and path in project.files and any(source.startswith("src/") for source in sources):
            runs.append(["python", f"./{path}"])
    if runs:  # the folder that wrapped the package was dropped, so a link stands in for it
        changes: Changes = {f"{_PACKAGES}/{name or 'package'}": Path("..")}
        search_path = os.pathsep.join(["src", _PACKAGES])
        yield Recipe(PYTHON, [], runs, changes=changes, environment={"PYTHONPATH": search_path})


def _plan_notebook(project: Project) -> Iterator[Recipe]:
    """Run a notebook's code cells in order, or else a script that they write."""
    for path in project.starts(project.ending(".ipynb")):
        scripts, changes = notebook.as_scripts(project.files[path], path)
        yield Recipe(PYTHON, [], [["python", f"./{script}"] for script in scripts], changes=changes)


def _declared_scripts(project: Project) -> list[tuple[str, str]]:
    """Return the module and the function of each script that the project would install."""
    table = parse_toml(project.files.get("pyproject.toml", b""), "pyproject.toml")
    lines = [
        *_table_at(table, "project", "scripts").values(),
        *_table_at(table, "tool", "poetry", "scripts").values(),
    ]
    found = [(m[1], m[2]) for line in lines if isinstance(line, str) and (m := re.match(_TARGET, line))]
    for path in PROJECT_FILES[1:]:
        found += re.findall(rf"=[ \t]*{_TARGET}", project.text(path).partition("console_scripts")[2][:2000])
    return found


def _table_at(table: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table if isinstance(table, dict) else {}


def _package_name(project: Project, sources: list[str]) -> str:
    """Return the name by which the bot's modules import its top folder, if that is a package."""
    tops = {posixpath.splitext(path.split("/")[0])[0] for path in sources}
    parts = tops | set(re.findall(r"\w+", project.text("__init__.py")))
    known = {posixpath.splitext(part)[0] for path in sources for part in path.split("/")}
    known |= {*sys.stdlib_module_names, "arena", "numpy", *project.offered.get("python", ())}
    imports = [found for path in sources for found in _IMPORT.findall(project.text(path))]
    names = [(part not in tops, name) for name, part in imports if part in parts and name not in known]
    if names:
        return str(min(names)[1])
    return "package" if "__init__.py" in project.files else ""


def _find_distribution(name: str) -> Libraries:
    """Find the top-level modules and folders of a distribution, and of all that it requires."""
    from importlib import metadata  # slow, and every worker imports this module

    places = [*sys.path, *site.getsitepackages([sys.base_prefix])]  # a virtual environment hides apt's
    pending, seen, paths = [(name, "")], set(), set()
    while pending:
        if (wanted := pending.pop()) in seen:
            continue
        seen.add(wanted)
        # A requirement may be missing, as a system's package manager can leave one out.
        if library := next(iter(metadata.distributions(name=wanted[0], path=places)), None):
            paths |= _top_level(library)
            pending += _requirements(library, extra=wanted[1])
    return {
        path.name: path for path in sorted(paths, reverse=True) if path.exists() and path.suffix != ".pth"
    }


def _requirements(library: "Distribution", extra: str) -> Iterator[tuple[str, str]]:
    """Yield (name, extra) for each distribution that a Python library requires on this machine.

    An extra is an optional feature, as in `name[extra]`. It is "" for the distribution itself.
    """
    for line in library.requires or ():
        from packaging.requirements import InvalidRequirement, Requirement  # slow, and numpy needs none

        try:
            needed = Requirement(line)
        except InvalidRequirement:
            raise ArenaError(
                f"The library {library.name} has a requirement that cannot be read: {excerpt(line)}. "
                "Install a newer release of it."
            ) from None
        if not needed.marker or needed.marker.evaluate({"extra": extra}):
            yield from ((needed.name, one) for one in ("", *needed.extras))


def _top_level(library: "Distribution") -> set[Path]:
    """Return the top-level modules and folders that an installed Python distribution consists of.

    They are read from its RECORD file, or guessed if a system's package manager left that out.
    """
    place = Path(str(library.locate_file("")))
    tops = {line.split(",")[0].split("/")[0] for line in (library.read_text("RECORD") or "").splitlines()}
    if not tops:
        modules = (library.read_text("top_level.txt") or library.name.replace("-", "_")).split()
        patterns = [module + ending for module in modules for ending in ("", ".py", ".*so")]
        patterns.append(re.sub(r"[-_.]", "?", library.name) + "-*-info")
        tops = {path.name for pattern in patterns for path in place.glob(pattern)}
    tops -= {"", "..", "__pycache__"}
    if place == _DEBIAN:
        tops |= _with_debian_requirements([place / top for top in tops if (place / top).exists()])
    return {(place / top).resolve() for top in tops - {"__pycache__"}}


def _with_debian_requirements(paths: list[Path]) -> set[str]:
    """Return the top-level Python names in the Debian packages that own `paths`, and their dependencies."""

    def ask(*words: str) -> str:
        return subprocess.run(
            ["/usr/bin/dpkg-query", *words], capture_output=True, text=True, check=False
        ).stdout

    packages: set[str] = set()
    found = set(re.findall(r"(?m)^(python3-[\w.+-]+)(?::\w+)?: ", ask("--search", *map(str, paths))))
    while found := found - packages:
        packages |= found
        found = set(re.findall(r"python3-[\w.+-]+", ask("--show", "--showformat=${Depends} ", *found)))
    files = ask("--listfiles", *packages) if packages else ""
    return set(re.findall(rf"(?m)^{_DEBIAN}/([^/\n]+)$", files))


SYSTEMS = (
    BuildSystem("Python project", _plan_script, 80, PYTHON.suffixes, ("python",), files=PROJECT_FILES),
    BuildSystem("Python package", _plan_package, 160, PYTHON.suffixes, ("python",)),
    BuildSystem("Notebook", _plan_notebook, 170, (".ipynb",), ("python",)),
)
LIBRARY_SOURCES = (LibrarySource(("python",), _find_distribution, f"{sys.executable} -m pip install NAME"),)
