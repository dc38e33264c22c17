"""Leaves out what its author's tools made, unless the bot is run from it.

Keeping one file more makes a new version, so nothing is kept beside an entry file that does without it.
"""

import posixpath
import re

from arena.bots.languages import LANGUAGES, language_of
from arena.bots.listing import MOST_FILES, Entry
from arena.bots.manifest import Manifest
from arena.bots.project import ENTRY_STEMS, LONGEST_TEXT, stem
from arena.bots.systems import node

_LONGEST_LOCK = 4 << 20
_SCRIPTS = LANGUAGES["javascript"].suffixes
_LOADS_BUILD = re.compile(rb"""(require\(|import\(?|from|node) ?["']?(\.\.?/)?build\b""")


def without_by_products(entries: dict[str, Entry], manifest: Manifest) -> dict[str, Entry]:
    unwanted = set()
    if manifest.build or not manifest.run:  # otherwise what was built may be what is run
        unwanted = {path for path in entries if _is_build_output(path)}
    if unwanted and not manifest.build:
        unwanted -= _needed(unwanted, entries)
    if len(entries) - len(unwanted) > MOST_FILES:
        chores = node.development_packages(_read(entries, node.LOCK, _LONGEST_LOCK))
        unwanted |= {path for path in entries if chores and node.package_of(path) in chores}
    return {path: entry for path, entry in entries.items() if path not in unwanted}


def _is_build_output(path: str) -> bool:
    return path.startswith(("build/", "target/")) or path.endswith((".o", ".class", ".pyc"))


def _needed(output: set[str], entries: dict[str, Entry]) -> set[str]:
    """The build output that cannot be made again here."""
    sources = [path for path in entries if path not in output and "node_modules/" not in path]
    programs = [path for path in sources if language_of(path) and not re.search(r"\.config\.\w+$", path)]
    starts = [p for p in programs if posixpath.dirname(p) in ("", "src") and stem(p).lower() in ENTRY_STEMS]
    starts += [path for path in programs if path.endswith(("/Bot.java", "/Main.java"))]
    starts = starts or (programs if len(programs) == 1 else [])
    if scripts := [path for path in output if path.startswith("build/") and path.endswith(_SCRIPTS)]:
        is_loaded = any(_LOADS_BUILD.search(_read(entries, path)) for path in starts[:2])
        defers = all(path.endswith(".sh") and b"npm" in _read(entries, path) for path in starts[:2])
        if is_loaded or (defers and node.started_scripts(_read(entries, node.PACKAGE), scripts)):
            return {path for path in output if path.startswith("build/")}
    is_foreign = any(path.endswith((".kt", ".scala", ".groovy", ".clj")) for path in sources)
    if is_foreign and all(path.endswith(".sh") for path in programs):
        return {path for path in output if path.endswith(".jar")}
    return set()


def _read(entries: dict[str, Entry], path: str, longest: int = LONGEST_TEXT) -> bytes:
    return entries[path].read() if path in entries and entries[path].size <= longest else b""
