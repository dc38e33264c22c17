"""Finds what is handed in with a bot but is not part of it: untouched starters, stray files and build output.

These rules decide a bot's digest, so a change to them makes a new version of every bot that it affects.
"""

import posixpath
import re
from functools import cache

from arena.bots.languages import BUILD_FILES, LANGUAGES, javascript, language_of, python
from arena.bots.languages.base import ENTRY_STEMS, LONGEST_TEXT, is_test, stem
from arena.bots.manifest import MANIFEST, Manifest
from arena.bots.packages import MOST_FILES, Listing
from arena.bots.platforms import JVM_LANGUAGES
from arena.bots.sources import (
    could_hold_code,
    is_build_file,
    is_entry_file,
    is_report,
    is_source,
    is_top_entry_file,
    manifest_of,
    mentioning_the_protocol,
    read_code,
    read_texts,
    words_in_code,
)
from arena.errors import ArenaError
from arena.support.resources import BOTS
from arena.support.text import excerpt

_LONGEST_STARTER = 16 << 10
_LONGEST_LOCK_FILE = 4 << 20
_READS_INPUT = re.compile(r"import|require|input|stdin|open")  # a script with none of these cannot play
_COMPILED_SUFFIXES = (
    *(suffix for language in LANGUAGES.values() if language.build for suffix in language.suffixes),
    *JVM_LANGUAGES,
    ".ts",
)
_SETUPTOOLS_OUTPUT = re.compile(r"build/(lib|bdist|temp|scripts)([.-][^/]*)?/")
_LOADS_BUILD = re.compile(rb"""(require\(|import\(?|from|node) ?["']?(\.\.?/)?build\b""")


def own_sources(files: Listing) -> list[str]:
    """Return the author's own source files, without unchanged starter code or an IDE's sample."""
    others = _starter_files(files).keys() | _sample_scripts(files)
    return [path for path in files if is_source(path) and path not in others]


def is_untouched_starter(files: Listing) -> bool:
    return any(map(is_entry_file, _starter_files(files))) and not own_sources(files)


def starter_paths(files: Listing) -> set[str]:
    """Return the paths of any unchanged starter, with its bot.toml and README, or of an IDE's sample."""
    starter = _starter_files(files)
    folders = {posixpath.dirname(path) for path in starter if is_entry_file(path)}
    return starter.keys() | _sample_scripts(files) | _settings_and_reports(files, folders)


def without_placeholders(files: Listing) -> Listing:
    """Return a bot's files without any placeholder that would be run in place of the author's own code.

    A placeholder has an entry file's name, such as main.py, but is unchanged starter code or never reads its
    input. Raises ArenaError if it is not clear whether an unchanged starter is meant to run.
    """
    starter = _starter_files(files)
    untouched = sorted(filter(is_entry_file, starter))
    placeholders = {*untouched, *_sample_scripts(files)}
    if not placeholders or manifest_of(files).says_what_runs or _own_entry_file_runs(files, placeholders):
        return files
    # A changed copy of a starter's helper, such as json.rs, is no bot.
    helpers = {name for name, _ in _starters().values() if not is_entry_file(name)}
    work = [p for p in own_sources(files) if not is_test(p) and posixpath.basename(p) not in helpers]
    if not work:
        return files
    has_a_bot = bool(mentioning_the_protocol(files, work))
    if untouched and (not has_a_bot or any(_is_imported(path, files) for path in untouched)):
        raise ArenaError(
            f"{excerpt(untouched[0], 100)} is the untouched starter, and it is not clear whether it or "
            f"{excerpt(', '.join(work), 100)} starts the bot. Delete the one that does not, "
            f'or put main = "FILE" at the top of {MANIFEST}.'
        )
    if not has_a_bot:
        return files
    used = {language.name for path in work if (language := language_of(path))}
    unwanted = placeholders | {path for path, language in starter.items() if language not in used}
    emptied = set(map(posixpath.dirname, placeholders)) - set(map(posixpath.dirname, work))
    unwanted |= _settings_and_reports(files, emptied)
    return {path: file for path, file in files.items() if path not in unwanted}


def without_strays(files: Listing) -> Listing:
    """Return only the files in the folder of bot.toml, if that has all the code and the code names no others.

    A stray file beside a bot's folder, such as notes.txt, would otherwise hide its bot.toml and its data.
    """
    manifests = [path for path in files if posixpath.basename(path).lower() == MANIFEST]
    if len(manifests) != 1:
        return files
    inside = {path: file for path, file in files.items() if path.startswith(manifests[0][: -len(MANIFEST)])}
    strays = files.keys() - inside
    if not strays or any(could_hold_code(path) or is_build_file(path) for path in strays):
        return files
    is_used = not words_in_code(inside).isdisjoint(path.partition("/")[0] for path in strays)
    return files if is_used or not any(map(is_source, inside)) else inside


def _own_entry_file_runs(files: Listing, placeholders: set[str]) -> bool:
    """Say whether the file that would start the bot is the author's own, and not a placeholder."""
    for folder in ("", "src"):
        if entries := [path for path in files if is_entry_file(path) and posixpath.dirname(path) == folder]:
            first = min(entries, key=lambda path: ENTRY_STEMS.index(stem(path).lower()))
            rivals = {language_of(path) for path in placeholders.intersection(entries)}
            return first not in placeholders and rivals <= {language_of(first)}
    return False


