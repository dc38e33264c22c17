"""Prints text, tables and progress bars. Whatever is printed is plain text: no markup, no control codes."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import click

from arena.support import shell
from arena.support.files import write_whole
from arena.support.progress import Advance
from arena.support.text import printable

Estimate = Callable[[], float | None]


def say(text: str = "", bold: bool = False) -> None:
    click.secho(printable(text), bold=bold or None)


def note(text: str) -> None:
    """Print a notice to stderr. The command carries on if nobody is reading it any more."""
    try:
        click.echo(printable(text), err=True)
    except OSError:  # Windows reports a closed pipe as an invalid argument
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def say_json(value: dict[str, Any]) -> None:
    click.echo(json.dumps(value))


def say_table(headers: Sequence[str], rows: Iterable[Sequence[object]], left: Sequence[str] = ()) -> None:
    """Print a table. Columns are aligned right, except those named in `left`."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    console = Console(width=None if sys.stdout.isatty() else 200)
    # If the terminal cannot show the character of the heading's rule, rich would draw a whole grid instead.
    in_ascii = box.Box(str(box.SIMPLE_HEAD).replace("─", "-"), ascii=True)
    lines = in_ascii if console.options.ascii_only else box.SIMPLE_HEAD
    table = Table(box=lines, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in headers:
        table.add_column(Text(header), justify="left" if header in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console.print(table)


def command_line(*words: str) -> str:
    """Return an `arena` command to suggest, with the running command's --results and --db."""
    context = click.get_current_context()
    given = [
        name
        for name in ("results", "db")
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
    ]
    # A database's URL may hold a password.
    flags = [
        f"--{name} {'URL' if name == 'db' else shell.quote(str(context.params[name]))}" for name in given
    ]
    return " ".join(["arena", *map(shell.quote, words), *flags])


def write_page(title: str, path: Path, page: str, open_it: bool) -> None:
    write_whole(path, page.encode())
    note(f"{title}: {path}")
    if open_it:
        show_page(path)


def show_page(path: Path) -> None:
    import webbrowser

    if not webbrowser.open(path.resolve().as_uri()):
        note(f"No browser could be started. Open {path} yourself.")


class Progress:
    """Shows the games done and the time left: a bar on a terminal, or an occasional line in a log."""

    def __init__(
        self, label: str, total: int, done: int, bar: Any, seconds_left: Estimate | None, unit: str
    ) -> None:
        self.label, self.total, self.done, self._unit = label, total, done, unit
        self._bar, self._began, self._done_before = bar, time.monotonic(), done
        self._seconds_left = seconds_left or self._at_the_pace_so_far
        self._next_line = self._began + 10
        self._task = bar.add_task(label, total=total, completed=done, left="") if bar else None

    def advance(self, games: int) -> None:
        self.done += games
        if self._bar:
            self._bar.update(
                self._task, total=self.total, completed=self.done, description=self.label, left=self._left()
            )
        elif (now := time.monotonic()) > self._next_line:
            share = f"{self.done:,} of {self.total:,}" if self.total else f"{self.done:,}"
            note(", ".join(filter(None, [f"{self.label}: {share} {self._unit}", self._left()])))
            self._next_line = now + 10

    def _at_the_pace_so_far(self) -> float | None:
        played = self.done - self._done_before
        return (time.monotonic() - self._began) / played * (self.total - self.done) if played else None

    def _left(self) -> str:
        if not self.total or (seconds := self._seconds_left()) is None:
            return ""
        return f"about {seconds:,.0f} s left" if seconds < 120 else f"about {seconds / 60:,.0f} min left"


@contextmanager
def progress(
    label: str, total: int, done: int = 0, seconds_left: Estimate | None = None, unit: str = "games"
) -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield Progress(label, total, done, None, seconds_left, unit)
        return
    from rich import progress as columns
    from rich.console import Console

    with columns.Progress(
        columns.TextColumn("{task.description}", markup=False),
        columns.BarColumn(),
        columns.TextColumn("{task.completed:,.0f}/{task.total:,.0f} " + unit),
        columns.TimeElapsedColumn(),
        columns.TextColumn("{task.fields[left]}"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        yield Progress(label, total, done, bar, seconds_left, unit)


def counting(label: str, unit: str = "games") -> Callable[[int], AbstractContextManager[Advance]]:
    """Return a function that takes the total amount of work, and opens a progress bar for it."""

    @contextmanager
    def begun(games: int) -> Iterator[Advance]:
        with progress(label, games, unit=unit) as bar:
            yield bar.advance

    return begun
