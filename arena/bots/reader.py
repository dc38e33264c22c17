"""The one reader of bots. A path, an upload and a student's hand-in all go through `read_files`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from arena.bots import leftovers
from arena.bots.bundle import Bundle
from arena.bots.languages import LANGUAGES
from arena.bots.languages.base import is_test, stem
from arena.bots.manifest import MANIFEST
from arena.bots.packages import (
    MOST_BYTES,
    PACKAGE_SUFFIXES,
    LazyFile,
    Listing,
    bare_name,
    check_limits,
    check_size,
    checked_path,
    is_package,
    list_folder,
    list_members,
    list_package,
    with_composed_names,
)
from arena.bots.platforms import BUILD_WRAPPERS
from arena.bots.recipes import Recipes, no_program, recipes
from arena.bots.rivals import rival_bots
from arena.bots.sources import (
    could_hold_code,
    is_build_file,
    is_document,
    is_entry_file,
    is_report,
    is_source,
    manifest_of,
    mentioning_the_protocol,
    read_code,
    words_in_code,
)
from arena.errors import ArenaError
from arena.support.names import checked_name
from arena.support.text import excerpt

MOST_PACKAGES = 8  # the most zips and tarballs that are opened side by side
MOST_NESTING = 7  # packages inside each other

_SUFFIX = "|".join(re.escape(suffix) for language in LANGUAGES.values() for suffix in language.suffixes)
_SAVED_AS_TEXT = re.compile(rf"({_SUFFIX})\.txt$", re.IGNORECASE)  # Notepad adds .txt, and Windows hides it


class Submission(NamedTuple):
    """A bot that has been read from what someone handed in, ready to store: its name, language and files."""

    name: str
    language: str
    bundle: Bundle
    left_out: Mapping[str, str] = {}  # why each path that was handed in is not in the bundle


def read_bot(path: Path, name: str | None = None) -> Submission:
    """Read a bot from a source file, a zip, a tarball or a folder.

    The path may also be a .toml file in a bot's folder, which is then used in place of its bot.toml.
    """
    path = Path(os.path.abspath(path))
    try:
        if path.is_dir():
            return read_files(list_folder(path), path.name, name)
        if not path.is_file():
            raise ArenaError("There is no such file or folder. Check the path.")
        check_size(path.stat().st_size)
        if path.name in ("Cargo.toml", "pyproject.toml"):
            return read_bot(path.parent, name)
        if path.suffix.lower() == ".toml":
            return _read_variant(path, name)
        return read_upload(path.name, path.read_bytes(), name)
    except OSError as error:
        raise ArenaError(f"{error.filename or path} cannot be read: {error.strerror}.") from None


def _read_variant(path: Path, name: str | None) -> Submission:
    files = {other: file for other, file in list_folder(path.parent).items() if other.lower() != MANIFEST}
    files[MANIFEST] = files.pop(path.name, LazyFile(0, path.read_bytes))
    bot = read_files(files, path.parent.name, name)
    if name or path.name.lower() == MANIFEST:
        return bot
    return bot._replace(name=checked_name(f"{bot.name}-{path.stem}"))


def read_upload(
    filename: str, data: bytes, name: str | None = None, most_bytes: int = MOST_BYTES
) -> Submission:
    """Read a bot from the bytes of one uploaded source file, zip or tarball."""
    check_size(len(data), most_bytes)
    path = checked_path(filename.replace("\\", "/").rpartition("/")[2])
    default_name = bare_name(_SAVED_AS_TEXT.sub(r"\1", path))
    return read_files({path: LazyFile.holding(data)}, default_name, name, most_bytes)


def read_files(
    files: Listing, default_name: str, name: str | None = None, most_bytes: int = MOST_BYTES
) -> Submission:
    """Find the bot among the files that someone handed in. docs/bots.md gives the rules.

    The bot is called `name`, or else what its bot.toml says, or else `default_name`.
    """
    files, left_out = _without_leftovers(_unpacked(_cached(files), most_bytes))
    manifest = manifest_of(files)
    check_limits(files, most_bytes)
    read = {path: files[path].read() for path in sorted(files, key=lambda path: files[path].offset)}
    contents = dict(sorted(read.items()))
    plan, bundle = recipes(contents), Bundle.of(contents)
    if not manifest.says_what_runs:
        if _runs_only_a_build_wrapper(plan):
            raise no_program(contents)
        if rivals := rival_bots(files, plan):
            raise ArenaError(
                f"There is a bot in each of {excerpt(', '.join(rivals), 100)}. Remove all but one, "
                f'or add a {MANIFEST} with main = "FILE".'
            )
    if plan.entry and plan.ranked[0] is not plan.entry:
        bundle = bundle.with_build_file_first()
    return Submission(checked_name(name or manifest.name or default_name), plan.language, bundle, left_out)


def _without_leftovers(files: Listing) -> tuple[Listing, dict[str, str]]:
    """Return the files that are part of the bot, and the reason for leaving out each of the others."""
    plain = {path: file for path, file in files.items() if not file.leads_to_no_file}
    own = leftovers.without_placeholders(plain)
    inside = leftovers.without_strays(own)
    tidy = _tidied(inside)
    needed = leftovers.without_build_output(tidy, manifest_of(tidy))
    reasons = {
        "a link to a folder or to nothing": files.keys() - plain.keys(),
        "a starter or a sample that would run in place of the bot": plain.keys() - own.keys(),
        f"a file outside the folder of {MANIFEST}": own.keys() - inside.keys(),
        "build output": tidy.keys() - needed.keys(),
    }
    return needed, {path: reason for reason, paths in reasons.items() for path in sorted(paths)}


def _runs_only_a_build_wrapper(plan: Recipes) -> bool:
    commands = [run for recipe in plan.ranked for run in recipe.runs]
    return all(command[0].rpartition("/")[2] in BUILD_WRAPPERS for command in commands)


def _cached(files: Listing) -> Listing:
    """Return a listing whose code, build files and packages are unpacked once, however often read."""
    searched = [
        path for path in files if could_hold_code(path) or is_build_file(path) or path.endswith(".jar")
    ]
    return files | {path: files[path].cached() for path in searched}


def _require_more_than_reports(files: Listing) -> Listing:
    if all(map(is_report, files)):
        found = f"only {excerpt(', '.join(sorted(files)), 100)}" if files else "no file"
        raise ArenaError(f"There is no program here: {found} was handed in. A bot needs its source files.")
    return files


def _tidied(files: Listing) -> Listing:
    """Drop documents and wrapping folders, and mend the names that Windows and macOS change."""
    files = with_composed_names(files)
    files = _unwrapped({path: file for path, file in files.items() if not is_document(path)})
    if len(files) == 1:
        files = {_SAVED_AS_TEXT.sub(r"\1", path): file for path, file in files.items()}
    spellings = [path for path in files if path.lower() in (MANIFEST, f"{MANIFEST}.txt")]
    if MANIFEST in files or not spellings:
        return files
    return {MANIFEST if path == min(spellings) else path: file for path, file in files.items()}


def _unwrapped(files: Listing) -> Listing:
    """Strip any folders that wrap the whole bot from its paths, and drop the reports outside them."""
    folders = {path: path[: path.rfind("/") + 1] for path in files}
    reports = {path for path in files if is_report(path)}
    wrapper = _shared_folder([folders[path] for path in files.keys() - reports or files])
    wrapper = _shared_folder([wrapper, *(folders[p] for p in reports if not wrapper.startswith(folders[p]))])
    return {path[len(wrapper) :]: file for path, file in files.items() if path.startswith(wrapper)}


def _shared_folder(folders: list[str]) -> str:
    shared = os.path.commonprefix(folders)  # noqa: RUF071 (cut back to a whole folder below)
    return shared[: shared.rfind("/") + 1]


def _unpacked(files: Listing, most_bytes: int) -> Listing:
    """Unpack the zips and tarballs among the files, nested ones too, except the bot's data."""
    for _ in range(MOST_NESTING + 1):
        files = _tidied(_require_more_than_reports(files))
        if (opened := _opened_once(files, most_bytes)) is None:
            return files
        files = opened
    raise ArenaError("There are too many packages inside each other. Hand in one that holds the whole bot.")


