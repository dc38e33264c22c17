"""The `arena compare` command, which says whether a new bot is better than an old one."""

import sys

import click

from arena.cli import completion, options, output
from arena.cli.help import Command
from arena.cli.observations import note_going_on, note_missing_evaluator, say_forfeits, say_metrics
from arena.cli.options import PlayOptions, PoolOptions
from arena.games.dice import new_secret
from arena.play import compare as comparing
from arena.play import lookup
from arena.play.compare import Comparison
from arena.play.lookup import Bot
from arena.play.session import Session
from arena.records.record import RecordingOptions
from arena.stats.sequential import Verdict
from arena.store.workspace import Workspace
from arena.support.text import counted

_BEHAVIOURS = {
    "varying": "This took more games, as a bot played differently when a new process was given the same "
    "game. Either its earlier games matter, or it uses a clock or unseeded random numbers.",
    "history": "This took many more games, as a bot's strength depends on the earlier games in its process: "
    "it learns, or tires. So the verdict rests on whole series, as a tournament's does.",
}


@click.command(cls=Command)
@click.argument("wanted", nargs=-1, metavar="NEW OLD", shell_complete=completion.bots)
@click.option(
    "--against",
    multiple=True,
    metavar="BOT...",
    shell_complete=completion.bots,
    help="Compare the two against these bots instead.",
)
@click.option(
    "--max-games",
    type=click.IntRange(2),
    default=comparing.DEFAULT_MAX_GAMES,
    show_default=True,
    metavar="N",
    help="Stop undecided after this many games.",
)
@click.option(
    "--margin",
    type=click.FloatRange(0.001, 0.25),
    default=comparing.DEFAULT_MARGIN,
    show_default=True,
    metavar="SHARE",
    help="How near to 50% counts as equal.",
)
@click.option(
    "--require",
    type=click.Choice(["better", "not-worse"], case_sensitive=False),
    help="Exit with 1 unless NEW is shown to be so.",
)
@options.series_games
@options.play_options
@options.recording
@options.pool_options
@options.workspace()
@options.as_json
def compare(
    wanted: tuple[str, ...],
    against: tuple[str, ...],
    max_games: int,
    margin: float,
    require: str | None,
    series_games: int,
    play_options: PlayOptions,
    recording: RecordingOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """NEW is better than, worse than or equal to OLD; or it is undecided if --max-games runs out first.

    If it is stopped, it says where it stands, and the same command goes on.
    """
    if len(wanted) < 2 or (len(wanted) > 2 and not against):
        raise click.UsageError("Give two bots, NEW and OLD. Any others go after --against.")
    conditions = play_options.conditions(pool_options.sandbox)
    note_missing_evaluator(workspace, conditions, recording)
    with pool_options.pool(workspace, early_workers=2) as pool:
        new, old, *field = bots = lookup.ready(
            workspace, pool, conditions.game, [*wanted[:2], *against, *wanted[2:]]
        )
        session = Session(
            pool, conditions, new_secret(play_options.seed), play_options.fresh, recording, series_games
        )
        so_far = None
        try:
            with (
                session.kept(workspace, ["compare", play_options.seed], bots) as session,
                output.progress("Comparing", 0) as progress,
            ):
                note_going_on(session)
                for so_far in comparing.compare(session, new, old, field, max_games, margin):
                    progress.total = so_far.expected_games
                    if so_far.games:
                        progress.label = f"{new.label} {scores(so_far.result)}"
                    progress.advance(so_far.games - progress.done)
        except KeyboardInterrupt:
            if so_far:
                _say_where_it_stands(so_far, session, new, old, margin, as_json)
            raise
    assert so_far
    _say_where_it_stands(so_far, session, new, old, margin, as_json)
    if not so_far.finished:
        output.note(f"All of {new.label}'s games were forfeited, so they show nothing of how it plays.")
    elif so_far.result.verdict == "undecided" and not as_json:
        output.say("These games cannot tell. Raise --max-games to play more.")
    if require and not so_far.meets(require, margin):
        output.note(f"{new.label} is not shown to be {require.replace('not-', 'no ')}.")
        sys.exit(1)


def _say_where_it_stands(
    so_far: Comparison, session: Session, new: Bot, old: Bot, margin: float, as_json: bool
) -> None:
    result = so_far.result
    say_forfeits(session.observations, output.note)
    if as_json:
        output.say_json(
            {
                "verdict": result.verdict,
                "games": so_far.games,
                "score": result.score,
                "interval": [result.low, result.high],
                "as_played": so_far.as_played,
                "plain_games": so_far.plain_games,
                "series_games": so_far.series_games,
                "behaviour": so_far.behaviour,
                "against_field": so_far.against_field,
                "metrics": session.observations.metrics_json(),
                "forfeits": session.observations.forfeits_json(),
            }
        )
        return
    output.say(f"{result.verdict}: {new.label} {scores(result)}, after {counted(so_far.games, 'game')}.")
    if so_far.plain_games is not None and result.has_interval:
        output.say(
            f"That is with the luck taken out: as played, it scored {so_far.as_played:.1%}. "
            f"With the luck left in, the same precision would take about {so_far.plain_games:,} games."
        )
    if apart := so_far.against_field:
        output.say(
            f"Against the field, as played, {new.label} scores {apart[0]:.1%} "
            f"and {old.label} scores {apart[1]:.1%}. The verdict's score is 50% plus half of the lead."
        )
    if result.verdict == "equal":
        output.say(
            f"Their true scores against the field are within {2 * margin:.1%} of each other."
            if apart
            else f"Its true score against {old.label} is within {margin:.1%} of 50%."
        )
    if so_far.behaviour in _BEHAVIOURS:
        output.say(_BEHAVIOURS[so_far.behaviour])
    if so_far.series_games < session.series_games and not session.fresh:
        output.say(
            f"--max-games left room only for series of {counted(so_far.series_games, 'game')}. "
            f"A tournament's have {session.series_games:,}, which matters if a bot learns or tires."
        )
    say_metrics(session.observations)


def scores(result: Verdict) -> str:
    interval = f", between {result.low:.1%} and {result.high:.1%}" if result.has_interval else " so far"
    return f"scores {result.score:.1%}{interval}"
