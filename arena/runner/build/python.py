"""Makes the Python that bots get: a small virtual environment with the SDK and the libraries on offer.

The SDK is copied into it, as the arena's own checkout may hold the results and a live secret.
"""

import ast
import compileall
import hashlib
import posixpath
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path
from py_compile import PycInvalidationMode

from arena.bots import libraries
from arena.bots.languages import LIBRARY_SOURCES
from arena.bots.languages.base import Recipe, Toolchain
from arena.bots.toolchains import interpreter
from arena.runner.build import library_finder, openspiel, plugins
from arena.runner.build.cached_folders import Cached, cached
from arena.runner.launcher import python_startup_files
from arena.support.resources import BOTS, PACKAGE
from arena.support.syntax import parse_python

# The rules, without the folders inside each game: bots are not given its evaluator.
_SDK = ("__init__.py", "errors.py", "sdk.py", "games/*.py", "games/*/*.py")
_PROGRAMS = "Scripts" if sys.platform == "win32" else "bin"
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


def stage(cache: Path, with_numpy: bool = False) -> tuple[Cached, Toolchain]:
    """Return the bots' virtual environment, making it if need be: as a cache folder, and as a toolchain."""
    files = _sdk_files() | plugins.files_for_bots() | python_startup_files()
    numpy = LIBRARY_SOURCES["python"].find("numpy") if with_numpy else {}
    readable = sorted({*libraries.on_offer().get("python", {}).values(), *numpy.values()})
    links = sorted({*readable, *openspiel.compiled_module()})
    identity = repr([interpreter(), sys.version, sorted(files.items()), links]).encode()
    site_packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(cache)})).relative_to(cache)
    python = Path(_PROGRAMS, "python.exe" if sys.platform == "win32" else "python")
    needs = [python, Path("pyvenv.cfg"), *(site_packages / name for name in files)]

    def fill(folder: Path) -> None:
        _make_environment(folder)
        packages = folder / site_packages
        for name, content in files.items():
            (packages / name).parent.mkdir(parents=True, exist_ok=True)
            (packages / name).write_bytes(content)
        compile_packages(packages)
        _offer(links, packages)

    staged = cached(cache, f"python-{hashlib.sha256(identity).hexdigest()[:16]}", fill, needs=needs)
    return staged, Toolchain([str(staged.folder / _PROGRAMS)], [str(staged.folder), *map(str, readable)])


def compile_packages(folder: Path) -> None:
    """Write the bytecode of a folder's modules, or every bot would compile them as it starts."""
    compileall.compile_dir(folder, quiet=2, invalidation_mode=PycInvalidationMode.UNCHECKED_HASH)


def _make_environment(folder: Path) -> None:
    """Make an empty virtual environment, whose Python answers to each of its usual names."""
    programs, other_names = folder / _PROGRAMS, ("python3", f"python3.{sys.version_info.minor}")
    if sys.platform == "win32":
        import venv

        venv.create(folder)
        for name in other_names:
            (programs / f"{name}.exe").write_bytes((programs / "python.exe").read_bytes())
    else:
        programs.mkdir()
        for name in ("python", *other_names):
            (programs / name).symlink_to(interpreter())
        settings = f"home = {interpreter().parent}\ninclude-system-site-packages = false\n"
        (folder / "pyvenv.cfg").write_text(settings, "utf-8")
        (folder / "lib64").symlink_to("lib")


def _offer(paths: list[Path], packages: Path) -> None:
    """Make the libraries at `paths` importable from the site-packages folder `packages`."""
    if sys.platform == "win32":
        folders = {path.name.partition(".")[0]: str(path.parent) for path in paths}
        (packages / "_arena_libraries.py").write_bytes(Path(library_finder.__file__).read_bytes())
        hook = f"import _arena_libraries; _arena_libraries.install({folders!a})\n"
        (packages / "arena_libraries.pth").write_text(hook, "ascii")
    else:
        for path in paths:
            if not (packages / path.name).exists():
                (packages / path.name).symlink_to(path)


def hidden(readable: list[str]) -> tuple[str, ...]:
    """Return the paths inside the `readable` ones where the arena, a plug-in game or OpenSpiel is installed.

    The sandbox must hide them, as they hold house bots, evaluators and searches. They may lie in a system's
    Python, or in a library on offer.
    """
    installed = {PACKAGE, BOTS.resolve(), *plugins.installed_paths(), *openspiel.installed_paths()}
    outermost = [path for path in installed if installed.isdisjoint(path.parents)]
    places = {folder: Path(folder).resolve() for folder in readable}
    return tuple(
        str(folder / path.relative_to(place))
        for folder, place in places.items()
        for path in sorted(outermost)
        if path.is_relative_to(place)
    )


def preload(recipe: Recipe, command: list[str], files: Mapping[str, bytes]) -> tuple[str, ...]:
    """Return the modules to import ahead of time in a fork server, which starts a Python bot quickly.

    Only modules that the bot's script begins by importing are chosen, so that it finds nothing it did not ask
    for. An empty result means that the bot must start afresh each time.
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
    """Yield the standard and SDK modules that a script imports before it runs any other code."""
    if len(source) > _LONGEST_PARSED or not (tree := parse_python(source)):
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
