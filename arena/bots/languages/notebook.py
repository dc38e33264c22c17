"""Jupyter notebooks: reads their cells, and has IPython translate its own syntax into plain Python."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from arena.bots.languages import notebook_runner
from arena.bots.languages.base import MOST_STARTS, Changes
from arena.bots.packages import checked_path
from arena.errors import ArenaError
from arena.support.syntax import parse_python
from arena.support.text import decode, excerpt

_RUNNER = "_arena_notebook"  # the name under which a bot's folder gets notebook_runner.py
_MOST_WORK = 2_000_000 // MOST_STARTS  # characters that IPython may read for one notebook
_MOST_PASSES = 400  # over one cell. IPython makes one for each command, and raises at 500
_WRITEFILE = re.compile(r"\s*%%writefile[ \t]+(\S+).*\n")
_RUNS_ITS_BODY = re.compile(r"\A(\s*)%%(?:time|capture)\b.*")
_TIMED = re.compile(r"""get_ipython\(\)\.run_line_magic\('time', ('.+'|".+")\)$""")


class _Cell(msgspec.Struct):
    cell_type: str = ""
    source: str | list[str] = ""


class _Kernel(msgspec.Struct):
    language: str = "python"


class _Metadata(msgspec.Struct):
    kernelspec: _Kernel = msgspec.field(default_factory=_Kernel)


class _Notebook(msgspec.Struct):
    cells: list[_Cell]
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)


def code_cells(data: bytes, path: str) -> list[str]:
    """Return the source of a Python notebook's code cells."""
    try:
        read = msgspec.json.decode(decode(data), type=_Notebook)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ArenaError(
            f"{excerpt(path)} is not a notebook that can be read ({excerpt(str(error))}). Save it again."
        ) from None
    if not (language := read.metadata.kernelspec.language).lower().startswith("python"):
        raise ArenaError(
            f"{excerpt(path)} is in {excerpt(language, 40)}. Only a Python notebook can be a bot."
        )
    return ["".join(cell.source).replace("\r\n", "\n") for cell in read.cells if cell.cell_type == "code"]


def as_scripts(data: bytes, path: str) -> tuple[list[str], Changes]:
    """Return the scripts that may start a notebook's bot, the likeliest first, and the files to write.

    The first script runs the notebook's cells. The others are those that its `%%writefile` cells make.
    """
    changes: Changes = {}
    translator = _Translator()
    cells = code_cells(data, path)
    translated = []
    for code in cells:
        if written := _WRITEFILE.match(code):
            changes[checked_path(written[1])] = code[written.end() :].encode()
        translated.append("" if written else translator.to_python(_RUNS_ITS_BODY.sub(r"\1", code)))
    scripts = [f"{path}.py", *[name for name in changes if name.endswith(".py")][:MOST_STARTS]]

    # A notebook that calls get_ipython() under `try` is asking whether it is in Jupyter, and it is not.
    defines_get_ipython = not any("get_ipython" in code and "try:" in code for code in cells)
    # This import makes the fork server start the notebook.
    lines = ["import arena.sdk"] if any("arena.sdk" in code for code in cells) else []
    lines += [
        f"import {_RUNNER}",
        f"{_RUNNER}.run(globals(), {path!r}, {translated!r}, {defines_get_ipython})",
    ]
    changes[scripts[0]] = "\n".join(lines).encode()
    changes[str(PurePosixPath(path).with_name(f"{_RUNNER}.py"))] = Path(notebook_runner.__file__).read_bytes()
    return scripts, changes


class _Translator:
    """Translates the IPython syntax in one notebook's cells into plain Python.

    The work is limited, because this runs on untrusted text outside the sandbox.
    """

    def __init__(self) -> None:
        self._work_left = _MOST_WORK

    def to_python(self, cell: str) -> str:
        """Return a notebook's cell as plain Python, with the same line numbers.

        Once the notebook's limit on work is reached, the rest is left untranslated.
        """
        lines = f"{cell}\n".splitlines(keepends=True)
        if not self._can_read(lines) or parse_python(cell):
            return cell
        original = set(lines)
        # What IPython cannot read is left for Python, whose error names the cell and the line.
        with (
            suppress(SyntaxError, ValueError, IndexError, AssertionError),
            warnings.catch_warnings(action="ignore"),
        ):
            for step in self._steps(lines):
                lines = step
        return "".join(line if line in original else _for_runner(line) for line in lines)

    def _steps(self, lines: list[str]) -> Iterator[list[str]]:
        """Yield a cell's lines after each of the steps of IPython's `transform_cell`."""
        from IPython.core.inputtransformer2 import TransformerManager  # slow, and plain cells need none

        ipython: Any = TransformerManager()  # type: ignore[no-untyped-call]
        count = len(lines)
        for transform in ipython.cleanup_transforms:
            lines = transform(lines)
        blank = ["\n"] * (count - len(lines))  # the lines that IPython took off the top
        for transform in ipython.line_transforms:
            lines = transform(lines)
        yield (lines := blank + lines)
        for _ in range(_MOST_PASSES):
            if not self._can_read(lines):
                return
            has_changed, changed = ipython.do_one_token_transform(lines)
            if not has_changed:
                return
            # A command that went on after a backslash is now one line, so blank lines make up for the rest.
            place = next((n + 1 for n, line in enumerate(changed) if line != lines[n]), 0)
            yield (lines := changed[:place] + ["\n"] * (len(lines) - len(changed)) + changed[place:])

    def _can_read(self, lines: list[str]) -> bool:
        """Charge one pass of IPython over `lines` to the limit on work, or return False if it is too much."""
        work = sum(len(line) + len(line) ** 2 // 1000 for line in lines)  # a long line takes quadratic time
        if work > self._work_left:
            return False
        self._work_left -= work
        return True


def _for_runner(line: str) -> str:
    """Rewrite a line that IPython translated, so that it calls `notebook_runner.shell`, not `get_ipython()`.

    `%time STATEMENT` becomes the bare statement.
    """
    with suppress(SyntaxError, ValueError):
        line = _TIMED.sub(lambda timed: str(ast.literal_eval(timed[1])), line)
    return line.replace("get_ipython().", f"{_RUNNER}.shell.", 1)
