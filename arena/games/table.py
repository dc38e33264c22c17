"""One game in progress. The referee, replays and in-process play all go through here."""

from itertools import repeat

from arena.games import Action, Event, Game, State, Step
from arena.games.dice import Dice


class Table:
    """Throws the dice as they fall due, so `state` is always a decision or the end."""

    def __init__(self, game: Game, key: bytes) -> None:
        self.game = game.setup(Dice(key, "setup").below)
        self.steps: list[Step] = []  # every state so far, throws included, with how it came about
        self._dice = (Dice(key, 0), Dice(key, 1))
        self._events: list[Event] = []
        self._told = [0, 0]
        self._hides_events = type(game).view_event is not Game.view_event
        self.state = self._settle((self.game.start(), []))

    def act(self, action: Action) -> None:
        self.state = self._settle(self.game.apply(self.state, action))

    def start_here(self, key: bytes) -> None:
        """Makes this position the first, with new dice from now on. The events so far stay news."""
        self.steps[:] = [(self.state, [])]
        self._dice = (Dice(key, 0), Dice(key, 1))

    def news(self, seat: int) -> list[Event]:
        """The events since this seat last asked, as far as it may know them."""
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
