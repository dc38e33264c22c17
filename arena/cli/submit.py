"""The `arena submit` command, which checks a bot and stores it here or in a contest."""

import sys
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from arena.bots import Submission
from arena.cli import options, output, remote
from arena.cli.help import Command
from arena.cli.hints import HINTS
from arena.cli.options import PlayOptions, PoolOptions
from arena.contest.client import Server
from arena.play import lookup
from arena.play.file_clues import left_out_notes
from arena.store.workspace import Workspace

Outcome = tuple[dict[str, Any], str]  # the command's JSON, and a closing remark for a bot that passed


@click.command(cls=Command)
@click.argument("path", type=click.Path())
@click.option("--name", help="The bot's name.  [default: from bot.toml, or the file's or folder's]")
@remote.option
@options.play_options
@options.pool_options
@options.workspace(create=True)
@options.as_json
def submit(
    path: str,
    name: str | None,
    server: Server | None,
    play_options: PlayOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """PATH is a file, a folder, a .zip or a .tar.gz. A bot that fails the check is not stored."""
    bot = lookup.read(path, name)
    result, remark = (
        _send_to_contest(server, play_options.game, bot, Path(path).resolve().name)
        if server
        else _store_locally(workspace, pool_options, play_options, bot)
    )
    if as_json:
        output.say_json(result)
    elif result["ok"]:
        label = f"{result['name']}@{result['version']}"
        verdict = f"Stored as {label}." if result["new"] else f"The same as {label}, which is now current."
        output.say(f"{result['report']}\n\n{verdict} {remark}".rstrip())
    else:
        output.say(f"{result['report']}\n\nIt was not stored.")
    sys.exit(0 if result["ok"] else 1)


def _store_locally(
    workspace: Workspace, pool_options: PoolOptions, play_options: PlayOptions, bot: Submission
) -> Outcome:
    from arena.play.submit import submit

    lookup.check_name_is_free(play_options.game, bot.name, "Rename the file, or use --name or bot.toml.")
    conditions = play_options.conditions(pool_options.sandbox)
    with pool_options.pool(workspace) as pool:
        report, version, new = submit(
            workspace, pool, conditions, bot, play_options.seed or 0, play_options.fresh
        )
    result: dict[str, Any] = {"ok": report.ok, "name": bot.name, "report": report.as_text(HINTS)}
    if version is None:
        return result, ""
    result |= {"name": version.name, "version": version.number, "new": new}
    return result, "It is retired: `arena restore` brings it back." if version.retired else ""


def _send_to_contest(server: Server, game: str, bot: Submission, packed_from: str) -> Outcome:
    context = click.get_current_context()
    for name in (field.name for field in fields(PlayOptions) if field.name != "game"):
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"The contest sets its own rules and limits. Leave out --{name.replace('_', '-')}."
            )
    number = server.submit(game, bot, packed_from)["id"]
    later = remote.command_line(server, "submissions", str(number))
    context.meta["after_interrupt"] = f"The server has the bot, and will check it. For the report: {later}"
    output.note(f"Received as submission {number}. Waiting for the check.")
    checked = server.await_check(number)
    report = "\n".join([checked["report"], *left_out_notes(bot.left_out)])  # the server never saw those files
    result = {"ok": checked["state"] == "passed", "name": checked["name"], "report": report}
    result |= {"version": checked["version"], "new": checked["new"]} if result["ok"] else {}
    remark = f"Its rating will appear at {server.url}/"
    return result | {"submission": number}, remark if checked["playing"] else "It is not on the ladder."
