"""JavaScript and TypeScript, run by Node."""

import json
import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from arena.bots.languages.base import (
    ENTRY_STEMS,
    BuildSystem,
    Changes,
    Language,
    Libraries,
    LibrarySource,
    Project,
    Recipe,
    Tool,
    Toolchain,
    filled,
    is_test,
    searchable,
    stem,
)
from arena.errors import ArenaError
from arena.support.text import decode, excerpt

JAVASCRIPT = Language(
    "javascript",
    (".js", ".mjs", ".cjs"),
    run="node --max-old-space-size={heap_mb} {main}",
    tool="node",
    libraries="node_modules",
    libraries_variable="NODE_PATH",
    aliases=("js", "node"),
)
LANGUAGES = (JAVASCRIPT,)

PACKAGE_FILE = "package.json"
LOCK_FILE = "package-lock.json"
_TYPESCRIPT = (".ts", ".mts", ".cts")
_OUTPUT = ("dist", "build", "out", "lib")
_KEPT_OPTION = re.compile(
    r"--(experimental-(?!loader|\w+-types)|harmony|stack-size=|expose-gc|enable-source)"
)
_OWN_COMPILER = "node_modules/typescript/lib/tsc.js"
# Types are not enforced, as their packages are seldom at hand. Errors 1000 to 1189 are of syntax.
_COMPILE = (
    '"$@" -p tsconfig.arena.json --pretty false >"$TMPDIR/log" 2>&1; '
    'grep -E "error TS1(0[0-9]|1[0-8])[0-9]:" "$TMPDIR/log" && exit 1; '
    'test -f "$0" || { cat "$TMPDIR/log"; exit 1; }'
)


class _LockedPackage(msgspec.Struct):
    dev: bool = False


class _LockFile(msgspec.Struct):
    packages: dict[str, _LockedPackage]


class _Start(NamedTuple):
    """A script that may start the bot, with its command line."""

    path: str
    options: tuple[str, ...] = ()  # for Node itself
    arguments: tuple[str, ...] = ()


def _plan_package(project: Project) -> Iterator[Recipe]:
    """Run the script that package.json names, or else an entry file in a folder such as dist."""
    scripts = project.ending(*JAVASCRIPT.suffixes)
    starts = _starts(project, scripts)
    if not starts and not project.manifest.main:
        built = [path for path in scripts if posixpath.dirname(path) in _OUTPUT and stem(path) in ENTRY_STEMS]
        starts = [_Start(path) for path in project.starts(built)]
    if starts:
        yield Recipe(JAVASCRIPT, [], [_run(start) for start in starts])


def _plan_typescript(project: Project) -> Iterator[Recipe]:
    """Compile each TypeScript file in place, so that paths relative to it still hold."""
    sources = [path for path in project.ending(*_TYPESCRIPT) if not is_test(path)]
    if not (programs := [path for path in sources if not stem(path).endswith(".d")]):
        return
    starts = _starts(project, programs)
    if not starts and (project.manifest.main or _starts(project, project.ending(*JAVASCRIPT.suffixes))):
        return
    starts = starts or [_Start(path) for path in project.starts(programs)]
    outputs = [start._replace(path=_compiled(start.path)) for start in starts]
    settings = _package_settings(project.files.get(PACKAGE_FILE))
    # The bot's own compiler is preferred, except TypeScript 7's, which is a binary for the author's machine.
    own = _OWN_COMPILER in project.files and "node_modules/typescript/lib/typescript.js" in project.files
    build = ["sh", "-c", _COMPILE, outputs[0].path, *(["node", _OWN_COMPILER] if own else ["tsc"])]
    # Code that tsx or a bundler runs says "module", yet leaves out the endings that Node insists on.
    for modules in (True, False) if settings.get("type") == "module" else (False,):
        changes: Changes = dict.fromkeys(map(_compiled, programs))
        changes["tsconfig.arena.json"] = _configuration(project, sources, modules)
        changes[PACKAGE_FILE] = json.dumps(settings | {"type": "module" if modules else "commonjs"}).encode()
        yield Recipe(
            JAVASCRIPT, build, [*map(_run, outputs)], tools=("node",) if own else (), changes=changes
        )


def started_scripts(package_json: bytes, paths: Collection[str]) -> list[str]:
    """Return the files among `paths` that a package.json names as its start script, `main` or `bin`."""
    try:
        return [start.path for start in _named(_package_settings(package_json), paths)]
    except ArenaError:
        return []


def development_packages(lock: bytes) -> set[str]:
    """Return the folders in node_modules that package-lock.json marks as `dev`, such as linters."""
    try:
        packages = msgspec.json.decode(decode(lock), type=_LockFile).packages
    except (msgspec.DecodeError, RecursionError):
        return set()
    return {folder for folder, package in packages.items() if package.dev} - {"node_modules/typescript", ""}


def package_of(path: str) -> str:
    """Return the folder of the npm package that a path is in, or "" outside node_modules."""
    found = re.match(r"(.*/)?node_modules/(@[^/]+/)?[^/]+", path)
    return found[0] if found else ""


def _starts(project: Project, paths: Collection[str]) -> list[_Start]:
    if project.manifest.main:
        return [_Start(main)] if (main := project.manifest.main_path) in paths else []
    return _named(_package_settings(project.files.get(PACKAGE_FILE)), paths)


