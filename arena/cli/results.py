"""`arena leaderboard`, `arena standings` and `arena publish`."""

import os
from pathlib import Path

import click

from arena import site
from arena.analysis.evaluators import has_evaluator
from arena.bots.params import name_in
from arena.cli import options, output
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.errors import ArenaError
from arena.games import find_game
from arena.people.competitors import real_names
from arena.reports import leaderboard as rankings
from arena.reports.leaderboard import Leaderboard, RatedBot
from arena.reports.reanalysis import work_out_luck
from arena.reports.standings import Standings
from arena.reports.standings import read as read_standings
from arena.store import site_details
from arena.store.workspace import Workspace
from arena.support.files import read_small
from arena.support.tables import Row
from arena.support.text import counted, decode


@click.command(cls=Command)
@options.game()
@click.option(
    "--board", type=int, metavar="N", help="Another of the game's leaderboards than the one last played."
)
@click.option("--analyse", is_flag=True, help="First work out the luck of any games that have none stored.")
@options.pool_options
@options.workspace()
@options.as_json
def leaderboard(
    game: str,
    board: int | None,
    analyse: bool,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """Each set of rule options and limits has a leaderboard of its own."""
    loaded = rankings.read(workspace, game, board)
    if analyse and loaded.unanalysed:
        with pool_options.pool(workspace) as pool:
            work_out_luck(workspace, pool, loaded, output.counting("Analysing"))
        output.note(f"`{output.command_line('publish')}` updates the site.")
        loaded = rankings.read(workspace, game, board)
    if as_json:
        say_json_with_owners(loaded.as_json(), real_names(workspace))
    elif loaded.rows:
        say_leaderboard(workspace, loaded, real_names(workspace))
    else:
        output.say(
            f"No {game} has been played yet. Run `{output.command_line('tournament', '--game', game)}`."
        )


@click.command(cls=Command)
@click.argument("number", type=int, required=False, metavar="[TOURNAMENT]")
@options.game(required=False)
@options.workspace()
@options.as_json
def standings(number: int | None, game: str | None, workspace: Workspace, as_json: bool) -> None:
    """With no number, it shows the last tournament that finished."""
    chosen = read_standings(workspace, number, game)
    if as_json:
        say_json_with_owners(
            {"tournament": chosen.tournament.id, "games": chosen.totals.games, "standings": chosen.rows},
            real_names(workspace),
        )
    else:
        say_standings(chosen, real_names(workspace))


@click.command(cls=Command)
@click.option(
    "--to",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Also copy the site into this folder, and leave its other files alone.",
)
@click.option("--title", metavar="TEXT", help="The site's title.")
@click.option("--about", type=options.FILE, help="A few lines of Markdown, for the home page.")
@click.option("--contact", metavar="TEXT", help="Whom to ask, such as a name and an email address.")
@click.option("--hand-in", metavar="TEXT", help="Where to hand in a bot.")
@click.option("--download", metavar="TEXT", help="Where to get your copy of Dice Arena.")
@options.workspace(create=True)
@options.offline
@options.open_page
def publish(
    to: Path | None,
    offline: bool,
    workspace: Workspace,
    open_page: bool,
    about: Path | None,
    **texts: str | None,
) -> None:
    """The site is plain files, for a browser or any static host.

    --title, --about, --contact, --hand-in and --download are kept for every later publish. An empty text or
    file removes one.
    """
    texts["about"] = decode(read_small(about)) if about else None
    if given := {name: text for name, text in texts.items() if text is not None}:
        site_details.change(workspace, given)
    to = to and Path(os.path.expanduser(to)).absolute()
    if offline:
        site.keep_offline(workspace)
    _say_skipped(site.publish(workspace, to))
    home = (to or workspace.site) / "index.html"
    output.say(f"Site: {home}")
    if open_page:
        output.show_page(home)


def published(workspace: Workspace, board_id: int) -> Path:
    """Publish the site after a tournament, and return the path of its leaderboard's page."""
    republish(workspace, "The games are stored.")
    return site.leaderboard_page(workspace, board_id)


def republish(workspace: Workspace, reassurance: str = "The change is stored.") -> None:
    """Publish the site after a change. If that fails, the error begins with `reassurance`."""
    try:
        _say_skipped(site.publish(workspace))
    except ArenaError as error:
        raise ArenaError(f"{reassurance} {error}") from None


def _say_skipped(skipped: list[str]) -> None:
    for sentence in skipped:
        output.note(f"Left out of the site: {sentence}")


def with_owner(bot: str, owners: dict[str, str]) -> str:
    """Return a bot's name or NAME@N, followed by its owner's real name if it plays under a pseudonym."""
    owner = owners.get(name_in(bot))
    return f"{bot} ({owner})" if owner else bot


def say_json_with_owners(report: Row, owners: dict[str, str]) -> None:
    """Print a report as JSON. A row for a bot that plays under a pseudonym gets the key `competitor`."""
    for table in ("bots", "standings", "forfeits"):
        for row in (row for row in report.get(table, ()) if row["name"] in owners):
            row["competitor"] = owners[row["name"]]
    output.say_json(report)


def say_standings(standings: Standings, owners: dict[str, str]) -> None:
    tournament, rows, games = standings.tournament, standings.rows, standings.totals.games
    plan = tournament.plan
    output.say(
        f"Standings of tournament {tournament.id} ({plan.format}, {counted(games, 'game')})", bold=True
    )
    figures = [key for key in rows[0] if key not in ("place", "name", "version")]
    output.say_table(
        ["Place", "Bot", *(key.replace("_", " ").capitalize() for key in figures)],
        (
            [
                row["place"],
                with_owner(f"{row['name']}@{row['version']}", owners),
                *(f"{row[key]:,.1f}".removesuffix(".0") for key in figures),
            ]
            for row in rows
        ),
        left=["Bot"],
    )


def say_leaderboard(workspace: Workspace, board: Leaderboard, owners: dict[str, str]) -> None:
    label = f" ({board.board.conditions.label})" if board.board else ""
    output.say(f"{find_game(board.game).title} leaderboard{label}", bold=True)
    headers = ["Rank", "Could be", "Bot", "Rating", "95% interval", "Won–drawn–lost", "Beats next"]
    rows = [_cells(row, with_owner(row.version.label, owners)) for row in board.rows]
    if knows_luck := any(row.without_luck for row in board.rows):
        headers.append("Without luck")
        for cells, row in zip(rows, board.rows, strict=True):
            cells.append(f"#{p.rank} {p.mu:.2f} ±{p.high - p.mu:.2f}" if (p := row.without_luck) else "")
    output.say_table(headers, rows, left=["Bot"])
    if knows_luck:
        output.say(
            "Without luck: the rank and rating once what the dice gave or took is subtracted from each game."
        )
    if (
        board.board
        and board.unanalysed
        and has_evaluator(board.board.conditions.load_game(), workspace.folder)
    ):
        command = output.command_line(
            "leaderboard", "--game", board.game, "--board", str(board.board.id), "--analyse"
        )
        output.say(
            f"The luck of {counted(board.unanalysed, 'game')} is not worked out. To do that: {command}"
        )
    for remark in board.remarks():
        output.say(remark)
    for other in board.others:
        output.say(f"Also played with {other.conditions.label}: --board {other.id}")


def _cells(row: RatedBot, bot: str) -> list[object]:
    placing, score = row.placing, row.placing.score
    if placing.rank is None:
        return ["", "", bot, "unrated", "", "", ""]
    return [
        f"{placing.rank} in group {placing.group + 1}" if placing.group else placing.rank,
        placing.best_rank
        if placing.best_rank == placing.worst_rank
        else f"{placing.best_rank}–{placing.worst_rank}",
        bot,
        f"{placing.mu:.2f}",
        f"{placing.low:.2f} to {placing.high:.2f}",
        f"{score.wins:,}–{score.draws:,}–{score.losses:,}",
        "" if placing.beats_next is None else f"{placing.beats_next:.0%}",
    ]
