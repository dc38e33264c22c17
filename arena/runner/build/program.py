"""A bot that is ready to be started, and ways to try it."""

import fcntl
import os
import select
import shutil
import termios
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from arena.bots.params import Params
from arena.errors import ArenaError
from arena.runner.build.cache import Cached
from arena.runner.sandbox.client import Finished, LetDown, Warden
from arena.runner.sandbox.environment import without_echo
from arena.runner.sandbox.order import Order, Quota
from arena.support.text import excerpt

_KEPT_OUTPUT = 2000


class BuildError(ArenaError):
    """The bot cannot be made ready on this machine."""


class Choice(NamedTuple):
    """How a bot came to be built and run."""

    system: str = ""
    language: str = ""
    command: Sequence[str] = ()
    passed_over: Sequence[str] = ()  # each other way that was tried, and what went wrong

    @property
    def shown(self) -> str:
        return shown(self.command)


class Program(NamedTuple):
    sandbox: str
    command: list[str]
    folder: str
    environment: dict[str, str]
    readable: list[str]
    hidden: tuple[str, ...] = ()  # paths inside the readable ones that it may not read
    cached: tuple[Cached, ...] = ()
    choice: Choice = Choice()
    params: Params = {}  # as its bot.toml declares them  # noqa: RUF012
    preload: tuple[str, ...] = ()  # if a keeper may fork it

    def intact(self) -> bool:
        """Whether its files and its Python are all still there. If not, `prepare` builds them again."""
        return all(part.intact() for part in self.cached)

    def order(self, quota: Quota, core: int | None = None) -> Order:
        heap_mb = str(quota.memory_mb * 2 // 3)
        command = [word.replace("{heap_mb}", heap_mb) for word in self.command]
        return Order(
            self.sandbox, command, self.folder, self.environment, self.readable, quota, self.hidden, core=core
        )

    def order_to_play(self, seat: int, quota: Quota, core: int | None = None) -> Order:
        """Seats never share a keeper, so the two series that have the same dice share no sandbox."""
        lineage = " ".join([str(seat), *(part.stamp for part in self.cached)])
        return self.order(quota, core)._replace(preload=self.preload, lineage=lineage)


class Trial(NamedTuple):
    listens: bool | None  # None if it neither read nor ended in time
    output: str


def try_starting(order: Order, seconds: float) -> Trial:
    """Whether a program reads its input, as every bot must. It is sent one space, which is no message."""
    (their_input, feed), (reader, writer) = os.pipe(), os.pipe()
    with (
        open(their_input, "rb"),
        open(feed, "wb", 0) as fed,
        open(reader, "rb", 0) as pipe,
        Warden() as warden,
    ):
        fed.write(b" ")
        with open(writer, "wb"):
            group = warden.start(order, [their_input, writer, writer]).group
        poller, deadline = select.poll(), time.monotonic() + seconds
        poller.register(pipe, select.POLLIN)
        output, ended, unread = b"", False, True
        while unread and not ended and time.monotonic() < deadline:
            if poller.poll(5):
                ended = not (data := pipe.read(1 << 16))
                output = (output + data)[-_KEPT_OUTPUT:]
            unread = any(fcntl.ioctl(their_input, termios.FIONREAD, bytes(4)))
        ending = warden.release(group, patience=1 if ended else 0)
    said = without_echo(output).decode(errors="replace")
    if ending.trouble:
        raise LetDown(ending.trouble, said)
    gave_up = ending.status is not None and not ending.breach
    return Trial(True if not unread else False if gave_up else None, said)


def shown(command: Sequence[str]) -> str:
    return excerpt(" ".join(word for word in command if "{heap_mb}" not in word and "-XX:" not in word))


def run_once(order: Order, seconds: float) -> Finished:
    with Warden() as warden:
        return warden.run(order, seconds)


def require_command(program: Program) -> None:
    """Refuses a bot whose command, or whose script's interpreter, is not there."""
    name = program.command[0]
    if "/" in name:
        file = Path(program.folder, name)
        if not os.path.lexists(file):
            raise BuildError(
                f"The bot is run as {excerpt(name)}, but has no such file. Check `run` in bot.toml."
            )
        if file.is_symlink() or not file.is_file() or not file.resolve().is_relative_to(program.folder):
            return
        with file.open("rb") as script:
            first_line = script.readline(256).decode(errors="replace")
        words = [word for word in first_line[2:].split() if not word.endswith("/env") and word[0] != "-"]
        if not (first_line.startswith("#!") and words) or "\0" in (name := words[0]):
            return
    if not shutil.which(name, path=program.environment["PATH"]):
        raise BuildError(
            f"The bot needs `{excerpt(name)}`, which is not installed. Install it for the whole system, "
            "or change the bot's command."
        )
