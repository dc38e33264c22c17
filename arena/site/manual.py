"""Turns the games' rules and the guides into pages of the site, from the same Markdown as the docs."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from markupsafe import Markup, escape

from arena.games import Game
from arena.site import paths
from arena.site.paths import Link
from arena.support.resources import DOCS, rules_page
from arena.support.text import decode

if TYPE_CHECKING:
    from markdown_it.token import Token

GUIDES = ("tutorial", "bots", "sdk", "protocol", "ratings", "luck", "reviews", "formats")
_IMAGE = re.compile(r"!\[[^\]]*\]\(<?([^)\s>]+)")
_IMAGE_KINDS = (".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp")


class Doc(NamedTuple):
    """A Markdown document, with the path of its page in the site."""

    source: Path
    path: str
    title: str
    text: str  # without the title's line

    @classmethod
    def read(cls, source: Path, path: str, fallback_title: str) -> "Doc":
        text = decode(source.read_bytes()).lstrip()
        first, _, rest = text.partition("\n")
        title, text = (first[2:].strip().replace("`", ""), rest) if first[:2] == "# " else ("", text)
        return cls(source.resolve(), path, title or fallback_title, text)

    def images(self) -> dict[Path, str]:
        """Map each image file that the document shows to its path in the site."""
        files = (self.target(address) for address in _IMAGE.findall(self.text))
        return {
            file: paths.image(hashlib.sha256(file.read_bytes()).hexdigest()[:16], file.suffix)
            for file in files
            if file and file.suffix.lower() in _IMAGE_KINDS and file.is_file()
        }

    def target(self, address: str) -> Path | None:
        """Return the file that a link in the document points to, or None if it leads to another host."""
        parts = urlsplit(address)
        if parts.scheme or parts.netloc:
            return None
        return (self.source.parent / unquote(parts.path)).resolve() if parts.path else self.source


def guides() -> dict[str, Doc]:
    """Read the pages of the docs that the site publishes, by name."""
    sources = {name: DOCS / f"{name}.md" for name in GUIDES}
    return {name: Doc.read(file, paths.guide(name), name) for name, file in sources.items() if file.is_file()}


def rules(games: Iterable[type[Game]]) -> dict[str, Doc]:
    """Read the rules page of each of these games that has one, by the game's name."""
    sources = {game: rules_page(game) for game in games}
    return {g.name: Doc.read(file, paths.rules(g.name), g.title) for g, file in sources.items() if file}


def links(docs: Mapping[str, Doc]) -> dict[str, Link]:
    """Return a link to each of these documents, under the same keys."""
    return {name: Link(doc.title, doc.path) for name, doc in docs.items()}


def to_html(doc: Doc, published: Mapping[Path, str]) -> tuple[Markup, list[tuple[str, str]]]:
    """Render a document, and return its HTML and its sections' anchors and titles.

    Raw HTML, and any link to a file that is not in `published`, becomes plain text.
    """
    from markdown_it import MarkdownIt  # slow to import, and seldom needed

    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = markdown.parse(doc.text)
    sections, anchors = [], Counter[str]()
    for place, token in enumerate(tokens):
        if token.type == "heading_open":
            title = "".join(child.content for child in tokens[place + 1].children or ())
            # GitHub makes anchors in the same way.
            anchor = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            token.attrs["id"] = f"{anchor}-{anchors[anchor]}" if anchors[anchor] else anchor
            anchors[anchor] += 1
            if token.tag == "h2":
                sections.append((str(token.attrs["id"]), title))
        _fix_links_and_html([token, *(token.children or ())], doc, published)
    html = markdown.renderer.render(tokens, markdown.options, {})
    # Anything that may scroll sideways must be reachable by keyboard.
    html = html.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">')
    return Markup(html), sections


def organisers_html(text: str) -> Markup:
    """Render the organiser's Markdown. HTML stays text, and an image becomes a link, so nothing is loaded."""
    from markdown_it import MarkdownIt

    return Markup(MarkdownIt("commonmark", {"html": False}).disable("image").render(text))


def _fix_links_and_html(tokens: "list[Token]", doc: Doc, published: Mapping[Path, str]) -> None:
    dropped = False
    for token in tokens:
        if token.type in ("html_block", "html_inline"):
            token.content = str(escape(re.sub(r"(?s)<!--.*?-->", "", token.content)))
        elif token.type == "link_close":
            token.hidden = dropped
        elif token.type in ("link_open", "image"):
            attribute = "src" if token.type == "image" else "href"
            address = str(token.attrs[attribute])
            file, fragment = doc.target(address), urlsplit(address).fragment
            if file and file in published:
                token.attrs[attribute] = (
                    paths.root(doc.path) + published[file] + (fragment and f"#{fragment}")
                )
            elif token.type == "image":
                token.type = "text"  # An unpublished image shows its description instead.
            if token.type == "link_open":
                token.hidden = dropped = file is not None and file not in published
