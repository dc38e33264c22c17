"""The published site, and the upload page that joins it."""

import mimetypes

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse

from arena.contest.settings import Contest
from arena.games import find_game
from arena.server.api import terms
from arena.site import manual, paths
from arena.site.charts import Link
from arena.site.menu import read_first_pages
from arena.site.render import environment
from arena.store.workspace import Workspace
from arena.support.resources import TEMPLATES

_READ = ["GET", "HEAD"]


def router(workspace: Workspace, contest: Contest) -> APIRouter:
    pages = APIRouter(include_in_schema=False)
    guides = {name: Link(doc.title, doc.path) for name, doc in manual.guides().items()}

    @pages.api_route("/upload", methods=_READ)
    def upload() -> HTMLResponse:
        first = read_first_pages(workspace, contest.games.values())
        menu = [Link(find_game(game).title, first[game]) for game in sorted(contest.games) if game in first]
        frame = {"contest": contest, "menu": menu, "guides": guides, "here": "upload", "root": ""}
        return HTMLResponse(environment().get_template("upload.html").render(frame, terms=terms(contest)))

    @pages.api_route("/upload.js", methods=_READ)
    def script() -> Response:
        return Response((TEMPLATES / "upload.js").read_bytes(), media_type="text/javascript")

    @pages.api_route("/{path:path}", methods=_READ)
    def published(path: str) -> Response:
        file = workspace.site / (path or paths.INDEX)
        try:
            hidden = any(part.startswith(".") for part in path.split("/"))
            if not hidden and file.resolve().is_relative_to(workspace.site.resolve()):
                # Read in one go, as the whole site may be swapped at any moment.
                return Response(file.read_bytes(), media_type=mimetypes.guess_type(file)[0] or "text/plain")
        except (OSError, ValueError):
            pass
        raise HTTPException(404, "There is no such page. Old tournaments and replays make way for new ones.")

    return pages
