"""What anyone may fetch: the published site, the starters, and the assets of a competitor's pages."""

import mimetypes

from fastapi import APIRouter, HTTPException, Response

from arena.contest import downloads
from arena.server.view import READ, View
from arena.site import paths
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
        name, archive = downloads.starter(view.contest, game, language)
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
                return Response(file.read_bytes(), media_type=mimetypes.guess_type(file)[0] or "text/plain")
        except (OSError, ValueError):
            pass
        raise HTTPException(404, "There is no such page. Old tournaments and replays make way for new ones.")

    return pages
