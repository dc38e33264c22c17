"""Feeds one seat's messages from a recorded game to a bot, with no clock.

The user's own program runs unconfined, so that a debugger can reach it. A bot that may be somebody
else's runs in the sandbox. The store does not record who stored a bot, so that includes every stored bot.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from arena.bots.manifest import MANIFEST, read_manifest
from arena.bots.params import Params, name_in, parse_setting, split_setting
from arena.errors import ArenaError
from arena.games import Action
from arena.play import lookup
from arena.play.lookup import Bot
from arena.play.own_bots import OwnBots
from arena.records import protocol
from arena.records.protocol import Answer, Fault
from arena.records.saved_game import SavedGame
from arena.records.start_position import turns
from arena.runner.build import BuildCache, openspiel
from arena.runner.launcher import Launcher, Resources, resolve_command
from arena.runner.referee.output import Log
from arena.runner.referee.process import BotProcess
from arena.store.workspace import Workspace
from arena.support import shell
from arena.support.files import read_small
from arena.support.names import name_key
from arena.support.text import printable

_NO_CLOCK_SECONDS = 10**6
_LOG_KB = 1024  # shown for each answer of a sandboxed bot


class Question(NamedTuple):
    """A message that a seat had to answer in the recorded game."""

    turn: int  # 0 for `start`
    message: bytes
    legal: list[Action]
    recorded: Action | None  # None where the bot gave no legal answer


def seat_of(workspace: Workspace, saved: SavedGame, bot: str) -> int:
    """Return the seat of a saved game to debug: the one with the bot's name, or else one that forfeited."""

    def seats_called(name: str) -> list[int]:
        return [seat for seat, label in enumerate(saved.names) if name_key(name_in(label)) == name_key(name)]

    found, path = _bot_or_command(workspace, saved, bot), Path(os.path.abspath(split_setting(bot)[0]))
    named = seats_called(found.submission.name) if isinstance(found, Bot) else []
    # A file may be part of a bot that played under its folder's name.
    named = named or seats_called(path.parent.name if os.path.isfile(path) else path.name)
    if len(named) == 2:  # one bot, with two sets of parameter values
        named = [seat for seat in named if split_setting(saved.names[seat])[1] == split_setting(bot)[1]]
    if (seat := named[0] if len(named) == 1 else saved.record.forfeiter) is None:
        raise ArenaError(
            f"Say which side to feed: seat 0 is {saved.names[0]}, and seat 1 is {saved.names[1]}.",
            "which_seat",
        )
    return seat


def questions(saved: SavedGame, seat: int, params: Params) -> Iterator[Question]:
    """Yield the messages that a seat had to answer in a saved game, with its time bank always full."""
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


class Unconfined:
    """The user's own bot or command line, running with the user's rights, environment and keyboard."""

    def __init__(self, command: list[str], folder: str, variables: dict[str, str], params: Params) -> None:
        self.params = params
        environment = os.environ | variables | {"ARENA_KEYBOARD": _keyboard()}
        environment.pop("PYTHONUNBUFFERED", None)  # it would hide a missing flush
        pipe = subprocess.PIPE
        command = resolve_command(command, os.path.abspath(folder), environment)
        self.process = subprocess.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe)

    def ask(self, question: Question, stop_here: bool = False) -> Answer | None:
        """Send a question, and return the program's answer, or None if the program ends first.

        `stop_here` makes a bot that uses the SDK open its debugger.
        """
        assert self.process.stdin and self.process.stdout
        message = b'{"breakpoint":true,' + question.message[1:] if stop_here else question.message
        with suppress(OSError):  # it has ended
            self.process.stdin.write(message)
            self.process.stdin.flush()
        for line in self.process.stdout:
            if (answer := protocol.parse_answer(line)) is not None:
                return answer
            print(line.decode(errors="replace"), end="", file=sys.stderr)
        return None

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.communicate(timeout=1)
        self.process.kill()
        self.process.wait()


def _keyboard() -> str:
    """Return the device from which a bot's debugger can read what the user types."""
    if not sys.stdin.isatty():
        return os.devnull
    if sys.platform == "win32":
        return "CONIN$"
    return os.ttyname(sys.stdin.fileno())


class Sandboxed:
    """A bot that is confined as in a tournament. It gets neither the keyboard nor the terminal."""

    def __init__(self, process: BotProcess, params: Params) -> None:
        self._process, self.params = process, params

    def ask(self, question: Question) -> Answer:
        """Return the bot's answer, and copy its log to stderr as plain text."""
        log = self._process.output.log = Log(_LOG_KB)
        send = self._process.ask if question.turn else self._process.greet
        try:
            return send(question.message, _NO_CLOCK_SECONDS, None)[0]
        except Fault as fault:
            raise ArenaError(f"The bot failed on turn {question.turn}. {fault.detail}") from None
        finally:
            for entry in log.entries(seat=0):
                print(printable(entry.text), end="", file=sys.stderr)


