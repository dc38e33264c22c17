"""The `arena export` command, which writes results, archives, training data and test vectors to files."""

from pathlib import Path

import click

from arena.cli import options, output
from arena.cli.help import Command
from arena.reports.export import write_archive, write_games
from arena.reports.standings import read as read_standings
from arena.reports.training import write_stored
from arena.reports.vectors import write_vectors
from arena.store.workspace import Workspace
from arena.support.tables import write_rows
from arena.support.text import counted


@click.command(cls=Command)
@click.option("--standings", type=options.FILE, help="The standings, to a .csv or .jsonl file.")
@click.option(
    "--games", "games_file", type=options.FILE, help="A row for each game, to a .csv or .jsonl file."
)
@click.option("--archive", type=options.FILE, help="A zip that `arena verify` can check with no database.")
@click.option(
    "--training", type=options.FILE, help="Every decision as arrays, to a .npz file, for a learner."
)
@click.option("--vectors", type=options.FILE, help="Test vectors for the rules of --game, to a .jsonl file.")
@click.option("--tournament", "number", type=int, metavar="N", help="[default: the last that finished]")
@click.option(
    "--all", "everything", is_flag=True, help="With --games or --training: those of every tournament."
)
@click.option(
    "--states",
    type=click.IntRange(1, 10**7),
    metavar="N",
    help="With --vectors: add whole random games of at least this many states.  [default: stay under 5 MB]",
)
@options.game(required=False)
@options.rule
@options.rules
@options.workspace()
def export(
    standings: Path | None,
    games_file: Path | None,
    archive: Path | None,
    training: Path | None,
    vectors: Path | None,
    number: int | None,
    everything: bool,
    states: int | None,
    game: str | None,
    rule: tuple[str, ...],
    rules: Path | None,
    workspace: Workspace,
) -> None:
    """No export holds a bot's source or logs."""
    stored = [path for path in (standings, games_file, archive, training) if path]
    if not (stored or vectors):
        raise click.UsageError(
            "Say what to write: --standings, --games, --archive, --training or --vectors, with a FILE."
        )
    if (rule or rules) and not vectors:
        raise click.UsageError("Rule options are for --vectors. Choose stored games with --tournament N.")
    if vectors:
        if game is None:
            raise click.UsageError("--vectors needs --game GAME.")
        reached = write_vectors(options.game_with(game, rule, rules), vectors, states)
        output.say(f"Wrote {vectors}, with {counted(reached.endings, 'kind')} of ending.")
        output.say(f"Phases: {', '.join(reached.phases)}\nEvents: {', '.join(reached.events)}")
    if not stored:
        return
    chosen = read_standings(workspace, number, game)
    for path in stored:
        workspace.expect_staging_in(path.resolve().parent)
    if standings:
        write_rows(chosen.rows, standings)
    if games_file:
        write_games(workspace, games_file, None if everything else chosen.tournament.id, game)
    if archive:
        write_archive(workspace, archive, chosen)
    if training:
        write_stored(workspace, training, chosen.tournament, everything, output.counting("Exporting"))
    one = f"tournament {chosen.tournament.id}"
    wider = {games_file: "every tournament", training: f"every tournament with the rules of {one}"}
    for path in stored:
        output.say(f"Wrote {path}, from {wider.get(path, one) if everything else one}.")
