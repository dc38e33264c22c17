"""A finished tournament in one file, which anyone can verify with no database.

It is a zip of `tournament.json` and `series.jsonl`. It holds no source, and nothing that a bot wrote.
"""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict

from arena.errors import ArenaError
from arena.records import format1
from arena.records.encoding import freeze, freeze_plan, thaw, thaw_plan
from arena.records.plan import Plan
from arena.records.record import GameRecord
from arena.support.text import excerpt

_HEAD, _SERIES = "tournament.json", "series.jsonl"
_LARGEST_PART = 64 << 20


class Head(msgspec.Struct, kw_only=True):
    id: int
    plan: Plan
    commitment: str
    secret: bytes
    first_game: int
    standings: list[dict[str, Any]]
    ratings: list[tuple[float, float]]  # each entrant's mu and sigma, from these games alone


class ArchivedSeries(msgspec.Struct):
    number: int
    games: list[GameRecord]


def write(path: Path, head: Head, series: Iterable[ArchivedSeries]) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        frozen: dict[str, Any] = asdict(head) | {"plan": freeze_plan(head.plan), "secret": head.secret.hex()}
        archive.writestr(_HEAD, msgspec.json.format(msgspec.json.encode(format1.ArchiveHead(**frozen))))
        with archive.open(_SERIES, "w", force_zip64=True) as lines:
            for one in series:
                public = ArchivedSeries(one.number, [game.seen_by() for game in one.games])
                lines.write(msgspec.json.encode(freeze(public, format1.ArchivedSeries)) + b"\n")


def read_head(path: Path) -> Head:
    with _part(path, _HEAD) as part:
        head = msgspec.json.decode(part.read(_LARGEST_PART), type=format1.ArchiveHead)
        return thaw(asdict(head) | {"plan": thaw_plan(head.plan), "secret": bytes.fromhex(head.secret)}, Head)


def read_series(path: Path) -> Iterator[ArchivedSeries]:
    with _part(path, _SERIES) as part:
        while line := part.readline(_LARGEST_PART):
            if line.strip():
                yield thaw(msgspec.json.decode(line, type=format1.ArchivedSeries), ArchivedSeries)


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
