"""`arena check`."""

import sys

import click

from arena import check as checking
from arena import roster
from arena.cli import options, output
from arena.cli.options import Machines, Terms
from arena.home import Home


@click.command()
@click.argument("wanted", metavar="BOT")
@options.terms
@options.machines
@options.home()
@options.as_json
def check(wanted: str, terms: Terms, machines: Machines, home: Home, as_json: bool) -> None:
    """Builds it, and plays a few games in both seats. Exits with 1 if it fails."""
    conditions = terms.conditions(machines.sandbox)
    contender = roster.find(home, conditions.game, wanted)
    with machines.pool(home) as pool:
        report = checking.check(pool, conditions, contender, terms.seed or 0, terms.fresh)
    if as_json:
        output.say_json({"ok": report.ok, "report": report.text})
    else:
        output.say(report.text)
    sys.exit(0 if report.ok else 1)
