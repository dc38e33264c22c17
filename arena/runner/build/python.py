"""The Python that bots get: a small virtual environment with the SDK and the libraries on offer.

The SDK is copied into it, as the checkout may hold the results and a live secret.
"""

import compileall
import hashlib
import os
import re
import sys
import sysconfig
import venv
from importlib import metadata, util
from pathlib import Path
from py_compile import PycInvalidationMode

from arena.errors import ArenaError
from arena.games.registry import ENTRY_POINT_GROUP, plugins
from arena.runner.build.cache import Cached, cached
from arena.runner.build.runtimes import Runtime
from arena.support.resources import PACKAGE

# The rules, without the folders inside each game: bots are not given its evaluator.
_SDK = ("__init__.py", "errors.py", "sdk.py", "games/*.py", "games/*/*.py")


def libraries_on_offer() -> list[str]:
    return os.environ.get("ARENA_LIBRARIES", "numpy").replace(",", " ").split()


def stage(cache: Path) -> tuple[Cached, Runtime]:
    files = _sdk_files() | _plugin_files()
    links = _library_paths()
    identity = repr([sys.base_prefix, sys.version, sorted(files.items()), links]).encode()

    def fill(folder: Path) -> None:
        venv.EnvBuilder(symlinks=True).create(folder)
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


def _sdk_files() -> dict[str, bytes]:
    paths = [path for pattern in _SDK for path in PACKAGE.glob(pattern)]
    return {str(path.relative_to(PACKAGE.parent)): path.read_bytes() for path in paths}


def _plugin_files() -> dict[str, bytes]:
    """Each plug-in game's package, and a note of its entry point for the SDK to find."""
    files: dict[str, bytes] = {}
    entries = [f"[{ENTRY_POINT_GROUP}]"]
    for plugin in plugins():
        if (spec := util.find_spec(plugin.module.partition(".")[0])) and spec.origin:
            origin = Path(spec.origin)
            top = origin.parent if spec.submodule_search_locations else origin
            paths = [top] if top.is_file() else [path for path in top.rglob("*") if path.is_file()]
            files |= {str(p.relative_to(top.parent)): p.read_bytes() for p in paths if p.suffix != ".pyc"}
            entries.append(f"{plugin.name} = {plugin.value}")
    return files | {
        "arena_games-1.dist-info/METADATA": b"Metadata-Version: 2.1\nName: arena-games\nVersion: 1\n",
        "arena_games-1.dist-info/entry_points.txt": "\n".join(entries).encode(),
    }


def _library_paths() -> list[Path]:
    """The top-level files and folders of the libraries on offer, and of all that they require."""
    offered = libraries_on_offer()
    pending, seen, paths = list(offered), set(), set()
    while pending:
        if (name := pending.pop()).lower() in seen:
            continue
        seen.add(name.lower())
        try:
            library = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            if name in offered:
                raise ArenaError(
                    f"ARENA_LIBRARIES offers {name}, which is not installed. "
                    f"Run `{sys.executable} -m pip install {name}`, or take it off the list."
                ) from None
            continue  # required only on another platform
        tops = {line.split(",")[0].split("/")[0] for line in (library.read_text("RECORD") or "").splitlines()}
        paths |= {Path(str(library.locate_file(top))).resolve() for top in tops - {"", "..", "__pycache__"}}
        required = [need for need in library.requires or [] if not re.search(r"extra\s*==", need)]
        pending += [re.split(r"[^\w.-]", need)[0] for need in required]
    return sorted(path for path in paths if path.exists() and path.suffix != ".pth")
