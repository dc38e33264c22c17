"""`arena check`."""

import sys

import click

from arena.authoring import check as checking
from arena.authoring import resolve
from arena.cli import completion, options, output
from arena.cli.options import Machines, Terms
from arena.store.workspace import Workspace


@click.command()
@click.argument("wanted", metavar="BOT", shell_complete=completion.bots)
@options.terms
@options.machines
@options.workspace()
@options.as_json
def check(wanted: str, terms: Terms, machines: Machines, workspace: Workspace, as_json: bool) -> None:
    """Builds it, and plays a few games in both seats. Exits with 1 if it fails."""
    conditions = terms.conditions(machines.sandbox)
    contender = resolve.find(workspace, conditions.game, wanted)
    with machines.pool(workspace) as pool:
        report = checking.check(pool, conditions, contender, terms.seed or 0, terms.fresh)
    if as_json:
        output.say_json({"ok": report.ok, "report": report.text})
    else:
        output.say(report.text)
    sys.exit(0 if report.ok else 1)
