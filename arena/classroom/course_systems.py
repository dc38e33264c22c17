"""Recognises each course system's file names, and groups a download's files by who sent them."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from arena.bots.packages import Listing, list_members
from arena.bots.sources import MOST_SEARCHED, could_hold_code, is_entry_file, read_code
from arena.classroom.tree import Item
from arena.errors import ArenaError
from arena.people.columns import System
from arena.support.names import folded
from arena.support.text import decode

# Moodle names a hand-in NAME_NUMBER_assignsubmission_file, and then adds a folder or _FILE. In a group
# assignment, those who are in no group have no number.
_MOODLE = re.compile(r"(?P<name>.+?)(_(?P<ident>\d+))?_assignsubmission_(?P<kind>[a-z0-9]+)(_(?P<file>.*))?")
_BLIND = ("participant", "participante", "teilnehmerin", "deelnemer", "partecipante")  # anonymous marking
# Canvas names a file name_LATE_USER_UPLOAD_FILE. A group's name may end in a number, so a name may be read in
# two ways.
_CANVAS = [
    re.compile(
        rf"((?P<name>[^A-Z]+?{ending})_|(?=(LATE_)?anon_))(?P<late>(?i:late)_)?"
        rf"(?P<ident>{number}|anon_[A-Za-z0-9]{{5}})_((?P<upload>{number})_(?P<file>.+)|(text|link)\.html)"
    )
    for number in (r"[1-9]\d{2,19}", r"[1-9]\d{0,19}")
    for ending in ("", r"_\d+")
]
# Canvas numbers a file whose name the student has used before. From the eighth time, it adds a UUID.
_SENT_AGAIN = re.compile(r"(?<=.)(-\d\d?|-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.[A-Za-z]\w*)*$)")
# Blackboard names a file TITLE_USER_attempt_TIME_FILE, and adds a receipt that ends in .txt. "attempt" is in
# the course's language.
_BLACKBOARD = re.compile(r"(?P<head>[^_]*_.+?)_[^\W\d_]+_(?P<time>\d{4}(-\d\d){5})(_(?P<file>.+)|\.txt)")
_LONGEST_RECEIPT = 1 << 20
_ASSISTANT = re.compile(r".+-\d\d-\d\d-\d{4}(-\d\d){3}")
_TEMPLATE = re.compile(r"(?i)(.*-)?(template|starter)(-code|-repo)?")


class SentFiles(NamedTuple):
    """The part of a download that one student or group sent at one time."""

    name: str
    ident: str | None
    items: list[Item]
    files: Callable[[], Listing]  # under the names that the student gave them
    late: bool | None = None  # None if the system does not say
    time: datetime | None = None
    upload: int = 0  # Canvas's number for the newest file


def system_of(folder: Item) -> System:
    """Return the course system whose way of naming most of a folder's items follow.

    That is Moodle, Blackboard, Canvas or GitHub Classroom, and otherwise "folder".
    """
    items = folder.children
    candidates = [item.name for item in items if is_candidate(item) and not is_entry_file(item.name)]

    def others(match: Callable[[str], object]) -> int:
        return sum(not match(name) for name in candidates)

    patterns: dict[System, re.Pattern[str]] = {"moodle": _MOODLE, "blackboard": _BLACKBOARD}
    for system, pattern in patterns.items():
        if sum(bool(pattern.fullmatch(item.name)) for item in items) >= max(1, others(pattern.fullmatch)):
            return system
    found = [match for match, item in _canvas_names(items) if not item.is_folder]
    owners = {(match["ident"], match["name"]) for match in found}
    is_work = sum(could_hold_code(_SENT_AGAIN.sub("", match["file"] or "")) for match in found) > others(
        _canvas_readings
    )
    if is_work and len(dict(owners)) == len(owners):  # a year in each name is no user's number
        return "canvas"
    return "folder" if _repository_prefix(folder) is None else "github"


def is_candidate(item: Item) -> bool:
    """Say whether a file or a folder could hold a bot."""
    return (item.is_folder or could_hold_code(item.name)) and not item.is_clutter


def _moodle(folder: Item) -> Iterator[SentFiles]:
    students = defaultdict(list)
    for item in folder.children:
        named = [(item.name, item)]
        if item.is_folder and not _MOODLE.fullmatch(item.name):  # a slash in a name makes a folder
            with suppress(OSError):
                named = [(f"{item.name}/{inner.name}", inner) for inner in item.children]
        for name, part in named:
            if match := _MOODLE.fullmatch(name):
                students[match["ident"] or match["name"]].append((match, item, part))
    names = {parts[0][0]["name"] for parts in students.values()}
    is_blind = len(names) == 1 and (len(students) > 2 or folded(min(names)) in _BLIND)
    for parts in students.values():
        sent = [(match["file"] or "", part) for match, _, part in parts if match["kind"] == "file"]
        first = parts[0][0]
        name = f"{first['name']} {first['ident']}" if is_blind and first["ident"] else first["name"]
        yield SentFiles(name, first["ident"], [item for _, item, _ in parts], partial(_listed, sent))


def _listed(sent: list[tuple[str, Item]]) -> Listing:
    """Return the files in some items, each of which comes with the name that the student gave it."""
    files = list_members((name, item.file()) for name, item in sent if not item.is_folder)
    for name, item in sent:
        if item.is_folder:  # with a name, it is a package that the teacher has unpacked
            files |= {f"{name}/{path}".lstrip("/"): entry for path, entry in item.files().items()}
    return files


def _canvas_readings(name: str) -> list[re.Match[str]]:
    """Return each way to parse a file's name as Canvas's NAME_USER_UPLOAD_FILE."""
    return [match for pattern in _CANVAS if (match := pattern.fullmatch(name))]


def _canvas_names(items: list[Item]) -> list[tuple[re.Match[str], Item]]:
    """Return each item that is named in Canvas's way, with the likeliest parse of its name.

    team_101_5501_90011_bot.py could be upload 5501 of user 101, or upload 90011 of user 5501. Uploads are
    numbered in order, so the reading is taken whose upload is nearest the others', or else is the highest.
    """
    readings = [(found, item) for item in items if (found := _canvas_readings(item.name))]
    uploads = [{int(match["upload"] or 0) for match in found} for found, _ in readings]
    sure = [min(numbers) for numbers in uploads if len(numbers) == 1 and min(numbers)]
    usual = math.log(median(sure) if sure else 10**20)
    return [
        (min(found, key=lambda match: abs(math.log(int(match["upload"] or 1)) - usual)), item)
        for found, item in readings
    ]


def _canvas(folder: Item) -> Iterator[SentFiles]:
    students = defaultdict(list)
    for match, item in _canvas_names(folder.children):
        students[match["ident"]].append((match, item))
    for ident, parts in students.items():
        parts.sort(key=lambda part: int(part[0]["upload"] or 0))
        sent = [(match["file"], item) for match, item in parts if match["file"]]
        yield SentFiles(
            parts[-1][0]["name"] or ident,
            ident,
            items=[item for _, item in parts],
            files=partial(_as_first_named, sent),
            late=any(match["late"] for match, _ in parts),
            upload=int(parts[-1][0]["upload"] or 0),
        )


def _as_first_named(sent: list[tuple[str, Item]]) -> Listing:
    """Return a student's files without the numbers that Canvas adds to a name that is sent again.

    `sent` has the newest last, which wins. A number stays if the student's code asks for it.
    """
    uploads = [(name, item.file().cached()) for name, item in sent if not item.is_folder]
    numbered = any(_SENT_AGAIN.search(name) for name, _ in uploads)
    code = read_code(dict(uploads)) if numbered and len(uploads) <= MOST_SEARCHED else {}
    files: Listing = {}
    for filed, entry in uploads:
        name, others = filed, "\n".join(text for path, text in code.items() if path != filed)
        while (number := _SENT_AGAIN.search(name)) and name not in others:
            if not could_hold_code(name) and re.search(
                rf"{re.escape(name[: number.start()])}-[{{%$\"'*]", others
            ):
                break  # one of a series, such as f"layer-{n}.npy"
            name = name[: number.start()] + name[number.end() :]
        files[name] = entry
    return list_members(files.items()) | _listed([(name, item) for name, item in sent if item.is_folder])


class _BlackboardReceipt(NamedTuple):
    """What Blackboard's text file says about one attempt."""

    name: str
    user: str
    originals: dict[str, str]  # by the name in the download


