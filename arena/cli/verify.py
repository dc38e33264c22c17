"""`arena verify`."""

from pathlib import Path

import click

from arena.cli import options, output
from arena.errors import ArenaError
from arena.results import archive, audit
from arena.store.workspace import Workspace
from arena.support.text import counted


@click.command()
@click.argument(
    "file", type=click.Path(path_type=Path, exists=True, dir_okay=False), required=False, metavar="[ARCHIVE]"
)
@click.option("--tournament", "number", type=int, metavar="N", help="Only this stored tournament.")
@options.workspace()
def verify(file: Path | None, number: int | None, workspace: Workspace) -> None:
    """With an ARCHIVE from `arena export`, it needs no database. Exits with 1 at the first mismatch."""
    if file:
        _verify_archive(file)
    else:
        _verify_store(workspace, number)


def _verify_archive(file: Path) -> None:
    total = sum(len(series.games) for series in archive.read_series(file))
    with output.progress("Replaying", total) as progress:
        head = audit.verify_archive(file, progress.advance)
    output.say(
        f"Tournament {head.id} holds: {counted(progress.done, 'game')} replayed, none missing; the "
        "standings and ratings follow from them."
    )
    output.say(f"Check that this is the commitment that was shown before its first game:\n{head.commitment}")
    output.say_table(list(head.standings[0]), (list(row.values()) for row in head.standings), left=["name"])


def _verify_store(workspace: Workspace, number: int | None) -> None:
    from arena.results import verify as verifying
    from arena.store import tournaments

    with workspace.db.reading() as sql:
        numbers = tournaments.ids(sql) if number is None else [number]
        if not numbers:
            raise ArenaError("There is no tournament to verify. Check --results or --db.")
        with output.progress("Replaying", tournaments.totals(sql, number).games) as progress:
            for one in numbers:
                verifying.verify_tournament(sql, tournaments.get(sql, one), progress.advance)
        if number is None:
            verifying.verify_nothing_else(sql, progress.done)
        unfinished = sorted(set(numbers) & set(tournaments.ids(sql, finished=False)))
    output.say(
        f"All holds: {counted(progress.done, 'game')} of {counted(len(numbers), 'tournament')} "
        "replayed, and the ratings refitted."
    )
    for one in unfinished:
        output.say(f"Tournament {one} is unfinished, so only the games played so far were checked.")
