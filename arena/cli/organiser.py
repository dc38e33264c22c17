"""`arena competitor` and `arena backup`."""

from pathlib import Path

import click

from arena.cli import options, output, results
from arena.contest import forgetting, organising
from arena.contest.competitors import label
from arena.contest.settings import read_moment
from arena.store import backup as backups
from arena.store.workspace import Workspace
from arena.support.text import counted, excerpt


@click.command()
@click.argument("name", required=False)
@click.option(
    "--rename", metavar="NAME", help="Their own name, and that of a bot which is called after them."
)
@click.option("--pseudonym", metavar="NAME", help="The name of their bots, in public.")
@click.option("--pseudonyms", is_flag=True, help="With no NAME: draw one for everyone who has none.")
@click.option("--extend", metavar="TIME", help="Their own deadline, as in 2030-06-30T18:00+02:00, or none.")
@click.option("--disqualify/--reinstate", default=None, help="Take them out of play, or bring them back.")
@click.option("--forget", is_flag=True, help="Remove their name, source and logs for good.")
@click.option("--yes", is_flag=True, help="Do not ask before forgetting.")
@options.workspace()
def competitor(
    name: str | None,
    rename: str | None,
    pseudonym: str | None,
    pseudonyms: bool,
    extend: str | None,
    disqualify: bool | None,
    forget: bool,
    yes: bool,
    workspace: Workspace,
) -> None:
    """NAME may be an ID too. For a member of a team, all but --rename and --forget change the team."""
    if sum(one is not None for one in (rename, pseudonym, extend, disqualify)) + pseudonyms + forget != 1:
        raise click.UsageError(
            "Give one of the options, to say what is to change. `arena roster` lists everyone."
        )
    if (name is None) != pseudonyms:
        raise click.UsageError("Name a competitor, or use --pseudonyms alone.")
    if name is None:
        given = organising.give_pseudonyms(workspace)
        headers = ["Competitor", "Pseudonym"]
        output.say_table(headers, ([label(one), one.pseudonym] for one in given), left=headers)
        if others := organising.unowned_bots(workspace):
            output.note(
                f"These bots are no competitor's, and keep their names: {excerpt('; '.join(others), 500)}. "
                "If they are a class's, enter its folder with --submissions, and draw again."
            )
    elif rename is not None:
        output.say(f"Renamed to {label(organising.rename(workspace, name, rename))}.")
    elif pseudonym is not None:
        one = organising.give_pseudonym(workspace, name, pseudonym)
        output.say(f"{label(one)} plays as {one.pseudonym}.")
    elif extend is not None:
        one = organising.extend(workspace, name, None if extend.lower() == "none" else read_moment(extend))
        output.say(
            f"{label(one)} has " + (f"until {one.deadline:%F %R} UTC." if one.deadline else "no extension.")
        )
    elif disqualify is not None:
        one = organising.set_disqualified(workspace, name, disqualify)
        output.say(f"{label(one)} is {'disqualified' if disqualify else 'reinstated'}.")
    else:
        _forget(workspace, name, yes)
    if workspace.site.exists():
        results.republish(workspace)


def _forget(workspace: Workspace, name: str, yes: bool) -> None:
    person, versions, unverifiable = forgetting.foresee(workspace, name)
    output.note(
        f"This removes the name {label(person)}, the source of {counted(len(versions), 'version')}, "
        "their logs and reports, and everyone's practice games. It cannot be undone."
    )
    if person.team_id:
        output.note("Their team's entry stays, and may still name them.")
    if unverifiable:
        numbers = ", ".join(str(one.id) for one in unverifiable[:20]) + ", and more" * (
            len(unverifiable) > 20
        )
        output.note(
            f"WARNING: their bot's name went into the dice of tournament {numbers}, "
            "which can then no longer be verified."
        )
    if not yes:
        click.confirm("Forget them?", abort=True, err=True)
    forgetting.forget(workspace, person)
    output.say(
        "Forgotten. Backups, exports, marks and copies of the site that were made before still have them."
    )


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--restore", is_flag=True, help="Read FILE into a results folder or a database that is empty.")
@options.workspace()
def backup(file: Path, restore: bool, workspace: Workspace) -> None:
    """It is safe while other commands run, and moves between SQLite and PostgreSQL."""
    if restore:
        workspace.create = True
        backups.restore(workspace, file)
        results.republish(workspace)
        output.say(f"Restored {file} to {workspace.folder}.")
    else:
        backups.back_up(workspace, file)
        output.say(f"Wrote {file}. It holds everyone's source, so keep it private.")
