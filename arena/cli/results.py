"""`arena leaderboard`, `arena standings` and `arena publish`."""

from pathlib import Path
from typing import Any

import click

from arena import site
from arena.cli import options, output
from arena.errors import ArenaError
from arena.games import find_game
from arena.results import leaderboard as rankings
from arena.results.leaderboard import Leaderboard, Row
from arena.results.standings import standings_rows
from arena.store import tournaments
from arena.store.database import Connection
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.text import counted


@click.command()
@options.game()
@click.option(
    "--board", type=int, metavar="N", help="Another of the game's leaderboards than the one last played."
)
@options.workspace()
@options.as_json
def leaderboard(game: str, board: int | None, workspace: Workspace, as_json: bool) -> None:
    """Each set of rule options and limits has a leaderboard of its own."""
    with workspace.db.reading() as sql:
        loaded = rankings.load(sql, game, board)
    if as_json:
        output.say_json(loaded.as_json())
    elif loaded.rows:
        say_leaderboard(loaded)
    else:
        output.say(
            f"No {game} has been played yet. Run `{output.command_line('tournament', '--game', game)}`."
        )


@click.command()
@click.argument("number", type=int, required=False, metavar="[TOURNAMENT]")
@options.game(required=False)
@options.workspace()
@options.as_json
def standings(number: int | None, game: str | None, workspace: Workspace, as_json: bool) -> None:
    """With no number, the last that finished."""
    with workspace.db.reading() as sql:
        chosen = finished_tournament(sql, number, game)
        rows = standings_rows(chosen.plan, tournaments.results(sql, chosen))
        games = tournaments.totals(sql, chosen.id).games
    if as_json:
        output.say_json({"tournament": chosen.id, "games": games, "standings": rows})
    else:
        say_standings(chosen, rows, games)


@click.command()
@options.workspace(create=True)
@options.open_page
def publish(workspace: Workspace, open_page: bool) -> None:
    """The site is plain files, for a browser or any static host."""
    site.publish(workspace)
    output.say(f"Site: {workspace.site / 'index.html'}")
    if open_page:
        output.show_page(workspace.site / "index.html")


def published(workspace: Workspace, board_id: int) -> Path:
    """Publishes after a tournament, and returns its leaderboard's page."""
    try:
        site.publish(workspace)
    except ArenaError as error:
        raise ArenaError(f"The games are stored. {error}") from None
    return site.leaderboard_page(workspace, board_id)


def finished_tournament(sql: Connection, number: int | None, game: str | None) -> Tournament:
    for candidate in [number] if number is not None else reversed(tournaments.ids(sql, finished=True)):
        chosen = tournaments.get(sql, candidate)
        if chosen.finished_at is None:
            raise ArenaError(f"Tournament {number} is not over. Finish it with `arena resume {number}`.")
        if number is not None or game in (None, chosen.plan.conditions.game):
            return chosen
    remedy = "resume" if tournaments.ids(sql, finished=False) else "tournament"
    raise ArenaError(f"No tournament has finished here yet. Run `arena {remedy}`, or check --results.")


def say_standings(tournament: Tournament, rows: list[dict[str, Any]], games: int) -> None:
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
                f"{row['name']}@{row['version']}",
                *(f"{row[key]:,.1f}".removesuffix(".0") for key in figures),
            ]
            for row in rows
        ),
        left=["Bot"],
    )


def say_leaderboard(board: Leaderboard) -> None:
    label = f" ({board.board.conditions.label})" if board.board else ""
    output.say(f"{find_game(board.game).title} leaderboard{label}", bold=True)
    headers = ["Rank", "Could be", "Bot", "Rating", "95% interval", "Won–drawn–lost", "Beats next"]
    output.say_table(headers, map(_cells, board.rows), left=["Bot"])
    for remark in board.remarks():
        output.say(remark)
    for other in board.others:
        output.say(f"Also played with {other.conditions.label}: --board {other.id}")


def _cells(row: Row) -> list[object]:
    placing = row.placing
    if placing.rank is None:
        return ["", "", row.version.label, "unrated", "", "", ""]
    return [
        f"{placing.rank} in group {placing.group + 1}" if placing.group else placing.rank,
        placing.best_rank
        if placing.best_rank == placing.worst_rank
        else f"{placing.best_rank}–{placing.worst_rank}",
        row.version.label,
        f"{placing.mu:.2f}",
        f"{placing.low:.2f} to {placing.high:.2f}",
        f"{placing.wins:,}–{placing.draws:,}–{placing.losses:,}",
        "" if placing.beats_next is None else f"{placing.beats_next:.0%}",
    ]
