"""Node: what package.json starts, and TypeScript."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import msgspec

from arena.bots.entry import filled
from arena.bots.languages import LANGUAGES
from arena.bots.project import ENTRY_STEMS, LONGEST_TEXT, Changes, Project, Recipe, is_test, stem
from arena.errors import ArenaError
from arena.support.files import decode
from arena.support.text import excerpt

PACKAGE = "package.json"
LOCK = "package-lock.json"
TYPESCRIPT = (".ts", ".mts", ".cts")
_NODE = LANGUAGES["javascript"]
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


class _Locked(msgspec.Struct):
    dev: bool = False


class _Lock(msgspec.Struct):
    packages: dict[str, _Locked]


class Start(NamedTuple):
    path: str
    options: tuple[str, ...] = ()  # Node's
    arguments: tuple[str, ...] = ()


def package(project: Project) -> Iterator[Recipe]:
    scripts = project.ending(*_NODE.suffixes)
    starts = _starts(project, scripts)
    if not starts and not project.manifest.main:
        built = [path for path in scripts if posixpath.dirname(path) in _OUTPUT and stem(path) in ENTRY_STEMS]
        starts = [Start(path) for path in project.starts(built)]
    if starts:
        yield Recipe(_NODE, [], [_run(start) for start in starts])


def typescript(project: Project) -> Iterator[Recipe]:
    """Each file is compiled where it lies, so paths relative to it still hold."""
    sources = [path for path in project.ending(*TYPESCRIPT) if not is_test(path)]
    if not (programs := [path for path in sources if not stem(path).endswith(".d")]):
        return
    starts = _starts(project, programs)
    if not starts and (project.manifest.main or _starts(project, project.ending(*_NODE.suffixes))):
        return
    starts = starts or [Start(path) for path in project.starts(programs)]
    outputs = [start._replace(path=_compiled(start.path)) for start in starts]
    settings = _settings(project.files.get(PACKAGE))
    # The bot's own compiler comes first. From release 7 it is a program for its author's machine.
    own = _OWN_COMPILER in project.files and "node_modules/typescript/lib/typescript.js" in project.files
    build = ["sh", "-c", _COMPILE, outputs[0].path, *(["node", _OWN_COMPILER] if own else ["tsc"])]
    # Code that tsx or a bundler runs says "module", yet leaves out the endings that Node insists on.
    for modules in (True, False) if settings.get("type") == "module" else (False,):
        changes: Changes = dict.fromkeys(map(_compiled, programs))
        changes["tsconfig.arena.json"] = _configuration(project, sources, modules)
        changes[PACKAGE] = json.dumps(settings | {"type": "module" if modules else "commonjs"}).encode()
        yield Recipe(_NODE, build, [*map(_run, outputs)], tools=("node",) if own else (), changes=changes)


def started_scripts(package_json: bytes, paths: Collection[str]) -> list[str]:
    """Those of the paths that a package.json starts."""
    try:
        return [start.path for start in _named(_settings(package_json), paths)]
    except ArenaError:
        return []


def development_packages(lock: bytes) -> set[str]:
    """The folders of linters, test runners and the like, which hold most of the files in node_modules."""
    try:
        packages = msgspec.json.decode(decode(lock), type=_Lock).packages
    except (msgspec.DecodeError, RecursionError):
        return set()
    return {folder for folder, package in packages.items() if package.dev} - {"node_modules/typescript", ""}


def package_of(path: str) -> str:
    found = re.match(r"(.*/)?node_modules/(@[^/]+/)?[^/]+", path)
    return found[0] if found else ""


def _starts(project: Project, paths: Collection[str]) -> list[Start]:
    if project.manifest.main:
        return [Start(main)] if (main := project.manifest.main_path) in paths else []
    return _named(_settings(project.files.get(PACKAGE)), paths)


def _named(settings: dict[str, Any], paths: Collection[str]) -> list[Start]:
    by_name: dict[str, str] = {}
    for path in sorted(paths, key=lambda path: path.count("/"), reverse=True):
        bare = posixpath.splitext(path)[0]
        by_name |= {bare.removesuffix("/index"): path, bare: path}
        if path.endswith(TYPESCRIPT):  # package.json names what the compiler will make of it
            inner = (bare, bare.partition("/")[2])
            by_name |= {f"{folder}/{rest}": path for folder in _OUTPUT for rest in inner}

    def found(name: object) -> str:
        bare = re.sub(r"\.[cm]?[jt]s$", "", posixpath.normpath(str(name).replace("\\", "/")))
        return by_name.get(bare, "") if isinstance(name, str) else ""

    starts = []
    for words in _commands(settings, "start")[-1:]:
        words = [str(settings.get("main", "index")) if word == "." else word for word in words]
        if (at := next((n for n, word in enumerate(words) if n and found(word)), None)) is not None:
            options = tuple(filter(_KEPT_OPTION.match, words[:at]))
            starts.append(Start(found(words[at]), options, tuple(words[at + 1 :])))
    programs = settings.get("bin")
    names = [settings.get("main"), *([*programs.values()][:2] if isinstance(programs, dict) else [programs])]
    return list(dict.fromkeys(starts + [Start(found(name)) for name in names if found(name)]))


def _commands(settings: dict[str, Any], name: str, depth: int = 3) -> list[list[str]]:
    """The words of a script's last command, which may be in another script."""
    script = scripts.get(name) if isinstance(scripts := settings.get("scripts"), dict) else None
    try:
        words = shlex.split(re.split("&&|;", str(script or "").replace("\\", "/"))[-1][:2000])
    except ValueError:
        return []
    if depth and words[:1] in (["npm"], ["yarn"], ["pnpm"]):
        return _commands(settings, words[-1], depth - 1)
    return [words]


def _settings(data: bytes | None) -> dict[str, Any]:
    try:
        settings = json.loads(decode((data or b"{}")[:LONGEST_TEXT]))
    except (ValueError, RecursionError) as error:
        raise ArenaError(f"{PACKAGE} is not valid JSON: {excerpt(str(error))}. Mend it.") from None
    return settings if isinstance(settings, dict) else {}


def _configuration(project: Project, sources: list[str], modules: bool) -> bytes:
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
    return f"{path[:-2]}js"


def _run(start: Start) -> list[str]:
    return [*filled(_NODE.run, {"main": [*start.options, f"./{start.path}"]}), *start.arguments]
