"""`arena submit`."""

import sys
from pathlib import Path

import click

from arena import roster
from arena.bundle import read_bot
from arena.check import check
from arena.cli import options, output
from arena.cli.options import Machines, Terms
from arena.home import Home
from arena.roster import Contender
from arena.store import bots


@click.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--name", help="The bot's name.  [default: from bot.toml, or the file's or folder's]")
@options.terms
@options.machines
@options.home(create=True)
@options.as_json
def submit(path: Path, name: str | None, terms: Terms, machines: Machines, home: Home, as_json: bool) -> None:
    """PATH is a source file, an executable, a folder or a .zip. A bot that fails the check is not stored."""
    conditions = terms.conditions(machines.sandbox)
    with roster.about(str(path)):
        submission = read_bot(path, name)
    roster.check_name_is_free(conditions.game, submission.name)
    contender = Contender(submission.name, submission)
    with machines.pool(home) as pool:
        report = check(pool, conditions, contender, terms.seed or 0, terms.fresh)
    result: dict[str, object] = {"ok": report.ok, "name": submission.name, "report": report.text}
    verdict = "It was not stored."
    if report.ok:
        with home.db.reading() as sql:
            known = {version.id for version in bots.every_version(sql, conditions.game)}
        version = roster.store(home, conditions.game, contender)
        result |= {"name": version.name, "version": version.number, "new": version.id not in known}
        verdict = (
            f"Stored as {version.label}."
            if result["new"]
            else f"The same as {version.label}, which is now current."
        )
        verdict += " It is retired: `arena restore` brings it back." if version.retired else ""
    if as_json:
        output.say_json(result)
    else:
        output.say(f"{report.text}\n\n{verdict}")
    sys.exit(0 if report.ok else 1)
