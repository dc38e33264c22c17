"""A person in a bot's seat, who chooses each action from short menus in the terminal."""

import json
from collections.abc import Callable
from itertools import islice, zip_longest
from pathlib import Path
from shutil import get_terminal_size
from typing import Any

import click

from arena.analysis.evaluators import find_evaluator
from arena.analysis.judge import ranked
from arena.analysis.words import plain
from arena.cli import output
from arena.games import Action, Game, State
from arena.games.actions import phrase
from arena.records.protocol import Answer
from arena.runner.launcher import ExitStatus
from arena.runner.referee.output import Output
from arena.runner.referee.referee import Player

_KEYS = "Type a choice's number or its words; h gives a hint, b goes back a step, and q quits."
_FEW = 12  # the most actions that are listed without being grouped
_HINTS = 3  # moves in a hint

Menu = dict[str, list[Action]]  # each choice's words, and the actions that begin with them


class HumanPlayer:
    """A human player, who takes a bot's seat and is told only what a bot would be told."""

    def __init__(self, game: Game, names: tuple[str, str], cache: Path) -> None:
        self.output = Output()
        self._game, self._names, self._cache = game, names, cache

    def greet(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        start = json.loads(message)
        self._game = self._game.from_rules(start["rules"])
        output.say(f"{self._game.title}. You are Player, in seat {start['seat']}.", bold=True)
        output.say(f"{self._game.summary}\n{_KEYS}\n")
        return {"ready": True}, 0

    def ask(self, message: bytes, allowed: float, rival: Player | None) -> tuple[Answer, float]:
        if rival:
            rival.pause()
        told = self._show(message)
        action = choose(told["legal"], lambda: self._hint(told["state"]))
        output.say()
        return {"action": action}, 0

    def tell(self, message: bytes) -> None:
        self._show(message)

    def pause(self) -> None:
        """Do nothing, as a person may think during the bot's turn."""

    def close(self, politely: bool = False) -> ExitStatus:
        return ExitStatus(0)

    def _show(self, message: bytes) -> Any:
        told = json.loads(message)
        for event in told["events"]:
            output.say(self._game.describe(event, self._names))
        output.say(f"\n{self._game.picture(told['state'])}\n")
        return told

    def _hint(self, view: State) -> None:
        """Print the evaluator's best moves, judged only on what the person can see."""
        evaluator = find_evaluator(self._game, self._cache)
        best = ranked(evaluator, view).moves[:_HINTS] if evaluator else []
        for action, chance in best:
            output.say(f"{chance:>6.1%} to win after: {phrase(action)}")
        if not best:
            output.say("These rules have no evaluator to give a hint.")


def choose(legal: list[Action], hint: Callable[[], None]) -> Action:
    """Ask the person for one of the legal actions. They may type a whole action at any step."""
    whole, steps = {phrase(action): [action] for action in legal}, [_menu(legal)]
    _say(steps[-1])
    while True:
        menu = steps[-1]
        choices = whole | menu | {str(number): actions for number, actions in enumerate(menu.values(), 1)}
        typed = _prompt(only=len(legal) == 1)
        if typed in choices:
            if len(choices[typed]) == 1:
                return choices[typed][0]
            steps.append(_menu(choices[typed]))
            _say(steps[-1])
        elif typed in ("h", "hint", "?"):
            hint()
        elif typed in ("b", "back"):
            steps = steps[:-1] or steps
            _say(steps[-1])
        else:
            output.say(f"Type a number from 1 to {len(menu)}, or words such as: {list(menu)[-1]}")


def _menu(actions: list[Action]) -> Menu:
    """Return the next menu for a human player: the actions, grouped under the words that they start with.

    A long list is grouped by as few of the actions' first keys as tell any of them apart.
    """
    for keys in range(1, max(map(len, actions)) if len(actions) > _FEW else 0):
        groups: Menu = {}
        for action in actions:
            groups.setdefault(phrase(dict(islice(action.items(), keys))), []).append(action)
        if len(groups) > 1:
            return {words if group[1:] else phrase(group[0]): group for words, group in groups.items()}
    return {phrase(action): [action] for action in actions}


def _prompt(only: bool) -> str:
    try:
        typed = plain(input("Your move (Enter for 1): " if only else "Your move: "))
    except EOFError:
        typed = "q"
    if typed in ("q", "quit"):
        raise click.exceptions.Exit
    return typed or ("1" if only else "")


def _say(menu: Menu) -> None:
    items = [
        f"{number:>3}) {words}{' …' if actions[1:] else ''}"
        for number, (words, actions) in enumerate(menu.items(), 1)
    ]
    width = max(map(len, items)) + 2
    height = -(-len(items) // max(1, get_terminal_size().columns // width))
    columns = (items[start : start + height] for start in range(0, len(items), height))
    for row in zip_longest(*columns, fillvalue=""):
        output.say("".join(item.ljust(width) for item in row).rstrip())
