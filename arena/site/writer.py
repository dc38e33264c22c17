"""Renders pages with their shared header, and stages them for the site."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from markupsafe import Markup

from arena.analysis.review import Reviewer, begin_review
from arena.errors import ArenaError
from arena.games import Game
from arena.records.saved_game import SavedGame, disagreement
from arena.site import manual, paths
from arena.site.browser import sources
from arena.site.header import Header
from arena.site.paths import Link
from arena.site.render import environment
from arena.site.replay import replay_graph, replay_page
from arena.site.staging import SiteUpdate
from arena.support.resources import LEARNED, PACKAGE, TEMPLATES, shipped_folder


class Writer:
    """Writes the pages of one publication of the site, and collects warnings in `skipped`."""

    def __init__(self, update: SiteUpdate, header: Header, games: list[type[Game]], cache: Path) -> None:
        self.update, self._cache = update, cache
        self.skipped: list[str] = []
        self.guides, self.rules = manual.guides(), manual.rules(games)
        # The Python files of each game that can be played in a browser, by the game's name.
        self.playable = {game.name: files for game in games if (files := sources.python_files(game))}
        self._docs = [*self.guides.values(), *self.rules.values()]
        self._images = {file: path for doc in self._docs for file, path in doc.images().items()}
        self._published = self._images | {doc.source: doc.path for doc in self._docs}
        self._html: dict[manual.Doc, tuple[Markup, list[tuple[str, str]]]] = {}
        self._reviewed_game: SavedGame | None = None
        self._last_reviewer: Reviewer | None = None
        self._stamp = _stamp(games, cache.parent / LEARNED)
        self.header: dict[str, Any] = header.for_templates() | {
            "guides": manual.links(self.guides),
            "rules": manual.links(self.rules),
            "playable": {name: paths.play(name) for name in self.playable},
        }

    def page(self, path: str, template: str, **values: Any) -> None:
        self.update.write(path, self.render(path, template, **values))

    def reuse_or_write(self, path: str, made_from: object, make: Callable[[], str]) -> None:
        """Write a page that is slow to make, unless `made_from` and the arena are as they were last time."""
        self.update.reuse_or_write(path, (self._stamp, made_from), make)

    def replay(self, path: str, saved: SavedGame, back: Link) -> None:
        root, title = paths.root(path), self.header["site_title"]

        def make() -> str:
            link = (back.text, f"{root}{back.path}")
            return replay_page(
                saved, root, link, self._cache, site_title=title, reviewer=self._reviewer(saved)
            )

        self.reuse_or_write(path, (saved, back, title), make)

    def graph(self, saved: SavedGame) -> list[float]:
        """Return seat 0's chances, in percent, as the graph of a game's replay shows them, if it has one."""

        def compute() -> list[float]:
            reviewer = self._reviewer(saved)
            return replay_graph(saved, reviewer) if reviewer else []

        return self.update.reuse_or_compute((self._stamp, saved), compute)

    def _reviewer(self, saved: SavedGame) -> Reviewer | None:
        """Check a game's record, and begin its review. The last is kept, as a replay follows its graph."""
        if saved != self._reviewed_game:
            _check(saved)
            self._reviewed_game, self._last_reviewer = saved, None
            with suppress(Exception):  # The replay itself reports a failed evaluator.
                self._last_reviewer = begin_review(saved.seen_by(), self._cache)
        return self._last_reviewer

    @contextmanager
    def skipping_damage(self) -> Iterator[None]:
        """Turn an `ArenaError` in the block into a warning, so that a damaged record stops nothing else."""
        try:
            yield
        except ArenaError as error:
            if str(error) not in self.skipped:
                self.skipped.append(str(error))

    def docs(self) -> None:
        """Write the guides and the games' rules, with their images."""
        for file, path in self._images.items():
            self.update.write(path, file.read_bytes())
        for doc in self._docs:
            self._doc(doc)

    def html(self, doc: manual.Doc) -> tuple[Markup, list[tuple[str, str]]]:
        """Return a document's HTML and its sections, rendering it only once."""
        if doc not in self._html:
            self._html[doc] = manual.to_html(doc, self._published)
        return self._html[doc]

    def _doc(self, doc: manual.Doc) -> None:
        def make() -> str:
            body, sections = self.html(doc)
            return self.render(doc.path, "doc.html", doc=doc, body=body, sections=sections)

        self.reuse_or_write(doc.path, (doc, self._published, self.header), make)

    def render(self, path: str, template: str, **values: Any) -> str:
        return (
            environment()
            .get_template(template)
            .render(self.header, here=path, root=paths.root(path), **values)
        )


def _check(saved: SavedGame) -> None:
    if fault := disagreement(saved.conditions.load_game(), saved.key, saved.record):
        raise ArenaError(f"The record of game {saved.id} is damaged: {fault}. Restore a backup.")


def _stamp(games: Sequence[type[Game]], learned: Path) -> int:
    """Return a number that changes whenever the code, templates or evaluators that make pages change."""
    folders = {Path(inspect.getfile(game)).parent for game in games}
    files = [
        *TEMPLATES.rglob("*"),
        *PACKAGE.rglob("*.py"),
        *(file for folder in folders for file in folder.iterdir()),
        *(model for folder in (learned, *map(shipped_folder, games)) for model in folder.glob("*.npz")),
    ]
    return sum(file.stat().st_mtime_ns for file in files if file.is_file())
