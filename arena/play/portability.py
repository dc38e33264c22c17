"""Finds what works on an author's machine with no sandbox, but will fail in an organiser's sandbox on Linux.

It only reads the bot's source, so it misses whatever the bot works out as it runs.
"""

import ast
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from itertools import islice

from arena.bots import libraries
from arena.bots.languages import language_of
from arena.bots.languages.base import LONGEST_TEXT, is_test, searchable
from arena.support.syntax import parse_python
from arena.support.text import excerpt

_MOST_WARNINGS, _MOST_FILES = 8, 200
_ONLY_ON_WINDOWS = {"msvcrt", "winreg", "winsound", "_winapi"}
_FOREIGN_HEADER = re.compile(r"(?mi)^[ \t]*#[ \t]*include[ \t]*<(windows\.h|conio\.h|mach/\w+\.h)>")
_NODE_IMPORT = re.compile(r"""(?:\brequire\(|\bimport\(|\bfrom|(?m:^import))[ \t]*["']([^"'\n]{1,200})["']""")
_NODE_MODULES = """
assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns domain
events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl
stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib
"""
_COMMENT = re.compile(r"(?m)^[ \t]*(//|/?\*).*")
_STRING = re.compile(r""""([^"\n]{3,300})"|'([^'\n]{3,300})\'""")
_OUTSIDE = re.compile(r"[A-Za-z]:[\\/]\w|~[\\/]|/(Users|home|Volumes|mnt)/")


def warnings_for(files: Mapping[str, bytes]) -> list[str]:
    """Return a sentence or two for each thing in a bot's source that is likely to fail on Linux."""
    by_lower_case = {path.lower(): path for path in files}
    sources = (
        path for path in files if language_of(path) and not is_test(path) and "node_modules/" not in path
    )
    found = (
        f"On the organiser's Linux this may fail: {excerpt(path)} {problem}"
        for path in islice(sources, _MOST_FILES)
        for problem in _problems(path, files, by_lower_case)
    )
    return list(dict.fromkeys(found))[:_MOST_WARNINGS]


def _problems(path: str, files: Mapping[str, bytes], by_lower_case: Mapping[str, str]) -> Iterator[str]:
    if path.lower().endswith(".py"):
        tree = _parsed(files[path])
        strings = _python_strings(tree)
        yield from _python_libraries(tree, files)
    else:
        text = _COMMENT.sub("", searchable(files[path]))
        strings = [(double or single).replace("\\\\", "\\") for double, single in _STRING.findall(text)]
        if path.lower().endswith("js"):
            yield from _node_libraries(text, files)
        if not re.search(r"_WIN32|__APPLE__", text):
            yield from (f"includes <{name}>, which Linux lacks." for name in _FOREIGN_HEADER.findall(text))
    for string in strings:
        if problem := _path_problem(string, posixpath.dirname(path), files, by_lower_case):
            yield f'names "{excerpt(string, 80)}", {problem}'


def _path_problem(
    string: str, folder: str, files: Mapping[str, bytes], by_lower_case: Mapping[str, str]
) -> str | None:
    """Return why a string in a bot's source would fail as a path on Linux, or None if it would not.

    The path may start from the bot's top folder, or from `folder`.
    """
    slashed = string.replace("\\", "/")
    meant = [posixpath.normpath(posixpath.join(start, slashed)) for start in (folder, "")]
    if _OUTSIDE.match(string) or (re.match(r"\.\./[\w.]", slashed) and meant[0].startswith("../")):
        return "which is outside the bot's folder. Copy it into the folder, and use a relative path."
    real = next((by_lower_case[one.lower()] for one in meant if one.lower() in by_lower_case), None)
    if not real:
        return None
    if "\\" in string:
        return "but Linux separates folders only with /."
    if "." in string and not any(one in files for one in meant):
        return f"but the file is {excerpt(real)}, and Linux tells capitals from small letters."
    return None


def _parsed(source: bytes) -> ast.AST:
    tree = parse_python(source) if len(source) <= LONGEST_TEXT else None
    return tree or ast.Module([], [])


def _python_strings(tree: ast.AST) -> list[str]:
    constants = (node.value for node in ast.walk(tree) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str) and len(value) <= 300]


def _python_libraries(tree: ast.AST, files: Mapping[str, bytes]) -> Iterator[str]:
    own = {part.partition(".")[0] for path in files for part in path.split("/")}
    offered = {name.partition(".")[0] for name in libraries.on_offer().get("python", {})}
    for name in _python_imports(tree):
        if name in _ONLY_ON_WINDOWS:
            yield f"imports {name}, which only Windows has."
        elif not (name in own or name in offered or name in sys.stdlib_module_names or name == "arena"):
            yield _not_on_offer(name, "python")


def _python_imports(tree: ast.AST) -> Iterator[str]:
    """Yield the top-level modules that are imported, except under a `try` or a test of the system."""
    pending = [tree]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
        elif not _may_guard_imports(node):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _may_guard_imports(node: ast.AST) -> bool:
    if not isinstance(node, ast.If):
        return isinstance(node, ast.Try)
    names = {getattr(part, "attr", None) or getattr(part, "id", None) for part in ast.walk(node.test)}
    return not names.isdisjoint({"platform", "os", "TYPE_CHECKING"})


def _node_libraries(text: str, files: Mapping[str, bytes]) -> Iterator[str]:
    offered = libraries.on_offer().get("javascript", {})
    for wanted in dict.fromkeys(_NODE_IMPORT.findall(text)):
        name = "/".join(wanted.split("/")[: 2 if wanted.startswith("@") else 1])
        is_package = re.fullmatch(r"@?\w[\w./-]*", name) and name not in _NODE_MODULES.split()
        if is_package and name not in offered and not any(f"node_modules/{name}/" in path for path in files):
            yield _not_on_offer(name, "javascript")


def _not_on_offer(name: str, language: str) -> str:
    return (
        f"imports {excerpt(name, 80)}, which is not on offer (there is: {libraries.described(language)}). "
        "Copy it into the bot's folder, or ask the organiser for it."
    )
