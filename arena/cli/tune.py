"""The `arena tune` command, which searches for the best values of a bot's parameters."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.bots.params import with_setting
from arena.cli import completion, options, output
from arena.cli.compare import scores
from arena.cli.help import Command
from arena.cli.observations import note_going_on, note_missing_evaluator, say_forfeits
from arena.cli.options import PlayOptions, PoolOptions
from arena.games.dice import new_secret
from arena.play import lookup
from arena.play.compare import Comparison
from arena.play.session import Session
from arena.play.tuning.space import parse_space
from arena.records.record import RecordingOptions
from arena.store.workspace import Workspace
from arena.support.text import counted

if TYPE_CHECKING:
    from arena.play.tuning.tuner import Tuning

_FEWEST_FOR_PROOF, _FORFEITS_SHOWN = 1000, 3


@click.command(cls=Command)
@click.argument("wanted", nargs=-1, metavar="BOT", shell_complete=completion.bots)
@click.option(
    "--param",
    "ranges",
    multiple=True,
    metavar="NAME=LOW..HIGH",
    help="What to tune: depth=1..6, risk=0.0..1.0, rate=0.001..1:log or style=bold,shy. Repeatable.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="BOT...",
    shell_complete=completion.bots,
    help="Tune it to beat these bots.  [default: itself, at its defaults]",
)
@click.option(
    "--games",
    type=click.IntRange(4, 10**7),
    default=3000,
    show_default=True,
    metavar="N",
    help="For the search.",
)
@click.option(
    "--max-games",
    type=click.IntRange(2),
    metavar="N",
    help=f"For the closing comparison.  [default: --games, and at least {_FEWEST_FOR_PROOF}]",
)
@click.option("--html", type=options.FILE, help="Where to write the page.  [default: DIR/tuning.html]")
@options.series_games
@options.play_options
@options.recording
@options.pool_options
@options.workspace()
@options.as_json
@options.open_page
def tune(
    wanted: tuple[str, ...],
    ranges: tuple[str, ...],
    against: tuple[str, ...],
    games: int,
    max_games: int | None,
    html: Path | None,
    series_games: int,
    play_options: PlayOptions,
    recording: RecordingOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
) -> None:
    """The parameters are those of [params] in bot.toml. If it is stopped, the same command goes on."""
    if not wanted or (wanted[1:] and not against):
        raise click.UsageError(
            "Give one bot. Each range takes its own --param, and rivals go after --against."
        )
    if not ranges:
        raise click.UsageError("Say what to tune, with --param NAME=LOW..HIGH.")
    conditions = play_options.conditions(pool_options.sandbox)
    space = parse_space(lookup.find(workspace, conditions.game, wanted[0]).params, ranges)
    note_missing_evaluator(workspace, conditions, recording)

    from arena.play.tuning import tuner  # slow, so after the checks
    from arena.site.tuning import tuning_page

    with pool_options.pool(workspace) as pool:
        bot, *field = bots = lookup.ready(
            workspace, pool, conditions.game, [wanted[0], *against, *wanted[1:]]
        )
        task = tuner.Task(
            bot, space, field, games=games, max_games=max_games or max(games, _FEWEST_FOR_PROOF)
        )
        session = Session(
            pool, conditions, new_secret(play_options.seed), play_options.fresh, recording, series_games
        )
        with (
            session.kept(workspace, ["tune", play_options.seed, space, games], bots) as session,
            output.progress("Tuning", games) as progress,
        ):
            note_going_on(session)

            def compared(so_far: Comparison) -> None:
                progress.total = games + so_far.expected_games
                progress.label = f"The best {scores(so_far.result)}" if so_far.games else "Comparing"
                progress.advance(games + so_far.games - progress.done)

            tuning = tuner.tune(session, task, progress.advance, compared)

    page = html or workspace.folder / "tuning.html"
    _note_forfeits(tuning)
    if as_json:
        _say_json(tuning, page)
    else:
        _say_result(tuning)
    output.write_page("Plots", page, tuning_page(tuning), open_page)


def _say_result(tuning: "Tuning") -> None:
    from arena.play.tuning import words

    output.say(f"Tried {counted(len(tuning.trials), 'setting')} in {counted(tuning.games, 'game')}.")
    output.say(words.verdict(tuning), bold=True)
    output.say(f"{words.advice(tuning)}\n\n{words.manifest_lines(tuning)}\n")
    if cramped := words.at_an_end(tuning):
        output.say(cramped)


def _say_json(tuning: "Tuning", page: Path) -> None:
    result = tuning.result
    output.say_json(
        {
            "params": tuning.params,
            "verdict": result.verdict,
            "score": result.score,
            "interval": [result.low, result.high],
            "games": tuning.games,
            "compared_games": tuning.comparison.games if tuning.comparison else 0,
            "forfeits": [
                {"params": one.setting, "reason": one.reason, "games": one.games}
                | {"first_game": one.first_game, "detail": one.detail}
                for one in tuning.forfeits
            ],
            "page": str(page),
        }
    )


def _note_forfeits(tuning: "Tuning") -> None:
    if lost := sum(one.games for one in tuning.forfeits):
        output.note(
            f"It forfeited {counted(lost, 'game')}, which count as losses. The page lists each setting."
        )
    for one in tuning.forfeits[:_FORFEITS_SHOWN]:
        where = f": {output.command_line('replay', str(one.first_game))}" if one.first_game else ""
        output.note(f"    {with_setting('', one.setting)} ({one.reason}){where}")
    say_forfeits(tuning.other_forfeits, output.note)
