"""`arena play`."""

import json
from itertools import zip_longest
from shutil import get_terminal_size
from typing import Any

import click

from arena.analysis import words
from arena.authoring import resolve
from arena.cli import completion, options, output
from arena.cli.options import Terms
from arena.games import Game
from arena.games.dice import new_secret
from arena.records.protocol import Answer
from arena.records.record import Series
from arena.runner.build import Workshop
from arena.runner.referee.output import Output
from arena.runner.referee.referee import Player
from arena.runner.referee.worker import Worker
from arena.runner.sandbox.order import Ending
from arena.store.workspace import Workspace


@click.command()
@click.argument("wanted", default="greedy", metavar="[BOT]", shell_complete=completion.bots)
@click.option(
    "--seat", type=click.IntRange(0, 1), default=0, show_default=True, metavar="0|1", help="Your seat."
)
@options.terms
@options.sandbox
@options.workspace()
def play(wanted: str, seat: int, terms: Terms, sandbox: str, workspace: Workspace) -> None:
    """BOT is greedy unless you name another. You have no clock."""
    conditions = terms.conditions(sandbox)
    bot = resolve.find(workspace, conditions.game, wanted)
    program = Workshop(workspace.cache, sandbox, workspace.private).prepare(bot.submission.bundle)
    person = Person(conditions.load_game(), [bot.label, "Player"] if seat else ["Player", bot.label])
    series = Series(number=0, conditions=conditions, bundles=("", ""), key=new_secret(terms.seed), games=1)
    with Worker() as worker:
        record = worker.run(series, [program, person] if seat else [person, program]).games[0]
    if record.detail:
        output.say(f"{bot.label} forfeits ({record.reason}). {record.detail}")
    output.say(
        "A draw." if record.winner is None else "You win!" if record.winner == seat else "You lose.",
        bold=True,
    )


class Person:
    """Takes a bot's place at the table, and so is told just what a bot would be."""

    def __init__(self, game: Game, names: list[str]) -> None:
        self.output = Output()
        self._game, self._names = game, names

    def greet(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        start = json.loads(message)
        self._game = self._game.from_rules(start["rules"])
        output.say(f"{self._game.title}. You are Player, in seat {start['seat']}.", bold=True)
        output.say(f"{self._game.summary}\nType a choice's number or its words; q quits.\n")
        return {"ready": True}, 0

    def ask(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        if rival:
            rival.pause()
        phrases = [words.phrase(action) for action in self._show(message)["legal"]]
        _say_menu(phrases)
        choices = {phrase: place for place, phrase in enumerate(phrases)}
        choices |= {str(place + 1): place for place in range(len(phrases))}
        while (typed := self._prompt(only=len(phrases) == 1)) not in choices:
            output.say(f"Type a number from 1 to {len(phrases)}, or words such as: {phrases[-1]}")
        output.say()
        return {"index": choices[typed]}, 0

    def tell(self, message: bytes) -> None:
        self._show(message)

    def pause(self) -> None:
        """A person may think on the bot's time."""

    def close(self, politely: bool = False) -> Ending:
        return Ending(0, "", 0)

    def _show(self, message: bytes) -> Any:
        told = json.loads(message)
        for event in told["events"]:
            output.say(self._game.describe(event, self._names))
        output.say(f"\n{self._game.picture(told['state'])}\n")
        return told

    def _prompt(self, only: bool) -> str:
        try:
            typed = " ".join(input("Your move (Enter for 1): " if only else "Your move: ").lower().split())
        except EOFError:
            typed = "q"
        if typed in ("q", "quit"):
            raise click.exceptions.Exit
        return typed or ("1" if only else "")


def _say_menu(phrases: list[str]) -> None:
    items = [f"{number:>3}) {phrase}" for number, phrase in enumerate(phrases, 1)]
    width = max(map(len, items)) + 2
    height = -(-len(items) // max(1, get_terminal_size().columns // width))
    for row in zip_longest(
        *(items[start : start + height] for start in range(0, len(items), height)), fillvalue=""
    ):
        output.say("".join(item.ljust(width) for item in row).rstrip())
