"""`arena match`."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec

from arena.authoring import positions, practice, resolve
from arena.authoring.practice import Leg, Practice
from arena.cli import completion, options, output, replay
from arena.cli.observations import note_missing_evaluator, say_forfeits, say_metrics
from arena.cli.options import Machines, Terms
from arena.games.dice import new_secret
from arena.records.record import Extras
from arena.records.saved_game import SavedGame, write_game
from arena.store.workspace import Workspace
from arena.support.files import replacing
from arena.support.tables import Row
from arena.support.text import counted


@click.command()
@click.argument("wanted", nargs=2, metavar="A B", shell_complete=completion.bots)
@click.option("--games", type=click.IntRange(1, 10**7), default=1, show_default=True, metavar="N")
@click.option("--transcript", type=options.FILE, help="Write every message and answer, as JSON lines.")
@click.option(
    "--save", type=options.FILE, help="Save a game for `arena replay`: A's first loss, else the first game."
)
@click.option("--html", type=options.FILE, help="Write that game as one self-contained page.")
@click.option("--training", type=options.FILE, help="Write every decision to a .npz file, for a learner.")
@options.start
@options.series_games
@options.terms
@options.extras
@options.machines
@options.workspace()
@options.as_json
@options.open_page
def match(
    wanted: tuple[str, str],
    games: int,
    transcript: Path | None,
    save: Path | None,
    html: Path | None,
    training: Path | None,
    start: Path | None,
    series_games: int,
    terms: Terms,
    extras: Extras,
    machines: Machines,
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
) -> None:
    """A has seat 0 in the first half of the games, and the second half repeats their dice."""
    conditions = terms.conditions(machines.sandbox)
    opening = positions.read(start, conditions.load_game()).position.opening if start else ()
    rows: list[Row] = []
    summary = practice.Match()
    note_missing_evaluator(conditions, extras)
    with machines.pool(workspace) as pool, ExitStack() as stack:
        bots = resolve.ready(workspace, pool, conditions.game, wanted)
        wire = None
        if transcript:
            wire = stack.enter_context(stack.enter_context(replacing(transcript)).open("wb"))
        learn = None
        if training:
            from arena.results.training import training_file

            learn = stack.enter_context(training_file(training, conditions.load_game(), workspace.cache))
        progress = stack.enter_context(output.progress("Playing", games))
        venue = Practice(pool, conditions, new_secret(terms.seed), terms.fresh, extras, opening)
        venue = stack.enter_context(venue.keeping(workspace))
        for leg in practice.match(venue, bots, games, series_games, transcribe=bool(wire)):
            if learn:
                for number, game in enumerate(leg.games, summary.score.games + 1):
                    learn(number, game)
            summary.add(leg)
            rows += _rows(leg) if as_json else []
            if wire:
                wire.write(leg.record.transcript)
            progress.advance(len(leg.games))

    shown = summary.first_loss or summary.first_game
    assert shown
    if as_json:
        output.say_json({"games": rows, "metrics": summary.observations.metrics_json()})
    else:
        _say_result(bots, summary, shown)
    if save:
        write_game(shown, save)
        kind = "a loss" if summary.first_loss else "the first game"
        output.note(f"Saved {kind}. See it with `arena review {save}` or `arena replay {save}`.")
    elif summary.shown_id and not (as_json or html or open_page or summary.observations.forfeits):
        kind = "a loss" if games > 1 and summary.first_loss else "it" if games == 1 else "the first game"
        output.note(f"To see {kind}: {output.command_line('replay', summary.shown_id)}")
    if html or open_page:
        replay.write_page(workspace, shown, html, open_page)


def _rows(leg: Leg) -> Iterator[Row]:
    analysis = leg.record.analysis
    for place, game in enumerate(leg.games):
        record = game.record
        yield {
            "id": leg.ids[place] if leg.ids else None,
            "seats": game.names,
            "winner": record.winner,
            "reason": record.reason,
            "detail": record.detail,
            "decisions": record.decisions,
            "played": record.played,
            **({"timing": msgspec.to_builtins(record.timing)} if record.timing else {}),
            **({"luck": analysis.fortunes[place].luck} if analysis else {}),
        }


def _say_result(bots: list[resolve.Contender], summary: practice.Match, shown: SavedGame) -> None:
    score = summary.score
    if score.games == 1:
        output.say(f"{shown.result()} ({counted(shown.record.decisions, 'turn')})")
    else:
        output.say(
            f"{bots[0].label} against {bots[1].label}: {score.wins:,} won, {score.draws:,} drawn, "
            f"{score.losses:,} lost, a score of {score.share:.1%}."
        )
    if (share := summary.share_without_luck()) is not None:
        output.say(f"With the luck taken out, {share:.1%}.")
    say_metrics(summary.observations)
    say_forfeits(summary.observations, output.say, details=True)
