"""Runs a notebook's cells as a bot, and stands in for the parts of Jupyter that they may call.

This file is copied into the bot's folder and runs in its sandbox, so it imports only the standard library.
"""

import __future__

import builtins
import linecache
import sys
from types import TracebackType
from typing import Any

# The magics that notebooks are seen to use without their %, which Jupyter allows in a cell of one line.
_AUTOMAGICS = {
    *("autoreload", "cat", "cd", "conda", "cp", "env", "load_ext", "ls", "mamba", "matplotlib", "mkdir"),
    *("mv", "pip", "pwd", "rm", "run", "uv", "who", "whos"),
}
_MOST_SHOWN = 5  # skipped commands, after a crash


class Shell:
    """The stand-in for IPython's shell, which a notebook's `!command` and `%magic` lines call.

    It notes and skips each command, unless the notebook uses the command's output.
    """

    def __init__(self) -> None:
        self.skipped: list[str] = []

    def system(self, command: str) -> None:
        self.skipped.append(f"!{command}")

    def magic(self, line: str) -> None:
        self.skipped.append(f"%{line}".strip())

    def run_line_magic(self, magic_name: str, line: str) -> None:
        self.magic(f"{magic_name} {line}")

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> None:
        self.magic(f"%{magic_name} {line}")

    def show_usage(self) -> None:
        """Skip a lone `?`, which asks for IPython's help."""

    def getoutput(self, command: str) -> list[str]:
        """Run the command of `lines = !command`, and return the lines that it prints."""
        from subprocess import DEVNULL, PIPE, STDOUT, run

        done = run(command, shell=True, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, check=False)
        return done.stdout.decode(errors="replace").splitlines()


shell = Shell()


def run(namespace: dict[str, Any], notebook: str, cells: list[str], defines_get_ipython: bool) -> None:
    """Run a notebook's cells, already plain Python, in order. Tracebacks name the notebook and the cell."""
    vars(builtins)["display"] = _display
    if defines_get_ipython:
        vars(builtins)["get_ipython"] = lambda: shell
    sys.excepthook = _report_crash
    flags = 0
    for number, cell in enumerate(cells, 1):
        if _is_automagic(cell, namespace):
            shell.magic(cell.strip())
            continue
        name = f"{notebook}, code cell {number}"
        linecache.cache[name] = (len(cell), None, f"{cell}\n".splitlines(keepends=True), name)
        code = compile(cell, name, "exec", flags)
        flags = code.co_flags & __future__.annotations.compiler_flag  # it holds for the later cells too
        exec(code, namespace)


def _is_automagic(cell: str, namespace: dict[str, Any]) -> bool:
    """Say whether a cell is an IPython magic command written without its %, such as `pip install numpy`."""
    lines = [line for line in cell.splitlines() if line.strip() and not line.lstrip().startswith("#")]
    name, _, rest = lines[0].strip().partition(" ") if len(lines) == 1 else ("", "", "")
    return name in _AUTOMAGICS and name not in namespace and not rest.lstrip().startswith(("=", ",", ":"))


def _display(*values: object, **_options: object) -> None:
    """Write to the bot's log what Jupyter would show under a cell."""
    for value in values:
        print(repr(value), file=sys.stderr)


def _report_crash(kind: type[BaseException], error: BaseException, frames: TracebackType | None) -> None:
    """Print a traceback without the arena's frames, and any skipped commands that may explain it."""
    import traceback

    frames = frames and frames.tb_next  # the first is the script that calls `run`
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    traceback.print_exception(kind, error, frames)
    if shell.skipped and isinstance(error, NameError | FileNotFoundError):
        commands = ", ".join(f"`{command[:60]}`" for command in shell.skipped[-_MOST_SHOWN:])
        print(f"The arena skipped the notebook's {commands}. Use plain Python instead.", file=sys.stderr)
