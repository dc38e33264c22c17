"""Keeps practice games: the unrated games of the latest commands. One command's games are a *run*.

Each run is a file. They stay out of the database, so no rating, page, backup or audit meets them, and a match
starts without opening it. A run's file only grows, so killing a command loses at most its last series, and
the same command can resume from the rest.
"""

import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec.structs import replace

from arena.errors import ArenaError
from arena.records.played import PlayedSeries, Side
from arena.records.record import Series, SeriesRecord, canonical
from arena.store.workspace import Workspace
from arena.support.files import remove_lock

MOST_RUNS, MOST_MB = 20, 100
RUN_MB, FORFEITS_MB = 40, 8  # the last FORFEITS_MB of a run's file are for series with a forfeit

_ID = re.compile(r"[pP]([0-9]{1,9})\.([0-9]{1,9})")
_LENGTH_BYTES = 4  # Each compressed entry follows its length, written in this many bytes.


class _Entry(msgspec.Struct, frozen=True):
    series: Series
    record: SeriesRecord
    seat: int  # the seat of the command's first bot
    first: int  # its first game's number in the run
    whole: bool  # false if there was room only for its results, which are enough to resume from

    def side(self, run: int) -> Side:
        numbers = range(self.first, self.first + self.series.games) if self.whole else ()
        return Side(PlayedSeries(self.series, self.record, [f"p{run}.{n}" for n in numbers]), self.seat)


class Run:
    """The file that keeps one command's unrated practice games, for replaying them or resuming the command.

    No file is made, and no older run is deleted to make room, until the first series is added.
    """

    def __init__(self, workspace: Workspace, secret: bytes, task: str = "") -> None:
        """Start a run, or resume the unfinished one that has the same `task`, taking over its dice's secret.

        `task` is a hash of what the command plays. It is empty if the command cannot be resumed.
        """
        self.secret, self.games = secret, 0
        self._folder, self._task = _folder(workspace), task
        self._number = 0
        self._file: BinaryIO | None = None
        self._earlier: dict[str, _Entry] = {}
        if task and (path := next(self._folder.glob(f"*.{task}.run"), None)):
            self._reopen(path)

    def recall(self, series: Series) -> PlayedSeries | None:
        """Return the result of `series` if it was played before the command was interrupted, or else None."""
        entry = self._earlier.pop(_digest(series), None) if self._earlier else None
        return entry.side(self._number).played._replace(series=series) if entry else None

    def add(self, series: Series, record: SeriesRecord, seat: int) -> PlayedSeries:
        file = self._file = self._file or self._create()
        entry = _Entry(
            series, replace(record, transcript=b"", diagnoses={}), seat, self.games + 1, whole=True
        )
        self.games += series.games
        has_forfeit = any(game.forfeiter is not None for game in record.games)
        room = (RUN_MB - (0 if has_forfeit else FORFEITS_MB)) << 20
        if file.tell() + len(data := _packed(entry)) > room:
            results = [replace(game, actions=[], logs=[]) for game in record.games]
            entry = replace(entry, record=replace(entry.record, games=results), whole=False)
            data = _packed(entry) if self._task else b""
        file.write(data)
        file.flush()
        return entry.side(self._number).played._replace(record=record)

    def finish(self) -> None:
        """Close the run and mark it as complete, so that the same command starts afresh next time."""
        self.close()
        with suppress(FileNotFoundError):
            self._path(self._task).replace(self._path())

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _path(self, task: str = "") -> Path:
        return self._folder / ".".join(filter(None, [str(self._number), task, "run"]))

    def _create(self) -> BinaryIO:
        self._folder.mkdir(parents=True, exist_ok=True)
        earlier = _runs(self._folder)
        for self._number in count(max(earlier, default=0) + 1):
            with suppress(FileExistsError):  # another command has just taken the number
                self._path().touch(exist_ok=False)
                break
        for unfinished in (False, True):  # finished and unfinished runs each have their own allowance
            _prune([path for path in earlier.values() if (len(path.suffixes) > 1) == unfinished])
        file = self._path().replace(self._path(self._task)).open("ab")
        file.write(_packed(self.secret))
        return file

    def _reopen(self, path: Path) -> None:
        chunks = _chunks(path)
        try:
            secret = msgspec.msgpack.decode(zlib.decompress(b"".join(chunks[:1])), type=bytes)
            entries = list(map(_unpacked, chunks[1:]))
        except (zlib.error, msgspec.DecodeError):  # it is damaged, or another release's
            path.unlink()
            return
        self.secret, self._number = secret, int(path.name.partition(".")[0])
        self._earlier = {_digest(entry.series): entry for entry in entries}
        self.games = sum(entry.series.games for entry in entries)
        self._file = path.open("r+b")
        self._file.truncate(self._file.seek(sum(_LENGTH_BYTES + len(chunk) for chunk in chunks)))


