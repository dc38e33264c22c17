"""Works out why a bot ran out of time or crashed, and what its author can do about it."""

import json
import re
import signal
import sys
from contextlib import suppress

from msgspec.structs import replace

from arena.bots.missing_tools import COMMAND_NOT_FOUND
from arena.errors import Hint
from arena.records.check_report import Diagnosis
from arena.records.protocol import Fault, Limits, Timing, parse_answer
from arena.runner.launcher import ExitStatus, LaunchSpec, Resources
from arena.runner.referee.error_lines import crash_line
from arena.runner.referee.output import Output
from arena.support.text import excerpt, printable

_MISSING_LIBRARY = re.compile(
    r"No module named '([\w.]{1,100})'\s*$"
    r"|Cannot find (?:module|package) '([@\w][\w./-]{0,100})'"
    r"|NoClassDefFoundError: (\w+/[\w/$]{1,200})\n"
)
_WHOLE_FOLDER = "If it is your own, put it in one folder with the bot, and give the arena the whole folder."
# Stack frames inside Node and inside the SDK, which bury the cause.
_FOREIGN_FRAMES = re.compile(r'^ +at .*node:internal/.*\n|^( +)File "/.*/arena/sdk\.py".*\n(\1 .*\n)*', re.M)
# Errors that a bot may get only because it was written for another version of Python.
_PYTHON_SYNTAX = re.compile(r"SyntaxError: .*, line \d+\)$")
_NOT_IN_MODULE = re.compile(r"(?:cannot import name '\w+' from|AttributeError: module) '(\w+)")
_NEWER_MODULES = ("annotationlib", "compression", "concurrent.interpreters", "string.templatelib")
_NEWER_RUNTIME = re.compile(r"UnsupportedClassVersionError|version .(GLIBC|GLIBCXX|CXXABI)_[\d.]+' not found")
# What runtimes say when the kernel holds them to a limit.
_REFUSALS = {
    "processes": r"can't start new thread|unable to create native thread|"
    r"(fork|thread|spawn)(?s:.*)(Resource temporarily unavailable|EAGAIN)",
    "disk": r"(?i)No space left on device",
}


def timeout(allowed: float, timing: Timing, output: Output, unread: bool, starting: bool) -> Fault:
    """Return the fault of a bot that gave no answer within `allowed` seconds."""
    setting = " (start_ms)" if starting else ""
    evidence = (
        f"No answer within {allowed * 1000:,.0f} ms{setting}: {timing.cpu_ms:,} ms of CPU and "
        f"{timing.wall_ms:,} ms of wall time, of which the machine kept it waiting for "
        f"{timing.waited_ms:,} ms."
    )
    likely = _why_no_answer(timing.cpu_ms > allowed * 500, output, unread, starting)
    return Fault("timeout", replace(likely, evidence=evidence), timing)


def with_move_limit(fault: Fault, limits: Limits, bank_left: float) -> Fault:
    """Add to a move's timeout a sentence on how move_ms and the time bank made up its limit.

    `bank_left` is the seconds that were left in the bank, on which slow moves draw.
    """
    limit = (
        f"That limit was the {limits.move_ms:,} ms of each move (move_ms), plus the "
        f"{bank_left * 1000:,.0f} ms left of the game's bank of {limits.bank_ms:,} ms (bank_ms), "
        "on which slower moves draw."
    )
    evidence = f"{fault.diagnosis.evidence} {limit}"
    return Fault(fault.reason, replace(fault.diagnosis, evidence=evidence), fault.timing)


