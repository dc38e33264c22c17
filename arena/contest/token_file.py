"""The file of a roster's new tokens. It is written before they are stored, so that none is ever lost."""

import re
from pathlib import Path

import msgspec

from arena.contest.competitors import hashed
from arena.store import contest as stored
from arena.store.workspace import Workspace
from arena.support.files import write_whole
from arena.support.tables import Row, write_rows
from arena.support.text import decode

_JOB = "tokens"


def write(workspace: Workspace, rows: list[Row], path: Path) -> None:
    """Called inside the transaction that adds these competitors."""
    note = str(path.resolve()), [hashed(row["token"]) for row in rows]
    write_whole(workspace.unfinished(_JOB), msgspec.json.encode(note))
    write_rows(rows, path, mode=0o600)


def take_back_unissued(workspace: Workspace) -> None:
    """Deletes the file that was last written, if its command was stopped before it stored the tokens."""
    note = workspace.unfinished(_JOB)
    if not note.exists():
        return
    with workspace.db.writing() as sql:  # waits for a roster that is still being added
        if note.exists():
            place, hashes = msgspec.json.decode(note.read_bytes(), type=tuple[str, list[str]])
            if _hashes_in(Path(place)) == hashes and not any(stored.token_holder(sql, one) for one in hashes):
                Path(place).unlink()
            note.unlink()


def _hashes_in(path: Path) -> list[str]:
    text = decode(path.read_bytes()) if path.is_file() else ""
    return [hashed(token) for token in re.findall("arena_[0-9a-f]{64}", text)]
