"""The `arena check` command, which says whether a bot works and, if not, why."""

import sys
import textwrap
from pathlib import Path

import click

from arena.cli import completion, options, output
from arena.cli.help import Command
from arena.cli.hints import HINTS
from arena.cli.options import PlayOptions, PoolOptions
from arena.games.actions import phrase
from arena.play import check as checking
from arena.play import lookup, positions
from arena.play.positions import PositionResult
from arena.store.workspace import Workspace
from arena.support.tables import Row
from arena.support.text import counted, excerpt


@click.command(cls=Command)
@click.argument("wanted", metavar="BOT", shell_complete=completion.bots)
@click.option(
    "--positions",
    "place",
    type=click.Path(path_type=Path),
    metavar="FILE|DIR",
    help="Also ask what it plays in these positions. A move that one does not accept fails.",
)
@options.play_options
@options.pool_options
@options.workspace()
@options.as_json
def check(
    wanted: str,
    place: Path | None,
    play_options: PlayOptions,
    pool_options: PoolOptions,
    workspace: Workspace,
    as_json: bool,
) -> None:
    """BOT is built, and plays ten games against `random`, in both seats. The exit status is 1 if it fails."""
    conditions, seed = play_options.conditions(pool_options.sandbox), play_options.seed or 0
    bot = lookup.find(workspace, conditions.game, wanted)
    cases = positions.read_all(place, conditions.load_game()) if place else []
    with pool_options.pool(workspace, early_workers=2) as pool:
        report = checking.check(pool, conditions, bot, seed, play_options.fresh)
        replies = checking.ask_positions(pool, conditions, bot, cases, seed) if report.ok else []
    ok = report.ok and all(reply.ok for reply in replies)
    text = report.as_text(HINTS) + (f"\n\n{_positions_text(replies)}" if replies else "")
    if as_json:
        output.say_json({"ok": ok, "report": text, "positions": list(map(_row, replies))})
    else:
        output.say(text)
    sys.exit(0 if ok else 1)


def _positions_text(replies: list[PositionResult]) -> str:
    passed = sum(reply.ok for reply in replies)
    lines = [f"    {'ok   ' if one.ok else 'FAILS'}  {one.case.path}: {_outcome(one)}" for one in replies]
    return "\n".join([f"It passes {passed:,} of {counted(len(replies), 'position')}.", *lines])


def _outcome(reply: PositionResult) -> str:
    record = reply.record
    if record.forfeiter is not None or reply.played is None:
        who = "it" if record.forfeiter == reply.case.seat else "its opponent, random,"
        return f"{who} forfeits ({record.reason}).\n{textwrap.indent(record.detail, ' ' * 11)}"
    wanted = excerpt(" or ".join(f'"{phrase(action)}"' for action in reply.case.accepted))
    return f'it plays "{phrase(reply.played)}"' + ("." if reply.ok else f", and not {wanted}.")


def _row(reply: PositionResult) -> Row:
    return {
        "file": str(reply.case.path),
        "ok": reply.ok,
        "played": reply.played,
        "reason": reply.record.reason,
        "detail": reply.record.detail,
    }
