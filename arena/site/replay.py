"""A game as a page. The rules make every step here; the page's script only draws. See docs/replays.md."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from markupsafe import Markup

from arena.analysis.review import Review, review
from arena.errors import ArenaError
from arena.games import Event, Game, State
from arena.games.evaluator import result
from arena.games.registry import game_names, game_versions
from arena.records.saved_game import SavedGame, moments
from arena.site import asides, manual, paths
from arena.site.render import environment
from arena.site.steps import Step, steps_of
from arena.support.resources import TEMPLATES, drawing_script, rules_page

_STYLES = ("assets/theme.css", "assets/replay.css")
_GRAPH, _VIEWER, _PLAIN = "assets/replay-graph.js", "assets/replay.js", "assets/replay-plain.js"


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


def replay_page(
    saved: SavedGame,
    root: str | None = None,
    back: tuple[str, str] | None = None,
    cache: Path | None = None,
    own: tuple[int, ...] = (),
) -> str:
    """A page of the site, given the way to its top and a (label, href) to go back by; else self-contained.

    Only a self-contained page shows what the bots wrote, or one for the competitor whose seats are `own`.
    That points out nobody else's mistakes. `cache` is the workspace's, for the evaluator.
    """
    saved = saved if root is None or own else saved.seen_by()
    reviewed, trouble = _review(saved, cache)
    game, played = (reviewed.game, reviewed.moments) if reviewed else moments(saved)
    steps = list(steps_of(saved, game, played))
    hides = any(len(step.open_to) < 2 for step in steps)
    plain = drawing_script(type(game)) is None
    whole = [_scene(game, saved.labels, step, None, plain) for step in steps]
    views = [
        [
            full
            if seat in step.open_to and seat in before.open_to
            else _scene(game, saved.labels, step, seat, plain)
            for before, step, full in zip([steps[0], *steps], steps, whole, strict=False)
        ]
        for seat in ((0, 1) if hides else ())
    ]
    judged, written = asides.of_review(reviewed, steps) if reviewed else [], asides.of_bots(saved, steps)
    judged = [aside for aside in judged if not own or aside.seat in own or aside.kind != "mistake"]
    beside = defaultdict(list)
    for aside in judged + written:
        beside[aside.place].append(aside)
    data = {
        "rules": game.rules,
        "steps": [
            _change(before, scene)
            for before, scene in zip([{}, *(scene.state for scene in whole)], whole, strict=False)
        ],
        "views": [_departures(whole, view) for view in views],
        "chances": _chances(reviewed, steps) if reviewed else None,
        "blind": [[at for at, step in enumerate(steps) if seat not in step.open_to] for seat in (0, 1)],
    }
    scripts = {name: TEMPLATES / name for name in (_GRAPH, _VIEWER)} | _drawing_asset(type(game))
    has_rules = rules_page(type(game)) is not None
    return (
        environment()
        .get_template("replay.html")
        .render(
            saved=saved,
            game=game,
            root=root,
            home=paths.INDEX,
            back=back,
            rules=has_rules and ("#rules" if root is None else root + paths.rules(game.name)),
            rules_text=_rules_text(type(game)) if has_rules and root is None else None,
            steps=list(zip(steps, whole, strict=True)),
            beside=beside,
            review=reviewed,
            trouble=trouble,
            private=bool(written),
            hides=hides,
            data=msgspec.json.encode(data).decode().replace("<", "\\u003c"),
            styles={name: _text(TEMPLATES / name) for name in _STYLES},
            scripts={name: _text(path) for name, path in scripts.items()},
        )
    )


def replay_assets() -> dict[str, str]:
    """The files that the site's replays share, by their paths from its top."""
    files = {name: TEMPLATES / name for name in (*_STYLES, _GRAPH, _VIEWER, "assets/icon.svg")}
    for name in game_names():
        with suppress(ArenaError):  # a plug-in that does not load has no replays
            for game in game_versions(name).values():
                files |= _drawing_asset(game)
    return {name: _text(path) for name, path in files.items()}


def _review(saved: SavedGame, cache: Path | None) -> tuple[Review | None, str]:
    """A plug-in's evaluator that fails costs the page its review, and the page says so."""
    try:
        return review(saved, cache), ""
    except Exception as error:
        return None, type(error).__name__


def _chances(reviewed: Review, steps: list[Step]) -> list[float]:
    """Seat 0's after each step, in percent. The last is the result, which a forfeit may have decided."""
    chances = [reviewed.chances[step.moments[-1]] for step in steps[:-1]]
    return [round(100 * chance, 1) for chance in (*chances, result(reviewed.saved.record.winner))]


@cache
def _rules_text(game: type[Game]) -> Markup:
    """For a page that has no site to link to. Its headings must not take the viewer's ids."""
    body, _ = manual.to_html(manual.rules([game])[game.name], {})
    return Markup(re.sub(r'(<h\d) id="[^"]*"', r"\1", body))


def _scene(game: Game, names: Sequence[str], step: Step, seat: int | None, plain: bool) -> _Scene:
    before, state, events = step.before, step.state, step.events
    if seat is not None:
        before, state = game.view(before, seat), game.view(state, seat)
        events = [game.view_event(event, seat) for event in events]
    says = " ".join([game.narrate(before, event, names) for event in events]) or step.quiet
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
