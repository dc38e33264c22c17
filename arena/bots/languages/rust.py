"""Rust: Cargo projects and loose sources. There is no network, so crates are vendored or on offer."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli_w

from arena.bots.languages.base import (
    EXECUTABLE,
    BuildSystem,
    Changes,
    Language,
    Libraries,
    LibrarySource,
    Project,
    Recipe,
    Tool,
)
from arena.support.settings import parse_toml

RUST = Language(
    "rust",
    (".rs",),
    build="rustc -O --edition 2021 --crate-name bot -o build/bot {main}",
    run="build/bot",
    tool="rustc",
    libraries=".crates",
)
LANGUAGES = (RUST,)
TOOLS = (
    Tool("rustc", "Rust (with rustup, or apt install rustc)", query=("--print", "sysroot")),
    Tool("cargo", "Cargo (with rustup, or apt install cargo)", shipped_with="rustc"),
)

_SYSTEM_CRATES = Path("/usr/share/cargo/registry")
_CHECKSUMS = ".cargo-checksum.json"
_MOST_CRATES = 100  # the most Cargo.toml files that are read in one bot
_SETTINGS = ".cargo/config.toml"
# Cargo runs in /, as it would read the settings in every folder above the build cache.
_BUILD = [
    "sh",
    "-c",
    'top=$PWD; cd /; cargo build --release --offline --quiet -j2 --manifest-path "$top/Cargo.toml" '
    f'--target-dir "$top/target" --config "$top/{_SETTINGS}" "$@"',
    "cargo",
]


def _plan_cargo(project: Project) -> Iterator[Recipe]:
    """Yield a recipe that builds a Cargo project offline, with vendored crates or those on offer."""
    if not project.ending(".rs"):
        return
    vendored = sorted(posixpath.dirname(path) for path in project.ending(f"/{_CHECKSUMS}"))
    changes: Changes = {f"{crate}/{_CHECKSUMS}": _without_files(project, crate) for crate in vendored}
    own = [path for path in project.files if posixpath.basename(path) == "Cargo.toml" and "/" in path]
    own = sorted(set(own) - {f"{crate}/Cargo.toml" for crate in vendored})[:_MOST_CRATES]
    manifests = {path: _toml(project, path) for path in ["Cargo.toml", *own]}
    top = manifests["Cargo.toml"]
    options = ["--workspace"] if "workspace" in top else []
    if not any("workspace" in manifest for manifest in manifests.values()):
        top["workspace"] = {}  # or Cargo would look for one above the cache

    settings = _toml(project, _SETTINGS) or _toml(project, ".cargo/config")
    if not (vendored and "source" in settings):
        settings |= _crates_from(posixpath.dirname(vendored[0]) if vendored else RUST.libraries)
        changes |= {"Cargo.lock": None, f"{RUST.libraries}/.keep": b""}
        manifests = {path: _loosened(manifest) for path, manifest in manifests.items()}
    changes |= _written(manifests | {_SETTINGS: settings})
    package = _table(top, "package")
    names = tuple(str(package[key]) for key in ("default-run", "name") if key in package)
    yield Recipe(RUST, [*_BUILD, *options], [[EXECUTABLE]], changes=changes, preferred_names=names)


def _plan_sources(project: Project) -> Iterator[Recipe]:
    """Yield recipes that add a Cargo.toml to loose Rust sources which use crates on offer."""
    if "Cargo.toml" in project.files or not (offered := project.offered.get("rust")):
        return
    code = {path: project.code(path) for path in project.ending(".rs")}
    named = set(re.findall(r"\b(\w+)::", " ".join(code.values())))
    crates = {crate.partition("@")[0] for crate in offered}
    needs = {
        name: {"version": "*", "features": ["derive"] if name == "serde" else []}
        for name in sorted(crates)
        if name.replace("-", "_") in named
    }
    for main in project.starts(path for path in code if needs and re.search(r"\bfn main\b", code[path])):
        manifest = {
            "package": {"name": "bot", "version": "0.1.0", "edition": "2021"},
            "bin": [{"name": "bot", "path": main}],
            "dependencies": needs,
            "workspace": {},
        }
        changes = _written({"Cargo.toml": manifest, _SETTINGS: _crates_from(RUST.libraries)})
        yield Recipe(RUST, _BUILD, [["target/release/bot"]], changes=changes)


def _crates_from(folder: str) -> dict[str, Any]:
    """Return the Cargo settings that replace crates.io with a folder."""
    return {"source": {"crates-io": {"replace-with": "here"}, "here": {"directory": folder or "."}}}


def _toml(project: Project, path: str) -> dict[str, Any]:
    """Parse one of Cargo's files, which may spell a top-level key such as dev-dependencies with `_`."""
    table = parse_toml(project.files.get(path, b""), path)
    return {key.replace("_", "-"): value for key, value in table.items()}


