"""The request to play a series of games, and the record that comes back. Both are plain data."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from arena.bots.params import Params
from arena.games import Action, Game, State, find_game
from arena.games.dice import derive
from arena.records.check_report import Diagnosis
from arena.records.protocol import Limits, Timing
from arena.records.remarks import Remark
from arena.records.start_position import StartPosition
from arena.stats.score import Score

SERIES_GAMES = 100
LOG_KB = 8
HOPELESS_AFTER = 10  # A bot that forfeits this many games from the start of a series loses the rest unplayed.
canonical = msgspec.json.Encoder(order="sorted").encode  # gives JSON with sorted keys, for hashing


class GameLuck(msgspec.Struct, frozen=True):
    """Seat 0's luck in one game, and how its chance of winning ranged.

    Luck is the total change that the throws made to that chance, where 1 is a whole win.
    """

    luck: float = 0.0
    lowest: float = 0.5  # seat 0's lowest chance just before a throw
    highest: float = 0.5
    late: float = 0.5  # seat 0's chance with a tenth of the throws still to come


class Decision(msgspec.Struct, frozen=True, kw_only=True):
    """An evaluator's judgement of one decision that had more than one legal action."""

    turn: int
    seat: int
    kind: str
    played: Action
    better: Action  # the best action, or the one played if none was better
    cost: float  # the chance that the seat lost, judged on what it could know
    error: float | None = None  # The true cost is probably within this of `cost`. None if that is unknown.
    method: str = "estimate"  # The cost is the evaluator's "estimate", comes from "rollouts", or is "exact".


class Analysis(msgspec.Struct, frozen=True):
    """The luck and the judged decisions of each game in a series."""

    evaluator: int  # the evaluator's version
    lucks: list[GameLuck]  # by game
    decisions: list[list[Decision]]  # by game, for the seats in `RecordingOptions.judge`


class Conditions(msgspec.Struct, frozen=True):
    """The game, rules, limits and sandboxing under which bots play.

    Each distinct value has its own leaderboard.
    """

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
        """The game, its version and its options, without the limits and sandboxing."""
        return self.game, self.version, self.options

    def differences(self) -> list[str]:
        """List, in words, the rule options, limits and sandboxing that differ from the defaults."""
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
    """What to record of a series besides its moves. None of these options changes how a game goes."""

    luck: bool = False
    judge: tuple[int, ...] = ()  # the seats whose decisions the evaluator judges
    log_kb: int = LOG_KB  # the most log to keep for each bot and game
    transcript: bool = False  # whether to keep every message and answer


class SeatedBot(msgspec.Struct, frozen=True):
    """The bot in one seat of a series."""

    digest: str = ""  # the hash of its files, or empty if no program is to be started
    name: str = ""
    house: bool = False  # A house bot never gets less than the default time to start.
    params: Params = {}  # values that override the parameters in its bot.toml


class Series(msgspec.Struct, frozen=True):
    """A request to play a run of games between two bots in fixed seats. Playing it twice is harmless."""

    number: int  # its index among the series that one command plays
    conditions: Conditions
    bots: tuple[SeatedBot, ...]  # by seat
    key: bytes  # The dice come from this key. The series with the seats swapped has the same one.
    games: int
    fresh: bool = False  # whether every game gets new bot processes
    first_game: int = 0  # A key has dice for games 0, 1, 2 and so on. Play starts at this one.
    recording: RecordingOptions = RecordingOptions()
    opening: StartPosition = ()  # the position at which every game begins, if not the usual one
    one_move: bool = False  # whether each game stops after one move, with no winner

    @property
    def names(self) -> tuple[str, str]:
        return self.bots[0].name, self.bots[1].name

    @property
    def digests(self) -> tuple[str, ...]:
        """The digests of the bots that a worker must build for this series."""
        return tuple(bot.digest for bot in self.bots if bot.digest)


class Reanalysis(Series, frozen=True, kw_only=True):
    """A request to analyse the games of a series that was played before. No bot is started."""

    recorded: "list[GameRecord]"


class LogEntry(NamedTuple):
    """The text that one bot printed during one turn."""

    seat: int
    turn: int  # the number of `turn` messages so far, to both seats; 0 is the start
    text: str


class GameRecord(msgspec.Struct, omit_defaults=True):
    """The record of one game.

    States and dice are not stored, as they can be replayed from its key and `actions`.
    """

    winner: int | None
    actions: list[int] = []  # Each action is an index in `legal`.
    digest: int = 0
    moves: tuple[int, int] = (0, 0)  # the number of `turn` messages, by seat
    time_us: tuple[int, int] = (0, 0)  # the time charged for all of each seat's moves
    slowest_us: tuple[int, int] = (0, 0)
    reason: str = "rules"
    detail: str = ""
    timing: Timing | None = None
    played: bool = True  # false if it was lost unplayed; see HOPELESS_AFTER
    logs: list[LogEntry] = []
    remarks: list[Remark] = []

    @property
    def decisions(self) -> int:
        return sum(self.moves)

    @property
    def forfeiter(self) -> int | None:
        return None if self.reason == "rules" or self.winner is None else 1 - self.winner

    def seen_by(self, seats: tuple[int, ...] = ()) -> "GameRecord":
        """Return the record with only the logs, remarks and forfeit details of the bots in `seats`."""
        return msgspec.structs.replace(
            self,
            logs=[entry for entry in self.logs if entry.seat in seats],
            remarks=[remark for remark in self.remarks if remark.seat in seats],
            detail=self.detail if self.forfeiter in seats else "",
        )


class SeriesRecord(msgspec.Struct):
    """The games of a finished series, and what the bots used in playing it."""

    games: list[GameRecord]
    start_us: tuple[int, int] = (0, 0)  # each seat's slowest start
    memory_mb: tuple[int, int] = (0, 0)  # each seat's peak memory
    transcript: bytes = b""
    analysis: Analysis | None = None  # if it was asked for and the game has an evaluator
    # With a transcript, this explains each forfeit, by the game's place in the series. It is never stored.
    diagnoses: dict[int, Diagnosis] = {}


def score_of(games: Iterable[GameRecord], seat: int = 0) -> Score:
    """Count one seat's wins, draws and losses in some games."""
    return Score.of((game.winner for game in games), seat)


def game_key(series_key: bytes, number: int) -> bytes:
    """Derive the dice key of one game from its series' key."""
    return derive(series_key, "game", number)


def game_digest(actions: list[int], last_state: State) -> int:
    """Return a checksum of a game's actions and last state, which reveals an altered action."""
    return zlib.crc32(canonical([actions, last_state]))


def mirrored(games: int, series_games: int) -> Iterator[tuple[int, bool, int]]:
    """Split a pairing's games into series, and yield (deal, whether the seats are swapped, games) for each.

    A deal is one set of dice. It is played twice, with the seats swapped, so that luck tends to cancel.
    """
    unswapped, swapped = (games + 1) // 2, games // 2
    for deal, start in enumerate(range(0, unswapped, series_games)):
        yield deal, False, min(series_games, unswapped - start)
        if start < swapped:
            yield deal, True, min(series_games, swapped - start)
