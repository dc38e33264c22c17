"""Serves the browser pages on this machine alone, with no results, for `arena play --open`."""

import mimetypes
from collections.abc import Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

from arena.errors import ArenaError
from arena.games import Game
from arena.site import paths
from arena.site.browser.pages import write_play_pages
from arena.site.browser.policy import headers_for
from arena.site.header import Header
from arena.site.pages import write_assets
from arena.site.staging import own_files, updating
from arena.site.writer import Writer

PORT = 8642  # A browser stores the editor's code by port, so this one is used whenever it is free.


def make_pages(games: Sequence[Game], copy: Path | None) -> dict[str, bytes]:
    """Return these games' pages and the guides, by path. The first game must be able to run in a browser."""
    with TemporaryDirectory() as scratch:
        folder = Path(scratch).resolve()
        with updating(folder) as update:
            site = Writer(update, Header(None, [], []), [type(game) for game in games], folder)
            if games[0].name not in site.playable:
                raise ArenaError(
                    f"{games[0].title} cannot run in a browser, which needs a plug-in of at most 2 MiB that "
                    "uses only the standard library.",
                    "terminal_play",
                )
            site.docs()
            write_play_pages(site, games, copy)
            write_assets(update)
        return {path: (folder / path).read_bytes() for path in own_files(folder)}


def listen(pages: dict[str, bytes], home: str) -> ThreadingHTTPServer:
    """Return a server for `pages` on loopback, which is yet to be started. Its home page leads to `home`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = unquote(urlsplit(self.path).path).removeprefix("/")
            with suppress(ConnectionError):
                if path in pages:
                    kind = mimetypes.guess_type(path)[0] or "text/plain"
                    self._answer(200, {"content-type": kind} | headers_for(path), pages[path])
                elif path in ("", paths.INDEX):
                    self._answer(303, {"location": f"/{home}"})
                else:
                    self.send_error(404)

        def _answer(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
            self.send_response(status)
            for name, value in (headers | {"content-length": str(len(body))}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *arguments: object) -> None:
            """Log nothing."""

    try:
        return ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
    except OSError:
        return ThreadingHTTPServer(("127.0.0.1", 0), Handler)