def _opened_once(files: Listing, most_bytes: int) -> Listing | None:
    """Unpack one layer: the zip or tarball that holds the bot, or those that hold its parts.

    Return None if there is nothing more to unpack.
    """
    if len(files) == 1 and (jar := next(iter(files))).lower().endswith(".jar"):
        check_limits(files, most_bytes)
        check_limits(members := list_package(jar, files[jar].read()), most_bytes)
        return None if any(path.endswith(".class") for path in members) else members  # it only packs sources
    if not any(is_package(path) and "/" not in path for path in files):
        return None
    own_code = leftovers.own_sources(files)
    packages = _list_packages(files, own_code, most_bytes)
    tidy = {name: _tidied(members) for name, members in packages.items()}
    if bots := [name for name in sorted(packages) if _holds_a_bot(tidy[name], files if own_code else {})]:
        if len({files[name].read() for name in bots}) > 1:
            raise _two_bots(bots)
        loose = {path: file for path, file in files.items() if path not in bots}
        return _with_packed_bot(loose, bots[0], tidy[bots[0]], most_bytes)
    if own_code:
        packages = {name: members for name, members in packages.items() if _is_used_by(files, members)}
    elif _has_other_files(files):  # such as an executable. Only a package inside a package may be the bot
        packages = {name: members for name, members in packages.items() if any(map(is_package, members))}
    loose = {path: file for path, file in files.items() if path not in packages}
    return _merged([*packages.values(), loose], most_bytes) if packages else None