def _receipt(item: Item | None) -> _BlackboardReceipt:
    """Parse the text file that Blackboard adds to each attempt, for the student and their files' names.

    Only its layout is used, as its words are in the course's language.
    """
    text = ""
    with suppress(ArenaError, OSError):
        if item and not item.is_folder and (entry := item.file()).size <= _LONGEST_RECEIPT:
            text = decode(entry.read())
    lines = text.splitlines() or [""]
    person = lines[0][:1000].partition(":")[2].strip()
    name, bracket, user = person.rpartition(" (")
    values = [line.partition(": ")[2].strip() for line in lines if line.startswith(("\t", " "))]
    originals = {
        filed: original for original, filed in pairwise(values) if _BLACKBOARD.fullmatch(filed[:300])
    }
    return _BlackboardReceipt(
        name if bracket else person, user.removesuffix(")") if bracket else "", originals
    )


def _blackboard(folder: Item) -> Iterator[SentFiles]:
    students = defaultdict(list)
    for item in folder.children:
        if match := _BLACKBOARD.fullmatch(item.name):
            students[match["head"]].append((match, item))
    # Titles and usernames may both have underscores. A receipt gives the username. Without one, the title is
    # taken to be the start that all the class's file names share.
    title = os.path.commonprefix([head.rpartition("_")[0] + "_" for head in students])  # noqa: RUF071
    title = title[: title.rfind("_") + 1]
    for head, parts in students.items():
        for time in sorted({match["time"] for match, _ in parts}):
            attempt = [(match["file"], item) for match, item in parts if match["time"] == time]
            receipt = _receipt(next((item for file, item in attempt if not file), None))
            is_named = receipt.user and head.endswith(f"_{receipt.user}")
            user = receipt.user if is_named else head.removeprefix(title)
            sent = [
                (re.split(r"[/\\]", receipt.originals.get(item.name, ""))[-1] or file, item)
                for file, item in attempt
                if file
            ]
            items = [item for _, item in attempt]
            yield SentFiles(
                receipt.name or user, user, items, partial(_listed, sent), time=_attempt_time(time)
            )


