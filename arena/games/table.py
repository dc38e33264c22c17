"""Runs one game in progress. The referee, replays and in-process play all use it."""

from itertools import repeat

from arena.errors import ArenaError
from arena.games import Action, Event, Game, State, Step
from arena.games.actions import Numbering
from arena.games.dice import Dice


class Table:
    """A game in progress. It throws dice when they are due, so `state` is always a decision or the end."""

    def __init__(self, game: Game, key: bytes) -> None:
        self.game = game.setup(Dice(key, "setup").below)
        # This has every state so far, throws included, with the events that led to it.
        self.steps: list[Step] = []
        self._dice = (Dice(key, 0), Dice(key, 1))
        self._events: list[Event] = []
        self._told = [0, 0]
        self._hides_events = type(game).view_event is not Game.view_event
        self.state = self._settle((self.game.start(), []))

    def act(self, action: Action) -> None:
        """Play a legal action, and throw any dice that follow it."""
        self.state = self._settle(self.game.apply(self.state, action))

    def start_here(self, key: bytes) -> None:
        """Make the current position the start, with new dice from `key`.

        Earlier events are still told to bots.
        """
        self.steps[:] = [(self.state, [])]
        self._dice = (Dice(key, 0), Dice(key, 1))

    def news(self, seat: int) -> list[Event]:
        """Return the events since the last call for this seat, without what is hidden from that seat."""
        fresh = self._events[self._told[seat] :]
        self._told[seat] = len(self._events)
        return list(map(self.game.view_event, fresh, repeat(seat))) if self._hides_events else fresh

    def _settle(self, step: Step) -> State:
        while True:
            self.steps.append(step)
            state, events = step
            self._events += events
            if state["to_move"] is not None or state["phase"] == "over":
                return state
            seat, dice, faces = self.game.throw(state)
            step = self.game.land(state, self._dice[seat].throw(dice, faces))


def tensor_layout(game: Game) -> tuple[Numbering, int]:
    """Return the numbering of a game's actions and the length of its observations, for machine learning."""
    table = Table(game, b"")
    try:
        return Numbering(game.every_action()), len(table.game.encode(table.game.view(table.state, 0), 0))
    except NotImplementedError as error:
        raise ArenaError(f"{error}. Give the game `every_action` and `encode`.") from None
