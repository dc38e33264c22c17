"""The `arena verify` command, which checks stored or archived games against the rules and the dice."""

from pathlib import Path

import click

from arena.cli import options, output
from arena.cli.help import Command
from arena.reports.verify import verify_archive, verify_database
from arena.store.workspace import Workspace
from arena.support.text import counted


@click.command(cls=Command)
@click.argument(
    "file", type=click.Path(path_type=Path, exists=True, dir_okay=False), required=False, metavar="[ARCHIVE]"
)
@click.option("--tournament", "number", type=int, metavar="N", help="Only this stored tournament.")
@options.workspace()
def verify(file: Path | None, number: int | None, workspace: Workspace) -> None:
    """With an ARCHIVE from `arena export`, it needs no database. Exits with 1 at the first mismatch."""
    if file and number is not None:
        raise click.UsageError("An archive holds one tournament. Drop --tournament.")
    if file:
        _verify_archive(file)
    else:
        _verify_store(workspace, number)


def _verify_archive(file: Path) -> None:
    head, games = verify_archive(file, output.counting("Replaying"))
    output.say(
        f"Tournament {head.id} holds: {counted(games, 'game')} replayed, none missing; the "
        "standings and ratings follow from them."
    )
    output.say(f"Check that this is the commitment that was shown before its first game:\n{head.commitment}")
    output.say_table(list(head.standings[0]), (list(row.values()) for row in head.standings), left=["name"])


def _verify_store(workspace: Workspace, number: int | None) -> None:
    games, numbers, unfinished, redacted = verify_database(workspace, number, output.counting("Replaying"))
    for one in redacted:
        output.say(
            f"Tournament {one} was NOT checked: its dice came from the name of someone since forgotten."
        )
    output.say(
        f"{'The rest' if redacted else 'All'} holds: {counted(games, 'game')} of "
        f"{counted(len(numbers), 'tournament')} replayed, and the ratings refitted."
    )
    for one in unfinished:
        output.say(f"Tournament {one} is unfinished, so only the games played so far were checked.")
