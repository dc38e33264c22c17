"""The libraries that the organiser offers in ARENA_LIBRARIES, and where each is installed.

A word there is a Python distribution, or LANGUAGE:NAME, or LANGUAGE:PATH.
"""

import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from arena.bots.languages import ALIASES
from arena.errors import ArenaError
from arena.support.settings import read_toml

Found = dict[str, Path]  # a library and all that it requires, by the names that bots see
_SPELLINGS = ALIASES | {"c": "cpp", "cargo": "rust", "npm": "javascript"}
_CRATES = Path("/usr/share/cargo/registry")


def names_on_offer(language: str) -> list[str]:
    return [name for kind, name in _words(_setting()) if kind == _SPELLINGS.get(language, language)]


def on_offer() -> dict[str, Found]:
    """By language, but for Python. Raises ArenaError if one is not installed."""
    return _found(_setting())


def described(language: str) -> str:
    """For an author who wants to know what there is."""
    names = [os.path.basename(name.rstrip("/")) for name in names_on_offer(language)]
    if language == "rust":  # there may be no release that suits their Cargo.toml
        names = (
            sorted(
                crate.replace("@", " ")
                for crate in on_offer().get(language, {})
                if crate.partition("@")[0] in names
            )
            or names
        )
    return ", ".join(["arena.sdk", *names] if language == "python" else names) or "none"


def node_folders() -> list[Path]:
    homes = [Path(found).resolve().parent.parent for name in ("node", "npm") if (found := shutil.which(name))]
    named = [Path(folder) for folder in os.environ.get("NODE_PATH", "").split(":") if os.path.isabs(folder)]
    shared = [home / "lib/node_modules" for home in [*homes, Path("/usr/local")]]
    return [
        *named,
        *shared,
        *(home.parent for home in homes if home.name == "npm"),
        Path("/usr/share/nodejs"),
    ]


def node_packages(first: Path) -> Found:
    found: Found = {}
    pending = [first.resolve()]
    while pending:
        package = pending.pop(0)
        with suppress(OSError, ValueError):
            settings = json.loads((package / "package.json").read_bytes())
            if found.setdefault(settings.get("name", package.name), package) is package:
                above = [
                    package / "node_modules",
                    *package.parents[:2],
                    *(p / "node_modules" for p in package.parents),
                ]
                for name in [*settings.get("dependencies", ()), *settings.get("optionalDependencies", ())]:
                    pending += [(place / name).resolve() for place in above if (place / name).is_dir()][:1]
    return found


def _setting() -> str:
    return os.environ.get("ARENA_LIBRARIES", "numpy")


def _words(setting: str) -> list[tuple[str, str]]:
    parts = [word.rpartition(":") for word in setting.replace(",", " ").split()]
    return [(_SPELLINGS.get(kind.lower(), kind.lower() or "python"), name) for kind, _, name in parts]


@cache
def _found(setting: str) -> dict[str, Found]:
    offered: dict[str, Found] = {}
    for language, name in _words(setting):
        if language == "python":
            continue
        if not (kind := _KINDS.get(language)):
            raise ArenaError(
                f"ARENA_LIBRARIES offers {language}:{name}. Before the colon, put one of {', '.join(_KINDS)}."
            )
        name = os.path.abspath(os.path.expanduser(name)) if name.startswith(("~", ".")) else name
        if not (name and (found := kind.find(name))):
            raise ArenaError(
                f"ARENA_LIBRARIES offers {language}:{name}, which is not installed. Install it "
                f"({kind.install}), give its full path, or take it off the list."
            )
        offered.setdefault(language, {}).update({seen: path.resolve() for seen, path in found.items()})
    return offered | ({"c": offered["cpp"]} if "cpp" in offered else {})


def _headers(name: str) -> Found:
    """By the first part of its #include, which most packages' names begin with."""
    folders = [*os.environ.get("CPATH", "").split(":"), "/usr/local/include", "/usr/include"]
    spellings = [name, f"{name}.h", f"{name}.hpp", re.split(r"[-_]", name)[0] or name]
    paths = [Path(folder, one) for one in spellings for folder in folders if os.path.isabs(folder)]
    return {
        path.name: path
        for path in [p for p in paths if p.exists() and (p.name in name or name in p.name)][:1]
    }


def _jars(name: str) -> Found:
    if os.path.isdir(name) and os.path.isabs(name):
        return {path.name: path for path in sorted(Path(name).glob("*.jar"))}
    file = f"{name.removesuffix('.jar')}.jar"
    paths = [Path(folder, file) for folder in ("/usr/local/share/java", "/usr/share/java")]
    return {path.name: path for path in [path for path in paths if path.is_file()][:1]}


def _packages(name: str) -> Found:
    return next((found for folder in node_folders() if (found := node_packages(folder / name))), {})


def _crates(name: str) -> Found:
    """From Debian's folder of crates, or from one that `cargo vendor` wrote."""
    path = _CRATES / name
    if os.path.isabs(name) and not (path / "Cargo.toml").is_file():
        folder, pending = path, [crate.name for crate in path.glob("*")]
    else:
        folder, pending = path.parent, [path.name]
    releases: dict[str, list[Path]] = {}
    for crate in sorted(folder.glob("*/.cargo-checksum.json")):
        releases.setdefault(_crate_name(crate.parent.name), []).append(crate.parent)
    found: Found = {}
    while pending:
        for crate in releases.pop(_crate_name(pending.pop()), []):
            manifest = read_toml((crate / "Cargo.toml").read_bytes(), str(crate / "Cargo.toml"))
            found[f"{manifest['package']['name']}@{manifest['package']['version']}"] = crate
            pending += _crate_requirements(manifest)
    return found


def _crate_name(folder: str) -> str:
    return re.sub(r"-\d+\.\d+\.\d.*", "", folder).replace("_", "-")


def _crate_requirements(manifest: dict[str, Any]) -> list[str]:
    return [
        need.get("package", name) if isinstance(need, dict) else name
        for part in [manifest, *manifest.get("target", {}).values()]
        for table in ("dependencies", "build_dependencies", "build-dependencies")
        for name, need in part.get(table, {}).items()
    ]


class _Kind(NamedTuple):
    find: Callable[[str], Found]
    install: str


_KINDS = {
    "cpp": _Kind(_headers, "its headers must be in /usr/include"),
    "rust": _Kind(_crates, "apt install librust-NAME-dev"),
    "java": _Kind(_jars, "its jar must be in /usr/share/java"),
    "javascript": _Kind(_packages, "npm install --global NAME"),
}
LANGUAGES_WITH_LIBRARIES = ("python", *_KINDS)