def _settings_and_reports(files: Listing, folders: set[str]) -> set[str]:
    paths = [path for path in files if posixpath.dirname(path) in folders]
    return {path for path in paths if is_report(path) or posixpath.basename(path) == MANIFEST}


def _sample_scripts(files: Listing) -> set[str]:
    """Return the entry scripts that never read input and so cannot play, such as an IDE's sample main.py."""
    scripts = [path for path in files if "/" not in path and path.endswith((".py", ".js"))]
    texts = read_texts(files, filter(is_entry_file, scripts), _LONGEST_STARTER)
    return {p for p, text in texts.items() if not _READS_INPUT.search(text) and not _is_imported(p, files)}


def _is_imported(path: str, files: Listing) -> bool:
    name = re.escape(stem(path))
    pattern = re.compile(rf"""(?m)^[ \t]*(from|import) \.?{name}\b|["']\./{name}(\.js)?["']""")
    return any(pattern.search(text) for other, text in read_code(files).items() if other != path)


def _starter_files(files: Listing) -> dict[str, str]:
    """Map each file that is unchanged from one of the arena's starter bots to that starter's language."""
    names = {name for name, _ in _starters().values()}
    paths = [path for path in files if is_entry_file(path) or posixpath.basename(path) in names]
    texts = read_texts(files, [path for path in paths if "node_modules/" not in path], _LONGEST_STARTER)
    return {path: found[1] for path, text in texts.items() if (found := _starters().get(_squeezed(text)))}


@cache
def _starters() -> dict[str, tuple[str, str]]:
    """Map the text of each starter's file, without white space, to the file's name and language."""
    paths = [path for path in BOTS.glob("starters/*/[!._]*") if path.is_file()]
    return {_squeezed(path.read_text("utf-8")): (path.name, path.parent.name) for path in paths}


def _squeezed(text: str) -> str:
    """Remove white space, as an editor may change line ends and indentation just by saving."""
    return "".join(text.split())


def without_build_output(files: Listing, manifest: Manifest) -> Listing:
    """Return a bot's files without the output of its author's builds, unless the bot runs that output."""
    unwanted = set()
    if manifest.build or not manifest.run:  # `run` alone may start something that was built elsewhere
        unwanted = _build_output(files, manifest)
    if unwanted and not manifest.build:
        unwanted -= _needed_output(unwanted, files)
        if manifest.main_path in unwanted:
            unwanted = set()
    if len(files) - len(unwanted) > MOST_FILES:
        development = javascript.development_packages(_read(files, javascript.LOCK_FILE, _LONGEST_LOCK_FILE))
        unwanted |= {path for path in files if development and javascript.package_of(path) in development}
    return {path: file for path, file in files.items() if path not in unwanted}


def _build_output(files: Listing, manifest: Manifest) -> set[str]:
    """Return the files that a build of this bot makes. In a bot with no build, `build/` is just a folder."""
    output = {p for p in files if p.startswith(("build/", "target/")) or p.endswith((".o", ".class", ".pyc"))}
    build_files = BUILD_FILES.intersection(files)
    has_compiled_source = any(
        path.lower().endswith(_COMPILED_SUFFIXES) and "node_modules/" not in path
        for path in files.keys() - output
    )
    if manifest.build or has_compiled_source or build_files.difference(python.PROJECT_FILES):
        return output
    bytecode = {path for path in output if path.endswith(".pyc") and path.removesuffix("c") in files}
    return bytecode | {path for path in output if build_files and _SETUPTOOLS_OUTPUT.match(path)}


def _needed_output(output: set[str], files: Listing) -> set[str]:
    """Return the build output that the bot runs and the arena cannot make again: bundled scripts, or jars."""
    sources = [path for path in files if path not in output and "node_modules/" not in path]
    programs = [path for path in sources if language_of(path) and not re.search(r"\.config\.\w+$", path)]
    starts = [path for path in programs if is_top_entry_file(path)]
    starts += [path for path in programs if path.endswith(("/Bot.java", "/Main.java"))]
    starts = starts or (programs if len(programs) == 1 else [])
    in_build = {path for path in output if path.startswith("build/")}
    if scripts := [path for path in in_build if path.endswith(javascript.JAVASCRIPT.suffixes)]:
        is_loaded = any(_LOADS_BUILD.search(_read(files, path)) for path in starts[:2])
        runs_npm = all(path.endswith(".sh") and b"npm" in _read(files, path) for path in starts[:2])
        package = _read(files, javascript.PACKAGE_FILE)
        if is_loaded or (runs_npm and javascript.started_scripts(package, scripts)):
            return in_build
    is_other_jvm_language = any(path.endswith(tuple(JVM_LANGUAGES)) for path in sources)
    if is_other_jvm_language and all(path.endswith(".sh") for path in programs):
        return {path for path in output if path.endswith(".jar")}
    return set()


def _read(files: Listing, path: str, longest: int = LONGEST_TEXT) -> bytes:
    return files[path].read() if path in files and files[path].size <= longest else b""
