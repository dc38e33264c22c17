"""Prints the forfeits, metrics and notices that go beside a command's results."""

import json
from collections.abc import Callable

import click

from arena.analysis.evaluators import has_evaluator
from arena.cli import output
from arena.games import find_game
from arena.play.observations import Observations
from arena.play.session import Session
from arena.records.record import Conditions, RecordingOptions
from arena.store.workspace import Workspace
from arena.support.text import counted


def note_missing_evaluator(workspace: Workspace, conditions: Conditions, recording: RecordingOptions) -> None:
    if recording.luck and not has_evaluator(conditions.load_game(), workspace.folder):
        usual = find_game(conditions.game)().options
        rules = [
            word
            for name, value in conditions.options.items()
            if value != usual.get(name)
            for word in ("--rule", f"{name}={json.dumps(value)}")
        ]
        output.note(
            f"{conditions.game} has no evaluator for these rules, so luck stays in its results. "
            f"`{output.command_line('games', '--learn', conditions.game, *rules)}` learns one."
        )


def note_going_on(session: Session) -> None:
    click.get_current_context().meta["after_interrupt"] = "Run the same command again to go on from here."
    if session.run and session.run.games:
        output.note(f"Going on from the {counted(session.run.games, 'game')} played before.")


def say_forfeits(observations: Observations, say: Callable[[str], None], details: bool = False) -> None:
    for (name, reason), lost in observations.forfeits.items():
        if lost.first_game:
            remedy = f"To see the first: {output.command_line('replay', str(lost.first_game))}"
        else:
            game = click.get_current_context().meta["game"]
            listing = output.command_line("history", "--practice", "--forfeits", "--game", game)
            remedy = f"To list those that were kept: {listing}"
        told = f"{name} forfeited {counted(lost.games, 'game')} ({reason})."
        say(f"\n{told}\n{lost.first_detail}\n{remedy}" if details else f"{told} {remedy}")


def say_metrics(observations: Observations) -> None:
    rows = [
        [
            bot,
            name,
            f"{one.count:,}",
            *(f"{value:,.6g}" for value in (one.total / one.count, one.least, one.most)),
        ]
        for bot, own in observations.metrics.items()
        for name, one in own.items()
    ]
    if rows:
        output.say()
        output.say_table(["Bot", "Metric", "Moves", "Mean", "Least", "Most"], rows, left=["Bot", "Metric"])
