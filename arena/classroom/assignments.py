"""Decides which assignment a command is about. Where it could be either of two, the teacher is asked."""

from collections.abc import Sequence
from itertools import count

from arena.classroom.download import HandIn
from arena.errors import ArenaError, AssignmentNotNamed
from arena.store import assignments as stored
from arena.store.assignments import Assignment
from arena.store.workspace import Workspace
from arena.support.names import checked_name, name_key
from arena.support.text import excerpt


def every(workspace: Workspace) -> list[Assignment]:
    """Return the assignments that have had a download, oldest first."""
    with workspace.db.reading() as sql:
        return [one for one in stored.every_assignment(sql) if stored.class_of(sql, one.id)]


def named(workspace: Workspace, name: str | None, game: str | None = None) -> Assignment:
    """Return the assignment with this name or, if no name is given, the only one."""
    known = [one for one in every(workspace) if game in (None, one.conditions.game)]
    if not known:
        raise ArenaError(f"{workspace.folder} has no assignment. Enter a class's download in a tournament.")
    if name is None and len(known) > 1:
        raise AssignmentNotNamed(
            "There are several assignments.", {one.name: f"For assignment {one.name}" for one in known}
        )
    if found := [one for one in known if name is None or name_key(one.name) == name_key(name)]:
        return found[0]
    names = ", ".join(one.name for one in known)
    raise ArenaError(f"There is no assignment {excerpt(str(name), 70)!r}. Choose from: {names}.")


def name_for_download(workspace: Workspace, name: str | None, game: str, hand_ins: Sequence[HandIn]) -> str:
    """Return the name of the assignment that a download is for. Nothing is stored.

    A download needs no name if it is the first, or if it has all of one assignment's hand-ins unchanged.
    """
    known = every(workspace)
    of_game = [one for one in known if one.conditions.game == game]
    taken = {name_key(one.name): one for one in known}
    if name is not None:
        if (same := taken.get(name_key(name))) and same not in of_game:
            raise ArenaError(f"The assignment {same.name} is of {same.conditions.game}. Choose another name.")
        return same.name if same else checked_name(name, "Give the assignment another.")
    new = next(str(number) for number in count(len(known) + 1) if str(number) not in taken)
    if not known:
        return new
    sent = {(one.label, _digest(one)) for one in hand_ins}
    if len(repeated := [one for one in of_game if _is_repeated(workspace, one, sent)]) == 1:
        return repeated[0].name
    choices = {one.name: f"To replace the download of assignment {one.name}" for one in of_game}
    raise AssignmentNotNamed(
        "This download is not the one that was entered before, so nothing has been changed.",
        choices | {new: "To begin a new assignment, under any name"},
    )


def _is_repeated(workspace: Workspace, assignment: Assignment, sent: set[tuple[str, str | None]]) -> bool:
    """Say whether a download repeats all of an assignment's hand-ins, apart from those since replaced.

    `sent` has the label and the digest of each hand-in in the download.
    """
    with workspace.db.reading() as sql:
        newest = [one for one in stored.hand_ins_of(sql, assignment.id) if one.state != "replaced"]
    return all((one.label, one.digest) in sent for one in newest)


def _digest(hand_in: HandIn) -> str | None:
    try:
        return hand_in.read().bundle.digest
    except ArenaError:
        return None