def death(status: ExitStatus, spec: LaunchSpec, output: Output, closed: str | None) -> Fault:
    """Return the fault, with its diagnosis, of a bot that exited, was killed, or closed a stream.

    `closed` is "stdin" or "stdout" if the bot was seen to close it.
    """
    errors = (
        output.last_errors.decode(errors="replace").replace(spec.folder + "/./", "").replace(spec.folder, ".")
    )
    if limit := status.limit_exceeded or _refused_by_kernel(status, errors):
        return Fault(limit, _limit_exceeded(limit, spec.resources))
    # After a clean exit or a signal from outside the runtime, an error in the log is one that it survived.
    has_failed = status.code is None or status.code > 0 or status.code == -signal.SIGABRT
    error = crash_line(errors) if has_failed else ""
    errors = _FOREIGN_FRAMES.sub("", errors)
    tail = printable("\n".join(errors.strip().splitlines()[-12:]))
    advice = _version_advice(error, errors)
    remedy, hint = (advice, None) if advice else _likely_fix(status.code, error, errors, spec)
    cause = f"The bot crashed with {error.rstrip('.')}." if error else _how_it_ended(status.code, closed)
    evidence = "" if tail else "It wrote nothing to stderr."
    return Fault("crash", Diagnosis(cause, remedy, evidence, tail, hint, error))


def _refused_by_kernel(status: ExitStatus, errors: str) -> str | None:
    """Return "processes" or "disk" if a bot's stderr shows that it died of that limit of the kernel's.

    A bot that dies gives back what it held, so the supervisor may never see it over the limit.
    """
    refusals = (limit for limit, words in _REFUSALS.items() if re.search(words, errors))
    return next((limit for limit in refusals if limit in status.kernel_limits), None)


def _limit_exceeded(limit: str, resources: Resources) -> Diagnosis:
    return {
        "memory": Diagnosis(
            f"The bot's processes needed more than {resources.memory_mb:,} MB of memory.",
            "Keep less in memory.",
            hint="memory_limit",
        ),
        "processes": Diagnosis(
            f"The bot ran more than {resources.tasks} processes and threads.",
            "It has one core, so use fewer.",
        ),
        "disk": Diagnosis(
            f"The bot's scratch folder went over {resources.disk_mb} MB or {resources.files:,} files.",
            "Write less.",
        ),
    }[limit]


def _why_no_answer(busy: bool, output: Output, unread: bool, starting: bool) -> Diagnosis:
    """Return the likeliest reason for a timeout, from what the bot had written and read."""
    unfinished, last_line, logged = bytes(output.unfinished), output.last_chatter, output.log.this_turn()
    if b"(Pdb)" in unfinished + output.last_errors:
        return Diagnosis("It stopped in the debugger.", "Remove breakpoint().", hint="debugger")
    if last_line and _has_spread_an_answer(logged + unfinished[:1000].decode(errors="replace")):
        return Diagnosis(
            "It printed an answer over several lines.",
            "Print each answer on one line, with no indentation (in Python, json.dumps without indent).",
        )
    if re.match(rb'[^{]*[^{\s]\s*\{\s*"(ready|action|index)"', last_line):
        return Diagnosis(f"It wrote {_shown(last_line)}.", "Put nothing before an answer, not even a prompt.")
    if parse_answer(unfinished):
        return Diagnosis(f"It wrote {_shown(unfinished)} and no newline.", "End each answer with one.")
    if re.match(rb"\s*\{\s*'(ready|action|index)'", last_line):
        return Diagnosis(
            f"Its last line, {_shown(last_line)}, is not JSON.", "Print json.dumps(answer), not the dict."
        )
    if busy:
        return Diagnosis(
            "It ran out of time while it was still computing.", "Do less work, or look for an endless loop."
        )
    if error := crash_line(logged):
        return Diagnosis(
            f"It gave no answer after {error.rstrip('.')}.",
            "Fix that error. The bot kept running after it, as one with several threads does.",
        )
    if line := unfinished.strip() or last_line:
        wanted = '{"ready": true}' if starting else '{"action": …} or {"index": …}'
        return Diagnosis(
            f"Its last line was {_shown(line)}.", f"An answer is {wanted}, in JSON, alone on a flushed line."
        )
    if unread and starting:
        return Diagnosis(
            "It ran out of time while starting, and had not read the first message.",
            "Look for a sleep or a wait in what it does first, including what it imports.",
        )
    if unread:
        return Diagnosis(
            "It ran out of time, and had not read the message.",
            "Go straight back to reading stdin after each answer, a line at a time.",
        )
    return Diagnosis(
        "It ran out of time while it was sleeping or waiting.",
        "Time asleep counts, so remove any sleep. A bot that does not use the SDK must also flush stdout "
        "after each answer, and answer each line as it comes, without waiting for the end of input.",
    )


