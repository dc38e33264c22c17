"""Republishes the site and cleans the disk after a change to a competitor, even across an interruption.

A change is one transaction, followed by steps that can be repeated. A note in the results folder records the
change until its last step has ended, so that a later command can finish it.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from arena.errors import ArenaError
from arena.people import competitors, erasure
from arena.store import people as stored
from arena.store.workspace import Workspace
from arena.support.files import write_whole

Publish = Callable[[Workspace], object]
_JOB = "competitor"


class Change(NamedTuple):
    """An organiser's request to change a competitor. Its digest identifies a retry after an interruption."""

    name: str | None  # the competitor's name or ID, as it was typed
    forgets: bool
    options: tuple[object, ...]  # the rest of the command

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


class _UnfinishedChange(msgspec.Struct):
    change: str  # only the change's digest, as this file must name nobody
    competitor_id: int | None
    erases: bool  # whether this change, or an unfinished earlier one, forgets someone


def finish_earlier(workspace: Workspace, change: Change, publish: Publish) -> bool:
    """Finish an interrupted change that renamed or erased its competitor.

    Returns True if `change` is that same change, asked for again, so that nothing is left to do.
    """
    if change.name is None or not workspace.unfinished(_JOB).exists():
        return False
    with workspace.exclusive(_JOB):
        if (note := _read(workspace)) is None:
            return False
        with workspace.db.reading() as sql:
            named = competitors.matching(sql, change.name)
            before = stored.every_competitor(sql) if change.forgets else named
        is_done = note.change == change.digest and all(one.id != note.competitor_id for one in before)
        if is_done or not named:
            _finish(workspace, note, publish)
    return is_done


@contextmanager
def changing(workspace: Workspace, change: Change, publish: Publish) -> Iterator[None]:
    """Wrap the block that makes a change in the database, and then republish the site.

    An earlier change that was interrupted is finished too.
    """
    with workspace.db.reading() as sql:
        competitor_id = None if change.name is None else competitors.named(sql, change.name).id
    with workspace.exclusive(_JOB):
        earlier = _read(workspace)
        note = _UnfinishedChange(
            change.digest, competitor_id, change.forgets or bool(earlier and earlier.erases)
        )
        _keep(workspace, note)
        try:
            yield
        except ArenaError:  # refused, so nothing changed
            _keep(workspace, earlier)
            raise
        _finish(workspace, note, publish)


def _finish(workspace: Workspace, note: _UnfinishedChange, publish: Publish) -> None:
    try:
        if workspace.site.exists():
            publish(workspace)
    finally:
        if note.erases:
            erasure.remove_traces(workspace)
    _keep(workspace, None)


def _read(workspace: Workspace) -> _UnfinishedChange | None:
    file = workspace.unfinished(_JOB)
    return msgspec.json.decode(file.read_bytes(), type=_UnfinishedChange) if file.exists() else None


def _keep(workspace: Workspace, note: _UnfinishedChange | None) -> None:
    if note:
        write_whole(workspace.unfinished(_JOB), msgspec.json.encode(note))
    else:
        workspace.unfinished(_JOB).unlink()