def _has_other_files(files: Listing) -> bool:
    """Say whether there are files besides packages, reports, bot.toml and unchanged starter code."""
    others = files.keys() - leftovers.starter_paths(files) - {MANIFEST}
    return not all(is_package(path) or is_report(path) for path in others)


def _list_packages(files: Listing, own_code: list[str], most_bytes: int) -> dict[str, Listing]:
    """List the members of each top-level zip or tarball, except any that is plainly the bot's data."""
    if _has_other_files(files) and manifest_of(files).says_what_runs:
        return {}
    code = "\n".join(read_code(files).values()).lower()
    opened_by_code = tuple(one for one in PACKAGE_SUFFIXES if re.search(rf"{re.escape(one)}\b(?!\()", code))
    names = [p for p in files if is_package(p) and "/" not in p and not p.lower().endswith(opened_by_code)]
    has_entry_file = any(map(is_entry_file, own_code))
    if len(names) > MOST_PACKAGES:
        if has_entry_file:
            return {}
        raise ArenaError(f"There are over {MOST_PACKAGES} packages. Hand in one that holds the whole bot.")
    check_limits({name: files[name] for name in names}, most_bytes)
    packages = {}
    for name in names:
        try:
            packages[name] = _cached(list_package(name, files[name].read()))
        except ArenaError as error:
            if not has_entry_file:
                raise ArenaError(f"{excerpt(name, 100)}: {error}") from None
    return packages


def _holds_a_bot(members: Listing, beside: Listing) -> bool:
    """Say whether the `members` of a zip or tarball are a bot, and not a library for the code `beside` it."""
    code = leftovers.own_sources(members)
    if not (code and beside):
        return bool(code)
    if any(map(is_build_file, members)) or any(is_entry_file(path) and path.count("/") < 2 for path in code):
        return True
    return bool(mentioning_the_protocol(members, code)) and not _is_used_by(beside, members)


def _is_used_by(files: Listing, members: Listing) -> bool:
    """Say whether the code in `files` names a module, file or top folder among an archive's `members`."""
    if leftovers.is_untouched_starter(members):
        return False
    names = {path.partition("/")[0] for path in members if "/" in path}
    names |= {
        stem(p) if is_source(p) else p.rpartition("/")[2] for p in members if "." in p and not is_report(p)
    }
    return not names.isdisjoint(words_in_code(files))


def _with_packed_bot(loose: Listing, package: str, bot: Listing, most_bytes: int) -> Listing:
    """Merge the `loose` files that came beside a zip or tarball with the `bot` that was inside it.

    Raise ArenaError if the loose files are a second bot.
    """
    others = [path for path in leftovers.own_sources(loose) if path not in bot and not is_test(path)]
    named = words_in_code(bot) if others else set()
    rivals = [path for path in others if is_entry_file(path) and path.count("/") < 2]
    rivals += mentioning_the_protocol(loose, [path for path in others if stem(path) not in named])
    if rivals:
        raise _two_bots([package, rivals[0]])
    replaced = leftovers.starter_paths(loose) & bot.keys()
    kept = {path: file for path, file in loose.items() if path not in replaced and not is_report(path)}
    return _merged([bot, kept], most_bytes)


def _merged(parts: list[Listing], most_bytes: int) -> Listing:
    """Join listings of files into one. Raise ArenaError if two have different content at the same path."""
    merged: Listing = {}
    compared = 0
    for part in parts:
        for path, file in part.items():
            if (other := merged.setdefault(path, file)) is file or is_report(path):
                continue
            check_size(compared := compared + max(file.size, other.size), most_bytes)
            if other.read() != file.read():
                raise ArenaError(
                    f"There are two different files called {excerpt(path, 100)}, at least one of them in a "
                    "package. Remove the file or the package that is not part of the bot."
                )
    return list_members(merged.items())


def _two_bots(names: list[str]) -> ArenaError:
    return ArenaError(f"There is a bot in each of {excerpt(', '.join(names), 100)}. Remove all but one.")
