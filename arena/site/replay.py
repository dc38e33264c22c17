"""A game as a page. The rules make every step here; the page's script only draws. See docs/replays.md."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from arena.errors import ArenaError
from arena.games import Event, Game, State
from arena.games.registry import game_names, game_versions
from arena.records.saved_game import Moment, SavedGame, moments
from arena.site import paths
from arena.site.render import environment
from arena.support.resources import TEMPLATES, drawing_script

_STYLES = ("assets/theme.css", "assets/replay.css")
_VIEWER, _PLAIN = "assets/replay.js", "assets/replay-plain.js"


class _Step(NamedTuple):
    turn: int
    seat: int | None  # who acted, in the first step of a turn
    state: State
    events: list[Event]
    quiet: str  # what to say if there are no events


class _Scene(NamedTuple):
    """A step as somebody sees it."""

    state: State
    events: list[Event]
    says: str


class _Change(msgspec.Struct, omit_defaults=True):
    """A scene, stored as its difference from another."""

    set: State = {}
    drop: list[str] = []
    events: list[Event] = []
    says: str = ""  # only for a seat's view: the script reads the others from the page's list


def replay_page(saved: SavedGame, root: str | None = None, back: tuple[str, str] | None = None) -> str:
    """A page of the site, given the way to its top and a (label, href) to go back by; else self-contained."""
    game, played = moments(saved)
    steps = list(_steps(saved, played))
    drawing = drawing_script(type(game))
    whole, *views = (
        [_scene(game, saved.labels, step, seat, plain=drawing is None) for step in steps]
        for seat in ((None, 0, 1) if _hides(game, steps) else (None,))
    )
    data = {
        "rules": game.rules,
        "steps": [
            _change(before, scene)
            for before, scene in zip([{}, *(scene.state for scene in whole)], whole, strict=False)
        ],
        "views": [_departures(whole, view) for view in views],
    }
    scripts = {_VIEWER: TEMPLATES / _VIEWER} | _drawing_asset(type(game))
    return (
        environment()
        .get_template("replay.html")
        .render(
            saved=saved,
            game=game,
            root=root,
            home=paths.INDEX,
            back=back,
            steps=list(zip(steps, whole, strict=True)),
            hides=bool(views),
            data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
            styles={name: _text(TEMPLATES / name) for name in _STYLES},
            scripts={name: _text(path) for name, path in scripts.items()},
        )
    )


def replay_assets() -> dict[str, str]:
    """The files that the site's replays share, by their paths from its top."""
    files = {name: TEMPLATES / name for name in (*_STYLES, _VIEWER, "assets/icon.svg")}
    for name in game_names():
        with suppress(ArenaError):  # a plug-in that does not load has no replays
            for game in game_versions(name).values():
                files |= _drawing_asset(game)
    return {name: _text(path) for name, path in files.items()}


def _steps(saved: SavedGame, played: list[Moment]) -> Iterator[_Step]:
    """Leaves out the moments with nothing to tell and dice still in the air, and adds the result."""
    yield _Step(0, None, played[0].state, [], "The game begins.")
    actor = None
    for turn, seat, _, state, events in played[1:]:
        actor = actor if seat is None else seat
        if events or state["to_move"] is not None or state["phase"] == "over":
            quiet = "The dice are thrown." if actor is None else f"{saved.labels[actor]} makes a move."
            yield _Step(turn, actor, state, events, quiet)
            actor = None
    yield _Step(played[-1].turn, None, played[-1].state, [], saved.result())


def _hides(game: Game, steps: list[_Step]) -> bool:
    return any(
        game.view(step.state, seat) != step.state
        or any(game.view_event(event, seat) != event for event in step.events)
        for step in steps
        for seat in (0, 1)
    )


def _scene(game: Game, names: Sequence[str], step: _Step, seat: int | None, plain: bool) -> _Scene:
    state, events = step.state, step.events
    if seat is not None:
        state, events = game.view(state, seat), [game.view_event(event, seat) for event in events]
    says = " ".join([game.describe(event, names) for event in events]) or step.quiet
    return _Scene({"picture": game.picture(state)}, [], says) if plain else _Scene(state, events, says)


def _change(old: State, scene: _Scene, says: str = "") -> _Change:
    changed = {key: value for key, value in scene.state.items() if key not in old or old[key] != value}
    return _Change(changed, [key for key in old if key not in scene.state], scene.events, says)


def _departures(whole: list[_Scene], view: list[_Scene]) -> dict[int, _Change]:
    """The steps that a seat sees differently, by their places."""
    return {
        place: _change(full.state, seen, "" if seen.says == full.says else seen.says)
        for place, (full, seen) in enumerate(zip(whole, view, strict=True))
        if seen != full
    }


def _drawing_asset(game: type[Game]) -> dict[str, Path]:
    script = drawing_script(game)
    return {f"assets/draw-{game.name}-{game.version}.js": script} if script else {_PLAIN: TEMPLATES / _PLAIN}


@cache
def _text(path: Path) -> str:
    """Safe inside a page too: a plug-in's script may mention a tag that would end it there."""
    return re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", path.read_text(encoding="utf-8-sig"))
