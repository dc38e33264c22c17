"""Checks someone's own program for a game's rules against test vectors. See docs/sdk.md.

A vector is a state of the game, with what the arena's rules say can follow it.
"""

import json
import math
import signal
import subprocess
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import zip_longest
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, NamedTuple, cast

import psutil

from arena.errors import ArenaError
from arena.games import Game
from arena.reports.vectors import Coverage, make_vectors
from arena.support import shell
from arena.support.tables import Row
from arena.support.text import excerpt

LONGEST_ANSWER = 64 * 2**20  # bytes, beyond the length of the vector itself
_TOLERANCE = 1e-5  # This allows for the six significant digits that C++ prints by default.
_SHOWN_WHOLE = 200  # A list that is no longer than this as JSON is shown whole when it differs.
_NOTHING = object()


class _Fault(ArenaError):
    """What the program did wrong at one vector, as the end of a sentence about it."""


class _Difference(NamedTuple):
    path: tuple[str | int, ...]
    expected: Any
    given: Any


def check_rewrite(
    game: Game, command: str, seconds: float, fewest: int | None = None
) -> tuple[int, Coverage]:
    """Give a program each vector's rules and state, and raise ArenaError at its first wrong answer.

    Return the number of vectors, and what they cover. The program has `seconds` for each answer.
    """
    with closing(_Program(command, seconds)) as program:
        lines, coverage = make_vectors(game, fewest)
        number = 0
        for number, line in enumerate(lines, 1):
            expected = json.loads(line)
            question = {key: expected.pop(key) for key in ("rules", "state")}
            sent = json.dumps(question, separators=(",", ":"))
            try:
                _compare(expected, _parsed(program.ask(sent, len(line) + LONGEST_ANSWER)))
            except _Fault as fault:
                where = f"At vector {number:,}, in the phase {question['state']['phase']}"
                problem = f"{where}, the program {fault}\nIt was sent this line:\n{sent}"
                raise ArenaError(problem, fault.hint) from None
    return number, coverage


class _Program:
    """The user's own program, which answers a line with a line. Its stderr is the arena's."""

    def __init__(self, command: str, seconds: float) -> None:
        self._seconds = seconds
        self._process = _start(command)
        self._questions: SimpleQueue[tuple[str, int] | None] = SimpleQueue()
        self._answers: SimpleQueue[bytes] = SimpleQueue()
        Thread(target=self._converse, daemon=True).start()  # Either pipe can block for ever.

    def ask(self, line: str, longest: int) -> bytes:
        self._questions.put((line, longest))
        try:
            answer = self._answers.get(timeout=self._seconds)
        except Empty:
            raise _Fault(
                f"gave no answer in {self._seconds:g} s. It must end each answer with a newline, and flush "
                "its output.",
                "more_seconds",
            ) from None
        if answer.endswith(b"\n"):
            return answer
        if len(answer) == longest:
            raise _Fault(f"printed {longest:,} bytes with no newline. It must answer with one line of JSON.")
        raise _Fault(f"{self._ending()} It must answer each line with a whole line, until its input ends.")

    def close(self) -> None:
        """End the program's input. If it runs on, kill it and any processes that it has started."""
        self._questions.put(None)
        try:
            self._process.wait(min(self._seconds, 1))
        except subprocess.TimeoutExpired:
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(self._process.pid).children(recursive=True):
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
            self._process.kill()
            self._process.wait()

    def _converse(self) -> None:
        questions, answers = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        with suppress(OSError), questions, answers:
            for line, longest in iter(self._questions.get, None):
                with suppress(OSError):  # A program that has ended may still have printed something.
                    questions.write(line.encode() + b"\n")
                    questions.flush()
                self._answers.put(answers.readline(longest))

    def _ending(self) -> str:
        try:
            status = self._process.wait(self._seconds)
        except subprocess.TimeoutExpired:
            return "closed its output."
        if status < 0:
            return f"crashed with signal {-status} ({signal.strsignal(-status)})."
        return f"exited with status {status}."


def _start(command: str) -> "subprocess.Popen[bytes]":
    try:
        words = shell.split(command)
    except ValueError:
        raise ArenaError(f"The command {command} has an unfinished quote or escape. Complete it.") from None
    if not words:
        raise ArenaError("The command is empty. Give one that runs your program, such as ./rules.")
    try:
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise ArenaError(
            f"{words[0]} cannot be run: {error.strerror}. Give a command that runs your built program, "
            'such as ./rules or "node rules.js".'
        ) from None


def _parsed(answer: bytes) -> Row:
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(answer), dict):
            return value
    shown = excerpt(answer[:1000].decode(errors="replace").rstrip()) or "(an empty line)"
    raise _Fault(
        "printed a line that is not a JSON object. It must print each answer on one line, and all else on "
        f"stderr.\nIt printed: {shown}"
    )


def _compare(expected: Row, answer: Row) -> None:
    # `view` comes last, as a mistake in the moves matters more.
    for key in sorted(expected, key=lambda key: key == "view"):
        for path, right, given in _differences((key,), expected[key], answer.get(key, _NOTHING)):
            place = key + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path[1:])
            raise _Fault(
                f"differs at {excerpt(place)}{_cause(expected, path)}.\n"
                f"Expected: {_shown(right)}\nGot:      {_shown(given)}"
            )


def _differences(path: tuple[str | int, ...], expected: Any, given: Any) -> Iterator[_Difference]:
    """Yield the places where two JSON values differ. The order of keys does not count."""
    if isinstance(expected, dict) and isinstance(given, dict):
        for key in expected | given:
            yield from _differences((*path, key), expected.get(key, _NOTHING), given.get(key, _NOTHING))
    elif isinstance(expected, list) and isinstance(given, list):
        for index, pair in enumerate(zip_longest(expected, given, fillvalue=_NOTHING)):
            for difference in _differences((*path, index), *pair):
                is_short = len(path) > 1 and len(json.dumps(expected)) <= _SHOWN_WHOLE
                yield _Difference(path, expected, given) if is_short else difference
    elif not _is_same(expected, given):
        yield _Difference(path, expected, given)


def _is_same(expected: Any, given: Any) -> bool:
    if isinstance(expected, float) and isinstance(given, float):
        return math.isclose(expected, given, rel_tol=_TOLERANCE)
    return bool(expected == given) and isinstance(expected, bool) == isinstance(given, bool)


def _cause(expected: Row, path: tuple[str | int, ...]) -> str:
    """Name the action or the faces that lead to the part of a vector at `path`, if any do."""
    match path:
        case ("after", int(index), *_) if index < len(expected["legal"]):
            return f", after the action {_shown(expected['legal'][index])}"
        case ("outcomes", int(index), "state" | "chance", *_):
            return f", for the faces {_shown(expected['outcomes'][index]['faces'])}"
        case ("legal", int(index), _, *_):
            return f", in the action {_shown(expected['legal'][index])}"
    return ""


def _shown(value: Any) -> str:
    return "nothing" if value is _NOTHING else excerpt(json.dumps(value), 400)
