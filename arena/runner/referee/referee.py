"""The referee, which plays a series between two bots by the protocol and records it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from arena.games.table import Table
from arena.records import protocol
from arena.records.check_report import Diagnosis
from arena.records.protocol import Answer, Fault, Limits
from arena.records.record import HOPELESS_AFTER, GameRecord, Series, SeriesRecord, game_digest, game_key
from arena.records.start_position import table_after
from arena.runner.launcher import ExitStatus
from arena.runner.referee.diagnosis import with_move_limit
from arena.runner.referee.output import Log, Output


class Player(Protocol):
    """What the referee needs from a bot's process or a stand-in for one.

    `BotProcess` documents the methods.
    """

    output: Output

    def greet(self, message: bytes, allowed: float, rival: "Player | None") -> tuple[Answer, float]: ...
    def ask(self, message: bytes, allowed: float, rival: "Player | None") -> tuple[Answer, float]: ...
    def tell(self, message: bytes) -> None: ...
    def pause(self) -> None: ...
    def close(self, politely: bool = False) -> ExitStatus: ...


@dataclass
class Seat:
    """One side of a series, with its bot's process, which is replaced after a fault."""

    number: int
    bot: Player | None = None
    slowest_start: float = 0
    memory_mb: int = 0
    # These two are reset for each game.
    log: Log = field(default_factory=Log)
    times: list[float] = field(default_factory=list)

    def vacate(self, politely: bool) -> None:
        """Stop this seat's process, if it has one, and note its peak memory."""
        bot, self.bot = self.bot, None
        if bot:
            self.memory_mb = max(self.memory_mb, bot.close(politely).memory_mb)


class Referee:
    """Plays one series. `launch` starts the bot of a seat whenever it needs a new process."""

    def __init__(self, series: Series, launch: Callable[[int], Player]) -> None:
        self._series, self._launch = series, launch
        self._game, self._limits = series.conditions.load_game(), series.conditions.limits
        self._seats = (Seat(0), Seat(1))
        self._asked = self._seats[0]  # If a Fault is raised, this seat forfeits.
        self._transcript: list[bytes] = []
        self._diagnoses: dict[int, Diagnosis] = {}
        self._game_number = 0

    def run(self) -> SeriesRecord:
        first, second = self._seats
        games: list[GameRecord] = []
        try:
            while len(games) < self._series.games:
                games.append(self._play_game(len(games)))
                if len(games) == HOPELESS_AFTER and {game.forfeiter for game in games} in ({0}, {1}):
                    games += [_lost_unplayed(games[-1]) for _ in range(self._series.games - len(games))]
        finally:
            first.vacate(politely=False)
            second.vacate(politely=False)
        return SeriesRecord(
            games,
            start_us=(_micro(first.slowest_start), _micro(second.slowest_start)),
            memory_mb=(first.memory_mb, second.memory_mb),
            transcript=b"".join(self._transcript),
            diagnoses=self._diagnoses,
        )

    def _play_game(self, number: int) -> GameRecord:
        self._game_number = number
        key = game_key(self._series.key, self._series.first_game + number)
        table, record = table_after(self._game, self._series.opening, key), GameRecord(None)
        for seat in self._seats:
            seat.log, seat.times = Log(self._series.recording.log_kb), []
        started: list[Player] = []
        try:
            for seat in self._seats:
                params = self._series.bots[seat.number].params
                started.append(
                    self._start(seat, protocol.start_message(table, key, seat.number, self._limits, params))
                )
            self._play_turns(table, started, record.actions)
            record.winner = table.game.winner(table.state) if table.game.is_over(table.state) else None
        except Fault as fault:
            self._forfeit(record, self._asked, fault)
        for seat in self._seats[: len(started)]:
            self._end(seat, table, record)
        for seat in self._seats:
            if self._series.fresh or number == self._series.games - 1:
                seat.vacate(politely=True)
        return self._completed(record, table)

    def _start(self, seat: Seat, message: bytes) -> Player:
        self._asked = seat
        bot = seat.bot = seat.bot or self._launch(seat.number)
        bot.output.log = seat.log
        self._transcribe(seat, message)
        is_house = self._series.bots[seat.number].house
        start_ms = max(self._limits.start_ms, Limits().start_ms if is_house else 0)
        answer, used = bot.greet(message, start_ms / 1000, self._seats[1 - seat.number].bot)
        self._transcribe(seat, answer)
        protocol.check_ready(answer)
        seat.slowest_start = max(seat.slowest_start, used)
        return bot

    def _play_turns(self, table: Table, bots: list[Player], actions: list[int]) -> None:
        """Ask the bots for moves until the game ends.

        Each microsecond here costs a few percent of the arena's speed.
        """
        per_move, banks = self._limits.move_ms / 1000, [self._limits.bank_ms / 1000] * 2
        legal_in, transcribing = table.game.legal, self._series.recording.transcript
        one_move = self._series.one_move
        while (number := table.state["to_move"]) is not None:
            seat = self._asked = self._seats[number]
            legal = legal_in(table.state)
            message = protocol.turn_message(table, number, legal, round(banks[number] * 1000))
            seat.log.turn = len(actions) + 1
            seat.times.append(0.0)  # the turn counts even if it ends in a fault
            if transcribing:
                self._transcribe(seat, message)
            try:
                answer, seat.times[-1] = bots[number].ask(message, per_move + banks[number], bots[1 - number])
            except Fault as fault:
                if fault.reason != "timeout":
                    raise
                raise with_move_limit(fault, self._limits, banks[number]) from None
            if transcribing:
                self._transcribe(seat, answer)
            if len(answer) > 1:
                seat.log.add_remark(answer, number)
            if seat.times[-1] > per_move:
                banks[number] -= seat.times[-1] - per_move
            actions.append(index := protocol.chosen_index(answer, legal))
            table.act(legal[index])
            if one_move:
                return

    def _end(self, seat: Seat, table: Table, record: GameRecord) -> None:
        if seat.bot is None:
            return
        message = protocol.end_message(table, seat.number, record.winner, record.reason)
        self._transcribe(seat, message)
        try:
            seat.bot.tell(message)
        except Fault as fault:
            if record.forfeiter is None:
                self._forfeit(record, seat, fault)
            seat.vacate(politely=False)

    def _forfeit(self, record: GameRecord, seat: Seat, fault: Fault) -> None:
        record.winner, record.reason = 1 - seat.number, fault.reason
        record.detail, record.timing = fault.detail, fault.timing
        if self._series.recording.transcript:
            self._diagnoses[self._game_number] = fault.diagnosis
        seat.vacate(politely=False)

    def _completed(self, record: GameRecord, table: Table) -> GameRecord:
        first, second = (seat.times for seat in self._seats)
        record.digest = game_digest(record.actions, table.state)
        record.moves = (len(first), len(second))
        record.time_us = (_micro(sum(first)), _micro(sum(second)))
        record.slowest_us = (_micro(max(first, default=0)), _micro(max(second, default=0)))
        record.logs = [entry for seat in self._seats for entry in seat.log.entries(seat.number)]
        record.remarks = [remark for seat in self._seats for remark in seat.log.remarks]
        return record

    def _transcribe(self, seat: Seat, line: bytes | Answer) -> None:
        if self._series.recording.transcript:
            self._transcript.append(protocol.transcript_line(seat.number, line))


def _lost_unplayed(last: GameRecord) -> GameRecord:
    detail = f"Not played: the bot had forfeited all of the series' first {HOPELESS_AFTER} games."
    return GameRecord(last.winner, reason=last.reason, detail=detail, played=False)


def _micro(seconds: float) -> int:
    return round(seconds * 1_000_000)
