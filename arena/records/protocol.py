"""Builds the messages that are sent to a bot, and parses its answers. See docs/protocol.md."""

import codecs
import json
import re
from typing import Any

import msgspec

from arena.bots.params import Params
from arena.errors import ArenaError
from arena.games import Action, Event, State
from arena.games.actions import place_in
from arena.games.dice import bot_seed
from arena.games.table import Table
from arena.records.check_report import Diagnosis
from arena.support.text import excerpt

VERSION = 1
LONGEST_LINE = 1 << 20

Answer = dict[str, Any]
encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder().decode
# Matches a string, which is skipped, or the way that languages print NaN and infinity, which JSON lacks.
_NOT_A_NUMBER = re.compile(rb'("(?:[^"\\]|\\.)*+"?)|([-+]?(?:nan(?:\(ind\))?|inf(?:inity)?))', re.IGNORECASE)
_LONGEST_MENDED = 1 << 16
_RANGES = {
    "start_ms": (1, 3_600_000),
    "move_ms": (1, 3_600_000),
    "bank_ms": (0, 3_600_000),
    "memory_mb": (16, 1 << 20),
}


class Limits(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The time and memory that each bot may use. docs/protocol.md explains each limit."""

    start_ms: int = 10_000
    move_ms: int = 100
    bank_ms: int = 2000
    memory_mb: int = 512

    def __post_init__(self) -> None:
        for name, (lowest, highest) in _RANGES.items():
            if not lowest <= getattr(self, name) <= highest:
                raise ArenaError(f"The limit {name} must be from {lowest} to {highest:,}.")


class Timing(msgspec.Struct, frozen=True):
    """The times that were measured for a move that timed out."""

    cpu_ms: int
    wall_ms: int
    waited_ms: int  # the time that the machine kept the bot waiting, which is not charged


class _Turn(msgspec.Struct, tag="turn", gc=False):
    """A `turn` message. A struct is quicker to make and to encode than a dict."""

    state: State
    legal: list[Action]
    events: list[Event]
    bank_ms: int


class Fault(Exception):
    """Raised when a bot forfeits a game through its own fault. `diagnosis` is for the bot's author."""

    def __init__(self, reason: str, diagnosis: Diagnosis, timing: Timing | None = None) -> None:
        self.reason, self.diagnosis, self.timing = reason, diagnosis, timing
        self.detail = diagnosis.as_text()
        super().__init__(self.detail)


def start_message(table: Table, key: bytes, seat: int, limits: Limits, params: Params | None = None) -> bytes:
    message = {
        "type": "start",
        "protocol": VERSION,
        "game": table.game.name,
        "game_version": table.game.version,
        "seat": seat,
        "rules": table.game.rules,
        "limits": limits,
        "seed": bot_seed(key, seat),
        "params": params or {},
    }
    return encode(message) + b"\n"


def turn_message(table: Table, seat: int, legal: list[Action], bank_ms: int) -> bytes:
    return encode(_Turn(table.game.view(table.state, seat), legal, table.news(seat), bank_ms)) + b"\n"


def end_message(table: Table, seat: int, winner: int | None, reason: str) -> bytes:
    state: State = {**table.state, "phase": "over", "to_move": None}
    message = {"type": "end", "winner": winner, "reason": reason, "state": state, "events": table.news(seat)}
    return encode(message) + b"\n"


def transcript_line(seat: int, line: bytes | Answer) -> bytes:
    """Return a transcript's JSON line for a message to a bot (bytes), or for a bot's answer (a dict)."""
    if isinstance(line, bytes):
        return b'{"seat":%d,"to_bot":%s}\n' % (seat, line.rstrip())
    try:
        return encode({"seat": seat, "from_bot": line}) + b"\n"
    except (RecursionError, ValueError):
        return encode({"seat": seat, "from_bot": quote(line)}) + b"\n"


def parse_answer(line: bytes) -> Answer | None:
    """Return the answer on a line of a bot's output, or None if the line belongs in its log."""
    if line[:1] != b"{":
        line = line.removeprefix(codecs.BOM_UTF8).lstrip()
        if line[:1] != b"{":
            return None
    try:
        answer: Answer = _decode(line)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        answer = _leniently(line)
    return answer if "action" in answer or "index" in answer or "ready" in answer else None


def _leniently(line: bytes) -> Answer:
    """Parse an answer whose JSON is invalid only for a NaN or broken text. Return {} for any other line."""
    if len(line) > _LONGEST_MENDED or not re.search(rb'"(action|index|ready)"', line):
        return {}
    mended = _NOT_A_NUMBER.sub(lambda found: found[1] or b'"%s"' % found[2], line)
    try:
        answer: Answer = json.loads(mended.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        return {}
    return answer


def check_ready(answer: Answer) -> None:
    """Raise `Fault` unless a bot's answer to the `start` message is `{"ready": true}`, with no move in it."""
    if answer.get("ready") is not True or "action" in answer or "index" in answer:
        raise Fault(
            "protocol",
            Diagnosis(f'The answer to "start" must be {{"ready": true}}, but was {quote(answer)}.'),
        )


def chosen_index(answer: Answer, legal: list[Action]) -> int:
    """Return the index in `legal` of the action that a bot's answer picks, or raise `Fault`."""
    if "ready" in answer or ("action" in answer and "index" in answer):
        raise Fault(
            "protocol",
            Diagnosis(f'The answer to "turn" must hold "action" or "index" alone, but was {quote(answer)}.'),
        )
    if "index" in answer:
        index: int = answer["index"]
        if type(index) is int and 0 <= index < len(legal):
            return index
        raise _illegal(f"The index {quote(index)} is not a whole number from 0 to {len(legal) - 1}.", legal)
    action = answer["action"]
    try:
        # Python takes true for 1, so an equal action must also have the same JSON.
        if encode(legal[index := legal.index(action)]) == encode(action):
            return index
    except (ValueError, RecursionError):
        pass
    try:
        return place_in(legal, action)
    except (ValueError, RecursionError):
        hint = " Is a `return` missing?" if action is None else ""
        raise _illegal(f"The action {quote(action)} is not legal.{hint}", legal) from None


def quote(value: Any) -> str:
    """Return a value as short, printable JSON, for use in a message."""
    try:
        return excerpt(msgspec.json.format(encode(value), indent=0).decode())
    except (RecursionError, ValueError):
        return "(a value too large to show)"


def _illegal(problem: str, legal: list[Action]) -> Fault:
    more = f" and {len(legal) - 4} more" if len(legal) > 4 else ""
    return Fault(
        "illegal",
        Diagnosis(problem, evidence=f"The legal actions were {', '.join(map(quote, legal[:4]))}{more}."),
    )
