"""The bot author's library. Public: see docs/sdk.md.

A bot is a function from a `Turn` to one of its legal actions:

    from arena.sdk import Action, Turn, run

    def decide(turn: Turn) -> Action:
        return turn.rng.choice(turn.legal)

    if __name__ == "__main__":
        run(decide)
"""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from math import isfinite
from operator import index
from random import Random
from typing import Any, NamedTuple, SupportsIndex, TextIO

from arena.games import Action, Event, Game, State, find_game
from arena.games.states import state_key, state_numbers

__all__ = [
    "Action",
    "Bot",
    "Event",
    "Game",
    "Result",
    "State",
    "Turn",
    "load_game",
    "play",
    "run",
    "state_key",
    "state_numbers",
]

_remarks: dict[str, Any] = {}  # This collects the remarks on the move that is being chosen.
_LONGEST, _MOST = 256, 64  # These caps on remarks exceed what the arena keeps, yet fit in one line of output.


class Turn(NamedTuple):
    """Everything that a bot is told when it must choose an action."""

    game: Game  # These are the referee's own rules, to look ahead with.
    seat: int
    state: State
    legal: list[Action]
    events: list[Event]
    rng: Random  # The arena seeds this, so a bot that uses it plays the same games under the same seed.
    move_ms: int = 100
    bank_ms: int = 2000
    params: Mapping[str, Any] = {}  # These are bot.toml's `[params]`, or the values that a command gave.

    def with_params(self, params: Mapping[str, Any]) -> "Turn":
        """Return the same turn with other parameters, for a test."""
        return self._replace(params=params)

    def note(self, text: object) -> None:
        """Attach a line of text to this move, which your own replays show beside it."""
        _remarks["note"] = str(text)[:_LONGEST]

    def metric(self, name: str, value: float) -> None:
        """Record a number for this move, such as a search's depth.

        `match`, `compare` and `review` summarise them.
        """
        with suppress(TypeError, ValueError, OverflowError):
            if len(metrics := _remarks.setdefault("metrics", {})) < _MOST and isfinite(value):
                metrics[str(name)[:_LONGEST]] = float(value)

    def mark(self, at: int | str, text: object = "") -> None:
        """Point at a square, a hexagon or a unit in your own replays. Name it as the game's actions do."""
        if len(marks := _remarks.setdefault("marks", [])) < _MOST:
            place = index(at) if isinstance(at, SupportsIndex) else str(at)[:_LONGEST]
            marks.append({"at": place, "text": str(text)[:_LONGEST]})


class Result(NamedTuple):
    """The outcome of `play`: the winning seat or None, the last state, and the number of decisions."""

    winner: int | None
    state: State
    decisions: int


Bot = Callable[[Turn], Action]


def load_game(name: str, options: Mapping[str, Any] | None = None) -> Game:
    """Return a game by name, with any rule options."""
    return find_game(name)(options)


def run(bot: Bot) -> None:
    """Run a bot over the protocol until the arena closes its input. `print` goes to the bot's log."""
    messages, answers = _take_pipes()
    game: Game | None = None
    for line in messages:
        message = json.loads(line)
        if message["type"] == "start":
            start, rng = message, Random(message["seed"])
            # Keeping the same object keeps whatever a bot has cached on it.
            if game is None or game.rules != start["rules"]:
                game = find_game(start["game"], start.get("game_version")).from_rules(start["rules"])
            answer: dict[str, Any] = {"ready": True}
        elif message["type"] == "turn" and game is not None:
            turn = Turn(
                game=game,
                seat=start["seat"],
                state=message["state"],
                legal=message["legal"],
                events=message["events"],
                rng=rng,
                move_ms=start["limits"]["move_ms"],
                bank_ms=message["bank_ms"],
                params=start.get("params", {}),
            )
            answer = {"action": _step_through(bot, turn) if "breakpoint" in message else bot(turn)}
            answer |= _remarks
            _remarks.clear()
        else:
            continue
        answers.write(json.dumps(answer, default=_plain) + "\n")
        answers.flush()


def play(
    game: Game | str, bots: Sequence[Bot], seed: int = 0, params: Sequence[Mapping[str, Any]] = ({}, {})
) -> Result:
    """Play one game in this process, with no sandbox or clock. `bots` and `params` are by seat."""
    import pickle

    from arena.games.dice import bot_seed, secret_from_seed
    from arena.games.table import Table

    key = secret_from_seed(seed)
    table = Table(load_game(game) if isinstance(game, str) else game, key)
    rules, decisions = table.game, 0
    rngs = [Random(bot_seed(key, seat)) for seat in (0, 1)]
    while (seat := table.state["to_move"]) is not None:
        told = rules.view(table.state, seat), rules.legal(table.state), table.news(seat)
        # The bot gets copies, as it would over a pipe.
        view, legal, events = pickle.loads(pickle.dumps(told))
        turn = Turn(rules, seat, view, legal, events, rngs[seat], params=params[seat])
        action = bots[seat](turn)
        table.act(rules.checked(table.state, action))
        decisions += 1
    return Result(rules.winner(table.state), table.state, decisions)


def _take_pipes() -> tuple[TextIO, TextIO]:
    """Move the protocol to new file descriptors, so that nothing that the bot prints can mix with it."""
    messages = os.fdopen(os.dup(0), encoding="utf-8")
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # `arena replay --debug` names the user's terminal, for breakpoint() to read.
    if keyboard := os.environ.get("ARENA_KEYBOARD"):
        sys.stdin = open(keyboard, errors="replace")  # noqa: SIM115
    return messages, answers


def _step_through(bot: Bot, turn: Turn) -> Action:
    """Call the bot inside Python's debugger, for the turn at which `arena replay --debug` stops."""
    import pdb

    return pdb.runcall(bot, turn) or sys.exit()  # pdb returns None when the user quits.


def _plain(value: Any) -> Any:
    """Convert numpy's numbers and arrays in an action to values that JSON can hold."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"an action cannot hold {value!r}: return one of turn.legal")