@contextmanager
def running(
    workspace: Workspace, saved: SavedGame, wanted: str, seat: int, sandbox: str, own: OwnBots | None = None
) -> Iterator[Unconfined | Sandboxed]:
    """Start the bot or command line that `wanted` names, to be fed one seat's messages from a saved game.

    With `sandbox` "auto", only a bot that may be somebody else's is confined.

    A system with no sandbox passes `own`, and then runs a bot only if it is the user's own.
    """
    bot = _bot_or_command(workspace, saved, wanted)
    if not isinstance(bot, Bot):
        if sandbox not in ("auto", "none"):
            raise ArenaError("A command line cannot be run in the sandbox. Give the bot's path instead.")
        params = _as_it_played(_declared_beside(bot), saved.names[seat])
        with closing(Unconfined(bot, ".", {}, params)) as command:
            yield command
        return
    params = bot.params if bot.setting else _as_it_played(bot.params, saved.names[seat])
    if own:
        own.require(bot.submission.bundle)
    if own or sandbox == "none" or (sandbox == "auto" and not _may_be_anothers(workspace, saved, bot)):
        with closing(Unconfined(*_command(workspace, saved, wanted, bot), params)) as unconfined:
            yield unconfined
        return
    program = BuildCache(workspace.cache, sandbox, workspace.private).prepare(bot.submission.bundle)
    program = openspiel.for_game(program, saved.conditions.game)
    spec = program.launch_spec(Resources(saved.conditions.limits.memory_mb))
    with Launcher() as launcher, closing(BotProcess(launcher, spec)) as process:
        yield Sandboxed(process, params)


def _may_be_anothers(workspace: Workspace, saved: SavedGame, bot: Bot) -> bool:
    """Say whether a bot comes from the store, or is a copy on disk of one that a competitor handed in."""
    from arena.store import submissions

    if bot.stored or bot.house:
        return bot.stored is not None
    with workspace.db.reading() as sql:
        return submissions.was_handed_in(sql, bot.submission.bundle) or submissions.is_claimed(
            sql, saved.conditions.game, bot.submission.name
        )


def _bot_or_command(workspace: Workspace, saved: SavedGame, wanted: str) -> Bot | list[str]:
    try:
        return lookup.find(workspace, saved.conditions.game, wanted)
    except ArenaError:
        if os.path.lexists(wanted) or _names_a_bot(workspace, saved, wanted):
            raise
        with suppress(ValueError):  # an open quote
            if (words := shell.split(wanted))[1:] and shutil.which(words[0]):
                return words
        raise


def _names_a_bot(workspace: Workspace, saved: SavedGame, wanted: str) -> bool:
    """Say whether `wanted` is a known bot's name. Its author chose that, so it is never run as a command."""
    from arena.store import bots

    with workspace.db.reading() as sql:
        stored = [version.name for version in bots.every_version(sql)]
    return name_key(name_in(wanted)) in {name_key(name_in(label)) for label in [*saved.names, *stored]}


def _declared_beside(command: list[str]) -> Params:
    """Return the parameters in the bot.toml beside a file that the command names, or else in this folder."""
    folders = [*(Path(word).parent for word in command if os.path.isfile(word)), Path()]
    found = (folder / MANIFEST for folder in folders if (folder / MANIFEST).is_file())
    return read_manifest(read_small(path)).params if (path := next(found, None)) else {}


def _as_it_played(declared: Params, label: str) -> Params:
    """Return the declared parameters, with the values that a seat's label, such as `bot[depth=2]`, sets."""
    try:
        return declared | parse_setting(declared, split_setting(label)[1])
    except ArenaError:  # the seat was another bot's, or the bot has changed since
        return declared


def _command(
    workspace: Workspace, saved: SavedGame, wanted: str, bot: Bot
) -> tuple[list[str], str, dict[str, str]]:
    """Build a bot with no sandbox, and return its command, working directory and environment variables."""
    wanted = wanted if os.path.lexists(wanted) else split_setting(wanted)[0]
    program = BuildCache(workspace.cache, "none").prepare(bot.submission.bundle)
    spec = program.launch_spec(Resources(saved.conditions.limits.memory_mb))
    command, folder = spec.command, spec.folder
    if os.path.lexists(wanted) and len(command) > 1 and command[0] == "python":
        command = [sys.executable, *command[1:]]
        # A script runs where its author edits it, so that their breakpoints and paths hold.
        source = Path(wanted) if os.path.isdir(wanted) else Path(wanted).parent
        if (source / command[1]).exists() and _has_the_files_of(source, bot):
            folder = str(source)
    return command, folder, program.environment


def _has_the_files_of(folder: Path, bot: Bot) -> bool:
    """Say whether a folder holds this very bot, and not just a zip of it beside other code."""
    return all(
        (folder / path).is_file() and (folder / path).read_bytes() == content
        for path, content in bot.submission.bundle.files().items()
        if path != MANIFEST  # other parameter values give another bot.toml
    )
