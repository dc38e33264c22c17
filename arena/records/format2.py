"""Version 2 of the stored formats that have one, and the formats that migration 0003 added.

These have been released, so they never change.
"""

from datetime import datetime
from typing import Literal

from msgspec import Struct, field

from arena.records import format1


class Mark(Struct, array_like=True):
    at: int | str
    text: str = ""


class Remark(Struct, omit_defaults=True):
    seat: format1.Seat
    turn: int
    note: str = ""
    metrics: dict[str, float] = {}
    marks: list[Mark] = []


class GameRecord(format1.GameRecord):
    remarks: list[Remark] = field(default_factory=list)


class Stretch(Struct):
    key: bytes
    actions: list[int]


class SavedGame(Struct):
    conditions: format1.Conditions
    names: tuple[str, str]
    key: bytes
    record: GameRecord
    id: int | None = None
    opening: tuple[Stretch, ...] = ()
    format: Literal[1, 2] = 2  # Version 1 reads as a game with no remarks.


class ArchiveHead(format1.ArchiveHead):
    format: Literal[1, 2] = 2  # type: ignore[assignment]
    # These are the entrants' names, as the plan may hold aliases.
    names: list[str] = field(default_factory=list)


class GameLuck(Struct, array_like=True):
    luck: float
    lowest: float
    highest: float
    late: float


class Contest(format1.Contest):
    freeze: datetime | None = None
    challenges_per_hour: int = 10
    format: Literal[2] = 2  # Version 1 has no such field, and reads with the defaults above.
