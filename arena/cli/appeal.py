"""The `arena appeal` command."""

import math
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from arena.classroom import appeals, assignments
from arena.classroom.appeals import Appellant
from arena.cli import options, output, results
from arena.cli.help import Command
from arena.cli.options import PoolOptions
from arena.cli.tournament import play_out
from arena.people.competitors import label
from arena.store.assignments import StoredHandIn
from arena.store.workspace import Workspace
from arena.support.times import read_moment


@click.command(cls=Command)
@click.argument("name")
@click.option("--accept", type=click.Path(path_type=Path), metavar="PATH", help="Mark them on this bot.")
@click.option("--hand-in", type=int, metavar="N", help="Mark them on this earlier or waiting hand-in.")
@click.option("--mark", type=click.FloatRange(0, 10**6), metavar="N", help="Set their mark.")
@click.option("--handed-in", metavar="TIME", help="When they handed in, as in 2030-06-30T18:00+02:00.")
@click.option("--withdraw", is_flag=True, help="End your earlier decisions about them.")
@click.option("--reason", metavar="TEXT", help="Why. The marks and the student's feedback show it.")
@click.option("--new", "is_new", is_flag=True, help="Add NAME to the class, as a student who joined late.")
@options.assignment
@click.option("--start-ms", type=int, metavar="N", help="Play them again with this time to start.")
@click.option("--move-ms", type=int, metavar="N", help="Play them again with this time for each move.")
@click.option("--bank-ms", type=int, metavar="N", help="Play them again with this extra time for each game.")
@click.option("--memory-mb", type=int, metavar="N", help="Play them again with this much memory.")
@options.pool_options
@options.workspace()
def appeal(
    name: str,
    accept: Path | None,
    hand_in: int | None,
    mark: float | None,
    handed_in: str | None,
    withdraw: bool,
    reason: str | None,
    is_new: bool,
    assignment: str | None,
    pool_options: PoolOptions,
    workspace: Workspace,
    **given_limits: int | None,
) -> None:
    """NAME is a student or a team. With no option, their hand-ins and your decisions are listed.

    No decision changes anybody else's mark.
    """
    limits = {limit: value for limit, value in given_limits.items() if value is not None}
    work = accept or hand_in
    plays = work is not None or bool(limits)
    decisions = plays + (mark is not None) + bool(handed_in) + withdraw + bool(accept and hand_in)
    if decisions > 1:
        raise click.UsageError("Give one decision at a time. Only limits may go with --accept or --hand-in.")
    if bool(decisions) != bool(reason := " ".join((reason or "").split())) or (is_new and not decisions):
        raise click.UsageError("Give a decision, such as --mark N, together with its --reason.")
    if mark is not None and math.isnan(mark):
        raise click.UsageError("--mark takes a number.")
    within = assignments.named(workspace, assignment)
    with appeals.joining(workspace, within, name) if is_new else nullcontext():
        who = appeals.appellant(workspace, within, name)
        if plays:
            with pool_options.pool(workspace) as pool:
                play = partial(play_out, workspace, pool)
                output.note(appeals.play_again(workspace, pool, who, work, limits, reason, play).summary)
            results.republish(workspace, "The appeal is stored.")
        elif mark is not None:
            appeals.set_mark(workspace, who, mark, reason)
        elif handed_in and (moment := read_moment(handed_in)):
            appeals.state_time(workspace, who, moment, reason)
        elif withdraw:
            appeals.withdraw(workspace, who, reason)
    _say_history(workspace, who)
    if decisions:
        output.say("Run `arena marks` again for the new mark.")


def _state(hand_in: StoredHandIn, in_force: StoredHandIn | None) -> str:
    if hand_in == in_force:
        return "marked"
    return "waiting" if hand_in.state == "waiting" and not in_force else "not marked"


def _say_history(workspace: Workspace, who: Appellant) -> None:
    hand_ins, in_force, decided = appeals.history_of(workspace, who)
    team = f", of the team {who.owner.name}" * (who.owner != who.competitor)
    output.say(f"{label(who.competitor)}{team}, in assignment {who.assignment.name}", bold=True)
    headers = ["Hand-in", "From", "Handed in", "Stored (UTC)", "State"]
    rows = [
        [
            one.id,
            one.label,
            f"{one.handed_in:%F %R %Z}".rstrip() if one.handed_in else "late" if one.late else "",
            f"{one.stored_at:%F %R}",
            _state(one, in_force),
        ]
        for one in hand_ins
    ]
    if rows:
        output.say_table(headers, rows, left=headers[1:])
    else:
        output.say("They have no hand-in.")
    for decision in decided:
        output.say(appeals.in_words(decision, who.assignment))
