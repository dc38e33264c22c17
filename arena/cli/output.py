"""Text, tables and progress. Whatever is printed is plain text: no markup, no control codes."""

import json
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import click

from arena.support.progress import Advance
from arena.support.text import printable


def say(text: str = "", bold: bool = False) -> None:
    click.secho(printable(text), bold=bold or None)


def note(text: str) -> None:
    """For what is not the command's result."""
    click.echo(printable(text), err=True)


def say_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[str] = ()) -> None:
    """Columns are set to the right, but for those named in `left`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(Text(header), justify="left" if header in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def command_line(*words: str) -> str:
    """An `arena` command to suggest, with this command's --results and --db."""
    context = click.get_current_context()
    given = [
        name
        for name in ("results", "db")
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    ]
    # A database's URL may hold a password.
    flags = [
        f"--{name} {'URL' if name == 'db' else shlex.quote(str(context.params[name]))}" for name in given
    ]
    return " ".join(["arena", *map(shlex.quote, words), *flags])


def show_page(path: Path) -> None:
    import webbrowser

    if not webbrowser.open(path.resolve().as_uri()):
        note(f"No browser could be started. Open {path} yourself.")


class Progress:
    """Games done and time left: a bar on a terminal, and now and then a line in a log."""

    def __init__(self, label: str, total: int, done: int, bar: Any) -> None:
        self.label, self.total, self.done = label, total, done
        self._bar, self._began, self._done_before = bar, time.monotonic(), done
        self._next_line = self._began + 10
        self._task = bar.add_task(label, total=total, completed=done) if bar else None

    def advance(self, games: int) -> None:
        self.done += games
        if self._bar:
            self._bar.update(self._task, completed=self.done, description=self.label)
        elif (now := time.monotonic()) > self._next_line:
            left = (now - self._began) / max(self.done - self._done_before, 1) * (self.total - self.done)
            ahead = f" of {self.total:,} games, about {left:,.0f} s left" if self.total else " games"
            note(f"{self.label}: {self.done:,}{ahead}")
            self._next_line = now + 10


@contextmanager
def progress(label: str, total: int, done: int = 0) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield Progress(label, total, done, None)
        return
    from rich import progress as columns
    from rich.console import Console

    with columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(),
        columns.TextColumn("{task.completed:,.0f}/{task.total:,.0f} games"),
        columns.TimeRemainingColumn(),
        columns.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        yield Progress(label, total, done, bar)


def counting(label: str) -> Callable[[int], AbstractContextManager[Advance]]:
    """A progress bar, for work that learns its own size."""

    @contextmanager
    def begun(games: int) -> Iterator[Advance]:
        with progress(label, games) as bar:
            yield bar.advance

    return begun
