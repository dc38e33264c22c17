"""What bots get of each plug-in game: a copy of its package, without its house bots and evaluator."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from importlib import util
from pathlib import Path

from arena.bots.house import withheld_paths
from arena.errors import ArenaError
from arena.games import Game
from arena.games.registry import ENTRY_POINT_GROUP, game_versions, plugins
from arena.support.syntax import parse_python


def files_for_bots() -> dict[str, bytes]:
    """Return the files of plug-in games that bots get, by their paths in the bots' site-packages.

    House bots and evaluators are left out, and entry points are added so that the SDK finds the games.
    """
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
    """Return the paths where plug-in games are installed, which must be hidden from bots.

    Unlike the bots' own copies, these include the house bots and the evaluators.
    """
    compiled = [pyc for path in _withheld() for pyc in path.parent.glob(f"__pycache__/{path.stem}.*")]
    return [path.resolve() for path in [*_packages(), *_withheld(), *compiled]]


def _games() -> Iterator[tuple[str, type[Game]]]:
    """Yield (its entry point's module, its class) for each version of each plug-in game that loads."""
    for plugin in plugins():
        with suppress(ArenaError):
            yield from [(plugin.module, game) for game in game_versions(plugin.name).values()]


def _packages() -> list[Path]:
    """Return the paths of the top-level packages or modules that hold plug-in games' code."""
    names = {name.partition(".")[0] for module, game in _games() for name in (module, game.__module__)}
    specs = [spec for name in sorted(names - {"arena"}) if (spec := util.find_spec(name))]
    return [Path(path) for spec in specs for path in spec.submodule_search_locations or [str(spec.origin)]]


def _withheld() -> list[Path]:
    """Return the paths of what bots may not read in plug-in games, such as house bots and evaluators.

    Every file inside them is listed too, since an editable install may link each file separately.
    """
    tops = [top for _, game in _games() for top in withheld_paths(game)]
    return [path for top in tops for path in [top, *top.rglob("*")]]


def _refuse_imports(installed: dict[str, Path], withheld: set[str]) -> None:
    """Raise ArenaError if a plug-in game's rules or house bots import, at the top, a module that bots lack.

    Such an import in the rules would crash bots in every game.
    """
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
    """Yield the names that a script imports at its top level. Relative imports need its `package`."""
    if not (tree := parse_python(script)):
        return
    with suppress(ImportError):
        for statement in tree.body:
            if isinstance(statement, ast.Import):
                yield from (alias.name for alias in statement.names)
            elif isinstance(statement, ast.ImportFrom) and (package or not statement.level):
                module = util.resolve_name("." * statement.level + (statement.module or ""), package)
                yield from [module, *(f"{module}.{alias.name}" for alias in statement.names)]
