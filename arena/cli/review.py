"""The `arena review` command."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from arena.bots.languages import language_of
from arena.cli import completion, options, output, remote, replay
from arena.cli.help import Command
from arena.cli.options import PlayOptions, PoolOptions
from arena.cli.review_text import findings_json, game_json, say_findings, say_game
from arena.games.dice import new_secret
from arena.play import positions
from arena.play.review import DEFAULT_GAMES, review_bot, review_game
from arena.play.session import Session
from arena.records.record import RecordingOptions
from arena.records.saved_game import SavedGame
from arena.store.practice import is_id
from arena.store.workspace import Workspace
from arena.support.text import counted

if TYPE_CHECKING:
    from arena.contest.client import Server


@click.command(cls=Command)
@click.argument("wanted", metavar="ID|FILE|BOT", shell_complete=completion.bots)
@click.option(
    "--seat", type=click.IntRange(0, 1), metavar="0|1", help="For a game: only this seat's mistakes."
)
@click.option("--all", "everything", is_flag=True, help="For a game: every mistake, and not only the worst.")
@click.option(
    "--against",
    metavar="BOT",
    shell_complete=completion.bots,
    help="For a bot: play a fresh match with this one.  [default: expert]",
)
@click.option("--practice", is_flag=True, help="For a bot: judge the games of its latest practice run.")
@click.option(
    "--games",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help=f"For a bot.  [default: {DEFAULT_GAMES}, or as many as half a minute allows]",
)
@click.option(
    "--save-positions",
    "folder",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="Save a game's mistakes, or a bot's worst, for `arena check --positions`.",
)
@options.optional_play_options
@options.log_kb
@remote.option
@options.pool_options
@options.workspace()
@options.as_json
def review(
    wanted: str,
    seat: int | None,
    everything: bool,
    against: str | None,
    practice: bool,
    games: int | None,
    folder: Path | None,
    play_options: PlayOptions,
    log_kb: int,
    server: "Server | None",
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """ID and FILE are one game, as for `arena replay`. A BOT needs --game: a stored one is judged on its
    stored games, and a path on a fresh match.
    """
    if _is_a_game(wanted, play_options):
        if against or practice or games:
            raise click.UsageError(f"{wanted} is one game. --against, --practice and --games are for a bot.")
        found = review_game(workspace, replay.load(workspace, server, wanted))
        mistakes = [(found.saved, one.turn) for one in found.mistakes() if seat in (None, one.seat)]
        _save_positions(workspace, mistakes, folder)
        return output.say_json(game_json(found, seat)) if as_json else say_game(found, seat, everything)
    if play_options.game is None:
        raise click.UsageError("To review a bot, add --game GAME. A game is a number or a saved file.")
    if seat is not None or everything:
        raise click.UsageError(f"{wanted} is a bot. --seat and --all are for one game.")
    if practice and against:
        raise click.UsageError("--against plays new games, and --practice judges kept ones. Drop one.")
    conditions = play_options.conditions(pool_options.sandbox)
    with (
        pool_options.pool(workspace) as pool,
        output.progress("Reviewing", games or DEFAULT_GAMES) as progress,
    ):
        session = Session(
            pool,
            conditions,
            new_secret(play_options.seed),
            play_options.fresh,
            RecordingOptions(log_kb=log_kb),
        )
        findings = review_bot(
            workspace,
            session,
            wanted,
            against,
            games,
            progress.advance,
            practised=practice,
            rules_given=bool(play_options.rule or play_options.rules),
        )
    _save_positions(workspace, [(one.saved, one.decision.turn) for one in findings.worst], folder)
    if as_json:
        return output.say_json(findings_json(findings, wanted))
    return say_findings(findings, wanted)


def _save_positions(workspace: Workspace, turns: list[tuple[SavedGame, int]], folder: Path | None) -> None:
    if folder:
        new = positions.save_all(turns, folder, workspace.cache)
        output.note(f"Saved {counted(new, 'new position')} in {folder}.")


def _is_a_game(wanted: str, play_options: PlayOptions) -> bool:
    path = Path(wanted)
    if is_id(wanted):
        return True
    if play_options.game is None:
        return (
            wanted.isdigit()
            or (path.is_file() and not language_of(path.name))
            or path.suffix.lower() == ".json"
        )
    return path.suffix.lower() == ".json" or (wanted.isdigit() and not path.exists())
