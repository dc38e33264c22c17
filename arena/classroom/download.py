"""Reads a course system's download, or a plain folder of submissions, into hand-ins."""

import os
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from arena.bots import Submission, bare_name, holds_many_bots, is_package, read_files
from arena.bots.leftovers import is_untouched_starter
from arena.bots.packages import Listing, checked_path
from arena.bots.sources import could_hold_code, is_entry_file, is_report
from arena.classroom.course_systems import GROUP_BY_SENDER, SentFiles, is_candidate, system_of
from arena.classroom.tree import Item, OnDisk, Packed, open_tree
from arena.errors import ArenaError
from arena.people.columns import System
from arena.support.text import excerpt, printable

SYSTEM_NAMES = {
    "moodle": "Moodle",
    "canvas": "Canvas",
    "blackboard": "Blackboard",
    "github": "GitHub Classroom",
}
MOST_HAND_INS = 5000
LONGEST_NAME = 200
_MOST_WRAPPERS = 4  # the most folders that may be wrapped around the one that holds the hand-ins
_UNNAMED = "hand-in"  # the name of every bot that is read here, until the caller names it after its owner
_LISTS = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods", ".html")


class HandIn(NamedTuple):
    """What one student or group handed in for an assignment, as found in a course system's download."""

    system: System
    name: str  # the person's or the group's, as the system gives it
    ident: str | None  # the system's ID for them
    read: Callable[[], Submission]  # may be called from any thread
    late: bool | None = None  # None if the system does not say
    time: datetime | None = None  # in the system's local time
    upload: int = 0  # Canvas's number for its newest file, which is higher for a later one
    name_guessed: bool = False  # whether the name's spelling rests on a guessed encoding

    @property
    def label(self) -> str:
        """The sender's name and ID, as in "Ada (12)", or the name alone if it ends with the ID."""
        return (
            f"{self.name} ({self.ident})" if self.ident and not self.name.endswith(self.ident) else self.name
        )


class Download(NamedTuple):
    """A whole class's hand-ins, and the course system that they came from."""

    system: System
    hand_ins: list[HandIn]
    ignored: list[tuple[str, str]]  # each path that belongs to no student, with the reason


def read_download(path: Path) -> Download:
    """List who handed something in. No student's files are read until `HandIn.read` is called."""
    path = Path(os.path.abspath(path))
    try:
        if not (path.is_dir() or (path.is_file() and is_package(path.name))):
            raise ArenaError(f"{excerpt(str(path))} is not a folder, a zip or a tarball. Check the path.")
        system, levels = _located(open_tree(path))
        *wrappers, folder = levels
        senders = [] if system == "folder" else list(GROUP_BY_SENDER[system](folder))
        hand_ins = [_from_course_system(system, sent) for sent in senders]
        taken = {item.name for sent in senders for item in sent.items}
        if system == "folder":
            filed = [item for item in folder.children if _is_hand_in(item)]
            hand_ins, taken = list(map(_from_plain_folder, filed)), {item.name for item in filed}
    except OSError as error:
        raise _unreadable(error) from None
    if len(hand_ins) > MOST_HAND_INS:
        raise ArenaError(f"A download may hold {MOST_HAND_INS:,} hand-ins. Is this the right folder?")
    ignored, where = [], ""
    for outer, inner in zip(wrappers, levels[1:], strict=True):
        beside = [item for item in outer.children if inner.name not in (item.name, bare_name(item.name))]
        ignored += [
            (where + item.name, "It lies beside the download.") for item in beside if _is_worth_listing(item)
        ]
        where += f"{inner.name}/"
    left = [item for item in folder.children if item.name not in taken and _is_worth_listing(item)]
    ignored += [(where + item.name, _why_ignored(item, system)) for item in left]
    guessed = next((level.guessed_encoding for level in levels if isinstance(level, Packed)), None)
    hand_ins = [one._replace(name_guessed=bool(guessed) and not one.name.isascii()) for one in hand_ins]
    return Download(system, hand_ins, [(_one_line(name), why) for name, why in ignored])


def holds_a_class(path: Path) -> bool:
    """Say whether a path that was given as one bot is really a download, or a folder of submissions."""
    return holds_many_bots(path) or is_download(path)


