"""Feeds one seat's messages from a recorded game to a local program, with no sandbox and no clock."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from arena.authoring import resolve
from arena.errors import ArenaError
from arena.games import Action
from arena.games.table import Table
from arena.records import protocol
from arena.records.protocol import Answer
from arena.records.saved_game import SavedGame, turns
from arena.runner.build import Workshop
from arena.runner.sandbox.order import Quota
from arena.store.workspace import Workspace


class Question(NamedTuple):
    turn: int  # 0 for `start`
    message: bytes
    legal: list[Action]
    recorded: Action | None  # None where the bot gave no legal answer


def seat_of(saved: SavedGame, bot: str) -> int:
    """The seat that has that bot's name, or else the one that forfeited."""
    path = Path(bot.partition("@")[0]).resolve()
    called = {path.stem, path.parent.name} if path.is_file() else {path.name}
    named = [number for number, name in enumerate(saved.names) if name.partition("@")[0] in called]
    if (seat := named[0] if len(named) == 1 else saved.record.forfeiter) is None:
        raise ArenaError(
            f"Say which side to feed: --seat 0 is {saved.names[0]}, and --seat 1 is {saved.names[1]}."
        )
    return seat


def questions(saved: SavedGame, seat: int) -> Iterator[Question]:
    """What that seat was sent, except that its bank is always full."""
    table, limits = Table(saved.conditions.load_game(), saved.key), saved.conditions.limits

    def asked(turn: int, recorded: Action | None) -> Question:
        legal = table.game.legal(table.state)
        return Question(turn, protocol.turn_message(table, seat, legal, limits.bank_ms), legal, recorded)

    yield Question(0, protocol.start_message(table, saved.key, seat, limits), [], None)
    for turn, action in enumerate(turns(table, saved.record.actions), 1):
        if table.state["to_move"] == seat:
            yield asked(turn, action)
    if saved.record.decisions > len(saved.record.actions) and table.state["to_move"] == seat:
        yield asked(saved.record.decisions, None)


class Subject:
    """The program being debugged: a bot, or any command line, such as one that starts a debugger."""

    def __init__(self, workspace: Workspace, saved: SavedGame, wanted: str) -> None:
        command, folder, extra = _command(workspace, saved, wanted)
        keyboard = os.dup(0)
        environment = os.environ | extra | {"ARENA_KEYBOARD_FD": str(keyboard)}
        environment.pop("PYTHONUNBUFFERED", None)  # it would hide a missing flush
        pipe = subprocess.PIPE
        try:
            self.process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, pass_fds=[keyboard]
            )
        finally:
            os.close(keyboard)

    def ask(self, message: bytes, stop_here: bool = False) -> Answer | None:
        """None if it ends without answering. Its log goes to our stderr as it comes."""
        assert self.process.stdin and self.process.stdout
        with suppress(BrokenPipeError):
            self.process.stdin.write(b'{"breakpoint":true,' + message[1:] if stop_here else message)
            self.process.stdin.flush()
        for line in self.process.stdout:
            if (answer := protocol.parse_answer(line)) is not None:
                return answer
            print(line.decode(errors="replace"), end="", file=sys.stderr)
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=1)
        self.process.kill()
        self.process.wait()


def _command(workspace: Workspace, saved: SavedGame, wanted: str) -> tuple[list[str], str, dict[str, str]]:
    try:
        contender = resolve.find(workspace, saved.conditions.game, wanted)
    except ArenaError:
        with suppress(ValueError):  # an open quote
            if not os.path.lexists(wanted) and (words := shlex.split(wanted))[1:] and shutil.which(words[0]):
                return words, ".", {}
        raise
    program = Workshop(workspace.cache, "none").prepare(contender.submission.bundle)
    command, folder = program.order(Quota(saved.conditions.limits.memory_mb)).command, program.folder
    # A script runs where its author edits it, so that their breakpoints and paths hold.
    source = Path(wanted) if os.path.isdir(wanted) else Path(wanted).parent
    if os.path.lexists(wanted) and len(command) > 1 and command[0] == "python":
        command, folder = (
            [sys.executable, *command[1:]],
            str(source) if (source / command[1]).exists() else folder,
        )
    return command, folder, program.environment
