"""Reads a course system's download, or a plain folder of submissions, into one hand-in a student."""

import os
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.bots import Submission, bare_name, holds_many_bots, is_package, read_bot
from arena.bots.reader import assemble, is_report
from arena.classroom.namings import CLAIMS, Claim, System, is_candidate, system_of
from arena.classroom.tree import Item, OnDisk, open_tree
from arena.classroom.work import PLACEHOLDER, could_be_work, is_entry_file, read_file, read_work
from arena.errors import ArenaError
from arena.support.text import excerpt, printable

__all__ = ["Download", "HandIn", "System", "is_download", "read_download"]

MOST_HAND_INS = 5000
LONGEST_NAME = 200
_MOST_WRAPPERS = 4
_LISTS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods", ".html")


class HandIn(NamedTuple):
    name: str  # the person's or the group's, as the system gives it
    ident: str | None  # the system's ID for them
    late: bool
    read: Callable[[], Submission]  # from any thread. The caller gives the bot its name


class Download(NamedTuple):
    system: System
    hand_ins: list[HandIn]
    ignored: list[tuple[str, str]]  # a path that is nobody's, and why


def read_download(path: Path) -> Download:
    """Lists who handed something in. Their work stays where it is until it is read."""
    path = Path(os.path.abspath(path))
    try:
        if not (path.is_dir() or (path.is_file() and is_package(path.name))):
            raise ArenaError(f"{excerpt(str(path))} is not a folder, a zip or a tarball. Check the path.")
        system, levels = _located(open_tree(path))
        *wrappers, folder = levels
        claims = [] if system == "folder" else list(CLAIMS[system](folder))
        hand_ins = [_claimed(claim, system) for claim in claims]
        taken = {item.name for claim in claims for item in claim.items}
        if system == "folder":
            filed = [item for item in folder.children if _is_filed(item)]
            hand_ins, taken = list(map(_filed, filed)), {item.name for item in filed}
    except OSError as error:
        raise _unreadable(error) from None
    if len(hand_ins) > MOST_HAND_INS:
        raise ArenaError(f"A download may hold {MOST_HAND_INS:,} hand-ins. Is this the right folder?")
    ignored, where = [], ""
    for outer, inner in zip(wrappers, levels[1:], strict=True):
        beside = [item for item in outer.children if inner.name not in (item.name, bare_name(item.name))]
        ignored += [(where + item.name, "It lies beside the download.") for item in beside if _shows(item)]
        where += f"{inner.name}/"
    left = [item for item in folder.children if item.name not in taken and _shows(item)]
    ignored += [(where + item.name, _why_ignored(item, system)) for item in left]
    return Download(system, hand_ins, [(_one_line(name), why) for name, why in ignored])


def is_download(path: Path) -> bool:
    """Whether a folder or a zip that was given as a bot is plainly a course system's download."""
    try:
        if not (path.is_dir() or (path.is_file() and path.suffix.lower() == ".zip")):
            return False
        system, levels = _located(open_tree(Path(os.path.abspath(path))))
        if system in ("canvas", "github"):  # a bot's own files could be named so by chance
            return len(list(CLAIMS[system](levels[-1]))) > 1 + _has_entry_file(levels[-1])
    except (ArenaError, OSError):
        return False
    return system != "folder"


def _has_entry_file(folder: Item) -> bool:
    return any(is_entry_file(item.name) for item in folder.children)


def _located(top: Item) -> tuple[System, list[Item]]:
    """The system, and the way down through any wrapping folders to the one that holds the class."""
    levels = [top]
    while (system := system_of(levels[-1])) == "folder":
        if len(levels) > _MOST_WRAPPERS or not (inner := _wrapped(levels[-1])):
            depth = 1
            while depth < len(levels) and _could_be_a_class(levels[depth], top):
                depth += 1
            return system, levels[:depth]
        levels.append(inner)
    return system, levels


def _wrapped(folder: Item) -> Item | None:
    items = [item for item in folder.children if is_candidate(item) and item.name != "/"]
    if len(items) == 2 and items[1].name == f"{items[0].name}-submissions":  # cloned beside its template
        items = items[1:]
    if len(items) != 1:
        return None
    if isinstance(only := items[0], OnDisk) and only.name.lower().endswith(".zip"):
        with suppress(ArenaError):  # a lone student's, which is refused when it is read
            return open_tree(only.path)
    return only if only.is_folder else None


def _could_be_a_class(wrapped: Item, top: Item) -> bool:
    """Otherwise it is the work of a class of one."""
    if isinstance(wrapped, OnDisk):
        return holds_many_bots(wrapped.path)
    work = [item for item in wrapped.children if is_candidate(item) and not is_entry_file(item.name)]
    is_many = len(work) > 1 or (any(item.is_folder for item in work) and not _has_entry_file(wrapped))
    return is_many and not isinstance(top, OnDisk)


def _claimed(claim: Claim, system: System) -> HandIn:
    return HandIn(
        name=_one_line(claim.name)[:LONGEST_NAME] or "?",
        ident=claim.ident and _one_line(claim.ident)[:LONGEST_NAME],
        late=claim.late,
        read=partial(_guarded, lambda: read_work(claim.files(), is_repository=system == "github")),
    )


def _is_filed(item: Item) -> bool:
    is_paper = is_report(item.name) or item.name.lower().endswith(_LISTS)
    return (
        not item.is_clutter
        and item.name != "/"
        and (item.is_folder or could_be_work(item.name) or not is_paper)
    )


def _filed(item: Item) -> HandIn:
    name = _one_line(item.name if item.is_folder else bare_name(item.name))[:LONGEST_NAME] or "?"
    return HandIn(name, ident=None, late=False, read=partial(_guarded, partial(_read_as_filed, item)))


def _read_as_filed(item: Item) -> Submission:
    if not item.is_folder:
        if isinstance(item, OnDisk):
            return read_bot(item.path, PLACEHOLDER)
        return read_file(item.name, item.file())
    files = item.files()
    if any(map(is_package, files)) and all(is_package(path) or is_report(path) for path in files):
        return read_work(files)
    return assemble(files, PLACEHOLDER, PLACEHOLDER)


def _guarded(read: Callable[[], Submission]) -> Submission:
    try:
        return read()
    except OSError as error:
        raise _unreadable(error) from None


def _unreadable(error: OSError) -> ArenaError:
    return ArenaError(f"{excerpt(str(error.filename or 'The download'))} cannot be read: {error.strerror}.")


def _shows(item: Item) -> bool:
    return item.name == ".." or not item.is_clutter


def _why_ignored(item: Item, system: System) -> str:
    if item.name in ("/", ".."):
        return "Its path leaves the download."
    if not is_candidate(item):
        return "It is not a program."
    if system == "github":
        return "It is not a student's repository."
    return f"It is not named as {system.title()} names a student's work."


def _one_line(text: str) -> str:
    return unicodedata.normalize("NFC", printable(" ".join(text.split()))[:1000])
