"""`arena history`."""

from itertools import islice
from pathlib import Path

import click

from arena import roster
from arena.cli import options, output
from arena.history import games_of
from arena.home import Home
from arena.store import bots
from arena.store.bots import Version
from arena.text import excerpt


@click.command()
@click.argument("wanted", metavar="BOT")
@options.game()
@click.option("--losses", is_flag=True, help="Only the games that it lost.")
@click.option("--forfeits", is_flag=True, help="Only the games that it lost by a fault.")
@click.option("--against", metavar="BOT", help="Only its games with this bot.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, metavar="N")
@options.home()
@options.as_json
def history(
    wanted: str,
    game: str,
    losses: bool,
    forfeits: bool,
    against: str | None,
    limit: int,
    home: Home,
    as_json: bool,
) -> None:
    """Newest first. BOT is a stored bot's name, or NAME@N for one version."""
    own, rivals = _versions(home, game, wanted), _versions(home, game, against) if against else None
    with home.db.reading() as sql:
        found = games_of(sql, own, rivals)
        found = (row for row in found if row["result"] == "loss" or not (losses or forfeits))
        rows = list(islice((row for row in found if row["reason"] != "rules" or not forfeits), limit))
    if as_json:
        output.say_json({"name": own[0].name, "games": rows})
    elif not rows:
        output.say(f"{own[0].name} has no such games stored.")
    else:
        keys = ["id", "version", "seat", "opponent", "result", "decisions"]
        table = ([*(row[key] for key in keys), _forfeit(row["reason"], row["detail"])] for row in rows)
        headers = ["Game", "Version", "Seat", "Opponent", "Result", "Turns", "Forfeit"]
        output.say_table(headers, table, left=["Opponent", "Result", "Forfeit"])
        output.say(f"To see one: {output.command_line('replay', str(rows[0]['id']))}")


def _versions(home: Home, game: str, wanted: str) -> list[Version]:
    name = roster.find(home, game, wanted).label if Path(wanted).exists() else wanted
    version = roster.stored_version(home, game, name)
    with home.db.reading() as sql:
        return (
            [version]
            if "@" in name
            else [v for v in bots.every_version(sql, game) if v.bot_id == version.bot_id]
        )


def _forfeit(reason: str, detail: str) -> str:
    if reason == "rules":
        return ""
    return f"{reason}: {excerpt(detail.splitlines()[0], 60)}" if detail else f"the opponent's {reason}"
