"""Sorts a bot's output into answers and log text, using a bounded amount of memory."""

from collections import deque

from arena.records.check_report import Diagnosis
from arena.records.protocol import LONGEST_LINE, Answer, Fault, encode, parse_answer
from arena.records.record import LOG_KB, LogEntry
from arena.records.remarks import Remark, remark_in

REMARKS_PER_LOG = 8  # remarks may take this many times a log's bytes
MOST_CHATTER_BYTES = 8 << 20  # chatter is the lines on stdout that are not answers; counted per answer
MOST_CHATTER_LINES = 50_000
_TAIL = 2000  # bytes of stderr that are kept to explain a crash


class Log:
    """One bot's log and remarks for one game. A log over `kb` KiB keeps only its start and its end."""

    def __init__(self, kb: int = LOG_KB) -> None:
        self.turn = 0
        self.remarks: list[Remark] = []
        self._half, self._remarks_room = kb * 512, kb * 1024 * REMARKS_PER_LOG
        self._head: list[tuple[int, bytes]] = []
        self._tail: deque[tuple[int, bytes]] = deque()
        self._head_room, self._tail_size, self._cut = self._half, 0, 0

    def add(self, data: bytes) -> None:
        if self._head_room:
            self._head.append((self.turn, kept := data[: self._head_room]))
            self._head_room -= len(kept)
            data = data[len(kept) :]
        if data:
            self._tail.append((self.turn, data))
            self._tail_size += len(data)
        while (excess := self._tail_size - self._half) > 0:
            turn, oldest = self._tail.popleft()
            if len(oldest) > excess:
                self._tail.appendleft((turn, oldest[excess:]))
            self._tail_size -= min(excess, len(oldest))
            self._cut += min(excess, len(oldest))

    def add_remark(self, answer: Answer, seat: int) -> None:
        if self._remarks_room > 0 and (remark := remark_in(answer, seat, self.turn)):
            self.remarks.append(remark)
            self._remarks_room -= len(encode(remark))

    def this_turn(self) -> str:
        """Return the kept text of the current turn."""
        return "".join(entry.text for entry in self.entries(0) if entry.turn == self.turn)

    def entries(self, seat: int) -> list[LogEntry]:
        """Return the kept text, as one entry for each turn on which the bot wrote."""
        gap = [(self._tail[0][0], f"\n[{self._cut:,} bytes cut]\n".encode())] if self._cut else []
        by_turn: dict[int, bytes] = {}
        for turn, data in [*self._head, *gap, *self._tail]:
            by_turn[turn] = by_turn.get(turn, b"") + data
        texts = {
            turn: data.replace(b"\r\n", b"\n").decode(errors="replace") for turn, data in by_turn.items()
        }
        return [LogEntry(seat, turn, text) for turn, text in texts.items()]


class Output:
    """Receives a bot's stdout and stderr, and keeps its answers and the evidence for diagnosing a fault."""

    def __init__(self) -> None:
        self.log = Log()
        self.answers: list[Answer] = []
        self.unfinished = bytearray()  # stdout since its last newline
        self.last_chatter = b""  # the last line of chatter since the last answer
        self.last_errors = b""
        self._chatter_bytes = self._chatter_lines = 0

    def add_stdout(self, data: bytes) -> None:
        *lines, rest = data.split(b"\n")
        if self.unfinished and lines:
            lines[0] = bytes(self.unfinished) + lines[0]
            self.unfinished.clear()
        for line in lines:
            if len(line) > LONGEST_LINE:
                raise _long_line()
            if (answer := parse_answer(line)) is not None:
                self.answers.append(answer)
                self.last_chatter, self._chatter_bytes, self._chatter_lines = b"", 0, 0
            else:
                self._add_chatter(line)
        if rest:
            self.unfinished += rest
            if len(self.unfinished) > LONGEST_LINE:
                raise _long_line()

    def add_stderr(self, data: bytes) -> None:
        self.log.add(data)
        self.last_errors = (self.last_errors + data[-_TAIL:])[-_TAIL:].replace(b"\r\n", b"\n")

    def _add_chatter(self, line: bytes) -> None:
        self._chatter_bytes += len(line)
        self._chatter_lines += 1
        if self._chatter_bytes > MOST_CHATTER_BYTES or self._chatter_lines > MOST_CHATTER_LINES:
            raise Fault(
                "output",
                Diagnosis(
                    f"The bot flooded stdout: over {MOST_CHATTER_LINES:,} lines or "
                    f"{MOST_CHATTER_BYTES >> 20} MiB with no answer among them.",
                    "Look for a print in a loop, and send debug text to stderr.",
                ),
            )
        if line.strip():
            self.last_chatter = line
            self.log.add(line + b"\n")


def _long_line() -> Fault:
    return Fault(
        "output",
        Diagnosis(
            f"The bot wrote a line of over {LONGEST_LINE >> 20} MiB.", "End each answer with a newline."
        ),
    )
