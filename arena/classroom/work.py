"""Finds the bot among all that one student handed in: packages, reports, and what is left of a starter."""

import hashlib
import posixpath
import re
from functools import cache
from itertools import accumulate

import tomli_w

from arena.authoring.starters import STARTER_LANGUAGES, main_file
from arena.bots import Submission, is_package, read_upload
from arena.bots.languages import language_of
from arena.bots.listing import Entry, check_limits, check_size, sifted
from arena.bots.manifest import MANIFEST
from arena.bots.project import ENTRY_STEMS, LONGEST_TEXT, likeliest, stem
from arena.bots.reader import assemble, is_report, list_package, unwrapped
from arena.bots.systems import BUILD_FILES, SUFFIXES
from arena.errors import ArenaError
from arena.support.files import decode
from arena.support.text import excerpt

Files = dict[str, Entry]

PLACEHOLDER = "hand-in"  # the name of every bot that is read here
MOST_PACKAGES = 8  # side by side
MOST_SEARCHED = 200  # source files, of those nearest the top
_MOST_TEXT = 4 << 20  # of them all
_LONGEST_STARTER = 16 << 10
_OLD = re.compile(r"(?i)(?<![a-z])(old|backup|previous)(?![a-z])")
_COULD_PLAY = re.compile(r"import|require|input|stdin|open")

# Students keep a starter for longer than a release lasts. These are the files of 0.1.0.
_RELEASED_MAINS = frozenset(
    (
        "72328619dfd39fa5",
        "e3f93c49c10cccf3",
        "7a0b3ca9ca2d6bd5",
        "b41a8eceb3b2919b",
        "441d400c02541ef0",
        "821b9b722edfea45",
    )
)
_RELEASED_HELPERS = frozenset(
    ("347175f645f7cf48", "f4a2494d711c4f54", "d2b9cee37c4d808b", "8ccf8dafdb20f766")
)


def read_work(files: Files, is_repository: bool = False) -> Submission:
    """A repository is taken as it is laid out. Files that were sent one by one are put together."""
    sent = list(files)
    files = {path: entry.kept() for path, entry in files.items()}
    if not is_repository:
        files = {path: entry for path, entry in files.items() if not _is_paper(path)}
    if not (is_repository and _programs(files)):
        files = _unpacked(unwrapped(files))
    if not _programs(files):
        files = _unpacked(unwrapped(files))  # a package in a package
    if all(map(_is_paper, files)):
        found = f"only {excerpt(', '.join(sorted(files or sent)), 100)}" if sent else "no file"
        raise ArenaError(f"There is no program: {found} was handed in. Ask for the bot's source files.")
    files = _without_starter(unwrapped(files))
    if len(files) == 1 and (path := next(iter(files))).lower().endswith(".jar"):
        return read_file(path, files[path])
    return assemble(sifted(files.items()), PLACEHOLDER, PLACEHOLDER)


def read_file(name: str, entry: Entry) -> Submission:
    check_size(entry.size)
    return read_upload(name, entry.read(), PLACEHOLDER)


def could_be_work(path: str) -> bool:
    return _is_source(path) or is_package(path)


def is_entry_file(path: str) -> bool:
    return stem(path).lower() in ENTRY_STEMS and _is_source(path)


def text_of(files: Files) -> dict[str, str]:
    """The code and the build files, to search for the names of other files."""
    paths = [path for path in files if _is_source(path) or _is_build_file(path)]
    return _texts(files, paths, LONGEST_TEXT)


def _texts(files: Files, paths: list[str], longest: int) -> dict[str, str]:
    paths = sorted((p for p in paths if files[p].size <= longest), key=lambda p: (p.count("/"), p))
    fitting = sum(total <= _MOST_TEXT for total in accumulate(files[p].size for p in paths[:MOST_SEARCHED]))
    in_order = sorted(paths[:fitting], key=lambda path: files[path].place)
    return {path: decode(files[path].read()) for path in in_order}


def _is_source(path: str) -> bool:
    is_code = language_of(path) or path.lower().endswith(SUFFIXES)
    return bool(is_code) and "node_modules/" not in path and not path.startswith(("build/", "target/"))


def _is_build_file(path: str) -> bool:
    return path.lower() == MANIFEST or path in BUILD_FILES


def _is_paper(path: str) -> bool:
    return is_report(path) and not _is_source(path)