@contextmanager
def keeping(workspace: Workspace, secret: bytes, task: object = None) -> Iterator[Run]:
    """Yield a `Run` that saves a command's practice games, and mark it as complete if the block succeeds.

    `task` holds everything that decides which games are played. If it is given, an interrupted command with
    the same task is resumed.
    """
    with ExitStack() as stack:
        name = "" if task is None else _digest(task)
        try:
            if name:
                lock = stack.enter_context(workspace.exclusive(f"practice-{name}", "It is in use."))
                stack.callback(remove_lock, lock)
        except ArenaError:  # the same command is running already, so do not resume from its file
            name = ""
        run = stack.enter_context(closing(Run(workspace, secret, name)))
        yield run
        run.finish()


def is_id(reference: str) -> bool:
    return bool(_ID.fullmatch(reference)) and not Path(reference).exists()


def find(workspace: Workspace, game_id: str) -> tuple[PlayedSeries, int]:
    """Return the series that holds a practice game, whose id is like "p3.12", and the game's index in it."""
    run, number = map(int, game_id[1:].split("."))
    path = _runs(_folder(workspace)).get(run)
    for entry in _entries(path) if path else ():
        if 0 <= number - entry.first < entry.series.games:
            return entry.side(run).played, number - entry.first
    raise ArenaError(
        f"There is no practice game {game_id}. The last {MOST_RUNS} runs are kept, within {MOST_MB} MB.",
        "list_practice",
    )


def runs(workspace: Workspace, game: str) -> Iterator[Iterator[Side]]:
    """Yield, for each command whose practice games are kept, an iterator over its series of `game`.

    Each series is seen from the side of the command's first bot. The newest come first.
    """

    def sides(number: int, path: Path) -> Iterator[Side]:
        for entry in _entries(path):
            if entry.series.conditions.game != game:
                return
            yield entry.side(number)

    return (sides(number, path) for number, path in _runs(_folder(workspace)).items())


def _folder(workspace: Workspace) -> Path:
    return workspace.folder / "practice"


def _runs(folder: Path) -> dict[int, Path]:
    """Map the number of each run (one command's practice games) to its file, newest first."""
    named = ((path.name.partition(".")[0], path) for path in folder.glob("*.run"))
    return dict(sorted(((int(number), path) for number, path in named if number.isdecimal()), reverse=True))


def _prune(newest_first: list[Path]) -> None:
    """Delete the oldest files of practice games, to leave room for one more command's."""
    total = 0
    for place, path in enumerate(newest_first, 1):
        with suppress(FileNotFoundError, PermissionError):  # another command has it, or has deleted it
            total += path.stat().st_size
            if place >= MOST_RUNS or total > (MOST_MB - RUN_MB) << 20:
                path.unlink()


def _entries(path: Path) -> Iterator[_Entry]:
    """Yield the series in a file of practice games, newest first, skipping any kept without their moves."""
    with suppress(zlib.error, msgspec.DecodeError):  # it is damaged, or another release's
        yield from (entry for entry in map(_unpacked, reversed(_chunks(path)[1:])) if entry.whole)


def _chunks(path: Path) -> list[bytes]:
    """Split a file of practice games into compressed chunks: the dice's secret, then one for each series.

    A last chunk that was cut short is dropped.
    """
    chunks = []
    with suppress(FileNotFoundError), path.open("rb") as file:
        while length := int.from_bytes(file.read(_LENGTH_BYTES)):
            if len(chunk := file.read(min(length, RUN_MB << 20))) < length:
                break
            chunks.append(chunk)
    return chunks


def _packed(value: object) -> bytes:
    data = zlib.compress(msgspec.msgpack.encode(value), 1)
    return len(data).to_bytes(_LENGTH_BYTES) + data


def _unpacked(chunk: bytes) -> _Entry:
    return msgspec.msgpack.decode(zlib.decompress(chunk), type=_Entry)


def _digest(value: object) -> str:
    return hashlib.sha256(canonical(value)).hexdigest()[:24]
