"""A series: the order for one, and the record that comes back. Both are plain data."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from arena.bots.params import Params
from arena.games import Game, State, find_game
from arena.games.dice import derive
from arena.records.analysis import Analysis
from arena.records.opening import Opening
from arena.records.protocol import Limits, Timing
from arena.records.remarks import Remark
from arena.stats.score import Score

SERIES_GAMES = 100
LOG_KB = 8
HOPELESS_AFTER = 10  # a bot that forfeits all of a series' first games loses the rest unplayed
_canonical = msgspec.json.Encoder(order="sorted").encode


class Conditions(msgspec.Struct, frozen=True):
    """All that makes results comparable: each distinct value has a leaderboard of its own."""

    game: str
    version: int
    options: dict[str, Any]
    limits: Limits
    sandboxed: bool

    @classmethod
    def of(cls, game: Game, limits: Limits, sandboxed: bool) -> "Conditions":
        return cls(game.name, game.version, game.options, limits, sandboxed)

    def load_game(self) -> Game:
        return find_game(self.game, self.version)(self.options)

    @property
    def rules(self) -> tuple[str, int, dict[str, Any]]:
        """All but how the bots were run."""
        return self.game, self.version, self.options

    def differences(self) -> list[str]:
        """How these depart from the game's defaults, in words."""
        game = find_game(self.game)
        given = self.options | msgspec.structs.asdict(self.limits)
        usual = game().options | msgspec.structs.asdict(Limits())
        return [
            *([f"rules version {self.version}"] if self.version != game.version else []),
            *(
                f"custom {name}" if isinstance(value, list | dict) else f"{name}={value}"
                for name, value in given.items()
                if value != usual.get(name)
            ),
            *([] if self.sandboxed else ["no sandbox"]),
        ]

    @property
    def label(self) -> str:
        return ", ".join(self.differences()) or "standard rules"


class RecordingOptions(msgspec.Struct, frozen=True):
    """What is recorded beyond the moves. None of it changes a game."""

    luck: bool = False
    judge: tuple[int, ...] = ()  # the seats whose decisions are weighed
    log_kb: int = LOG_KB  # for each bot and game
    transcript: bool = False  # every message and answer


class Series(msgspec.Struct, frozen=True):
    """A run of games between two bots in fixed seats. Playing it twice is harmless."""

    number: int  # its place among the series that one command plays
    conditions: Conditions
    bundles: tuple[str, ...]  # digests, by seat
    key: bytes  # the dice; the series with the seats swapped has the same key
    games: int
    fresh: bool = False
    first_game: int = 0  # start from this game of the key's dice
    house: tuple[bool, bool] = (False, False)  # by seat: a house bot always has the usual time to start
    recording: RecordingOptions = RecordingOptions()
    recorded: "list[GameRecord] | None" = None  # games that are only to be analysed; it then has no bundles
    names: tuple[str, str] = ("", "")  # by seat, for practice
    params: tuple[Params, Params] = ({}, {})  # by seat: values in place of those that its bundle declares
    opening: Opening = ()  # if every game starts from a position
    one_move: bool = False  # each game stops after that, with no winner


class LogEntry(NamedTuple):
    seat: int
    turn: int  # how many `turn` messages the game had had, to both seats; 0 is the start
    text: str


class GameRecord(msgspec.Struct, omit_defaults=True):
    """Positions and dice are not kept: they are replayed from the key and `actions`."""

    winner: int | None
    actions: list[int] = []  # places in `legal`
    digest: int = 0
    moves: tuple[int, int] = (0, 0)  # `turn` messages, by seat
    time_us: tuple[int, int] = (0, 0)  # charged for all of those
    slowest_us: tuple[int, int] = (0, 0)
    reason: str = "rules"
    detail: str = ""
    timing: Timing | None = None
    played: bool = True  # False for the games that a hopeless bot loses; see HOPELESS_AFTER
    logs: list[LogEntry] = []
    remarks: list[Remark] = []

    @property
    def decisions(self) -> int:
        return sum(self.moves)

    @property
    def forfeiter(self) -> int | None:
        return None if self.reason == "rules" or self.winner is None else 1 - self.winner

    def seen_by(self, seats: tuple[int, ...] = ()) -> "GameRecord":
        """Without what the other seats' bots wrote: logs, remarks, and a detail that may quote them."""
        return msgspec.structs.replace(
            self,
            logs=[entry for entry in self.logs if entry.seat in seats],
            remarks=[remark for remark in self.remarks if remark.seat in seats],
            detail=self.detail if self.forfeiter in seats else "",
        )


class SeriesRecord(msgspec.Struct):
    games: list[GameRecord]
    start_us: tuple[int, int] = (0, 0)  # the slowest start, by seat
    memory_mb: tuple[int, int] = (0, 0)  # the most seen
    transcript: bytes = b""
    analysis: Analysis | None = None  # if it was asked for, and the game has an evaluator


def score_of(games: Iterable[GameRecord], seat: int = 0) -> Score:
    return Score.of((game.winner for game in games), seat)


def game_key(series_key: bytes, number: int) -> bytes:
    return derive(series_key, "game", number)


def game_digest(actions: list[int], last_state: State) -> int:
    """Shows up an altered action even where the game would have had the same winner."""
    return zlib.crc32(_canonical([actions, last_state]))


def canonical(value: Any) -> bytes:
    """The one JSON spelling of a value, for hashing."""
    return _canonical(value)


def mirrored(games: int, series_games: int) -> Iterator[tuple[int, bool, int]]:
    """Cuts a pairing into series, as (deal, seats swapped, games). A deal's two share their dice."""
    unswapped, swapped = (games + 1) // 2, games // 2
    for deal, start in enumerate(range(0, unswapped, series_games)):
        yield deal, False, min(series_games, unswapped - start)
        if start < swapped:
            yield deal, True, min(series_games, swapped - start)
