"""A game, cut into the steps that its replay shows."""

from collections.abc import Iterator
from typing import NamedTuple

from arena.games import Event, Game, State
from arena.records.saved_game import Moment, SavedGame


class Step(NamedTuple):
    turn: int
    seat: int | None  # who acted, in the first step of a turn
    before: State  # the state that its events happened in
    state: State
    events: list[Event]
    quiet: str  # what to say if there are no events
    moments: range  # the places of those that it tells
    open_to: tuple[int, ...]  # the seats that see all of its state and events


def steps_of(saved: SavedGame, game: Game, played: list[Moment]) -> Iterator[Step]:
    """Leaves out the moments with nothing to tell and dice still in the air, and adds the result."""

    def step(actor: int | None, told: range, events: list[Event], quiet: str) -> Step:
        moment, before = played[told.stop - 1], played[max(told.stop - 2, 0)]
        open_to = tuple(
            seat
            for seat in (0, 1)
            if game.view(moment.state, seat) == moment.state
            and all(game.view_event(event, seat) == event for event in events)
        )
        return Step(moment.turn, actor, before.state, moment.state, events, quiet, told, open_to)

    yield step(None, range(1), [], "The game begins.")
    actor, untold = None, 1
    for place, (_, seat, _, state, events) in enumerate(played[1:], 1):
        actor = actor if seat is None else seat
        if events or state["to_move"] is not None or state["phase"] == "over":
            quiet = "The dice are thrown." if actor is None else f"{saved.labels[actor]} makes a move."
            yield step(actor, range(untold, place + 1), events, quiet)
            actor, untold = None, place + 1
    yield step(None, range(len(played), len(played)), [], saved.result())
