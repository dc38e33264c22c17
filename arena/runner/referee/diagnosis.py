"""Puts a bot's timeout or death into words that its author can act on."""

import json
import re
import signal
from contextlib import suppress

from arena.records.protocol import Fault, Timing
from arena.runner.launcher import ExitStatus, LaunchSpec, Resources
from arena.runner.referee.output import Output
from arena.support.text import excerpt, printable

_MISSING_LIBRARY = re.compile(
    r"No module named '([\w.]{1,100})'\s*$"
    r"|Cannot find (?:module|package) '([@\w][\w./-]{0,100})'"
    r"|NoClassDefFoundError: (\w+/[\w/$]{1,200})\n"
)
_WHOLE_FOLDER = "If it is your own, put it beside the bot, and name their folder and not the one file."
# What runtimes say when the kernel holds them to a limit.
_REFUSALS = {
    "processes": r"can't start new thread|unable to create native thread|"
    r"(fork|thread|spawn)(?s:.*)(Resource temporarily unavailable|EAGAIN)",
    "disk": r"(?i)No space left on device",
}


def timeout(allowed: float, timing: Timing, output: Output, unread: bool, starting: bool) -> Fault:
    budget = "start_ms" if starting else "move_ms and what was left of the bank"
    return Fault(
        "timeout",
        f"{_likely_cause(timing.cpu_ms > allowed * 500, output, unread, starting)} "
        f"No answer within {allowed * 1000:,.0f} ms ({budget}): {timing.cpu_ms:,} ms of CPU and "
        f"{timing.wall_ms:,} ms of wall time, of which the machine kept it waiting for "
        f"{timing.waited_ms:,} ms.",
        timing,
    )


def death(status: ExitStatus, spec: LaunchSpec, output: Output, closed: str | None) -> Fault:
    """`closed` is the stream that it was seen to have closed, if any."""
    errors = (
        output.last_errors.decode(errors="replace").replace(spec.folder + "/./", "").replace(spec.folder, ".")
    )
    if limit := status.limit_exceeded or _refused_by_kernel(status, errors):
        return Fault(limit, _too_much(limit, spec.resources))
    errors = re.sub(r"(?m)^ +at .*node:internal/.*\n", "", errors)  # Node's own frames bury the cause
    tail = printable("\n".join(errors.strip().splitlines()[-12:]))
    words = f" The end of its stderr:\n{tail}" if tail else " It wrote nothing to stderr."
    return Fault(
        "crash", f"{_how_it_ended(status.code, closed)}{_likely_fix(status.code, errors, spec)}{words}"
    )


def _refused_by_kernel(status: ExitStatus, errors: str) -> str | None:
    """A bot may die of a refusal, and so give back what it held, before the supervisor has looked."""
    refusals = (limit for limit, words in _REFUSALS.items() if re.search(words, errors))
    return next((limit for limit in refusals if limit in status.kernel_limits), None)


def _too_much(limit: str, resources: Resources) -> str:
    return {
        "memory": f"The bot's processes needed more than {resources.memory_mb:,} MB of memory. "
        "Keep less in memory, or raise --memory-mb.",
        "processes": f"The bot ran more than {resources.tasks} processes and threads. "
        "It has one core, so use fewer.",
        "disk": f"The bot's scratch folder went over {resources.disk_mb} MB or {resources.files:,} files. "
        "Write less.",
    }[limit]


def _likely_cause(busy: bool, output: Output, unread: bool, starting: bool) -> str:
    if b"(Pdb)" in output.unfinished + output.last_errors:
        return "It stopped in the debugger. Remove breakpoint(), or use `arena replay --debug`."
    if _has_spread_an_answer(output):
        return (
            "It printed an answer over several lines. Print each answer on one line, with no indentation "
            "(in Python, json.dumps without indent)."
        )
    if re.match(rb'[^{]*[^{\s]\s*\{\s*"(ready|action|index)"', output.last_chatter):
        return f"It wrote {_shown(output.last_chatter)}. Put nothing before an answer, not even a prompt."
    if output.unfinished.strip():
        return f"It wrote {_shown(bytes(output.unfinished))} and no newline. End each answer with one."
    if line := output.last_chatter:
        if re.match(rb"\s*\{\s*'", line):
            return f"Its last line, {_shown(line)}, is not JSON. Print json.dumps(answer), not the dict."
        if not busy:
            wanted = '{"ready": true}' if starting else '{"action": …} or {"index": …}'
            return (
                f"Its last line was {_shown(line)}. An answer is {wanted}, in JSON, alone on a flushed line."
            )
    if busy:
        return "It was still computing. Do less work, or look for an endless loop."
    if unread:
        return "Nothing came, and it had not read the message. Read stdin a line at a time, and do not block."
    return (
        "Nothing came. Flush stdout after each answer (in Python, print(…, flush=True)). Answer each line "
        "as it comes, without sleeping or waiting for the end of input."
    )


def _has_spread_an_answer(output: Output) -> bool:
    """Lines that are no answer go to the log, so it is there that the pieces lie."""
    if not output.last_chatter:
        return False
    text = "".join(entry.text for entry in output.log.entries(0)[-1:])
    text += output.unfinished[:1000].decode(errors="replace")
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


def _likely_fix(status: int | None, errors: str, spec: LaunchSpec) -> str:
    if missing := _MISSING_LIBRARY.search(errors):
        return (
            f" It needs the library {missing[missing.lastindex or 0]}, which this arena does not offer "
            f"(it has: {spec.environment.get('ARENA_LIBRARIES')}). {_WHOLE_FOLDER} "
            "Otherwise ask the organiser to add it to ARENA_LIBRARIES."
        )
    if re.search(r"multiprocessing/(managers|forkserver|connection)(?s:.*)Operation not permitted", errors):
        return (
            " The Landlock sandbox allows no Unix socket, which multiprocessing needs for a Manager and for "
            'its "forkserver". Use multiprocessing.get_context("fork"), with a Pool, Queue, Pipe or Value.'
        )
    if re.search(r"SemLock\((?s:.*)Permission denied", errors):
        return " On this machine the sandbox has no /dev/shm, which multiprocessing needs. Use threads."
    if re.search(r"FileNotFoundError|ENOENT|Cannot find module", errors):
        return f" A file is missing. {_WHOLE_FOLDER}"
    if re.search(r"/arena/games/.*'NoneType'", errors, re.DOTALL):
        return " Part of turn.state is hidden. Look ahead from turn.game.sample(turn.state, turn.rng)."
    if re.search("Operation not permitted|Permission denied|Read-only file system", errors):
        return (
            " The sandbox allows no network, reading only the bot's own folder, and writing only in $TMPDIR."
        )
    if status == 0:
        return " A bot must go on reading messages until its input ends. The SDK's run(decide) does so."
    return ""


def _shown(line: bytes) -> str:
    return f"`{excerpt(line[:1000].decode(errors='replace').strip())}`"
