"""`arena serve`."""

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

from arena.cli import options, output
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.contest import host as hosting
from arena.contest import settings
from arena.errors import ArenaError
from arena.store.contest import hosted_contest, save_contest
from arena.store.workspace import Workspace
from arena.support.mounts import network_file_system


@click.command(cls=Command)
@click.option("--config", type=options.FILE, help="A TOML file with the games, rules, limits and deadline.")
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="Where to listen.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, metavar="N", help="0 for any."
)
@options.pool_options
@options.workspace(create=True)
def serve(config: Path | None, host: str, port: int, pool_options: PoolOptions, workspace: Workspace) -> None:
    """With no --config, the one that was last served here, or else an open-ended one for every game.
    `arena token NAME` lets a competitor in.
    """
    if pool_options.sandbox == "none":
        raise ArenaError(
            "A contest runs other people's code, so it needs a sandbox. Leave out --sandbox none."
        )
    try:
        from arena.server import app
    except ModuleNotFoundError as error:
        raise ArenaError(f"{error.name} is missing. Install Dice Arena with its `server` extra.") from None
    contest = settings.read_contest(config)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%F %T")
    logging.getLogger("arena.contest").setLevel(logging.INFO)

    taken = f"Another `arena serve` is using {workspace.folder}. Stop it, or use another --results folder."
    with workspace.exclusive("serve", taken), app.listen(host, port) as listener:
        pool_options.pool(workspace).close()  # with no sandbox or no cluster, fail now
        if config is None and (before := hosted_contest(workspace)) and before != contest:
            contest = before  # or a restart would lift its deadline and its freeze
            output.note("Going on with the settings that were last served here. --config changes them.")
        if kind := network_file_system(workspace.folder):
            output.note(f"{workspace.folder} is on {kind}. A local --results folder is faster, and safer.")
        save_contest(workspace, contest)
        one_worker = pool_options if pool_options.cluster else replace(pool_options, workers=1)
        chores = hosting.chores(
            workspace, contest, partial(pool_options.pool, workspace), partial(one_worker.pool, workspace)
        )
        application = app.application(workspace, contest, chores)
        signal.signal(signal.SIGINT, lambda *_: _stop(130))
        signal.signal(signal.SIGTERM, lambda *_: _stop(0))
        gc.freeze()
        gc.set_threshold(
            1000
        )  # a short command may let its garbage pile up, but not one that runs for months
        for chore in chores:
            chore.start()
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        output.say(f"Serving {contest.title} at http://{address}")
        output.say(f"Games: {', '.join(contest.games)}. Deadline: {contest.deadline_text}. Ctrl-C stops.")
        app.run(application, listener)


def _stop(status: int) -> NoReturn:
    """There is nothing to save, and the workers and bots end with this process: a kill is as safe."""
    output.note("Stopped. The queue and the ladder go on when `arena serve` starts again.")
    sys.stdout.flush()
    os._exit(status)
