"""What a long command has played so far. Run again, it gets the same dice and those results at once."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

import msgspec
from msgspec.structs import replace

from arena.records.record import Series, SeriesRecord, canonical
from arena.store.workspace import Workspace
from arena.support import journal
from arena.support.journal import Journal

MOST_UNFINISHED, MOST_MB = 20, 100


class Checkpoint:
    def __init__(self, file: Journal, secret: bytes) -> None:
        self._file = file
        self._records: dict[str, SeriesRecord] = {}
        entries = journal.entries(file.path)
        self.secret = next(entries, secret)
        if not file.size:
            file.add(secret)
        for entry in entries:
            with suppress(msgspec.DecodeError):  # another release's, so it is played again
                name, self._records[name] = msgspec.msgpack.decode(entry, type=tuple[str, SeriesRecord])
        self.games = sum(len(record.games) for record in self._records.values())

    def recall(self, series: Series) -> SeriesRecord | None:
        return self._records.pop(_name(series), None)

    def add(self, series: Series, record: SeriesRecord) -> None:
        results = replace(record, games=[replace(game, actions=[], logs=[]) for game in record.games])
        self._file.add(msgspec.msgpack.encode((_name(series), results)))


@contextmanager
def checkpoint(workspace: Workspace, task: object, secret: bytes) -> Iterator[Checkpoint | None]:
    """It is deleted once the task is done. None while another process is at the very same task."""
    folder = workspace.folder / "practice"
    try:
        file = Journal(folder / f"{_name(task)}.unfinished")
    except BlockingIOError:
        file = None
    if file is None:
        yield None
        return
    with closing(file):
        with suppress(FileNotFoundError):  # another command has just finished
            newest_first = sorted(folder.glob("*.unfinished"), key=lambda path: -path.stat().st_mtime)
            journal.keep_only(newest_first, MOST_UNFINISHED, MOST_MB << 20)
        yield Checkpoint(file, secret)
        file.path.unlink(missing_ok=True)


def _name(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()[:24]
