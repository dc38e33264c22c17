"""The `arena competitor` and `arena backup` commands."""

from pathlib import Path

import click

from arena.cli import options, output, results
from arena.cli.help import Command
from arena.people import competitors, erasure, pseudonyms
from arena.people.changes import Change, changing, finish_earlier
from arena.people.competitors import label
from arena.reports.verify import missing_games, verify_database
from arena.store import backup as backups
from arena.store.people import Competitor
from arena.store.workspace import Workspace
from arena.support.text import counted, excerpt
from arena.support.times import read_moment

_FORGOTTEN = (
    "Forgotten. Backups, exports, marks and copies of the site that were made before still have them."
)
_RUN_AGAIN = "It is not finished. Run the same command again."


@click.command(cls=Command)
@click.argument("name", required=False)
@click.option("--rename", metavar="NAME", help="Rename them, and any bot that is named after them.")
@click.option("--pseudonym", metavar="NAME", help="Show their bots under this name in public.")
@click.option(
    "--pseudonyms", "for_everyone", is_flag=True, help="With no NAME: draw a pseudonym for all who have none."
)
@click.option("--real-names", is_flag=True, help="With no NAME: publish everyone's real name in its place.")
@click.option("--extend", metavar="TIME", help="Their own deadline, as in 2030-06-30T18:00+02:00, or none.")
@options.assignment
@click.option("--disqualify/--reinstate", default=None, help="Take them out of play, or bring them back.")
@click.option("--forget", is_flag=True, help="Remove their name, source and logs for good.")
@click.option("--yes", is_flag=True, help="Do not ask before forgetting.")
@options.workspace()
def competitor(
    name: str | None,
    rename: str | None,
    pseudonym: str | None,
    for_everyone: bool,
    real_names: bool,
    extend: str | None,
    assignment: str | None,
    disqualify: bool | None,
    forget: bool,
    yes: bool,
    workspace: Workspace,
) -> None:
    """NAME is the competitor's name or ID. For a member of a team, --rename and --forget change that person,
    and the other options change the whole team.
    """
    values = (rename, pseudonym, extend, disqualify)
    if sum(one is not None for one in values) + for_everyone + real_names + forget != 1:
        raise click.UsageError(
            "Give one of the options, to say what is to change. `arena roster` lists everyone."
        )
    if (name is None) != (for_everyone or real_names):
        raise click.UsageError("Name a competitor, or use --pseudonyms or --real-names alone.")
    if assignment and extend is None:
        raise click.UsageError("--assignment goes only with --extend. Other changes hold for the whole term.")
    change = Change(name, forget, values)
    if finish_earlier(workspace, change, results.republish):
        return output.say(_FORGOTTEN if forget else "Finished the change that was interrupted.")
    person = _confirmed(workspace, name, yes) if name is not None and forget else None
    click.get_current_context().meta["after_interrupt"] = _RUN_AGAIN
    with changing(workspace, change, results.republish):
        if real_names:
            outcome = (
                f"The site now shows {counted(pseudonyms.show_real_names(workspace), 'more real name')}."
            )
        elif name is None:
            given = pseudonyms.give_pseudonyms(workspace)
        elif person:
            erasure.forget(workspace, person)
            outcome = _FORGOTTEN
        elif rename is not None:
            outcome = f"Renamed to {label(pseudonyms.rename(workspace, name, rename))}."
        elif pseudonym is not None:
            one = pseudonyms.give_pseudonym(workspace, name, pseudonym)
            outcome = f"{label(one)} plays as {one.pseudonym}."
        elif extend is not None:
            outcome = _extended(workspace, assignment, name, extend)
        else:
            one = competitors.set_disqualified(workspace, name, bool(disqualify))
            outcome = f"{label(one)} is {'disqualified' if disqualify else 'reinstated'}."
    return _say_pseudonyms(workspace, given) if for_everyone else output.say(outcome)


def _extended(workspace: Workspace, assignment: str | None, name: str, time: str) -> str:
    from arena.classroom.appeals import extend

    until = None if time.lower() == "none" else read_moment(time)
    one, within = extend(workspace, assignment, name, until)
    extension = f"until {until:%F %R} UTC" if until else "no extension"
    return f"{label(one)} has {extension}{f' in assignment {within.name}' if within else ''}."


def _say_pseudonyms(workspace: Workspace, given: list[Competitor]) -> None:
    headers = ["Competitor", "Pseudonym"]
    output.say_table(headers, ([label(one), one.pseudonym] for one in given), left=headers)
    if others := pseudonyms.unowned_bots(workspace):
        output.note(
            f"These bots are no competitor's, and keep their names: {excerpt('; '.join(others), 500)}. "
            "If they are a class's, enter its folder with --submissions, and draw again."
        )


def _confirmed(workspace: Workspace, name: str, yes: bool) -> Competitor:
    """Tell the organiser what erasing a person would lose, and return that person once they agree."""
    person, versions, unverifiable = erasure.cost_of(workspace, name)
    output.note(
        f"This removes the name {label(person)}, the source of {counted(len(versions), 'version')}, "
        "their logs and reports, and everyone's practice games. It cannot be undone."
    )
    if person.team_id:
        output.note("Their team's entry stays, and may still name them.")
    if unverifiable:
        numbers = excerpt(", ".join(str(one.id) for one in unverifiable))
        output.note(
            f"WARNING: their bot's name went into the dice of tournament {numbers}, "
            "which can then no longer be verified."
        )
    if not yes:
        click.confirm("Forget them?", abort=True, err=True)
    return person


@click.command(cls=Command)
@click.argument("file", type=options.FILE)
@click.option("--restore", is_flag=True, help="Read FILE into a results folder or a database that is empty.")
@options.workspace()
def backup(file: Path, restore: bool, workspace: Workspace) -> None:
    """A backup may be made while other commands run, and restored to either SQLite or PostgreSQL."""
    if restore:
        workspace.create = True
        click.get_current_context().meta["after_interrupt"] = _RUN_AGAIN
        backups.restore(workspace, file, audit=_replay_games, finish=results.republish)
        output.say(f"Restored {file} to {workspace.folder}.")
    else:
        backups.back_up(workspace, file)
        output.say(f"Wrote {file}. It holds everyone's source, so keep it private.")


def _replay_games(backup: Workspace) -> None:
    """Check a backup that has no checksum by replaying its games, as `arena verify` would."""
    output.note(
        "This backup has no checksum, so its contents are checked against each other. "
        "Damage to a time, an ID, a token, a report or a contest's settings may not show."
    )
    if missing := missing_games(backup):
        output.note(f"Its games are not replayed, as {', '.join(missing)} is not installed.")
    else:
        verify_database(backup, None, output.counting("Replaying"), may_be_empty=True)
