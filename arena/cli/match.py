"""The `arena match` command, which plays unrated games between two bots."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec

from arena.cli import completion, options, output, replay
from arena.cli.help import Command
from arena.cli.observations import note_missing_evaluator, say_forfeits, say_metrics
from arena.cli.options import PlayOptions, PoolOptions
from arena.games.dice import new_secret
from arena.play import lookup, positions
from arena.play.match import MatchSummary, play_for_training, play_match
from arena.play.session import Session
from arena.records.played import PlayedSeries
from arena.records.record import RecordingOptions
from arena.records.saved_game import SavedGame, write_game
from arena.store.workspace import Workspace
from arena.support.files import replacing
from arena.support.tables import Row
from arena.support.text import counted


@click.command(cls=Command)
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
@options.play_options
@options.recording
@options.pool_options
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
    play_options: PlayOptions,
    recording: RecordingOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
) -> None:
    """A has seat 0 in the first half of the games, and the second half repeats their dice.

    With --training no dice are repeated, and play goes on until the file has that many different games.
    """
    conditions = play_options.conditions(pool_options.sandbox)
    opening = positions.read(start, conditions.load_game()).position.opening if start else ()
    rows: list[Row] = []
    summary = MatchSummary()
    note_missing_evaluator(workspace, conditions, recording)
    with pool_options.pool(workspace, early_workers=min(games, 2)) as pool, ExitStack() as stack:
        bot, rival = lookup.ready(workspace, pool, conditions.game, wanted)
        transcript_file = None
        if transcript:
            transcript_file = stack.enter_context(stack.enter_context(replacing(transcript)).open("wb"))
        recording = msgspec.structs.replace(recording, transcript=bool(transcript))
        session = Session(
            pool,
            conditions,
            new_secret(play_options.seed),
            play_options.fresh,
            recording,
            series_games,
            opening,
        )
        session = stack.enter_context(session.kept(workspace))
        if training:
            from arena.reports.training import training_file

            data = stack.enter_context(training_file(training, conditions.load_game(), workspace.cache))
            sides = play_for_training(session, bot, rival, games, data.add)
        else:
            sides = play_match(session, bot, rival, games)
        progress = stack.enter_context(output.progress("Playing", games))
        for side in sides:
            summary.add(side)
            rows += _rows(side.played) if as_json else []
            if transcript_file:
                transcript_file.write(side.played.record.transcript)
            progress.advance(data.games - progress.done if training else side.score.games)

    if training and data.games < games:
        output.note(
            f"{training} has only {counted(data.games, 'game')}: the rest were forfeits or repeats. "
            "Give the bots some randomness, or mend them."
        )
    assert summary.example
    shown, shown_id, is_loss = summary.example
    if as_json:
        output.say_json({"games": rows, "metrics": session.observations.metrics_json()})
    else:
        _say_result(bot.label, rival.label, summary, shown)
        say_metrics(session.observations)
        say_forfeits(session.observations, output.say, details=True)
    if save:
        write_game(shown, save)
        kind = "a loss" if is_loss else "the first game"
        to_review, to_replay = (output.command_line(command, str(save)) for command in ("review", "replay"))
        output.note(f"Saved {kind}. See it with `{to_review}` or `{to_replay}`.")
    elif shown_id and not (as_json or html or open_page or session.observations.forfeits):
        kind = "it" if games == 1 else "a loss" if is_loss else "the first game"
        output.note(f"To see {kind}: {output.command_line('replay', str(shown_id))}")
    if html or open_page:
        replay.write_page(workspace, shown, html, open_page)


def _rows(played: PlayedSeries) -> Iterator[Row]:
    analysis = played.record.analysis
    for place, record in enumerate(played.record.games):
        yield {
            "id": played.id_of(place),
            "seats": played.series.names,
            "winner": record.winner,
            "reason": record.reason,
            "detail": record.detail,
            "decisions": record.decisions,
            "played": record.played,
            **({"timing": msgspec.to_builtins(record.timing)} if record.timing else {}),
            **({"luck": analysis.lucks[place].luck} if analysis else {}),
        }


def _say_result(bot: str, rival: str, summary: MatchSummary, shown: SavedGame) -> None:
    score = summary.score()
    if score.games == 1:
        output.say(f"{shown.result()} ({counted(shown.record.decisions, 'turn')})")
    else:
        output.say(
            f"{bot} against {rival}: {score.wins:,} won, {score.draws:,} drawn, "
            f"{score.losses:,} lost, a score of {_estimate(score.share, *score.interval)}."
        )
    if share := summary.without_luck():
        output.say(f"With the luck taken out, {_estimate(*share)}.")


def _estimate(share: float, low: float, high: float) -> str:
    return f"{share:.1%} (95% interval: {low:.1%} to {high:.1%})"
