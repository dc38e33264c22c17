"""A finished tournament in one file, which anyone can verify with no database.

It is a zip of `tournament.json` and `series.jsonl`. It holds no source, and nothing that a bot wrote.
"""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import msgspec

from arena.errors import ArenaError
from arena.records.record import GameRecord
from arena.schedule.plan import Plan
from arena.support.text import excerpt

_HEAD, _SERIES = "tournament.json", "series.jsonl"
_LARGEST_PART = 64 << 20


class Head(msgspec.Struct):
    id: int
    plan: Plan
    commitment: str
    secret: str  # hexadecimal
    first_game: int
    standings: list[dict[str, Any]]
    ratings: list[tuple[float, float]]  # each entrant's mu and sigma, from these games alone
    format: Literal[1] = 1


class ArchivedSeries(msgspec.Struct):
    number: int
    games: list[GameRecord]


def write(path: Path, head: Head, series: Iterable[ArchivedSeries]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_HEAD, msgspec.json.format(msgspec.json.encode(head)))
        with archive.open(_SERIES, "w", force_zip64=True) as lines:
            for one in series:
                public = ArchivedSeries(one.number, [game.seen_by() for game in one.games])
                lines.write(msgspec.json.encode(public) + b"\n")


def read_head(path: Path) -> Head:
    with _part(path, _HEAD) as part:
        head = msgspec.json.decode(part.read(_LARGEST_PART), type=Head)
        bytes.fromhex(head.secret)
        return head


def read_series(path: Path) -> Iterator[ArchivedSeries]:
    with _part(path, _SERIES) as part:
        while line := part.readline(_LARGEST_PART):
            if line.strip():
                yield msgspec.json.decode(line, type=ArchivedSeries)


@contextmanager
def _part(path: Path, name: str) -> Iterator[Any]:
    try:
        with zipfile.ZipFile(path) as archive, archive.open(name) as part:
            yield part
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        EOFError,
        RuntimeError,
        msgspec.MsgspecError,
    ) as error:
        raise ArenaError(
            f"{path} is not a tournament's archive, or is damaged ({excerpt(str(error))}). "
            "Make one with `arena export --archive FILE`."
        ) from None
