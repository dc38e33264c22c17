"""`arena marks`."""

import os
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import click

from arena.classroom import folder as written
from arena.classroom.marks import Sheet, has_other_boards, possible_rivals, scope_of, work_out
from arena.classroom.scheme import read_scheme
from arena.classroom.settling import play_more
from arena.cli import options, output, results
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.cli.tournament import play_out
from arena.store.workspace import Workspace
from arena.support.text import counted

_MORE_GAMES = 400


@click.command(cls=Command)
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@options.game(required=False)
@click.option("--scheme", "scheme_file", type=options.FILE, help="A TOML file that turns scores into marks.")
@click.option(
    "--tournament",
    "numbers",
    type=int,
    multiple=True,
    metavar="N",
    help="Count only this one's games. Repeatable.  [default: all under the same rules and limits]",
)
@click.option(
    "--more",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="First play N more games wherever a mark is too near to call, or a score is missing.",
)
@options.pool_options
@options.workspace()
def marks(
    folder: Path,
    game: str | None,
    scheme_file: Path | None,
    numbers: tuple[int, ...],
    more: int | None,
    pool_options: PoolOptions,
    workspace: Workspace,
) -> None:
    """FOLDER must be new or empty. It gets marks.csv, each student's source and feedback, and a report of
    submissions that look alike.
    """
    written.check_is_new(folder)
    scope = scope_of(workspace, game, numbers)
    scheme = read_scheme(scheme_file, possible_rivals(scope)) if scheme_file else None
    sheet = work_out(workspace, scope, scheme)
    if not numbers and has_other_boards(workspace, scope):
        output.note(
            f"Counting only {scope.conditions.game} ({scope.conditions.label}). "
            "For the other games that are stored, use --game or --tournament."
        )
    plays = bool(more and sheet.unsettled())
    if not (plays or pool_options.cluster):  # no bot is run, so a machine with no sandbox will do
        pool_options = replace(pool_options, sandbox="none")
    with pool_options.pool(workspace) as pool:
        if more and plays:
            scope = play_more(workspace, pool, sheet, more, partial(play_out, workspace, pool), output.note)
            sheet = work_out(workspace, scope, scheme)
            results.republish(workspace, "The games are stored.")
        alike = written.write_folder(workspace, pool, sheet, folder, output.counting("Writing", "students"))
    _say_summary(sheet, folder, alike)
    if sheet.unsettled():
        flags = [word for number in scope.tournament_ids for word in ("--tournament", str(number))]
        flags += ["--game", scope.conditions.game] * bool(game) + ["--scheme", str(scheme_file)] * bool(
            scheme
        )
        command = output.command_line(
            "marks", str(_next_to(folder)), *flags, "--more", str(2 * more if more else _MORE_GAMES)
        )
        doubt = counted(sum(bool(row.too_near) for row in sheet.rows), "mark") + " cannot be called yet"
        output.note(
            f"{doubt if scheme else 'Some bots have not met every house bot'}. To play more:\n    {command}"
        )


def _say_summary(sheet: Sheet, folder: Path, alike: int) -> None:
    with_bot = sum(row.student.version is not None for row in sheet.rows)
    output.say(
        f"Wrote {folder / written.MARKS}: {counted(len(sheet.rows), 'competitor')}, {with_bot} with a bot."
    )
    if others := Counter(row.student.state for row in sheet.rows if row.student.state != "entered"):
        output.say("    " + ", ".join(f"{state}: {count}" for state, count in others.items()))
    if earned := Counter(row.mark for row in sheet.rows if row.mark is not None):
        output.say(
            "    " + ", ".join(f"{count} × {mark:g}" for mark, count in sorted(earned.items(), reverse=True))
        )
    if (folder / written.IMPORT).exists():
        output.say(f"For the course system: {folder / written.IMPORT}")
    if unknown := written.unknown_to_the_system(sheet):
        output.say(f"    Enter by hand, as their IDs there are not known: {'; '.join(unknown)}")
    output.say(f"For the students: a folder each in {folder / written.FEEDBACK}")
    output.say(f"For you alone: {folder / written.SIMILARITY}, with {counted(alike, 'lead')} to read")


def _next_to(folder: Path) -> Path:
    stem = re.sub(r"-\d+$", "", os.path.abspath(folder) if not folder.name else str(folder))
    return next(path for number in count(2) if not (path := Path(f"{stem}-{number}")).exists())
