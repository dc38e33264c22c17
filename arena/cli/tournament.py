"""`arena tournament` and `arena resume`."""

from pathlib import Path
from typing import Any

import click
import msgspec

from arena.classroom.download import holds_a_class
from arena.cli import completion, confinement, options, output, results
from arena.cli.help import Command
from arena.cli.observations import note_missing_evaluator
from arena.cli.options import PlayOptions, PoolOptions
from arena.errors import ArenaError
from arena.people.competitors import real_names
from arena.people.roster import NoNameColumn
from arena.play import entries, running
from arena.play.forecast import Forecast
from arena.play.tournament_file import read_tournament
from arena.records.record import RecordingOptions
from arena.reports.standings import TournamentReport, read_report
from arena.runner.pools import Pool
from arena.schedule import FORMATS
from arena.schedule.walk import format_of
from arena.store.tournaments import Tournament
from arena.store.workspace import Workspace
from arena.support.text import counted, excerpt

_COUNT = click.IntRange(1, 10**9)
_LARGE_FIELD = 25


def _defaults_from_file(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None:
        return
    defaults: dict[str, Any] = msgspec.to_builtins(read_tournament(path))
    context.meta["rules"] = defaults.pop("rules", {})
    defaults["wanted"] = defaults.pop("bots", [])
    defaults["submissions"] = [defaults["submissions"]] if defaults.get("submissions") else []
    context.default_map = defaults | defaults.pop("limits", {})


@click.command(cls=Command)
@click.argument("wanted", nargs=-1, metavar="[BOT]...", shell_complete=completion.bots)
@click.option(
    "--config",
    type=options.FILE,
    is_eager=True,
    expose_value=False,
    callback=_defaults_from_file,
    help="A TOML file that describes the tournament. Flags override it.",
)
@click.option(
    "--submissions",
    multiple=True,
    type=click.Path(path_type=Path, exists=True),
    metavar="PATH",
    help="Enter a class, leaving out the broken: a folder, or a course system's download.",
)
@click.option("--assignment", metavar="NAME", help="The assignment that it is for. The first needs no name.")
@click.option(
    "--roster", type=options.FILE, help="The course system's sheet of marks, or a list of the class."
)
@click.option("--column", metavar="HEADING", help="The roster's column of names, if it has an odd heading.")
@click.option("--teams", type=options.FILE, help="A list of names and teams, if the roster has no teams.")
@click.option("--format", type=click.Choice(list(FORMATS), case_sensitive=False), default="round-robin")
@click.option(
    "--games",
    type=_COUNT,
    default=running.DEFAULT_GAMES,
    show_default=True,
    metavar="N",
    help="Games for each pairing, half in each seat.",
)
@click.option("--rounds", type=_COUNT, metavar="N", help="For swiss and panel.")
@click.option("--budget", type=_COUNT, metavar="N", help="For ladder: the most games in all.")
@options.series_games
@options.play_options
@options.recording
@options.pool_options
@options.workspace(create=True)
@options.as_json
@options.open_page
def tournament(
    wanted: tuple[str, ...],
    submissions: tuple[Path, ...],
    assignment: str | None,
    roster: Path | None,
    column: str | None,
    teams: Path | None,
    play_options: PlayOptions,
    recording: RecordingOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
    **schedule: Any,
) -> None:
    """With no BOT, the submitted bots and the house bots play. A BOT is a path, which is submitted
    first; the name of a stored or house bot; NAME@N for one version; or a folder of submissions.
    """
    conditions = play_options.conditions(pool_options.sandbox)
    chosen = running.Settings(conditions, fresh=play_options.fresh, seed=play_options.seed, **schedule)
    FORMATS[chosen.format].check_settings(chosen.rounds, chosen.budget)  # before a whole class is built
    asked = entries.lineup(conditions.game, wanted, submissions, holds_a_class)
    if asked.classes and not pool_options.cluster:
        confinement.require_linux("A class's tournament")
    for path, others in entries.doubtful(conditions.game, asked).items():
        raise ArenaError(
            f"{excerpt(path)} has an entry file, but also other bots: {excerpt(', '.join(others))}. "
            "If it is a class, give it as --submissions PATH. If it is one bot, put an empty bot.toml in it."
        )
    if ((column or teams) and not roster) or (assignment and not asked.classes):
        raise click.UsageError("--column and --teams need --roster, and --assignment needs --submissions.")
    given = None
    if roster or asked.classes:
        from arena.classroom import intake

        try:
            given = intake.read_coursework(
                workspace,
                conditions.game,
                asked.classes,
                assignment=assignment,
                roster=roster,
                column=column,
                teams=teams,
            )
        except NoNameColumn as error:
            raise ArenaError(f"{error} Or say which column has the names with --column HEADING.") from None
    with pool_options.pool(workspace, early_workers=2) as pool:
        entered = entries.enter(workspace, pool, conditions.game, asked, output.note)
        if given:
            students = intake.enter(
                workspace, pool, conditions, given, output.note, output.counting("Checking", "bots")
            )
            entered += [version for version in students if version.id not in {one.id for one in entered}]
        chosen, entered = entries.with_panel(workspace, chosen, entered)
        if chosen.format == "round-robin" and len(entered) > _LARGE_FIELD:
            output.note("Everyone plays everyone. For marks alone, --format panel is far quicker.")
        begun = running.begin(workspace, pool, chosen, entered)
        if given:
            intake.count_games(workspace, given, begun)
        ended = play_out(workspace, pool, begun, recording)
    report(workspace, ended, as_json, open_page)


@click.command(cls=Command)
@click.argument("number", type=int, required=False, metavar="[TOURNAMENT]")
@options.recording
@options.pool_options
@options.workspace()
@options.as_json
@options.open_page
def resume(
    number: int | None,
    recording: RecordingOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
) -> None:
    """The tournament keeps the rules, limits and dice that it began with. The default is the latest."""
    interrupted = running.interrupted(workspace)
    chosen = running.to_resume(workspace, number)
    if chosen.finished_at:
        output.note(f"Tournament {chosen.id} is already finished.")
    else:
        vetted = confinement.runs_only_own_bots(pool_options.sandbox)
        if not chosen.plan.conditions.sandboxed and pool_options.sandbox == "auto" and not vetted:
            raise ArenaError(  # the results may have come from somebody else, in a backup
                f"Tournament {chosen.id} began with no sandbox. If you trust its bots, go on with "
                f"{output.command_line('resume', str(chosen.id), '--sandbox', 'none')}"
            )
        with pool_options.pool(workspace) as pool:
            chosen = play_out(workspace, pool, chosen, recording)
    report(workspace, chosen, as_json, open_page)
    for other in set(interrupted) - {chosen.id}:
        output.note(f"Tournament {other} is unfinished too: {output.command_line('resume', str(other))}")


def play_out(
    workspace: Workspace, pool: Pool, chosen: Tournament, recording: RecordingOptions = running.WITH_LUCK
) -> Tournament:
    running.check_sandbox(chosen, pool)  # fail before the tournament is announced
    plan, schedule = chosen.plan, format_of(chosen.plan)
    unconfined = click.get_current_context().params.get("sandbox") == "none"
    again = output.command_line("resume", *(["--sandbox", "none"] if unconfined else []))
    advice = f"Every finished series is stored. To play the rest: {again}"
    click.get_current_context().meta["after_interrupt"] = advice
    where = "WITH NO SANDBOX" if pool.sandbox == "none" else f"in the {pool.sandbox} sandbox"
    output.note(
        f"Tournament {chosen.id}: {plan.conditions.game}, {plan.format}, {len(plan.entrants)} bots, {where}."
    )
    output.note(f"Dice commitment: {chosen.commitment}")
    note_missing_evaluator(workspace, plan.conditions, recording)
    done = running.games_played(workspace, chosen)
    forecast = Forecast(schedule.most_games)
    with output.progress("Playing", schedule.most_games, done, forecast.seconds_left) as progress:
        ended = running.play_out(workspace, pool, chosen, progress.advance, recording, forecast)
    output.note(f"Dice secret:     {ended.secret.hex()}")
    return ended


def report(workspace: Workspace, ended: Tournament, as_json: bool, open_page: bool) -> None:
    told = read_report(workspace, ended)
    try:
        _say_results(workspace, told, real_names(workspace), as_json)
    finally:  # even if nobody is reading any more, as after `| head`
        page = results.published(workspace, ended.board_id)
    if as_json:
        results.say_json_with_owners(told.as_json() | {"page": str(page)}, real_names(workspace))
    else:
        output.say(f"\nLeaderboard page: {page}")
    if open_page:
        output.show_page(page)


def _say_results(workspace: Workspace, told: TournamentReport, owners: dict[str, str], as_json: bool) -> None:
    if not as_json:
        results.say_standings(told.standings, owners)
        output.say()
        results.say_leaderboard(workspace, told.leaderboard, owners)
    for forfeit in told.forfeits:
        label = f"{forfeit['name']}@{forfeit['version']}"
        (output.note if as_json else output.say)(
            f"\n{results.with_owner(label, owners)} forfeited "
            f"{counted(forfeit['games'], 'game')} ({forfeit['reason']}); see "
            f"`{output.command_line('replay', str(forfeit['first_game']))}`.\n{forfeit['detail']}"
        )
