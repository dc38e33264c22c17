"""The commands that run a contest: `arena serve`, `token`, `roster` and `final`."""

import gc
import logging
import os
import signal
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import click

from arena import site
from arena.cli import confinement, options, output
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.errors import ArenaError
from arena.people import competitors, tokens
from arena.people.roster import NoNameColumn, read_roster
from arena.play.running import DEFAULT_GAMES, Settings, begin
from arena.store.tournaments import FINAL
from arena.store.workspace import Workspace
from arena.support.mounts import network_file_system
from arena.support.tables import Row, csv_text
from arena.support.text import counted


@click.command(cls=Command)
@click.option("--config", type=options.FILE, help="A TOML file with the games, rules, limits and deadline.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N", help="0 for any."
)
@options.offline
@options.pool_options
@options.workspace(create=True)
def serve(
    config: Path | None, host: str, port: int, offline: bool, pool_options: PoolOptions, workspace: Workspace
) -> None:
    """`arena token NAME` lets a competitor in.

    With no --config, the contest has the settings that were last served from this results folder. If there
    are none, it has every game and no deadline.
    """
    from arena.contest import host as hosting
    from arena.contest.settings import read_contest

    _require_sandbox(pool_options, "A contest")
    try:
        from arena.server import app
    except ModuleNotFoundError as error:
        raise ArenaError(f"{error.name} is missing. Install Dice Arena with its `server` extra.") from None
    contest = hosting.settings_to_serve(workspace, config)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%F %T")
    logging.getLogger("arena.contest").setLevel(logging.INFO)

    taken = f"Another `arena serve` is using {workspace.folder}. Stop it, or use another --results folder."
    with workspace.exclusive("serve", taken), app.listen(host, port) as listener:
        pool_options.pool(workspace).close()  # with no sandbox or no cluster, fail now
        if offline:
            site.keep_offline(workspace)
        if config is None and contest != read_contest(None):
            output.note("Going on with the settings that were last served here. --config changes them.")
        if kind := network_file_system(workspace.folder):
            output.note(f"{workspace.folder} is on {kind}. A local --results folder is faster, and safer.")
        one_worker = pool_options if pool_options.cluster else replace(pool_options, workers=1)
        jobs = hosting.prepare(
            workspace, contest, partial(pool_options.pool, workspace), partial(one_worker.pool, workspace)
        )
        application = app.application(workspace, contest, jobs)
        signal.signal(signal.SIGINT, lambda *_: _stop(130))
        signal.signal(signal.SIGTERM, lambda *_: _stop(0))
        gc.freeze()
        gc.set_threshold(1000)  # unlike a short command, a server cannot let its garbage pile up
        for job in jobs:
            job.start()
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        output.say(f"Serving {contest.title} at http://{address}")
        output.say(f"Games: {', '.join(contest.games)}. Deadline: {contest.deadline_text}. Ctrl-C stops.")
        app.run(application, listener)


def _stop(status: int) -> NoReturn:
    """Exit at once. Everything is stored already, and the workers and bots end with this process."""
    output.note("Stopped. The queue and the ladder go on when `arena serve` starts again.")
    sys.stdout.flush()
    os._exit(status)


@click.command(cls=Command)
@click.argument("name")
@click.option("--revoke", is_flag=True, help="Give no new token. Their bot plays on, until `arena retire`.")
@options.workspace(create=True)
def token(name: str, revoke: bool, workspace: Workspace) -> None:
    """A NAME that is new is added as a competitor. Any token that they had stops working."""
    if revoke:
        output.say(f"The token of {tokens.revoke_token(workspace, name).name} is revoked.")
    else:
        output.say(tokens.issue_token(workspace, name))


@click.command(cls=Command)
@click.argument("file", type=options.FILE, required=False, metavar="[FILE]")
@click.option("--column", metavar="HEADING", help="The column of names.  [default: found by its heading]")
@click.option("--tokens", "tokens_file", type=options.FILE, help="Write the tokens to this new .csv file.")
@options.workspace(create=True)
def roster(file: Path | None, column: str | None, tokens_file: Path | None, workspace: Workspace) -> None:
    """FILE is a CSV or .xlsx file of names. With no FILE, the competitors are listed.

    Everyone who never had a token gets one. It is printed as CSV, and cannot be shown again. Other tokens
    stay as they are, even revoked ones.
    """
    if file is None:
        if column or tokens_file:
            raise click.UsageError("Name the roster's FILE.")
        return _list_competitors(workspace)
    try:
        read = read_roster(file, column)
    except NoNameColumn as error:
        raise ArenaError(f"{error} Or say which column has the names with --column HEADING.") from None
    if read.encoding_note:
        output.note(f"{read.encoding_note} `arena competitor NAME --rename NEW` corrects a stored name.")
    if tokens_file:
        tokens.check_file_is_new(workspace, tokens_file)

    def hand_over(rows: list[Row]) -> None:
        if tokens_file:
            tokens.write_file(workspace, rows, tokens_file)
        output.say("\n".join(row["name"] for row in rows) if tokens_file else csv_text(rows).rstrip())

    given = tokens.enrol_with_tokens(workspace, read.people, hand_over)
    return output.note(
        f"Gave {counted(given, 'competitor')} a token; {len(read.people) - given} had one before."
    )


@click.command(cls=Command)
@options.game(required=False)
@click.option(
    "--games",
    type=click.IntRange(1, 10**9),
    default=DEFAULT_GAMES,
    show_default=True,
    metavar="N",
    help="Games for each pairing, half in each seat.",
)
@options.pool_options
@options.workspace()
@options.as_json
def final(
    game: str | None, games: int, pool_options: PoolOptions, workspace: Workspace, as_json: bool
) -> None:
    """The final is a round robin of the entries and the house bots, under the settings last served."""
    from arena.cli.tournament import play_out, report
    from arena.contest.final import finalists, finished_contest

    _require_sandbox(pool_options, "A final")
    contest, conditions = finished_contest(workspace, game)
    with pool_options.pool(workspace) as pool:
        entered = finalists(workspace, pool, contest, conditions.game, output.note)
        chosen = Settings(conditions, games=games, title=FINAL)
        ended = play_out(workspace, pool, begin(workspace, pool, chosen, entered))
    report(workspace, ended, as_json, open_page=False)


def _list_competitors(workspace: Workspace) -> None:
    everyone = competitors.activities(workspace)
    rows: list[Row] = [
        {
            "Competitor": one.name,
            "ID": one.ident or one.account or one.email or "",
            "Team": team,
            "Pseudonym": one.pseudonym or "",
            "Token": "valid" if one.has_token else "revoked" if one.token_revoked else "",
            "Submissions": submissions,
            "Bots": ", ".join(f"{name} ({game})" for game, name in bots.items()),
            "Extension (UTC)": f"{one.deadline:%F %R}" if one.deadline else "",
            "State": "disqualified" * one.disqualified,
        }
        for one, team, submissions, bots in everyone
    ]
    if not rows:
        return output.say(
            "There are no competitors yet. Add them with `arena token NAME` or `arena roster FILE`."
        )
    shown = [title for title in rows[0] if title == "Bots" or any(row[title] != "" for row in rows)]
    left = [title for title in shown if title != "Submissions"]
    return output.say_table(shown, ([row[title] for title in shown] for row in rows), left)


def _require_sandbox(pool_options: PoolOptions, subject: str) -> None:
    confinement.require_linux(subject)
    if pool_options.sandbox == "none":
        raise ArenaError(
            f"{subject} runs other people's code, so it needs a sandbox. Leave out --sandbox none."
        )
