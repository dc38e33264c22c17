"""The routes that need no sign-in: the published site, the starters, and the assets of competitors' pages."""

import mimetypes

from fastapi import APIRouter, HTTPException, Response

from arena.errors import Refusal
from arena.play.starters import STARTER_LANGUAGES
from arena.server.view import READ, View
from arena.site import paths
from arena.site.browser.policy import headers_for
from arena.site.starters import starter_zip
from arena.store.contest import Contest
from arena.support.resources import TEMPLATES


def router(view: View) -> APIRouter:
    pages, site = APIRouter(), view.workspace.site

    @pages.api_route("/upload.js", methods=READ)
    def script() -> Response:
        return Response((TEMPLATES / "own/upload.js").read_bytes(), media_type="text/javascript")

    @pages.api_route("/upload.css", methods=READ)
    def styles() -> Response:
        return Response((TEMPLATES / "own/upload.css").read_bytes(), media_type="text/css")

    @pages.api_route("/starters/{game}/{language}.zip", methods=READ)
    def starter(game: str, language: str) -> Response:
        name, archive = _starter_download(view.contest, game, language)
        return Response(
            archive, 200, {"content-disposition": f'attachment; filename="{name}"'}, "application/zip"
        )

    @pages.api_route("/{path:path}", methods=READ)
    def published(path: str) -> Response:
        file = site / (path or paths.INDEX)
        try:
            hidden = any(part.startswith(".") for part in path.split("/"))
            if not hidden and file.resolve().is_relative_to(site.resolve()):
                # Read in one go, as the file may be replaced at any moment.
                kind = mimetypes.guess_type(file)[0] or "text/plain"
                return Response(file.read_bytes(), 200, headers_for(path), kind)
        except (OSError, ValueError):
            pass
        raise HTTPException(404, "There is no such page. Old tournaments and replays make way for new ones.")

    return pages


def _starter_download(contest: Contest, game: str, language: str) -> tuple[str, bytes]:
    """Return the file name and content of a starter bot's zip.

    An upload with that file name counts as unnamed, so that the starter's name does not become a bot's.
    """
    game = contest.conditions(game).game
    if language not in STARTER_LANGUAGES:
        raise Refusal("not_found", f"There is no such starter. They are in {', '.join(STARTER_LANGUAGES)}.")
    return f"{game}-{language}-starter.zip", starter_zip(game, language)