def _has_spread_an_answer(text: str) -> bool:
    """Say whether some text from a bot's log holds an answer that is spread over several lines."""
    for brace in list(re.finditer(r"(?m)^[\ufeff \t]*(\{)", text))[-100:]:
        with suppress(ValueError, RecursionError):
            value, end = json.JSONDecoder().raw_decode(text, brace.start(1))
            if "\n" in text[brace.start(1) : end] and value.keys() & {"ready", "action", "index"}:
                return True
    return False


def _how_it_ended(status: int | None, closed: str | None) -> str:
    if status is None:
        return f"The bot closed its {closed or 'stdin or stdout'}, which must stay open between messages."
    if status >= 0:
        return f"The bot exited with status {status}."
    name = signal.Signals(-status).name if -status in list(signal.Signals) else str(-status)
    return f"The bot was killed by signal {name}."


def _version_advice(error: str, errors: str) -> str:
    """Return advice if a crash suggests that the bot needs another version of Python, Java or libc."""
    lacking, missing = _NOT_IN_MODULE.search(error), _MISSING_LIBRARY.search(errors)
    if (
        _PYTHON_SYNTAX.match(error)
        or (lacking and lacking[1] in sys.stdlib_module_names)
        or (missing and missing[1] in _NEWER_MODULES)
    ):
        return (
            f"This arena runs Python {sys.version_info.major}.{sys.version_info.minor}. If the bot works on "
            "your computer, it may use the syntax or the standard library of another version."
        )
    if _NEWER_RUNTIME.search(errors):
        return (
            "The bot was compiled for a newer Java or C library than this arena has. Hand in its source "
            "code. Or compile a jar for an older Java, and link an executable statically."
        )
    return ""


def _likely_fix(status: int | None, error: str, errors: str, spec: LaunchSpec) -> tuple[str, Hint | None]:
    """Return (advice, hint) for a crash that shows a common mistake, or ("", None).

    `error` is the one that the bot died of, if that is known. Its stderr, `errors`, may hold earlier ones.
    """
    if re.search(r", in evaluator\n( .*\n)*ModuleNotFoundError|No module named 'arena\.\S*evaluator", errors):
        return (
            "Bots are not given a game's evaluator, on purpose: the arena judges their moves with it. "
            "Write your own way to score a position."
        ), None
    if missing := _MISSING_LIBRARY.search(errors):
        return (
            f"It needs the library {missing[missing.lastindex or 0]}, which this arena does not offer "
            f"(it has: {spec.environment.get('ARENA_LIBRARIES')}). {_WHOLE_FOLDER} "
            "Otherwise ask the organiser to offer it."
        ), "missing_library"
    if re.search(r"multiprocessing/(managers|forkserver|connection)(?s:.*)Operation not permitted", errors):
        return (
            "The Landlock sandbox allows no Unix socket, which multiprocessing needs for a Manager and for "
            'its "forkserver". Use multiprocessing.get_context("fork"), with a Pool, Queue, Pipe or Value.'
        ), None
    if re.search(r"SemLock\((?s:.*)Permission denied", errors):
        return "On this machine the sandbox has no /dev/shm, which multiprocessing needs. Use threads.", None
    if re.search(r"FileNotFoundError|ENOENT|Cannot find module", error or errors):
        return f"A file is missing. {_WHOLE_FOLDER}", "missing_file"
    if re.search(r"/arena/games/.*'NoneType'", errors, re.DOTALL):
        return "Part of turn.state is hidden. Look ahead from turn.game.sample(turn.state, turn.rng).", None
    if re.search("Operation not permitted|Permission denied|Read-only file system", error or errors):
        return (
            "The sandbox allows no network, reading only the bot's own folder, and writing only in $TMPDIR."
        ), None
    if status == COMMAND_NOT_FOUND and not errors.strip():
        return "A shell exits with that status if it cannot find a command.", "missing_tool"
    if status == 0:
        return "A bot must go on reading messages until its input ends. The SDK's run(decide) does so.", None
    return "", None


def _shown(line: bytes) -> str:
    return f"`{excerpt(line[:1000].decode(errors='replace').strip())}`"