def _unpacked(files: Files) -> Files:
    """Opens the packages at the top, but for those that the code opens itself."""
    names = [path for path in files if is_package(path) and "/" not in path]
    code = "\n".join(text_of(files).values()) if names else ""
    if not (names := [name for name in names if name not in code]):
        return files
    if len(names) > MOST_PACKAGES:
        raise ArenaError(f"There are over {MOST_PACKAGES} packages. Ask for one that holds the whole bot.")
    check_limits({name: files[name] for name in names})
    loose = {path: entry for path, entry in files.items() if path not in names}
    own = _programs(loose)
    packages = {}
    for name in names:
        try:
            listed = list_package(name, files[name].read())
        except ArenaError as error:
            if any(map(is_entry_file, own)):
                continue
            raise ArenaError(f"{excerpt(name, 100)}: {error}") from None
        packages[name] = {path: entry.kept() for path, entry in listed.items()}
    bots = [name for name in packages if _holds_a_bot(unwrapped(packages[name]), beside_code=bool(own))]
    together: Files = {}
    for name in sorted(packages.keys() - bots):
        together |= packages[name]
    current = [name for name in bots if not _OLD.search(name)]
    is_stray = len(own) == 1 and stem(own[0]).lower() == "bot" and bool(current)
    if not bots or (any(map(is_entry_file, own)) and not is_stray):
        strays = _strays(loose) & together.keys()
        return together | {path: entry for path, entry in loose.items() if path not in strays}
    if len({files[name].read() for name in current or bots}) > 1:
        raise ArenaError(
            f"There is a bot in each of {excerpt(', '.join(current or bots), 100)}. "
            "Remove all but one from the download."
        )
    bot = unwrapped(packages[(current or bots)[0]])
    is_stray = is_stray and (own[0] in bot or not _is_imported(own[0], bot))
    strays = _strays(loose) | set(own if is_stray else [])
    if strays and MANIFEST in bot:  # the loose one came with the stray
        strays.add(MANIFEST)
    strays |= _unused_helpers(loose, _programs(bot))
    return together | bot | {path: entry for path, entry in loose.items() if path not in strays}


def _holds_a_bot(files: Files, beside_code: bool) -> bool:
    """Beside other code, a package that nothing starts is a library."""
    programs = _programs(files)
    starts = any(map(_is_build_file, files)) or any(is_entry_file(p) and p.count("/") < 2 for p in programs)
    return bool(programs) and (starts or not beside_code)


def _programs(files: Files) -> list[str]:
    """The source files that are the student's own."""
    left = _strays(files) | _matching(files, _starters()[1])
    return [path for path in files if _is_source(path) and path not in left]


def _strays(files: Files) -> set[str]:
    """Untouched starters, and scripts that have an entry file's name but could not read a turn."""
    scripts = [path for path in files if is_entry_file(path) and path.endswith((".py", ".js"))]
    texts = _texts(files, [path for path in scripts if "/" not in path], _LONGEST_STARTER)
    idle = {path for path, text in texts.items() if not _COULD_PLAY.search(text)}
    idle -= {path for path in idle if _is_imported(path, files)}
    return idle | _matching(files, _starters()[0])


def _without_starter(files: Files) -> Files:
    if not (strays := _strays(files)):
        return files
    programs = _programs(files)
    manifest = "".join(text for path, text in text_of(files).items() if path.lower() == MANIFEST)
    is_told = re.search(r"(?m)^[ \t]*(main|run|build)[ \t]*=", manifest)
    if is_told and not any(p in manifest for p in strays):
        return files  # the student has said what runs
    if not programs:
        if _matching(files, _starters()[0]):
            raise ArenaError("This is the starter, untouched. Ask for the files that the student changed.")
        return files
    if not is_told and any(_is_imported(path, files) for path in strays):
        chosen = (tomli_w.dumps({"main": likeliest(programs)[0]}) + manifest).encode()
        return files | {MANIFEST: Entry(len(chosen), lambda: chosen)}
    left = strays | _unused_helpers(files, programs)
    # A README and a bot.toml go too, if no work is left in their folder.
    emptied = {posixpath.dirname(path) for path in strays} - {posixpath.dirname(path) for path in programs}
    extras = [path for path in files if _is_paper(path) or posixpath.basename(path) == MANIFEST]
    left |= {path for path in extras if posixpath.dirname(path) in emptied}
    return {path: entry for path, entry in files.items() if path not in left}


def _unused_helpers(files: Files, programs: list[str]) -> set[str]:
    """The starters' other files, unless the work is in their language."""
    used = {_family(path) for path in programs}
    return {path for path in _matching(files, _starters()[1]) if _family(path) not in used}


def _family(path: str) -> object:
    return language_of(re.sub(r"\.hpp$", ".cpp", path).replace("go.mod", "main.go"))


def _is_imported(path: str, files: Files) -> bool:
    name = re.escape(stem(path))
    asked = re.compile(rf"""(?m)^[ \t]*(from|import) \.?{name}\b|["']\./{name}(\.js)?["']""")
    return any(asked.search(text) for other, text in text_of(files).items() if other != path)


def _matching(files: Files, digests: frozenset[str]) -> set[str]:
    paths = [path for path in files if _is_source(path) or path.endswith((".hpp", "go.mod"))]
    return {path for path, text in _texts(files, paths, _LONGEST_STARTER).items() if _digest(text) in digests}


@cache
def _starters() -> tuple[frozenset[str], frozenset[str]]:
    """The digests of the files that hold `decide`, and of those that come with them."""
    mains = [main_file(language) for language in STARTER_LANGUAGES]
    helpers = [path for main in mains for path in main.parent.glob("[!._]*") if path != main]
    return (
        _RELEASED_MAINS | {_digest(decode(path.read_bytes())) for path in mains},
        _RELEASED_HELPERS | {_digest(decode(path.read_bytes())) for path in helpers},
    )


def _digest(text: str) -> str:
    """An editor may change line ends and indentation just by saving."""
    return hashlib.sha256("".join(text.split()).encode()).hexdigest()[:16]
