"""The `arena replay` command, which shows a game or feeds it to a bot that is being debugged."""

import textwrap
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from arena.cli import completion, options, output, remote
from arena.cli.debug import feed_to_bot
from arena.cli.help import Command
from arena.games import Game
from arena.play import positions
from arena.records.position import read_position
from arena.records.remarks import Remark
from arena.records.saved_game import Moment, SavedGame, moments, write_game
from arena.reports import cache_paths
from arena.reports.history import find_saved_game, game_number
from arena.runner.build import SANDBOXES
from arena.store.workspace import Workspace
from arena.support.tables import Row

if TYPE_CHECKING:
    from arena.contest.client import Server


@click.command(cls=Command)
@click.argument("wanted", metavar="ID|FILE")
@click.option("--seat", type=click.IntRange(0, 1), metavar="0|1", help="Show only what this seat could know.")
@click.option("--turn", type=click.IntRange(0), metavar="N", help="Stop at this turn, and show the position.")
@click.option("--boards", is_flag=True, help="Show the position after every turn.")
@click.option(
    "--debug",
    metavar="BOT",
    shell_complete=completion.bots,
    help="Feed the seat's messages, up to --turn, to this bot or command line, with no clock.",
)
@click.option(
    "--sandbox",
    type=click.Choice(["auto", *SANDBOXES, "none"], case_sensitive=False),
    default="auto",
    help="With --debug: auto confines a stored or handed-in bot, but not your own path or command line.",
)
@click.option("--html", type=options.FILE, help="Write the game as one self-contained page.")
@click.option("--save", type=options.FILE, help="Write the game as a file.")
@click.option("--save-position", type=options.FILE, help="Write the choice faced on --turn as a .toml file.")
@remote.option
@options.workspace()
@options.as_json
@options.open_page
def replay(
    wanted: str,
    seat: int | None,
    turn: int | None,
    boards: bool,
    debug: str | None,
    sandbox: str,
    html: Path | None,
    save: Path | None,
    save_position: Path | None,
    server: "Server | None",
    workspace: Workspace,
    as_json: bool,
    open_page: bool,
) -> None:
    """Show a game move by move.

    ID is a game's id from `arena history`. FILE is a game from `arena match --save`, or a saved position.
    """
    if as_json and debug:
        raise click.UsageError("--debug prints the bot's answers as text. Drop --json.")
    if save_position and turn is None:
        raise click.UsageError("Say which position to save, with --turn N.")
    if positions.is_position(wanted):
        if html or save or save_position or as_json or open_page:
            raise click.UsageError("A position is not a game. `arena match --from FILE` plays one from it.")
        if not debug:
            return _show_position(workspace, Path(wanted))
        position = read_position(Path(wanted))
        mover = position.table().state["to_move"]
        return feed_to_bot(workspace, positions.as_game(position), debug, sandbox, mover, last_turn=1)
    saved = load(workspace, server, wanted)
    if seat is not None:
        saved = saved.seen_by((seat,))
    if save_position:
        positions.save(saved, turn or 0, save_position, workspace.cache)
        output.note(f"Saved {save_position}.")
    if as_json:
        output.say_json(_as_json(saved, seat, turn))
    elif not saved.record.played:
        output.say(f"{saved.result()} {saved.record.detail}")
    elif debug:
        feed_to_bot(workspace, saved, debug, sandbox, seat, turn)
    elif save_position:
        _show_position(workspace, save_position)
    elif not (html or save or open_page):
        _narrate(saved, seat, turn, boards)
    if save:
        write_game(saved, save)
    if html or open_page:
        write_page(workspace, saved, html, open_page)
    return None


def write_page(workspace: Workspace, saved: SavedGame, path: Path | None, open_page: bool) -> None:
    """Write a game's replay page to `path`, or else into the results folder."""
    from arena.site.replay import replay_page

    page = replay_page(cache_paths.hidden_in_game(saved, workspace.cache), cache=workspace.cache)
    output.write_page("Replay page", path or workspace.folder / "replay.html", page, open_page)


def load(workspace: Workspace, server: "Server | None", wanted: str) -> SavedGame:
    """Load a game by id or file name. A number is fetched from the contest's server, if one is given."""
    number = game_number(wanted)
    return server.game(number) if server and number is not None else find_saved_game(workspace, wanted)


def _show_position(workspace: Workspace, path: Path) -> None:
    position = read_position(path)
    output.say(positions.described(position.table(), workspace.cache))
    output.say(f"\nIt accepts: {', '.join(position.accept) or 'any move'}.")


def _steps_seen_by(saved: SavedGame, seat: int | None) -> tuple[Game, list[Moment]]:
    """Replay a game, and return its rules and its steps, without what is hidden from `seat`."""
    game, steps = moments(saved)
    return game, [step.seen_by(game, seat) for step in steps]


def _as_json(saved: SavedGame, seat: int | None, last_turn: int | None) -> Row:
    game, steps = _steps_seen_by(saved, seat)
    record = saved.record
    last = record.decisions if last_turn is None else last_turn
    return {
        "game": game.name,
        "game_version": game.version,
        "rules": game.rules,
        "seats": saved.names,
        "winner": record.winner,
        "reason": record.reason,
        "detail": record.detail,
        "played": record.played,
        "steps": [
            {
                "turn": step.turn,
                "seat": step.seat,
                "action": step.action,
                "events": step.events,
                "state": step.state,
            }
            for step in steps
            if record.played and step.turn <= last
        ],
        "logs": [entry._asdict() for entry in record.logs if entry.turn <= last],
        "remarks": msgspec.to_builtins([remark for remark in record.remarks if remark.turn <= last]),
    }


def _narrate(saved: SavedGame, seat: int | None, last_turn: int | None, boards: bool) -> None:
    game, steps = _steps_seen_by(saved, seat)
    names, record = saved.labels, saved.record

    def say_logs(turn: int) -> None:
        for remark in record.remarks:
            if remark.turn == turn:
                output.say(f"        {names[remark.seat]} > {_remarked(remark)}")
        for entry in record.logs:
            if entry.turn == turn:
                output.say(
                    textwrap.indent(entry.text.rstrip(), f"        {names[entry.seat]} | ", lambda _: True)
                )

    output.say(f"{game.title}: {saved.names[0]} (seat 0) against {saved.names[1]} (seat 1)", bold=True)
    before = steps[0].state
    for turn, group in groupby(steps, key=lambda step: step.turn):
        together, number = list(group), str(turn)
        for step in together:
            for event in step.events:
                output.say(f"{number:>5}  {game.narrate(before, event, names)}")
                number = ""
            before = step.state
        say_logs(turn)
        if boards or turn in (last_turn, steps[-1].turn):
            picture = game.picture(together[-1].state)
            output.say(f"\n{textwrap.indent(picture, ' ' * 7)}\n")
        if turn == last_turn and turn < record.decisions:
            return
    say_logs(steps[-1].turn + 1)
    output.say(saved.result(), bold=True)
    if record.detail:
        output.say(record.detail)


def _remarked(remark: Remark) -> str:
    metrics = [f"{name}={value:.6g}" for name, value in remark.metrics.items()]
    marks = [f"[{mark.at}{': ' if mark.text else ''}{mark.text}]" for mark in remark.marks]
    return " ".join(filter(None, [remark.note, *metrics, *marks]))
