"""Reads and writes an archive: a finished tournament in one file, which anyone can verify.

It is a zip of `tournament.json` and `series.jsonl`. It holds no source, and nothing that a bot wrote.
"""

import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Literal

import msgspec
from msgspec.structs import asdict

from arena.errors import ArenaError
from arena.records import format1, format3
from arena.records.encoding import freeze, freeze_plan, thaw, thaw_plan
from arena.records.plan import TournamentPlan
from arena.records.record import GameRecord
from arena.support.bounds import check_json, check_values
from arena.support.text import excerpt

_HEAD, _SERIES = "tournament.json", "series.jsonl"
MOST_ENTRANTS = 1000
_HEAD_MB, _SERIES_MB = 8, 16
_MOST_SERIES_GAMES, _MOST_BLANK_LINES = 10_000, 10


class Head(msgspec.Struct, kw_only=True):
    """The contents of an archive's `tournament.json`: everything but the games."""

    id: int
    plan: TournamentPlan
    commitment: str
    secret: bytes
    first_game: int
    standings: list[dict[str, Any]]
    ratings: list[tuple[float, float]]  # each entrant's mu and sigma, from these games alone
    house: list[int] = []  # which entrants are house bots, counted from 0
    format: Literal[1, 2, 3] = 3


class ArchivedSeries(msgspec.Struct):
    """One series of a tournament, as its number in the schedule and its games."""

    number: int
    games: list[GameRecord]


def write(path: Path, head: Head, series: Iterable[ArchivedSeries]) -> None:
    """Write a finished tournament to a zip file at `path`, leaving out all text that the bots wrote."""
    if len(head.plan.entrants) > MOST_ENTRANTS:
        raise ArenaError(f"An archive holds up to {MOST_ENTRANTS:,} entrants. `arena verify` needs none.")
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(_HEAD, msgspec.json.format(msgspec.json.encode(_frozen(head))))
        with archive.open(_SERIES, "w", force_zip64=True) as lines:
            for one in series:
                public = ArchivedSeries(one.number, [game.seen_by() for game in one.games])
                lines.write(msgspec.json.encode(freeze(public, format1.ArchivedSeries)) + b"\n")


def _frozen(head: Head) -> format3.ArchiveHead:
    fields: dict[str, Any] = asdict(head) | {"plan": freeze_plan(head.plan), "secret": head.secret.hex()}
    return format3.ArchiveHead(**fields, names=[entrant.name for entrant in head.plan.entrants])


def read_head(path: Path) -> Head:
    """Read and validate an archive's `tournament.json`."""
    with _part(path, _HEAD) as part:
        check_json(data := part.read((_HEAD_MB << 20) + 1), _HEAD_MB, most_brackets=100_000)
        frozen = msgspec.json.decode(data, type=format3.ArchiveHead)
        _check_head(frozen)
        plan, secret = thaw_plan(frozen.plan), bytes.fromhex(frozen.secret)
        shown = plan.shown_as(frozen.names) if frozen.names else plan
        return thaw(asdict(frozen) | {"plan": shown, "secret": secret}, Head)


def read_series(path: Path) -> Iterator[ArchivedSeries]:
    """Yield an archive's series one at a time, refusing any that is over the size limits."""
    blank_lines = 0
    with _part(path, _SERIES) as part:
        while line := part.readline((_SERIES_MB << 20) + 1):
            check_json(line, _SERIES_MB, most_brackets=7 * _MOST_SERIES_GAMES)
            if not line.isspace():
                yield thaw(msgspec.json.decode(line, type=format1.ArchivedSeries), ArchivedSeries)
            elif (blank_lines := blank_lines + 1) > _MOST_BLANK_LINES:
                raise ValueError(f"it has over {_MOST_BLANK_LINES} blank lines")


def _check_head(head: format3.ArchiveHead) -> None:
    """Raise ValueError if a name or a number in an archive's `tournament.json` is out of bounds.

    A matching commitment does not make a plan safe to use, because anyone can hash any plan.
    """
    plan, entrants = head.plan, len(head.plan.entrants)
    check_values(plan.conditions.options, "The archive")
    if entrants > MOST_ENTRANTS:
        raise ValueError(f"it is over the limit of {MOST_ENTRANTS:,} entrants")
    if not 1 <= plan.series_games <= _MOST_SERIES_GAMES:
        raise ValueError(f"a series must have from 1 to {_MOST_SERIES_GAMES:,} games")
    counts = [head.id, head.first_game, plan.games, plan.rounds or 0, plan.budget or 0]
    if not (
        all(0 <= count < 2**62 for count in counts)
        and len(head.names) in (0, entrants)
        and len(head.house) <= entrants
        and all(len(name) <= 200 for name in head.names)
        and all(len(entrant.name) <= 200 and 0 < entrant.version < 2**31 for entrant in plan.entrants)
        and all(
            max(past[:2]) < entrants and past[0] != past[1] and max(past) < 2**31 for past in plan.history
        )
    ):
        raise ValueError("its plan has a name or a number that no tournament has")


@contextmanager
def _part(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        with zipfile.ZipFile(path) as archive:
            # Other compression methods unpack without limit, however little is read.
            if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("it is packed by another method than deflate")
            with archive.open(name) as part:
                yield io.BufferedReader(part)  # type: ignore[type-var]
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        ValueError,
        EOFError,
        OSError,
        RuntimeError,
        msgspec.MsgspecError,
    ) as error:
        raise ArenaError(
            f"{path} is not a tournament's archive, or is damaged ({excerpt(str(error))}).", "make_archive"
        ) from None
