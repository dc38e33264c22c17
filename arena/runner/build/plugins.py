"""What bots get of each plug-in game: a copy of its package, without its house bots and evaluator."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib import util
from pathlib import Path

from arena.errors import ArenaError
from arena.games import Game
from arena.games.registry import ENTRY_POINT_GROUP, game_versions, plugins
from arena.support.resources import withheld_paths


def files_for_bots() -> dict[str, bytes]:
    """The plug-ins' files by their paths in site-packages, with entry points for the SDK to find."""
    originals = {path.resolve() for path in _withheld()}
    installed = {
        path.relative_to(top.parent).as_posix(): path
        for top in _packages()
        for path in [top, *top.rglob("*")]
        if path.is_file() and path.suffix != ".pyc"
    }
    withheld = {name for name, path in installed.items() if path.resolve() in originals}
    _refuse_imports(installed, withheld)
    entries = [f"[{ENTRY_POINT_GROUP}]", *(f"{plugin.name} = {plugin.value}" for plugin in plugins())]
    return {name: path.read_bytes() for name, path in installed.items() if name not in withheld} | {
        "arena_games-1.dist-info/METADATA": b"Metadata-Version: 2.1\nName: arena-games\nVersion: 1\n",
        "arena_games-1.dist-info/entry_points.txt": "\n".join(entries).encode(),
    }


def installed_paths() -> list[Path]:
    """Return where the plug-ins and their withheld parts are installed. No bot may read these originals."""
    compiled = [pyc for path in _withheld() for pyc in path.parent.glob(f"__pycache__/{path.stem}.*")]
    return [path.resolve() for path in [*_packages(), *_withheld(), *compiled]]


def _games() -> Iterator[tuple[str, type[Game]]]:
    """Each plug-in's classes, with its entry point's module. One that does not load cannot be played."""
    for plugin in plugins():
        with suppress(ArenaError):
            yield from [(plugin.module, game) for game in game_versions(plugin.name).values()]


def _packages() -> list[Path]:
    """The top-level packages, or single modules, that hold the plug-ins' entry points and classes."""
    names = {name.partition(".")[0] for module, game in _games() for name in (module, game.__module__)}
    specs = [spec for name in sorted(names - {"arena"}) if (spec := util.find_spec(name))]
    return [Path(path) for spec in specs for path in spec.submodule_search_locations or [str(spec.origin)]]


def _withheld() -> list[Path]:
    """Return the withheld paths and all that is in them, since an editable install may link each file."""
    tops = [top for _, game in _games() for top in withheld_paths(game)]
    return [path for top in tops for path in [top, *top.rglob("*")]]


def _refuse_imports(installed: dict[str, Path], withheld: set[str]) -> None:
    """Refuse a plug-in that imports a withheld module as it starts, which would crash bots in every game."""
    missing = {_module(name) for name in withheld if name.endswith(".py")}
    loaded_by_bots = {"__init__.py", *(f"{game.__module__.rpartition('.')[2]}.py" for _, game in _games())}
    for name, path in installed.items():
        is_house_bot = name in withheld and "/bots/" in name
        is_rules = name not in withheld and path.name in loaded_by_bots
        if not (name.endswith(".py") and (is_house_bot or is_rules)):
            continue
        package = None if is_house_bot else name.rpartition("/")[0].replace("/", ".")
        if needed := missing.intersection(top_level_imports(path.read_bytes(), package)):
            raise ArenaError(
                f"{path} imports {min(needed)}, which bots are not given. Import an evaluator inside the "
                "method `evaluator`, move other code beside the file that needs it, or uninstall the plug-in."
            )


def _module(name: str) -> str:
    return name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def top_level_imports(script: bytes, package: str | None) -> Iterator[str]:
    """The names that a file imports at its top level. Relative imports count only with a `package`."""
    with suppress(SyntaxError, ValueError, ImportError):
        for statement in ast.parse(script).body:
            if isinstance(statement, ast.Import):
                yield from (alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom) and (package or not statement.level):
                module = util.resolve_name("." * statement.level + (statement.module or ""), package)
                yield from [module, *(f"{module}.{alias.name}" for alias in statement.names)]
