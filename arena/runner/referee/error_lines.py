"""Picks the one line that says why a bot crashed or did not build, out of all that was printed."""

import re

from arena.support.text import excerpt

_LONGEST = 400
_PYTHON_FRAME = re.compile(r' +File "(?:\./)?(.*)", line (\d+)')
_PYTHON_EXCEPTION = re.compile(r"[\w.<>]+(: .*)?")
# Each form is one that a runtime prints as it dies. A bot's own "Error: …" in its log has none of them.
_FATAL_ERROR = re.compile(
    r"^(\w*Error\b.*(?=\n +at |\nRequire stack:)"  # Node
    r"|Exception in thread .*|Error: (Could not find or load main class|LinkageError) .*"  # Java
    r"|panic: .*|fatal error: .*"  # Go
    r"|thread .{1,100} panicked at .*(\n.*)?"  # Rust
    r"|terminate called .*(\n +what\(\): .*)?|.*: Assertion .*)",  # C++ and C
    re.MULTILINE,
)
_COMPILER_ERROR = re.compile(
    r"^(.*\berror(\[\w+\]| TS\d+)?: .*|\S+\.go:\d+:\d+: .*|.*undefined reference .*)$", re.MULTILINE
)


def crash_line(stderr: str) -> str:
    """Return the error that a program died of, if its runtime reported one."""
    fatal = [found[0] for found in _FATAL_ERROR.finditer(stderr)]
    return _python_exception(stderr) or _one_line(fatal[-1] if fatal else "")


def build_error_line(output: str) -> str:
    """Return a failed build's key line: a Python exception, a compiler's first error, or else a crash."""
    first = _COMPILER_ERROR.search(output)
    return _python_exception(output) or (_one_line(first[0]) if first else crash_line(output))


def _python_exception(output: str) -> str:
    """Return the last Python traceback's exception, with the bot's own file and line, or ""."""
    exception, place, in_traceback = "", "", False
    for line in output.splitlines():
        if frame := _PYTHON_FRAME.match(line):
            in_traceback = True
            if not re.match(r"[/<]|[A-Za-z]:\\", frame[1]):
                place = f" ({excerpt(frame[1])}, line {frame[2]})"
        elif in_traceback and not line.startswith(" "):
            if _PYTHON_EXCEPTION.fullmatch(line):
                exception = _one_line(line) + place
            place, in_traceback = "", False
    return exception


def _one_line(text: str) -> str:
    return excerpt(" ".join(text.split()).removeprefix("./"), _LONGEST)
