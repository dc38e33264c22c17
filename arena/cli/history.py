"""The `arena history` command, which lists a bot's games."""

import os
from functools import partial
from itertools import islice
from pathlib import Path

import click

from arena.bots import read_bot
from arena.cli import completion, options, output, remote
from arena.cli.help import Command
from arena.contest.client import Server
from arena.play import lookup
from arena.reports import history as found
from arena.reports.history import Only
from arena.store.workspace import Workspace
from arena.support.text import excerpt


@click.command(cls=Command)
@click.argument("wanted", metavar="BOT", required=False, shell_complete=completion.bots)
@options.game()
@click.option(
    "--practice", is_flag=True, help="The unrated games of the latest runs of match, compare and the like."
)
@click.option("--losses", is_flag=True, help="Only the games that it lost.")
@click.option("--forfeits", is_flag=True, help="Only the games that it lost by a fault.")
@click.option(
    "--against", metavar="BOT", shell_complete=completion.bots, help="Only its games with this bot."
)
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, show_default=True, metavar="N")
@remote.option
@options.workspace()
@options.as_json
def history(
    wanted: str | None,
    game: str,
    practice: bool,
    losses: bool,
    forfeits: bool,
    against: str | None,
    limit: int,
    server: Server | None,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """The newest games come first. BOT is a stored bot's name, or NAME@N for one version.

    With --server, BOT may be left out. With --practice and no BOT, the games of every bot are listed.
    """
    only: Only = "forfeits" if forfeits else "losses" if losses else None
    if practice:
        seated, rival = (lookup.as_seated(workspace, game, one) if one else None for one in (wanted, against))
        name = seated.name if seated else None
        rows = list(islice(found.rows(found.practised(workspace, game, seated, rival), only), limit))
    elif server:
        bot = read_bot(Path(wanted)).name if wanted and os.path.exists(wanted) else wanted
        name, rows = bot, server.games(limit, game=game, bot=bot, against=against, only=only)
    elif wanted is None:
        raise click.UsageError("Name a BOT, or a contest with --server URL.")
    else:
        own = lookup.stored_versions(workspace, game, wanted)
        rivals = lookup.stored_versions(workspace, game, against) if against else None
        name, rows = own[0].name, found.rated_rows(workspace, own, rivals, only, limit)
    if as_json:
        output.say_json({"name": name, "games": rows})
    elif not rows:
        output.say(
            "No such games are kept." if practice else f"{name or 'Your bot'} has no such games stored."
        )
    else:
        keys = ["id", "name" if practice else "version", "seat", "opponent", "result", "decisions"]
        table = ([*(row[key] for key in keys), _forfeit(row["reason"], row["detail"])] for row in rows)
        headers = ["Game", "Bot" if practice else "Version", "Seat", "Opponent", "Result", "Turns", "Forfeit"]
        output.say_table(headers, table, left=["Bot", "Opponent", "Result", "Forfeit"])
        if ended := [str(row["id"]) for row in rows if not row.get("live")]:
            suggest = partial(remote.command_line, server) if server and not practice else output.command_line
            output.say(f"To see one: {suggest('replay', ended[0])}")
        if len(ended) < len(rows):
            output.say(f"{len(rows) - len(ended)} of these can be replayed only once their tournament ends.")


def _forfeit(reason: str, detail: str) -> str:
    if reason == "rules":
        return ""
    return f"{reason}: {excerpt(detail.splitlines()[0], 60)}" if detail else f"the opponent's {reason}"
