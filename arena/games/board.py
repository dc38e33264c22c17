"""Lays out a state of a game that has no draw.js, for replay-plain.js to draw. See docs/replays.md."""

from collections.abc import Iterator, Sequence
from typing import Any

from arena.games.interface import Event, Game, State

_ONE_DIE, _SEVERAL_DICE = ("die", "face", "roll"), ("dice", "faces")

Part = str | dict[str, int | None] | list["Part"]  # text, {"die": face or None if hidden}, or a group
Row = tuple[str, list[Part]]


def board(game: Game, state: State, events: Sequence[Event]) -> State:
    """Return the labelled rows of each seat and of the middle of the table, and the game's own picture.

    A game that has a picture gets rows only for its dice. A state with no dice shows its events' dice.
    """
    has_picture, start = type(game).picture is not Game.picture, game.start()
    seats: list[list[Row]] = [[], []]
    middle: list[Row] = []
    for key, value in state.items():
        if key in ("phase", "to_move"):
            continue
        if _is_by_seat(key, value, start.get(key)):
            for rows, own in zip(seats, value, strict=True):
                rows += _rows(key, own)
        else:
            middle += _rows(key, value)
    if not any(map(_has_dice, [*seats[0], *seats[1], *middle])):
        for event in events:
            rows = seats[event["seat"]] if event.get("seat") in (0, 1) else middle
            rows += [row for key, value in event.items() for row in _rows(key, value) if _has_dice(row)]
    if has_picture:
        *seats, middle = (list(filter(_has_dice, rows)) for rows in (*seats, middle))
    return {
        "seats": seats,
        "middle": middle,
        "picture": game.picture(state) if has_picture else "",
        "to_move": state["to_move"],
        "phase": state["phase"],
    }


def _is_by_seat(key: str, value: Any, at_start: Any) -> bool:
    """Say whether a key holds a list of two both now and at the start, other than a pair of dice."""
    if not all(isinstance(one, list) and len(one) == 2 for one in (value, at_start)):
        return False
    return _last_word(key) not in _SEVERAL_DICE or any(isinstance(item, list) for item in value + at_start)


def _rows(key: str, value: Any) -> list[Row]:
    """Return a value's row, or a row for each of its keys if it is an object."""
    if isinstance(value, dict) and value:
        return [row for inner, item in value.items() for row in _rows(f"{key} {inner}", item)]
    return [(key.replace("_", " "), list(_parts(key, value)))]


def _parts(key: str, value: Any, listed: bool = False) -> Iterator[Part]:
    # A lone number under `dice` is a count of them.
    is_die = _last_word(key) in (_ONE_DIE + _SEVERAL_DICE if listed else _ONE_DIE)
    if is_die and ((type(value) is int and value > 0) or (listed and value is None)):
        yield {"die": value}
    elif isinstance(value, list | dict) and (value or listed):
        yield from [list(_contents(key, value))] if listed else _contents(key, value)
    elif isinstance(value, bool):
        yield "yes" if value else "no"
    else:
        yield "–" if value in (None, "", [], {}) else str(value)


def _contents(key: str, value: list[Any] | dict[str, Any]) -> Iterator[Part]:
    if isinstance(value, dict):
        for inner, item in value.items():
            yield f"{inner.replace('_', ' ')}:"
            yield from _parts(inner, item)
    else:
        for item in value:
            yield from _parts(key, item, listed=True)


def _last_word(key: str) -> str:
    return key.replace(" ", "_").rpartition("_")[2].lower()


def _has_dice(part: Row | Part) -> bool:
    return isinstance(part, dict) or (not isinstance(part, str) and any(map(_has_dice, part)))
