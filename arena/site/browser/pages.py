"""Writes each game's page for playing and for writing a bot, and the files that those pages share."""

import base64
import json
import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from markupsafe import Markup

from arena.games import Game
from arena.site import paths
from arena.site.browser import runtime, sources
from arena.site.browser.policy import FRAME_POLICY
from arena.site.writer import Writer
from arena.support.resources import BOTS, TEMPLATES, drawing_script

_ASSETS = "play*.*"
_GUIDES = {"sdk": "SDK", "tutorial": "Tutorial"}  # shown beside the editor


def write_play_pages(site: Writer, games: Iterable[Game], copy: Path | None) -> None:
    """Write the pages of those of `games` that can run in a browser.

    They load Pyodide and the editor from the site if `copy`, the folder of the local copy, is given.
    """
    playable = [game for game in games if game.name in site.playable]
    for game in playable:
        _write_game(site, game, local=copy is not None)
    if not playable:
        return
    site.reuse_or_write(
        paths.PYTHON_FRAME,
        (),
        partial(site.render, paths.PYTHON_FRAME, "play/python.html", policy=FRAME_POLICY),
    )
    for file in (TEMPLATES / "assets").glob(_ASSETS):
        site.update.write(f"assets/{file.name}", file.read_bytes())
    if copy and runtime.has_copy(copy):
        for name in (library.copy_name for library in runtime.LIBRARIES):
            made_from = name, (copy / name).stat().st_mtime_ns
            site.update.reuse_or_write(
                paths.library(name), made_from, partial((copy / name).read_text, "utf-8")
            )
    elif copy:
        site.skipped.append(
            "The local copy of Pyodide and the editor is missing or out of date, so nobody can play in a "
            "browser. Publish the site for offline use again, which fetches a new copy."
        )


def _write_game(site: Writer, game: Game, local: bool) -> None:
    rules, path = type(game), paths.play(game.name)
    drawing = f"draw-{game.name}-{game.version}.js" if drawing_script(rules) else "replay-plain.js"
    settings = {
        "game": game.name,
        "version": game.version,
        "setup": {
            "module": rules.__module__,
            "class": rules.__name__,
            "options": game.options,
            "plain": drawing_script(rules) is None,
            "bots": sources.public_bots(rules),
            "python": sys.version_info[:2],
        },
        "files": {name: base64.b64encode(file).decode() for name, file in site.playable[game.name].items()},
        "starter": (BOTS / "starters/python/bot.py").read_text("utf-8"),
        "pyodide": _where(runtime.PYODIDE, local),
        "ace": _where(runtime.ACE, local),
    }
    docs = {"Rules": site.rules.get(game.name)} | {
        tab: site.guides.get(name) for name, tab in _GUIDES.items()
    }
    values = {
        "game": game,
        "drawing": drawing,
        "frame_path": paths.PYTHON_FRAME,
        "variant": game.options != rules().options,
    }

    def make() -> str:
        manual = {tab: _embedded(site.html(doc)[0]) for tab, doc in docs.items() if doc}
        return site.render(
            path,
            "play/game.html",
            settings=settings,
            settings_json=_script_json(settings),
            manual=manual,
            **values,
        )

    site.reuse_or_write(path, (settings, docs, site.header), make)
    replay = paths.play_replay(game.name)
    site.reuse_or_write(replay, drawing, partial(site.render, replay, "play/replay.html", **values))


def _where(library: runtime.Library, local: bool) -> dict[str, Any]:
    """Tell a page where to get a library: from one script in the site, or file by file from the CDN."""
    if local:
        return {"copy": f"../{paths.library(library.copy_name)}"}
    return {"address": library.address, "digests": list(library.digests.items())}


def _script_json(value: object) -> Markup:
    """Encode JSON for a <script> tag. Jinja's own filter sorts keys, and their order may be a rule."""
    return Markup(json.dumps(value).replace("<", "\\u003c"))


def _embedded(html: Markup) -> Markup:
    """Fit a document's HTML into another page. Its headings lose their ids, and its links open new tabs."""
    text = re.sub(r'(<h\d) id="[^"]*"', r"\1", str(html))
    return Markup(
        text.replace("<a href=", '<a target="_blank" href=').replace("<img ", '<img loading="lazy" ')
    )
