"""Runs a Python bot's source in this process, and explains its faults. This file runs in the browser."""

import ast
import gc
import io
import json
import linecache
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from types import ModuleType
from typing import Any, NoReturn

from arena import sdk
from arena.games import Event
from arena.games.actions import place_in
from arena.games.table import Table

_LONGEST_PRINT = 2000  # characters kept from one move
_MOST_LISTED = 40  # legal actions in the message about an illegal one


class BotFailure(Exception):
    """A bot has failed. `line` is the line of its source to point at, if there is one."""

    def __init__(self, headline: str, detail: str = "", line: int | None = None) -> None:
        super().__init__(headline)
        self.headline, self.detail, self.line = headline, detail, line

    def as_json(self) -> dict[str, Any]:
        return {"headline": self.headline, "detail": self.detail, "line": self.line}


class ScriptBot:
    """A bot's script, run as far as its call to `run`.

    `python` is the arena's own version of Python, which may be older than the browser's.
    """

    def __init__(self, source: str, filename: str, python: tuple[int, int]) -> None:
        self._filename, self._printed = filename, _Printed()
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        self._decide = self._load(source, python)

    def choose(self, table: Table, events: list[Event], rng: Random) -> int:
        """Ask the bot to move at a table, and return the index of its action among the legal ones."""
        game, seat = table.game, table.state["to_move"]
        legal = game.legal(table.state)
        # The bot gets copies, as it would over a pipe.
        view, choices, events = pickle.loads(pickle.dumps((game.view(table.state, seat), legal, events)))
        sdk._remarks.clear()
        with self._running():
            action = self._decide(sdk.Turn(game, seat, view, choices, events, rng))
        try:
            return place_in(legal, action)
        except (ValueError, RecursionError):
            listed = [json.dumps(choice) for choice in legal[:_MOST_LISTED]]
            more = [f"and {len(legal) - _MOST_LISTED} more"] if legal[_MOST_LISTED:] else []
            raise BotFailure(
                f"It returned {repr(action)[:200]}, which is not legal in the phase {view.get('phase')!r}.",
                "\n".join(["turn.legal had:", *listed, *more]),
            ) from None

    def take_output(self) -> dict[str, Any]:
        """Return the remarks on the last move, and as `log` what was printed since the last call."""
        log, self._printed.text = self._printed.text, ""
        return sdk._remarks | {"log": log}

    def _load(self, source: str, python: tuple[int, int]) -> sdk.Bot:
        module, usual = ModuleType("__main__"), (sdk.run, sys.modules["__main__"])
        module.__file__ = self._filename
        sdk._remarks.clear()
        sdk.run, sys.modules["__main__"] = _stop_at_run, module
        try:
            with self._running():
                tree = ast.parse(source, self._filename, feature_version=python)
                if python < (3, 14) and not _postpones_annotations(tree):
                    tree = _EagerAnnotations().visit(tree)
                exec(compile(tree, self._filename, "exec"), vars(module))
        except _RunCalled as called:
            return called.bot
        finally:
            sdk.run, sys.modules["__main__"] = usual
            gc.enable()  # A bot may turn it off, but here it shares its process.
        raise BotFailure(
            "It ended without calling run.",
            'A bot ends with these lines:\n\nif __name__ == "__main__":\n    run(decide)',
        )

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Keep what the block prints, and turn its exceptions into a `BotFailure`."""
        streams = sys.stdin, sys.stdout, sys.stderr
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self._printed, self._printed
        try:
            yield
        except _RunCalled:
            raise
        except BaseException as error:
            raise self._explain(error) from None
        finally:
            sys.stdin, sys.stdout, sys.stderr = streams

    def _explain(self, error: BaseException) -> BotFailure:
        report = traceback.TracebackException.from_exception(error)
        while report.stack and report.stack[0].filename != self._filename:
            del report.stack[0]
        lines = [frame.lineno for frame in report.stack if frame.filename == self._filename]
        if isinstance(error, SyntaxError) and error.filename == self._filename:
            lines.append(error.lineno)
        # A syntax error's own lines come first, indented.
        headline = next(line for line in report.format_exception_only() if not line.startswith(" "))
        detail = "".join(report.format())[-4 * _LONGEST_PRINT :]
        if isinstance(error, ModuleNotFoundError):
            detail += "\nIn the browser, a bot has only the standard library and arena.sdk."
        return BotFailure(headline.strip()[:300], detail, lines[-1] if lines else None)


class _Printed(io.StringIO):
    """A stream that keeps only the start of what is written to it."""

    text = ""

    def write(self, text: str) -> int:
        if len(self.text) <= _LONGEST_PRINT:
            whole = self.text + text
            self.text = whole if len(whole) <= _LONGEST_PRINT else whole[:_LONGEST_PRINT] + "…\n"
        return len(text)


class _RunCalled(BaseException):
    """The script has called `run`, which in the arena does not return while there are games to play."""

    def __init__(self, bot: sdk.Bot) -> None:
        self.bot = bot


def _stop_at_run(bot: sdk.Bot) -> NoReturn:
    raise _RunCalled(bot)


def _postpones_annotations(tree: ast.Module) -> bool:
    futures = (node for node in tree.body if isinstance(node, ast.ImportFrom) and node.module == "__future__")
    return any(alias.name == "annotations" for node in futures for alias in node.names)


class _EagerAnnotations(ast.NodeTransformer):
    """Evaluates a function's annotations where it is defined, as Python did before 3.14.

    Otherwise a bot that names a type without importing it would work here, and crash in the arena.
    """

    def visit_FunctionDef(self, node: ast.FunctionDef) -> list[ast.AST]:
        annotations = [part.annotation for part in ast.walk(node.args) if isinstance(part, ast.arg)]
        given = [one for one in (*annotations, node.returns) if one and not isinstance(one, ast.Starred)]
        eager = [] if getattr(node, "type_params", None) else given
        return [*(ast.copy_location(ast.Expr(one), one) for one in eager), self.generic_visit(node)]
