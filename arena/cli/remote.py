"""The `--server` option, with which a command uses a contest, and the `arena submissions` command."""

import os
from typing import TYPE_CHECKING

import click

from arena.cli import options, output
from arena.cli.help import Command

if TYPE_CHECKING:
    from arena.contest.client import Json, Server


def _connect(_: click.Context, __: click.Parameter, url: str | None) -> "Server | None":
    if not url:
        return None
    from arena.contest.client import Server

    server = Server(url, os.environ.get("ARENA_TOKEN", ""))
    if server.exposes_token:
        output.note(f"{server.url} is not https, so others on the network could read your token.")
    return server


option = click.option(
    "--server",
    envvar="ARENA_SERVER",
    callback=_connect,
    is_eager=True,  # read first, as --game needs to know of it
    metavar="URL",
    help="A contest's address; your token goes in ARENA_TOKEN.  [or ARENA_SERVER]",
)


def command_line(server: "Server", *words: str) -> str:
    """Return a command for the user to type, with `--server` unless the environment gives it."""
    return output.command_line(*words, *([] if os.environ.get("ARENA_SERVER") else ["--server", server.url]))


@click.command(cls=Command)
@click.argument("number", type=int, required=False, metavar="[NUMBER]")
@option
@options.as_json
def submissions(number: int | None, server: "Server | None", as_json: bool) -> None:
    """The newest submission is listed first. With a NUMBER, that submission's report is printed."""
    if server is None:
        raise click.UsageError("Name the contest with --server URL. `arena bots` lists this machine's bots.")
    answer = server.submissions() if number is None else server.submission(number)
    if as_json:
        output.say_json(answer)
    elif number is not None:
        output.say(answer["report"] or "It is still in the queue.")
    elif not answer["submissions"]:
        output.say(f"{answer['competitor']} has submitted nothing yet.")
    else:
        headers = ["Number", "Game", "Bot", "Received (UTC)", "State"]
        output.say_table(headers, map(_cells, answer["submissions"]), left=headers[1:])


def _cells(submission: "Json") -> list[object]:
    version = submission["version"]
    return [
        submission["id"],
        submission["game"],
        submission["name"] + (f"@{version}" if version else ""),
        submission["received"][:19].replace("T", " "),
        "playing" if submission["playing"] else submission["state"],
    ]