def _attempt_time(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    return None


def _repository_prefix(folder: Item) -> str | None:
    """Return the text before each login in a folder of GitHub Classroom's repositories, or else None."""
    folders = _repositories(folder)
    slug = folder.name.removesuffix("submissions")
    clones = [item.name for item in folders if item.holds(".git") or item.holds(".github")]
    if slug.endswith("-") and 2 * sum(item.name.startswith(slug) for item in folders) >= max(1, len(folders)):
        return slug
    if 2 * len(clones) <= sum(map(is_candidate, folder.children)) - 2 or not clones:
        return None
    if _ASSISTANT.fullmatch(folder.name):
        return ""
    shared = Counter(name[: dash.end()] for name in clones for dash in re.finditer("-", name))
    prefix = max(shared, key=lambda prefix: (shared[prefix], len(prefix)), default="")
    return prefix if shared[prefix] >= max(2, len(folders) - 1) else None


def _repositories(folder: Item) -> list[Item]:
    named = [item for item in folder.children if not (item.name[0] in "./" or _TEMPLATE.fullmatch(item.name))]
    return [item for item in named if item.is_folder]


def _github(folder: Item) -> Iterator[SentFiles]:
    prefix = _repository_prefix(folder) or ""
    for item in _repositories(folder):
        if item.name.startswith(prefix) and (login := item.name.removeprefix(prefix)):
            yield SentFiles(login, login, [item], item.files)


GROUP_BY_SENDER: dict[System, Callable[[Item], Iterator[SentFiles]]] = {
    "moodle": _moodle,
    "canvas": _canvas,
    "blackboard": _blackboard,
    "github": _github,
}
