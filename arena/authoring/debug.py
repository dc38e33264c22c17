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
from arena.authoring.resolve import Contender
from arena.bots.manifest import MANIFEST, read_manifest
from arena.bots.params import Params, parse_setting, split_setting
from arena.errors import ArenaError
from arena.games import Action
from arena.records import protocol
from arena.records.opening import turns
from arena.records.protocol import Answer
from arena.records.saved_game import SavedGame
from arena.runner.build import Workshop
from arena.runner.sandbox.order import Quota
from arena.store.workspace import Workspace
from arena.support.files import read_small


class Question(NamedTuple):
    turn: int  # 0 for `start`
    message: bytes
    legal: list[Action]
    recorded: Action | None  # None where the bot gave no legal answer


def seat_of(saved: SavedGame, bot: str) -> int:
    """The seat that has that bot's name, or else the one that forfeited."""
    path = Path(split_setting(bot)[0].partition("@")[0]).resolve()
    called = {path.stem, path.parent.name} if path.is_file() else {path.name}
    named = [
        seat for seat, name in enumerate(saved.names) if split_setting(name)[0].partition("@")[0] in called
    ]
    if len(named) == 2:  # two settings of one bot
        named = [seat for seat in named if split_setting(saved.names[seat])[1] == split_setting(bot)[1]]
    if (seat := named[0] if len(named) == 1 else saved.record.forfeiter) is None:
        raise ArenaError(
            f"Say which side to feed: --seat 0 is {saved.names[0]}, and --seat 1 is {saved.names[1]}."
        )
    return seat


def questions(saved: SavedGame, seat: int, params: Params) -> Iterator[Question]:
    """What that seat was sent, except that its bank is always full."""
    table, limits = saved.table(), saved.conditions.limits

    def asked(turn: int, recorded: Action | None) -> Question:
        legal = table.game.legal(table.state)
        return Question(turn, protocol.turn_message(table, seat, legal, limits.bank_ms), legal, recorded)

    yield Question(0, protocol.start_message(table, saved.key, seat, limits, params), [], None)
    for turn, action in enumerate(turns(table, saved.record.actions), 1):
        if table.state["to_move"] == seat:
            yield asked(turn, action)
    if saved.record.decisions > len(saved.record.actions) and table.state["to_move"] == seat:
        yield asked(saved.record.decisions, None)


class Subject:
    """The program being debugged: a bot, or any command line, such as one that starts a debugger."""

    def __init__(self, workspace: Workspace, saved: SavedGame, wanted: str, seat: int) -> None:
        bot = _bot_or_command(workspace, saved, wanted)
        if isinstance(bot, Contender):
            command, folder, extra = _command(workspace, saved, wanted, bot)
            self.params = bot.params if bot.setting else _as_it_played(bot.params, saved.names[seat])
        else:
            command, folder, extra = bot, ".", {}
            self.params = _as_it_played(_declared_beside(bot), saved.names[seat])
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


def _bot_or_command(workspace: Workspace, saved: SavedGame, wanted: str) -> Contender | list[str]:
    try:
        return resolve.find(workspace, saved.conditions.game, wanted)
    except ArenaError:
        with suppress(ValueError):  # an open quote
            if not os.path.lexists(wanted) and (words := shlex.split(wanted))[1:] and shutil.which(words[0]):
                return words
        raise


def _declared_beside(command: list[str]) -> Params:
    """By the bot.toml beside a file that the command names, or else in this folder."""
    folders = [*(Path(word).parent for word in command if os.path.isfile(word)), Path()]
    found = (folder / MANIFEST for folder in folders if (folder / MANIFEST).is_file())
    return read_manifest(read_small(path)).params if (path := next(found, None)) else {}


def _as_it_played(declared: Params, label: str) -> Params:
    try:
        return declared | parse_setting(declared, split_setting(label)[1])
    except ArenaError:  # it is another bot, or has changed since
        return declared


def _command(
    workspace: Workspace, saved: SavedGame, wanted: str, contender: Contender
) -> tuple[list[str], str, dict[str, str]]:
    wanted = wanted if os.path.lexists(wanted) else split_setting(wanted)[0]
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
