"""`arena export`."""

from pathlib import Path

import click

from arena.cli import options, output
from arena.cli.results import finished_tournament
from arena.results import history, verify
from arena.results.standings import standings_rows
from arena.store import games, tournaments
from arena.store.workspace import Workspace
from arena.support import tables
from arena.support.files import replacing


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
    with workspace.db.reading() as sql:
        chosen = finished_tournament(sql, number, game)
        if standings:
            tables.write_rows(standings_rows(chosen.plan, tournaments.results(sql, chosen)), standings)
        if games_file:
            rows = history.game_rows(
                sql, games.find_series(sql, tournament_id=None if everything else chosen.id)
            )
            tables.write_rows(
                (row for row in rows if not everything or game in (None, row["game"])), games_file
            )
        if archive:
            with replacing(archive) as draft:
                verify.write_archive(sql, chosen, draft)
    for path in filter(None, (standings, games_file, archive)):
        output.say(
            f"Wrote {path}, from "
            f"{'every tournament' if everything and path is games_file else f'tournament {chosen.id}'}."
        )