def _written(tables: dict[str, dict[str, Any]]) -> Changes:
    return {path: tomli_w.dumps(table).encode() for path, table in tables.items()}


def _loosened(manifest: dict[str, Any]) -> dict[str, Any]:
    """Drop a Cargo.toml's dev-dependencies, and accept any compatible release of the others."""
    targets = _table(manifest, "target")
    for part in [manifest, _table(manifest, "workspace"), *(_table(targets, name) for name in targets)]:
        part.pop("dev-dependencies", None)
        for needs in (_table(part, "dependencies"), _table(part, "build-dependencies")):
            for name, need in needs.items():
                if isinstance(need, str):
                    needs[name] = _compatible(need)
                elif isinstance(need, dict) and isinstance(need.get("version"), str):
                    need["version"] = _compatible(need["version"])
    return manifest


def _compatible(requirement: str) -> str:
    """Widen a version such as "1.0.140" to its compatible releases, "1"."""
    series = re.fullmatch(r"[\^~]?([1-9]\d*|0\.[1-9]\d*)(\.\d+)*", requirement)
    return series[1] if series else requirement


def _without_files(project: Project, crate: str) -> bytes:
    """Return a vendored crate's `.cargo-checksum.json` with its list of files emptied.

    Cargo then does not take the files that the arena dropped for tampering.
    """
    checksum = re.search(rb'"package":\s*("\w+")', project.files.get(f"{crate}/{_CHECKSUMS}", b""))
    return b'{"files": {}, "package": %b}' % (checksum[1] if checksum else b"null")


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    return found if isinstance(found := parent.get(key), dict) else {}


def _find_crates(name: str) -> Libraries:
    """Find a crate and its dependencies, in Debian's registry or in a folder that `cargo vendor` wrote."""
    path = _SYSTEM_CRATES / name
    if os.path.isabs(name) and not (path / "Cargo.toml").is_file():
        folder, pending = path, [crate.name for crate in path.glob("*")]
    else:
        folder, pending = path.parent, [path.name]
    releases: dict[str, list[Path]] = {}
    for crate in sorted(folder.glob("*/.cargo-checksum.json")):
        releases.setdefault(_crate_name(crate.parent.name), []).append(crate.parent)
    found: Libraries = {}
    while pending:
        for crate in releases.pop(_crate_name(pending.pop()), []):
            manifest = parse_toml((crate / "Cargo.toml").read_bytes(), str(crate / "Cargo.toml"))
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


SYSTEMS = (
    BuildSystem("Cargo", _plan_cargo, 10, RUST.suffixes, ("rust",), files=("Cargo.toml",), tools=("cargo",)),
    BuildSystem("Rust sources", _plan_sources, 110, RUST.suffixes, ("rust",), tools=("cargo",)),
)
LIBRARY_SOURCES = (
    LibrarySource(("rust",), _find_crates, "apt install librust-NAME-dev", aliases=("cargo",)),
)
