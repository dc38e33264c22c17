"""The Python that bots get: a small virtual environment with the SDK and the libraries on offer.

The SDK is copied into it, as the checkout may hold the results and a live secret.
"""

import ast
import compileall
import hashlib
import posixpath
import re
import site
import subprocess
import sys
import sysconfig
import warnings
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from py_compile import PycInvalidationMode

from arena.bots.languages.base import Recipe
from arena.errors import ArenaError
from arena.runner.build import plugins
from arena.runner.build.cache import Cached, cached
from arena.runner.build.libraries import names_on_offer
from arena.runner.build.runtimes import Runtime, interpreter
from arena.runner.launcher import python_startup_files
from arena.support.resources import BOTS, PACKAGE

# The rules, without the folders inside each game: bots are not given its evaluator.
_SDK = ("__init__.py", "errors.py", "sdk.py", "games/*.py", "games/*/*.py")
_DEBIAN = Path("/usr/lib/python3/dist-packages")
# Importing these does nothing that a forked process could notice, and `random` seeds itself anew in one.
_SAFE_TO_PRELOAD = {
    "arena.games",
    "arena.sdk",
    "collections",
    "functools",
    "itertools",
    "json",
    "math",
    "random",
    "time",
    "typing",
}
_GAMES = ("arena.games.battle", "arena.games.diceland", "arena.games.dinos")
_LONGEST_PARSED = 256 * 1024  # bytes of a bot's script


def stage(cache: Path) -> tuple[Cached, Runtime]:
    files = _sdk_files() | plugins.files_for_bots() | python_startup_files()
    links = _library_paths()
    identity = repr([interpreter(), sys.version, sorted(files.items()), links]).encode()

    def fill(folder: Path) -> None:
        (folder / "bin").mkdir()
        for name in ("python", "python3", f"python3.{sys.version_info.minor}"):
            (folder / "bin" / name).symlink_to(interpreter())
        settings = f"home = {interpreter().parent}\ninclude-system-site-packages = false\n"
        (folder / "pyvenv.cfg").write_text(settings)
        (folder / "lib64").symlink_to("lib")
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        for name, content in files.items():
            (packages / name).parent.mkdir(parents=True, exist_ok=True)
            (packages / name).write_bytes(content)
        compileall.compile_dir(packages, quiet=2, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH)
        for path in links:
            if not (packages / path.name).exists():
                (packages / path.name).symlink_to(path)

    staged = cached(cache, f"python-{hashlib.sha256(identity).hexdigest()[:16]}", fill)
    return staged, Runtime([str(staged.folder / "bin")], [str(staged.folder), *map(str, links)])


def hidden(readable: list[str]) -> tuple[str, ...]:
    """The paths inside the `readable` ones at which a bot would find the arena or a plug-in installed.

    They hold the house bots and the evaluators, and may lie in a system's Python or a library on offer.
    """
    installed = {PACKAGE, BOTS.resolve(), *plugins.installed_paths()}
    outermost = [path for path in installed if installed.isdisjoint(path.parents)]
    places = {folder: Path(folder).resolve() for folder in readable}
    return tuple(
        str(folder / path.relative_to(place))
        for folder, place in places.items()
        for path in sorted(outermost)
        if path.is_relative_to(place)
    )


def preload(recipe: Recipe, command: list[str], files: Mapping[str, bytes]) -> tuple[str, ...]:
    """The modules that a fork server imports for this bot. With none, it gets a new Python each time.

    They are only those that its script begins by importing, so that it finds nothing it did not ask for.
    """
    is_script = len(command) > 1 and command[0] == "python" and not command[1].startswith("-")
    modules = [path for path in [*files, *recipe.changes] if ".py" in path or path.endswith(".so")]
    names = {part.partition(".")[0] for path in modules for part in path.split("/")}
    hides_a_module = not names.isdisjoint({*sys.stdlib_module_names, "arena"})
    if not is_script or hides_a_module or recipe.build or recipe.environment:
        return ()
    script = posixpath.normpath(command[1])
    source = recipe.changes.get(script) or files.get(posixpath.join(recipe.folder, script))
    imports = list(_first_imports(source)) if isinstance(source, bytes) else []
    games = _GAMES if "arena.sdk" in imports else ()  # the SDK imports one of them when play starts
    return ("os", *(name for name in imports if name in _SAFE_TO_PRELOAD), *games)


def _first_imports(source: bytes) -> Iterator[str]:
    """The standard and SDK modules that a script imports before it runs any other code."""
    if len(source) > _LONGEST_PARSED:
        return
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    for statement in tree.body[ast.get_docstring(tree) is not None :]:
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            names = [statement.module]
        else:
            return
        for name in names:
            if name.partition(".")[0] not in {*sys.stdlib_module_names, "arena"}:
                return
            yield name


def _sdk_files() -> dict[str, bytes]:
    paths = [path for pattern in _SDK for path in PACKAGE.glob(pattern)]
    return {str(path.relative_to(PACKAGE.parent)): path.read_bytes() for path in paths}


def _library_paths() -> list[Path]:
    """The top-level files and folders of the libraries on offer, and of all that they require."""
    offered = names_on_offer("python")
    places = [*sys.path, *site.getsitepackages([sys.base_prefix])]  # a virtual environment hides apt's
    pending, seen, paths = list(offered), set(), set()
    while pending:
        if (name := pending.pop()).lower() in seen:
            continue
        seen.add(name.lower())
        if not (library := next(iter(metadata.distributions(name=name, path=places)), None)):
            if name in offered:
                raise ArenaError(
                    f"ARENA_LIBRARIES offers {name}, which is not installed. "
                    f"Run `{sys.executable} -m pip install {name}`, or take it off the list. "
                    f"For another language's library, write LANGUAGE:{name}."
                )
            continue  # required only on another platform
        paths |= _top_level(library)
        required = [need for need in library.requires or [] if not re.search(r"extra\s*==", need)]
        pending += [re.split(r"[^\w.-]", need)[0] for need in required]
    return sorted(path for path in paths if path.exists() and path.suffix != ".pth")


def _top_level(library: metadata.Distribution) -> set[Path]:
    """A system's package manager keeps the list of files to itself, and often the requirements too."""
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
    def ask(*words: str) -> str:
        return subprocess.run(
            ["/usr/bin/dpkg-query", *words], capture_output=True, text=True, check=False
        ).stdout

    packages: set[str] = set()
    found = set(re.findall(r"(?m)^(python3-[\w.+-]+)(?::\w+)?: ", ask("--search", *map(str, paths))))
    while found := found - packages:
        packages |= found
        found = set(re.findall(r"python3-[\w.+-]+", ask("--show", "--showformat=${Depends} ", *found)))
    return (
        set(re.findall(rf"(?m)^{_DEBIAN}/([^/\n]+)$", ask("--listfiles", *packages))) if packages else set()
    )