def is_download(path: Path) -> bool:
    """Say whether a folder or a zip that was given as a bot is plainly a course system's download."""
    try:
        if not (path.is_dir() or (path.is_file() and path.suffix.lower() == ".zip")):
            return False
        system, levels = _located(open_tree(Path(os.path.abspath(path))))
        if system in ("canvas", "github"):  # a bot's own files could be named so by chance
            return len(list(GROUP_BY_SENDER[system](levels[-1]))) > 1 + _has_entry_file(levels[-1])
    except (ArenaError, OSError):
        return False
    return system != "folder"


def _has_entry_file(folder: Item) -> bool:
    return any(is_entry_file(item.name) for item in folder.children)


def _located(top: Item) -> tuple[System, list[Item]]:
    """Find the hand-ins in a download, which may be wrapped in several folders.

    Return the course system that named them, and the folders from the top down to the one that holds them.
    """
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
    """Return the one folder or zip that a folder holds, if it holds nothing else that could be a bot."""
    items = [item for item in folder.children if is_candidate(item) and item.name != "/"]
    if len(items) == 2 and items[1].name == f"{items[0].name}-submissions":  # cloned beside its template
        items = items[1:]
    if len(items) != 1:
        return None
    if isinstance(only := items[0], OnDisk) and only.name.lower().endswith(".zip"):
        with suppress(ArenaError):  # a damaged zip is one student's, and is refused when it is read
            return open_tree(only.path)
    return only if only.is_folder else None


def _could_be_a_class(wrapped: Item, top: Item) -> bool:
    """Say whether a folder that is alone in a download holds a class, or is the only student's work."""
    if isinstance(wrapped, OnDisk):
        return holds_many_bots(wrapped.path)
    work = [item for item in wrapped.children if is_candidate(item) and not is_entry_file(item.name)]
    is_many = len(work) > 1 or (any(item.is_folder for item in work) and not _has_entry_file(wrapped))
    return is_many and not isinstance(top, OnDisk)


def _from_course_system(system: System, sent: SentFiles) -> HandIn:
    return HandIn(
        system=system,
        name=_one_line(sent.name)[:LONGEST_NAME] or "?",
        ident=sent.ident and _one_line(sent.ident)[:LONGEST_NAME],
        late=sent.late,
        time=sent.time,
        upload=sent.upload,
        read=partial(_read_coursework, sent.files),
    )


def _is_hand_in(item: Item) -> bool:
    """Say whether an item in a plain folder is someone's hand-in, and not a report, a list or clutter."""
    is_paper = is_report(item.name) or item.name.lower().endswith(_LISTS)
    return (
        not item.is_clutter
        and item.name != "/"
        and (item.is_folder or could_hold_code(item.name) or not is_paper)
    )


def _from_plain_folder(item: Item) -> HandIn:
    name = _one_line(item.name if item.is_folder else bare_name(item.name))[:LONGEST_NAME] or "?"
    return HandIn("folder", name, ident=None, read=partial(_read, partial(_files_of, item)))


def _files_of(item: Item) -> Listing:
    return item.files() if item.is_folder else {checked_path(item.name): item.file()}


def _read(files: Callable[[], Listing]) -> Submission:
    try:
        return read_files(files(), _UNNAMED, _UNNAMED)
    except OSError as error:
        raise _unreadable(error) from None


def _read_coursework(files: Callable[[], Listing]) -> Submission:
    """Read a student's bot. An untouched starter would pass the check, so it is refused to earn no mark."""
    bot = _read(files)
    if is_untouched_starter(bot.bundle.listing()):
        raise ArenaError("This is the starter, untouched. Ask for the files that the student changed.")
    return bot


def _unreadable(error: OSError) -> ArenaError:
    return ArenaError(f"{excerpt(str(error.filename or 'The download'))} cannot be read: {error.strerror}.")


def _is_worth_listing(item: Item) -> bool:
    return item.name == ".." or not item.is_clutter


def _why_ignored(item: Item, system: System) -> str:
    if item.name in ("/", ".."):
        return "Its path leaves the download."
    if not is_candidate(item):
        return "It is not a program."
    if system == "github":
        return "It is not a student's repository."
    return f"It is not named as {SYSTEM_NAMES[system]} names a student's work."


def _one_line(text: str) -> str:
    return unicodedata.normalize("NFC", printable(" ".join(text.split()))[:1000])
