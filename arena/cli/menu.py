"""Asks a person for one of many actions, in steps that each have few choices."""

from collections.abc import Callable
from itertools import islice, zip_longest
from shutil import get_terminal_size

import click

from arena.analysis.words import plain
from arena.cli import output
from arena.games import Action
from arena.games.actions import phrase

KEYS = "Type a choice's number or its words; h gives a hint, b goes back a step, and q quits."
_FEW = 12  # so many actions fit in one menu

Menu = dict[str, list[Action]]  # each choice's words, and the actions that begin so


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
