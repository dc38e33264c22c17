"""`arena replay --debug`, which feeds a game to a bot and prints its answers."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import click

from arena.cli import confinement, output
from arena.errors import ArenaError
from arena.play import debug as debugging
from arena.records import protocol
from arena.records.saved_game import SavedGame
from arena.store.workspace import Workspace


def feed_to_bot(
    workspace: Workspace, saved: SavedGame, bot: str, sandbox: str, seat: int | None, last_turn: int | None
) -> None:
    """Send a bot what a seat was sent up to `last_turn`, and pause there for a debugger."""
    seat = debugging.seat_of(workspace, saved, bot) if seat is None else seat
    own = confinement.own_bots(workspace) if confinement.runs_only_own_bots(sandbox) else None
    with debugging.running(workspace, saved, bot, seat, sandbox, own) as subject:
        if isinstance(subject, debugging.Sandboxed) and sandbox == "auto":
            output.note(
                f"{bot} may be somebody else's bot, so it runs in the sandbox. "
                "If it is yours and you want a debugger, add --sandbox none."
            )
        asked = debugging.questions(saved, seat, subject.params)
        questions = [q for q in asked if last_turn is None or q.turn <= last_turn]
        stops = (last_turn is not None or saved.record.forfeiter == seat) and sys.stdin.isatty()
        for question in questions:
            if stops and question is questions[-1] and isinstance(subject, debugging.Unconfined):
                click.pause(
                    f"Turn {question.turn} is next. Attach a debugger to process {subject.process.pid} "
                    "if you like, then press a key."
                )
                if (answer := subject.ask(question, stop_here=True)) is None:
                    return  # the user quit the debugger
            else:
                with _noting_silence(question.turn):
                    answer = subject.ask(question)
            if answer is None:
                raise ArenaError(f"The bot ended on turn {question.turn} without answering.")
            output.say(f"{question.turn:>5}  {protocol.quote(answer)}{_objection(question, answer)}")


@contextmanager
def _noting_silence(turn: int) -> Iterator[None]:
    """Print a notice if the block, which waits for an answer, takes over three seconds."""
    notice = f"No answer yet to turn {turn}. Unless it is in a debugger, see `arena check`. Ctrl-C stops."
    timer = threading.Timer(3, output.note, [notice])
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def _objection(question: debugging.Question, answer: protocol.Answer) -> str:
    """Return a remark if an answer is a fault, or differs from the one in the recorded game."""
    try:
        if not question.legal:
            protocol.check_ready(answer)
            return ""
        action = question.legal[protocol.chosen_index(answer, question.legal)]
    except protocol.Fault as fault:
        return f"  <- {fault.reason}: {fault.detail}"
    if question.recorded in (None, action):
        return ""
    return f"  <- in the game: {protocol.quote(question.recorded)}"
