"""Version 1 of every format that is hashed or stored. It has been released, so it never changes.

The code works with other types, which are free to grow. `encoding` converts between the two.
"""

from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Seat = Literal[0, 1]
Count = Annotated[int, Meta(ge=0, lt=2**62)]


class Limits(Struct, forbid_unknown_fields=True):
    start_ms: int = 10_000
    move_ms: int = 100
    bank_ms: int = 2000
    memory_mb: int = 512


class Conditions(Struct):
    game: str
    version: int
    options: dict[str, Any]
    limits: Limits
    sandboxed: bool


class Entrant(Struct):
    name: str
    version: int
    digest: str


class Plan(Struct, forbid_unknown_fields=True):
    conditions: Conditions
    entrants: list[Entrant]
    format: str
    games: int
    rounds: int | None = None
    budget: int | None = None
    # Each row has two entrants, then the first one's wins, draws and losses.
    history: list[tuple[Count, Count, Count, Count, Count]] = []
    series_games: int = 100
    fresh: bool = False
    seeded: bool = False


class Timing(Struct):
    cpu_ms: int
    wall_ms: int
    waited_ms: int


class GameRecord(Struct, omit_defaults=True):
    winner: Seat | None
    actions: list[int] = []
    digest: int = 0
    moves: tuple[Count, Count] = (0, 0)
    time_us: tuple[int, int] = (0, 0)
    slowest_us: tuple[int, int] = (0, 0)
    reason: str = "rules"
    detail: str = ""
    timing: Timing | None = None
    played: bool = True
    logs: list[tuple[Seat, int, str]] = []  # Each entry is a seat, a turn and the text.


class SavedGame(Struct):
    conditions: Conditions
    names: tuple[str, str]
    key: bytes
    record: GameRecord
    id: int | None = None
    format: Literal[1] = 1


class ArchiveHead(Struct):
    id: int
    plan: Plan
    commitment: str
    secret: str  # The secret is in hexadecimal.
    first_game: int
    standings: list[dict[str, Any]]
    ratings: list[tuple[float, float]]  # each entrant's mu and sigma
    format: Literal[1] = 1


class ArchivedSeries(Struct):
    number: int
    games: list[GameRecord]


class Contest(Struct):
    title: str
    games: dict[str, Conditions]
    deadline: datetime | None
    upload_mb: int = 20
    submissions_per_hour: int = 30
    queue_length: int = 200
    checks_at_once: int = 4
