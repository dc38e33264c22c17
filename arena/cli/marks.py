"""The `arena marks` command."""

import os
import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import count, product
from pathlib import Path

import click

from arena.classroom import folder as written
from arena.classroom.gradebook import WHERE_TO_DOWNLOAD, FilledSheet, fill_in
from arena.classroom.marks import ClassMarks, leaves_games_out, read_scheme, select, work_out
from arena.classroom.more_games import play_more
from arena.classroom.questions import OpenQuestion, open_questions, zeros
from arena.classroom.similarity import read_given
from arena.classroom.tables import FEEDBACK
from arena.cli import options, output, results
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.cli.tournament import play_out
from arena.store.workspace import Workspace
from arena.support.text import counted

_MORE_GAMES = 400


@click.command(cls=Command)
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False))
@click.option("--scheme", "scheme_file", type=options.FILE, help="A TOML file that turns scores into marks.")
@options.assignment
@click.option(
    "--roster",
    type=options.FILE,
    help="The course system's sheet to fill in.  [default: the one given with the download]",
)
@click.option(
    "--more",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="First play N more games wherever they could change a mark, or a score is missing.",
)
@options.game(required=False)
@click.option(
    "--tournament",
    "numbers",
    type=int,
    multiple=True,
    metavar="N",
    help="Count only this tournament's games. Repeatable.",
)
@options.pool_options
@options.workspace()
def marks(
    folder: Path,
    scheme_file: Path | None,
    assignment: str | None,
    roster: Path | None,
    more: int | None,
    game: str | None,
    numbers: tuple[int, ...],
    pool_options: PoolOptions,
    workspace: Workspace,
) -> None:
    """FOLDER must be new or empty. It gets marks.csv, the course system's sheet filled in, each student's
    source and feedback, and a report of hand-ins that look alike.
    """
    if roster and not scheme_file:
        raise click.UsageError("--roster is filled in with marks, so it needs --scheme.")
    written.check_is_new(folder)
    selection = select(workspace, assignment, game, numbers)
    scheme = read_scheme(scheme_file, selection) if scheme_file else None
    given = read_given(scheme_file.parent, scheme.given) if scheme_file and scheme else {}
    class_marks = work_out(workspace, selection, scheme)
    filled = fill_in(workspace, class_marks, roster)  # now, so that a fault in it is found before any play
    if leaves_games_out(workspace, selection):
        output.note(
            f"Counting only {selection.conditions.game} ({selection.conditions.label}). "
            "For the other games that are stored, use --game or --tournament."
        )
    plays = bool(more and any(map(class_marks.unsettled, class_marks.rows)))
    if not (plays or pool_options.cluster):  # no bot is run, so a machine with no sandbox will do
        pool_options = replace(pool_options, sandbox="none")
    with pool_options.pool(workspace) as pool:
        if more and plays:
            selection = play_more(
                workspace, pool, class_marks, more, partial(play_out, workspace, pool), output.note
            )
            class_marks = work_out(workspace, selection, scheme)
            filled = fill_in(workspace, class_marks, roster)
            results.republish(workspace, "The games are stored.")
        progress = output.counting("Writing", "students")
        suspected = written.write_folder(
            workspace, pool, class_marks, filled, given, folder, output.note, progress
        )
    named = {"--scheme": scheme_file, "--assignment": assignment, "--game": game}
    again = ["marks", str(_next_to(folder)), *(str(w) for pair in named.items() if pair[1] for w in pair)]
    again += [word for number in selection.tournament_ids for word in ("--tournament", str(number))]
    _say_summary(class_marks, filled, folder, suspected, again)
    further = [
        *(["--roster", str(roster)] if roster else []),
        "--more",
        str(2 * more if more else _MORE_GAMES),
    ]
    _say_questions(open_questions(class_marks, filled), assignment, again, further)


def _say_summary(
    class_marks: ClassMarks, filled: FilledSheet | None, folder: Path, suspected: int, again: list[str]
) -> None:
    assignment = class_marks.selection.assignment
    with_bot = sum(bool(row.student.version) for row in class_marks.rows)
    subject = (
        f" for assignment {assignment.name}" if assignment else " for the contest" * class_marks.is_contest
    )
    size = counted(len(class_marks.rows), "student" if assignment else "competitor")
    output.say(f"Wrote {folder / written.MARKS}{subject}: {size}, {with_bot} with a bot.")
    if others := Counter(row.student.state for row in class_marks.rows if row.student.state != "entered"):
        output.say("    " + ", ".join(f"{state}: {number}" for state, number in others.items()))
    counts = Counter(row.mark for row in class_marks.rows if row.mark is not None)
    if earned := sorted(counts.items(), reverse=True):
        output.say("    " + ", ".join(f"{number} × {mark:g}" for mark, number in earned))
    for line in zeros(class_marks):
        output.say(f"    {line}")
    output.say(f"For the students: a folder each in {folder / FEEDBACK}")
    output.say(
        f"For you alone: {folder / written.SIMILARITY}, with {counted(suspected, 'possible case')} of copying"
    )
    if (folder / written.TERM).exists():
        output.say(f"For the term: {folder / written.TERM}")
    if filled:
        output.say(f"For the course system: {folder / written.IMPORT}, with the marks under {filled.heading}")
    elif class_marks.scheme and assignment and assignment.system in WHERE_TO_DOWNLOAD:
        output.say(
            f"There is no {written.IMPORT} yet. Download {WHERE_TO_DOWNLOAD[assignment.system]}, and run:\n"
            f"    {output.command_line(*again, '--roster', 'SHEET')}"
        )
    elif class_marks.scheme:
        output.say(
            f"There is no {written.IMPORT}. For one, add --roster with Moodle's grading worksheet, Canvas's "
            "gradebook or Blackboard's Grade Center download."
        )


def _say_questions(
    questions: list[OpenQuestion], assignment: str | None, again: list[str], further: list[str]
) -> None:
    output.say("\nFor you to decide:" if questions else "\nNothing needs your decision.", bold=True)
    ending = [*(["--assignment", assignment] if assignment else []), "--reason", "REASON"]
    for question in questions:
        output.say(f"- {question.text}")
        if question.remedy in ("play more", "give sheet"):
            flags = further if question.remedy == "play more" else ["--roster", "SHEET"]
            output.say(f"    {output.command_line(*again, *flags)}")
        elif question.remedy == "extend":
            output.say(f"    {output.command_line('competitor', *question.about, '--extend', 'TIME')}")
        elif question.remedy:
            ways = {
                "choose hand-in": [["--hand-in", str(question.hand_in_id)]],
                "state time": [["--handed-in", "TIME"]],
                "change limits": [["--move-ms", "N"]],
                "accept or mark": [["--accept", "PATH"], ["--mark", "N"]],
                "play again or mark": [["--hand-in", str(question.hand_in_id)], ["--mark", "N"]],
                "withdraw": [["--withdraw"]],
            }[question.remedy]
            for name, flags in product(question.about or ("NAME",), ways):
                output.say(f"    {output.command_line('appeal', name, *flags, *ending)}")


def _next_to(folder: Path) -> Path:
    """Return a free name for the next folder of marks, such as marks-2."""
    stem = re.sub(r"-\d+$", "", os.path.abspath(folder) if not folder.name else str(folder))
    return next(path for number in count(2) if not (path := Path(f"{stem}-{number}")).exists())
