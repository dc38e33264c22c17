"""Turns a game into the steps that the pages draw. This file runs in the browser."""

from collections.abc import Iterator, Sequence
from typing import Any

from arena.games import Game
from arena.games.board import board
from arena.games.dice import secret_from_seed
from arena.games.table import Table


class Played:
    """A game, played again from its seed and the index of each action. A `plain` game has no draw.js."""

    def __init__(self, game: Game, seed: int, moves: Sequence[int], plain: bool) -> None:
        self.key, self._plain = secret_from_seed(seed), plain
        self.table = table = Table(game, self.key)
        # This maps an action's place in `table.steps` to its turn and its seat.
        self._actions: dict[int, tuple[int, int]] = {}
        for turn, move in enumerate(moves, 1):
            seat = table.state["to_move"]
            self._actions[len(table.steps)] = turn, seat
            table.news(seat)  # A bot is told only of the events since its last move.
            table.act(table.game.legal(table.state)[move])

    def steps(self, names: Sequence[str], seat: int | None, since: int = 0) -> Iterator[dict[str, Any]]:
        """Yield what the page shows at each moment of the game: the state, its events and a sentence.

        They start at the index `since` in the table's history, and are as `seat` sees them, or whole for
        None. The first of each turn also has the `turn` and its `seat`. As in a replay, a state with no
        events that awaits a throw is skipped.
        """
        game, history = self.table.game, self.table.steps
        action = None
        for place, (state, events) in enumerate(history[since:], since):
            action = self._actions.get(place, action)
            if place and not events and game.is_throw(state):
                continue
            before = history[max(place - 1, 0)][0]
            if seat is not None:
                before, state = game.view(before, seat), game.view(state, seat)
                events = [game.view_event(event, seat) for event in events]
            quiet = f"{names[action[1]]} makes a move." if action else "The dice are thrown."
            says = " ".join(game.narrate(before, event, names) for event in events) or quiet
            step = {"state": state, "events": events, "says": says if place else "The game begins."}
            if self._plain:
                step |= {"state": board(game, state, events), "events": []}
            yield step | ({"turn": action[0], "seat": action[1]} if action else {})
            action = None

    def winner(self) -> int | None:
        """Return the winner. A game that stops early is lost by the seat that failed to move."""
        state = self.table.state
        return self.table.game.winner(state) if state["to_move"] is None else 1 - state["to_move"]

    def result(self, names: Sequence[str]) -> str:
        if (winner := self.winner()) is None:
            return "The game is a draw."
        forfeit = "" if self.table.state["to_move"] is None else f": {names[1 - winner]} forfeits"
        return f"{names[winner]} wins{forfeit}."