def _named(settings: dict[str, Any], paths: Collection[str]) -> list[_Start]:
    """Return the paths that package.json names in `scripts.start`, `main` and `bin`, in that order."""
    by_name: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: path.count("/"), reverse=True):
        bare = posixpath.splitext(path)[0]
        by_name |= {bare.removesuffix("/index"): path, bare: path}
        if path.endswith(_TYPESCRIPT):  # package.json names what the compiler will make of it
            inner = (bare, bare.partition("/")[2])
            by_name |= {f"{folder}/{rest}": path for folder in _OUTPUT for rest in inner}

    def found(name: object) -> str:
        bare = re.sub(r"\.[cm]?[jt]s$", "", posixpath.normpath(str(name).replace("\\", "/")))
        return by_name.get(bare, "") if isinstance(name, str) else ""

    starts = []
    main = str(settings.get("main", "index"))
    words = [main if word == "." else word for word in _last_command(settings, "start")]
    if script_at := next((at for at in range(1, len(words)) if found(words[at])), None):
        options = tuple(filter(_KEPT_OPTION.match, words[:script_at]))
        starts.append(_Start(found(words[script_at]), options, tuple(words[script_at + 1 :])))
    programs = settings.get("bin")
    names = [settings.get("main"), *([*programs.values()][:2] if isinstance(programs, dict) else [programs])]
    return list(dict.fromkeys(starts + [_Start(found(name)) for name in names if found(name)]))


def _last_command(settings: dict[str, Any], name: str, depth: int = 3) -> list[str]:
    """Return the words of an npm script's last command, following it into any script that it runs."""
    script = scripts.get(name) if isinstance(scripts := settings.get("scripts"), dict) else None
    try:
        words = shlex.split(re.split("&&|;", str(script or "").replace("\\", "/"))[-1][:2000])
    except ValueError:
        return []
    if depth and words[:1] in (["npm"], ["yarn"], ["pnpm"]):
        return _last_command(settings, words[-1], depth - 1)
    return words


def _package_settings(data: bytes | None) -> dict[str, Any]:
    try:
        settings = json.loads(searchable(data or b"{}"))
    except (ValueError, RecursionError) as error:
        raise ArenaError(f"{PACKAGE_FILE} is not valid JSON: {excerpt(str(error))}. Mend it.") from None
    return settings if isinstance(settings, dict) else {}


def _configuration(project: Project, sources: list[str], modules: bool) -> bytes:
    """Return a tsconfig that extends the bot's own, and compiles to ES modules or to CommonJS."""
    options = {
        "module": "nodenext",
        "moduleResolution": "nodenext",
        "rootDir": ".",
        "outDir": None,
        "outFile": None,
        "noEmit": False,
        "noEmitOnError": False,
        "emitDeclarationOnly": False,
        "skipLibCheck": True,
        "esModuleInterop": True,
        "rewriteRelativeImportExtensions": True,
    } | ({} if modules else {"verbatimModuleSyntax": False})
    if not re.search(r'(?m)^[^/\n]*"target"', project.text("tsconfig.json")):
        options["target"] = "es2022"
    base = {"extends": "./tsconfig.json"} if "tsconfig.json" in project.files else {}
    return json.dumps(base | {"compilerOptions": options, "files": sources, "include": []}).encode()


def _compiled(path: str) -> str:
    """Return the path of the JavaScript that a TypeScript file compiles to."""
    return f"{path[:-2]}js"


def _run(start: _Start) -> list[str]:
    return [*filled(JAVASCRIPT.run, {"main": [*start.options, f"./{start.path}"]}), *start.arguments]


def _package_folders() -> list[Path]:
    """Return the folders in which npm packages are installed for the whole machine."""
    homes = [Path(found).resolve().parent.parent for name in ("node", "npm") if (found := shutil.which(name))]
    named = [
        Path(folder) for folder in os.environ.get("NODE_PATH", "").split(os.pathsep) if os.path.isabs(folder)
    ]
    shared = [home / "lib/node_modules" for home in [*homes, Path("/usr/local")]]
    return [
        *named,
        *shared,
        *(home.parent for home in homes if home.name == "npm"),
        Path("/usr/share/nodejs"),
    ]


def _with_dependencies(first: Path) -> Libraries:
    """Map the names of an installed npm package, and of all that it depends on, to their folders."""
    found: Libraries = {}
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


def _find_package(name: str) -> Libraries:
    return next(filter(None, (_with_dependencies(folder / name) for folder in _package_folders())), {})


def _locate_tsc(offered: Mapping[str, Libraries]) -> Toolchain | None:
    """Find TypeScript's npm package and its dependencies, where TypeScript 7 keeps its binary."""
    places = [Path(found).resolve().parent.parent] if (found := shutil.which("tsc")) else []
    if on_offer := offered.get("javascript", {}).get("typescript"):
        places.insert(0, on_offer)
    for place in [*places, *(folder / "typescript" for folder in _package_folders())]:
        if (place / PACKAGE_FILE).is_file():
            return Toolchain([str(place / "bin")], [*map(str, _with_dependencies(place).values())])
    return None


TOOLS = (
    Tool(
        "node",
        "Node.js (apt install nodejs)",
        readable=("bin", "lib", "ssl/openssl.cnf"),
        query=("-p", "process.execPath"),
    ),
    Tool("tsc", "TypeScript (npm install --global typescript)", locate=_locate_tsc),
)
_LOOSE_TYPESCRIPT = BuildSystem(
    "TypeScript", _plan_typescript, 140, _TYPESCRIPT, ("javascript",), tools=("tsc",)
)
SYSTEMS = (
    _LOOSE_TYPESCRIPT._replace(rank=60, files=("tsconfig.json", PACKAGE_FILE)),
    BuildSystem(
        "package.json", _plan_package, 70, JAVASCRIPT.suffixes, ("javascript",), files=(PACKAGE_FILE,)
    ),
    _LOOSE_TYPESCRIPT,
)
LIBRARY_SOURCES = (
    LibrarySource(("javascript",), _find_package, "npm install --global NAME", aliases=("npm",)),
)
