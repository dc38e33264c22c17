"""Divides a game into the steps that its replay shows, and annotates them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arena.analysis.review import Review
from arena.analysis.words import cost_in_words, luck_size, mistake_size, points
from arena.games import Action, Event, Game
from arena.games.actions import phrase
from arena.records.remarks import BoardMark, Remark
from arena.records.saved_game import Moment, SavedGame
from arena.support.text import printable


class Step(NamedTuple):
    """One step of a replay, which covers one or more of the game's actions and throws."""

    turn: int
    seat: int | None  # In the first step of a turn, this is the seat that acted.
    before: Moment  # The step's events happened in this moment's state.
    after: Moment  # This has the step's events, and the state that they led to.
    quiet: str  # The replay says this if there are no events.
    moments: range  # These are the indices of the actions and throws that the step covers.
    open_to: tuple[int, ...]  # These seats may see all of the step's state and events.


def steps_of(saved: SavedGame, game: Game, played: list[Moment]) -> Iterator[Step]:
    """Yield a replay's steps, the last of which announces the result.

    A state with no events that awaits a throw gets no step.
    """

    def step(actor: int | None, told: range, events: list[Event], quiet: str) -> Step:
        before, after = played[max(told.stop - 2, 0)], played[told.stop - 1]._replace(events=events)
        views = (after.seen_by(game, seat) for seat in (0, 1))
        open_to = tuple(
            seat for seat, seen in enumerate(views) if (seen.state, seen.events) == (after.state, events)
        )
        return Step(after.turn, actor, before, after, quiet, told, open_to)

    yield step(None, range(1), [], "The game begins.")
    actor, untold = None, 1
    for place, (_, seat, _, state, events) in enumerate(played[1:], 1):
        actor = actor if seat is None else seat
        if events or state["to_move"] is not None or state["phase"] == "over":
            quiet = "The dice are thrown." if actor is None else f"{saved.labels[actor]} makes a move."
            yield step(actor, range(untold, place + 1), events, quiet)
            actor, untold = None, place + 1
    yield step(None, range(len(played), len(played)), [], saved.result())


class Annotation(NamedTuple):
    """A note that a replay shows beside one of its steps."""

    place: int  # This is the index of its step.
    kind: str  # The kind is luck, mistake, shift, remark or log.
    seat: int  # It is about this seat.
    title: str
    text: str
    seen_by: tuple[int, ...]  # These seats may be shown it, as well as a spectator.
    size: float = 0  # Luck, mistakes and shifts are measured in chance of winning.
    better: Action | None = None
    marks: Sequence[BoardMark] = ()


def review_annotations(review: Review, steps: Sequence[Step]) -> list[Annotation]:
    """Annotate a review's mistakes, lucky throws and unexplained changes, in the order of the game."""
    annotations = [*_mistakes(review, steps), *_shifts(review, steps), *_luck(review, steps)]
    return sorted(annotations, key=lambda annotation: annotation.place)


def _mistakes(review: Review, steps: Sequence[Step]) -> Iterator[Annotation]:
    game, places = review.game, _places(steps)
    for mistake in review.mistakes():
        place, seat = places[mistake.turn], mistake.seat
        before, step = steps[place - 1], steps[place]
        view = before.after.seen_by(game, seat).state
        played, better = (
            game.name_action(view, move) or phrase(move) for move in (mistake.played, mistake.better)
        )
        # A mistake is judged on the mover's view, so it could reveal what is hidden from the other seat.
        public = 1 - seat in before.open_to and 1 - seat in step.open_to
        yield Annotation(
            place,
            "mistake",
            seat,
            title=f"A {mistake_size(mistake.cost)} move by {review.saved.labels[seat]}",
            text=f"It cost {cost_in_words(mistake)}. Played: {played}. Better: {better}.",
            seen_by=(0, 1) if public else (seat,),
            size=mistake.cost,
            better=mistake.better,
        )


def _shifts(review: Review, steps: Sequence[Step]) -> Iterator[Annotation]:
    """Annotate the large changes that the judge cannot explain. They may depend on what is hidden."""
    places = _places(steps)
    for shift in review.shifts():
        yield Annotation(
            places[shift.turn],
            "shift",
            shift.seat,
            title=f"An unexplained change for {review.saved.labels[shift.seat]}",
            text=f"It gained {points(shift.gain)} here, by no throw or confirmed mistake.",
            seen_by=(),
            size=shift.gain,
        )


def _luck(review: Review, steps: Sequence[Step]) -> Iterator[Annotation]:
    """Annotate the throws that were lucky or unlucky, and the turning points.

    Luck may depend on anything hidden, so only a spectator is shown it.
    """
    places = {moment: place for place, step in enumerate(steps) for moment in step.moments}
    turning = {throw.moment for throw in review.turning_points()}
    for moment, _, seat, luck in review.throws_as_shown():
        size = luck_size(luck)
        if not size and moment in turning:
            size = "good dice" if luck > 0 else "poor dice"
        if size:
            yield Annotation(
                places[moment],
                "luck",
                seat,
                title=f"{size.capitalize()} for {review.saved.labels[seat]}",
                text=f"The throw {'gave' if luck > 0 else 'cost'} it {points(abs(luck))}.",
                seen_by=(),
                size=abs(luck),
            )


def bot_annotations(saved: SavedGame, steps: Sequence[Step]) -> list[Annotation]:
    """Return annotations for the bots' remarks and logs.

    Those with no step of their own go with the result.
    """
    record, last = saved.record, len(steps) - 1
    places = defaultdict(lambda: last, _places(steps) | {0: 0})

    def annotation(
        place: int, kind: str, seat: int, title: str, text: str, marks: Sequence[BoardMark] = ()
    ) -> Annotation:
        named = f"{saved.labels[seat]}’s {title}"
        return Annotation(place, kind, seat, named, printable(text.rstrip()), seen_by=(seat,), marks=marks)

    written = [
        *(
            annotation(places[r.turn], "remark", r.seat, "note", _in_words(r), r.marks)
            for r in record.remarks
        ),
        *(annotation(places[e.turn], "log", e.seat, "log", e.text) for e in record.logs if e.text.strip()),
    ]
    if record.detail and record.forfeiter is not None:  # It comes first, as a long log would bury it.
        written.insert(0, annotation(last, "log", record.forfeiter, "forfeit", record.detail))
    return written


def _in_words(remark: Remark) -> str:
    metrics = [f"{name}={value:,.6g}" for name, value in remark.metrics.items()]
    marks = ", ".join(f"{mark.at} ({mark.text})" if mark.text else str(mark.at) for mark in remark.marks)
    return " · ".join(filter(None, [remark.note, *metrics, marks and f"marked {marks}"]))


def _places(steps: Sequence[Step]) -> dict[int, int]:
    """Map each turn's number to the index of the step that shows its action."""
    return {step.turn: place for place, step in enumerate(steps) if step.seat is not None}
