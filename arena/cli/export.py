"""`arena export`."""

from pathlib import Path

import click

from arena.cli import options, output
from arena.results.export import write_archive, write_games
from arena.results.standings import read as read_standings
from arena.store.workspace import Workspace
from arena.support.tables import write_rows


@click.command()
@click.option("--standings", type=options.FILE, help="The standings, to a .csv or .jsonl file.")
@click.option(
    "--games", "games_file", type=options.FILE, help="A row for each game, to a .csv or .jsonl file."
)
@click.option("--archive", type=options.FILE, help="A zip that `arena verify` can check with no database.")
@click.option("--tournament", "number", type=int, metavar="N", help="[default: the last that finished]")
@click.option("--all", "everything", is_flag=True, help="With --games: those of every tournament.")
@options.game(required=False)
@options.workspace()
def export(
    standings: Path | None,
    games_file: Path | None,
    archive: Path | None,
    number: int | None,
    everything: bool,
    game: str | None,
    workspace: Workspace,
) -> None:
    """None of them holds a bot's source or logs."""
    if not (standings or games_file or archive):
        raise click.UsageError("Say what to write: --standings FILE, --games FILE or --archive FILE.")
    chosen = read_standings(workspace, number, game)
    if standings:
        write_rows(chosen.rows, standings)
    if games_file:
        write_games(workspace, games_file, None if everything else chosen.tournament.id, game)
    if archive:
        write_archive(workspace, archive, chosen)
    for path in filter(None, (standings, games_file, archive)):
        source = (
            "every tournament" if everything and path is games_file else f"tournament {chosen.tournament.id}"
        )
        output.say(f"Wrote {path}, from {source}.")
