"""One game in progress. The referee, replays and in-process play all go through here."""

from arena.dice import Dice
from arena.games import Action, Event, Game, State, Step


class Table:
    """Throws the dice as they fall due, so `state` is always a decision or the end."""

    def __init__(self, game: Game, key: bytes) -> None:
        self.game = game.setup(Dice(key, "setup").below)
        self.steps: list[Step] = []  # every state so far, throws included, with how it came about
        self._dice = (Dice(key, 0), Dice(key, 1))
        self._told = [0, 0]
        self.state = self._settle((self.game.start(), []))

    def play(self, action: Action) -> None:
        self.state = self._settle(self.game.apply(self.state, action))

    def news(self, seat: int) -> list[Event]:
        """The events since this seat last asked, as far as it may know them."""
        fresh = self.steps[self._told[seat] :]
        self._told[seat] = len(self.steps)
        see = self.game.view_event
        return [see(event, seat) for _, events in fresh for event in events]

    def _settle(self, step: Step) -> State:
        while True:
            self.steps.append(step)
            state = step[0]
            if state["to_move"] is not None or state["phase"] == "over":
                return state
            seat, dice, faces = self.game.throw(state)
            step = self.game.land(state, self._dice[seat].throw(dice, faces))
