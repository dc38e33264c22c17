"""Renders a game's replay page.

Python works out every step, and the script only draws. See docs/replays.md.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
from markupsafe import Markup

from arena.analysis.review import Review, Reviewer, review
from arena.errors import ArenaError
from arena.games import Event, Game, State
from arena.games.board import board
from arena.games.evaluator import result
from arena.games.registry import game_names, game_versions
from arena.records.saved_game import SavedGame, moments
from arena.site import manual, paths
from arena.site.render import PRODUCT, environment
from arena.site.steps import Step, bot_annotations, review_annotations, steps_of
from arena.support.resources import TEMPLATES, drawing_script, rules_page

_STYLES = ("assets/theme.css", "assets/replay.css")
_GRAPH, _VIEWER, _PLAIN = "assets/replay-graph.js", "assets/replay.js", "assets/replay-plain.js"


class _Scene(NamedTuple):
    """One step of a replay, as a seat or a spectator sees it."""

    state: State
    events: list[Event]
    says: str


class _Change(msgspec.Struct, omit_defaults=True):
    """A scene, stored as its difference from another scene to keep the page small."""

    set: State = {}
    drop: list[str] = []
    events: list[Event] = []
    says: str = ""  # Only a seat's view needs this, as the page's list has the spectator's sentences.


def replay_page(
    saved: SavedGame,
    root: str | None = None,
    back: tuple[str, str] | None = None,
    cache: Path | None = None,
    own: tuple[int, ...] = (),
    site_title: str = PRODUCT,
    reviewer: Reviewer | None = None,
) -> str:
    """Render a game's replay page. It is self-contained without `root`, the path to the site's top.

    `back` is the label and address of a link back, and `cache` is the evaluator's folder. What the bots wrote
    appears only on a self-contained page, or on one for the competitor who has the seats `own`. A
    competitor's page shows only their own mistakes. `reviewer` is the game's review, if one was begun.
    """
    saved = saved if root is None or own else saved.seen_by()
    reviewed, trouble = _review(saved, cache, reviewer)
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
    judged, written = review_annotations(reviewed, steps) if reviewed else [], bot_annotations(saved, steps)
    judged = [
        annotation
        for annotation in judged
        if not own or annotation.seat in own or annotation.kind != "mistake"
    ]
    beside = defaultdict(list)
    for annotation in judged + written:
        beside[annotation.place].append(annotation)
    data = {
        "rules": game.rules,
        "steps": [
            _change(before, scene)
            for before, scene in zip([{}, *(scene.state for scene in whole)], whole, strict=False)
        ],
        "views": [_departures(whole, view) for view in views],
        "chances": _graph(saved, reviewed.chances, steps) if reviewed else None,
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
            site_title=site_title,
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


def replay_graph(saved: SavedGame, reviewer: Reviewer) -> list[float]:
    """Return the chances that a game's replay plots."""
    return _graph(saved, reviewer.chances, list(steps_of(saved, reviewer.game, reviewer.moments)))


def replay_assets() -> dict[str, str]:
    """Return the styles and scripts that the site's replays share, by their paths in the site."""
    files = {name: TEMPLATES / name for name in (*_STYLES, _GRAPH, _VIEWER, _PLAIN, "assets/icon.svg")}
    for name in game_names():
        with suppress(ArenaError):  # a plug-in that does not load has no replays
            for game in game_versions(name).values():
                files |= _drawing_asset(game)
    return {name: _text(path) for name, path in files.items()}


def _review(saved: SavedGame, cache: Path | None, reviewer: Reviewer | None) -> tuple[Review | None, str]:
    """Review a game. If its evaluator fails, return None and the error's name, for the page to report."""
    try:
        return reviewer.review() if reviewer else review(saved, cache), ""
    except Exception as error:
        return None, type(error).__name__


def _graph(saved: SavedGame, chances: list[float], steps: list[Step]) -> list[float]:
    """Return seat 0's chance after each step, in percent.

    The last is the result, which a forfeit may decide.
    """
    by_step = [chances[step.moments[-1]] for step in steps[:-1]]
    return [round(100 * chance, 2) for chance in (*by_step, result(saved.record.winner))]


@cache
def _rules_text(game: type[Game]) -> Markup:
    """Render a game's rules for a self-contained page, without heading ids that could clash with the
    viewer's.
    """
    body, _ = manual.to_html(manual.rules([game])[game.name], {})
    return Markup(re.sub(r'(<h\d) id="[^"]*"', r"\1", body))


def _scene(game: Game, names: Sequence[str], step: Step, seat: int | None, plain: bool) -> _Scene:
    before, after = step.before.seen_by(game, seat).state, step.after.seen_by(game, seat)
    state, events = after.state, after.events
    says = " ".join([game.narrate(before, event, names) for event in events]) or step.quiet
    return _Scene(board(game, state, events), [], says) if plain else _Scene(state, events, says)


def _change(old: State, scene: _Scene, says: str = "") -> _Change:
    changed = {key: value for key, value in scene.state.items() if key not in old or old[key] != value}
    return _Change(changed, [key for key in old if key not in scene.state], scene.events, says)


def _departures(whole: list[_Scene], view: list[_Scene]) -> dict[int, _Change]:
    """Return the steps that a seat sees differently from a spectator, by index."""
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
    """Read a script or style, and escape anything that would end a <script> tag around it."""
    return re.sub(r"(?i)<(?=/script|!--)", r"\\x3c", path.read_text(encoding="utf-8-sig"))
