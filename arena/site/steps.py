"""Divides a game into the steps that its replay shows, and annotates them."""

from collections.abc import Iterator
from typing import NamedTuple

from arena.games import Event, Game, State
from arena.records.saved_game import Moment, SavedGame


class Step(NamedTuple):
    """One step of a replay, which covers one or more of the game's actions and throws."""

    turn: int
    seat: int | None  # In the first step of a turn, this is the seat that acted.
    before: State  # The step's events happened in this state.
    state: State
    events: list[Event]
    quiet: str  # The replay says this if there are no events.
    moments: range  # These are the indices of the actions and throws that the step covers.
    open_to: tuple[int, ...]  # These seats may see all of the step's state and events.


def steps_of(saved: SavedGame, game: Game, played: list[Moment]) -> Iterator[Step]:
    """Yield a replay's steps, and then the result.

    A state with no events that awaits a throw gets no step.
    """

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
